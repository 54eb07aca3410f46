#include "spool/client/attributes/job_progress.h"

#include "core/model/cluster/host.h"
#include "core/model/job/gang.h"
#include "core/model/job/terms.h"

/* A view of some jobs has not read the hosts' part of the status file. */
static const char *samples_of(struct view *view, const struct host *host)
{
    struct status_file *file = &view->samples_file;
    if (!view->has_samples) {
        view->has_samples = true;
        status_file_read(&view->cluster->spool, file, true);
        for (size_t i = 0; i < file->hosts.count; i++)
            map_put(&view->samples_by_host, file->hosts.items[i].name, &file->hosts.items[i]);
    }

    const struct host_status_file *found = map_get(&view->samples_by_host, host_name(host));
    return found ? found->samples : NULL;
}

bool job_sample(struct view *view, const struct job *job, struct sample *sample, struct pool *pool)
{
    const struct job_status *status = job->status;
    if (!job_is_active(job)) {
        *sample = (struct sample){ .cpu_ms = status->cpu_ms,
                                   .memory = status->peak_memory,
                                   .peak_memory = status->peak_memory };
        return status->exited;
    }

    bool found = false;
    *sample = (struct sample){ 0 };
    for (size_t i = 0; i < gang_size(job); i++) {
        const char *samples = samples_of(view, job->allocation->shares[i].host);
        struct sample part = { 0 };
        found |= sample_find(samples, run_key_of(job, i), &part, pool);

        sample->cpu_ms += part.cpu_ms;
        sample->memory += part.memory;
        sample->peak_memory += part.peak_memory;
        if (i == 0)
            sample->pids = part.pids;
    }
    return found;
}

double job_cpu_use(struct view *view, const struct job *job, struct pool *pool)
{
    struct sample sample;
    if (!job_is_active(job) || !job_sample(view, job, &sample, pool))
        return -1;

    /*
     * A sample is a few seconds old, so it is held against the time that the job had had by then.
     */
    const int64_t run = job_run_time(job, min64(view->samples_file.at, view->cluster->now));
    return (double)sample.cpu_ms / SECOND_MS / (double)(max64(run, 1) * job_slots(job));
}

struct job_projection job_projection(const struct view *view, const struct job *job)
{
    struct job_projection projection = { .run = job_run_time(job, view->cluster->now) };
    if (!job_is_active(job))
        return projection;

    const struct terms terms = terms_of(&view->cluster->config, job_spec(job));
    projection.is_estimate =
        terms.estimate > projection.run && (!terms.run_limit || terms.estimate < terms.run_limit);
    if (projection.is_estimate)
        projection.whole = terms.estimate;
    else if (terms.run_limit)
        projection.whole = max64(terms.run_limit, projection.run);
    return projection;
}
