#include "spool/client/submit/batch.h"

#include "core/policy/admit/dependencies/conditions.h"
#include "spool/client/logs/event_log.h"
#include "spool/client/passes/kick.h"
#include "spool/client/submit/draft.h"
#include "spool/store/inbox/inbox.h"

static int refuse(const struct batch *batch, size_t position)
{
    const char *place = batch->file.jobs.items[position].place;
    return place ? error_prefix(batch->submitter.cluster->err, "%s", place) : -1;
}

int batch_prepare(struct batch *batch)
{
    struct cluster *cluster = batch->submitter.cluster;
    const size_t count = batch->file.jobs.count;
    batch->requests = pool_alloc(&cluster->pool, count * sizeof *batch->requests);
    batch->ids = pool_alloc(&cluster->pool, count * sizeof *batch->ids);

    for (size_t i = 0; i < count; i++)
        if (draft_finish(cluster, &batch->file.jobs.items[i].draft, &batch->requests[i]) < 0)
            return refuse(batch, i);
    return 0;
}

int batch_load_view(struct batch *batch, struct view *view, bool whole)
{
    struct cluster *cluster = batch->submitter.cluster;
    *view = (struct view){ 0 };

    /* A rehearsal has no second try, so a sample of the hosts will not do. */
    if (cluster->is_sample && cluster_open(cluster) < 0)
        return -1;

    struct idmap ids = { 0 };
    bool needs_all = whole || submit_counts_pending(cluster);
    for (size_t i = 0; i < batch->file.jobs.count; i++) {
        const char *dependency = batch->requests[i].spec.dependency;
        condition_targets(dependency, &ids);
        needs_all |= dependency != NULL;
    }

    const int result = view_load(view, cluster, needs_all ? VIEW_ALL : VIEW_SOME, &ids);
    idmap_free(&ids);
    return result;
}

const struct job *batch_rehearse(struct batch *batch, struct view *view, size_t position)
{
    const struct job *job = submit_rehearse(&batch->submitter, view, &batch->requests[position]);
    if (!job)
        refuse(batch, position);
    return job;
}

/* A job that is alone is checked as it is sent. */
int batch_check(struct batch *batch)
{
    if (batch->file.jobs.count == 1)
        return 0;
    if (batch->requests[0].spec.interaction)
        return error_set(batch->submitter.cluster->err, "only a single job can be interactive");

    struct view view;
    int result = batch_load_view(batch, &view, false);
    for (size_t i = 0; !result && i < batch->file.jobs.count; i++)
        result = batch_rehearse(batch, &view, i) ? 0 : -1;
    view_free(&view);
    return result;
}

int batch_send(struct batch *batch, size_t position)
{
    struct cluster *cluster = batch->submitter.cluster;
    struct request *request = &batch->requests[position];
    int64_t *id = &batch->ids[position];
    request->spec.cluster = batch->file.is_cluster && position ? batch->ids[0] : 0;

    const bool is_checked = batch->file.jobs.count > 1 && !request->spec.key;
    const int result = is_checked ? inbox_drop(&cluster->spool, request, id, cluster->err)
                                  : submit_send(&batch->submitter, request, id);
    if (result < 0)
        return refuse(batch, position);

    event_log_submitted(cluster, &request->spec, *id);
    return 0;
}

void batch_finish(struct batch *batch)
{
    if (!batch->ids[0])
        return;

    /* A follower that starts after the last of a file's jobs weighs them together. */
    if (batch->file.jobs.count > 1)
        kick_if_possible(batch->submitter.cluster);
    warn_if_no_pass(batch->submitter.cluster);
}
