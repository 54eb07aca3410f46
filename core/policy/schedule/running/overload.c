#include "core/policy/schedule/running/overload.h"

#include "core/model/language/units.h"
#include "core/policy/derived/bucket.h"
#include "core/policy/derived/host_resources.h"
#include "core/policy/rules/load.h"
#include "core/policy/schedule/running/suspension.h"

/* After a change a host is left alone for this long, so that a report can show the effect. */
enum { CALM_SECONDS = 5 };

/* Why the job should stop for this host's load; NULL if it need not. */
static const char *reason_to_stop(const struct host_state *host_state, const struct job *job,
                                  struct pool *pool)
{
    const struct queue_conf *queue = job_bucket(job)->terms.queue;
    const struct threshold *past = load_stops(host_state, queue);
    if (past) {
        double load = strtod(host_reported(host_state->host, past->index), NULL);
        return pool_printf(pool, "the load on %s is too high: %s is %s, past %s",
                           host_name(host_state->host), past->index,
                           units_label(past->index, load).text,
                           units_label(past->index, past->stop).text);
    }

    if (queue->stop_condition &&
        expression_holds(queue->stop_condition, host_state_resource, host_state, false))
        return pool_printf(pool, "the load on %s meets the queue's stop_cond",
                           host_name(host_state->host));
    return NULL;
}

static bool may_resume(const struct job *job, struct pool *pool)
{
    const struct queue_conf *queue = job_bucket(job)->terms.queue;
    for (size_t i = 0; i < job->allocation->count; i++) {
        const struct host_state *host_state = job->allocation->shares[i].host->host_state;
        bool calm =
            queue->resume_condition
                ? expression_holds(queue->resume_condition, host_state_resource, host_state, true)
                : !load_holds_back(host_state, queue);

        if (!calm || reason_to_stop(host_state, job, pool))
            return false;
    }
    return true;
}

/* The lowest queue gives way first, and within it the youngest job. */
static bool gives_way_to(const struct job *a, const struct job *b)
{
    int order =
        compare64(job_bucket(a)->terms.queue->priority, job_bucket(b)->terms.queue->priority);
    return order ? order < 0 : a->status->started > b->status->started;
}

static void enforce_on(struct scheduler *scheduler, struct host_state *host_state,
                       struct pool *pool)
{
    struct job *to_stop = NULL;
    struct job *to_resume = NULL;
    for (size_t i = 0; i < host_state->host->jobs.count; i++) {
        struct job *job = host_state->host->jobs.items[i];
        if (job_is_ending(job) || job->status->steadfast)
            continue;

        if (!job->status->suspension && (!to_stop || gives_way_to(job, to_stop)) &&
            reason_to_stop(host_state, job, pool))
            to_stop = job;
        if (job->status->suspension & SUSPENDED_BY_LOAD &&
            (!to_resume || gives_way_to(to_resume, job)) && may_resume(job, pool))
            to_resume = job;
    }

    if (!to_stop && !to_resume)
        return;
    if (scheduler->now < host_state->calm_at &&
        scheduler->now >= host_state->calm_at - CALM_SECONDS) {
        wake_by(scheduler, host_state->calm_at);
        return;
    }

    if (to_stop)
        suspend_job(scheduler, to_stop, SUSPENDED_BY_LOAD,
                    reason_to_stop(host_state, to_stop, pool));
    else
        resume_job(scheduler, to_resume, SUSPENDED_BY_LOAD);
    host_state->calm_at = scheduler->now + CALM_SECONDS;
}

void load_enforce(struct scheduler *scheduler)
{
    bool any_queue = scheduler->suspended;
    for (size_t i = 0; i < scheduler->queue_states.count; i++) {
        const struct queue_state *queue_state = scheduler->queue_states.items[i];
        any_queue |= queue_state->active &&
                     (queue_state->conf->thresholds.count || queue_state->conf->stop_condition);
    }

    struct pool pool = { 0 };
    for (size_t i = 0;
         (any_queue || scheduler->hosts_have_thresholds) && i < scheduler->host_states.count; i++) {
        struct host_state *host_state = scheduler->host_states.items[i];
        const struct host *host = host_state->host;
        if (host->ready && host->jobs.count &&
            (any_queue || (host->conf && host->conf->thresholds.count)))
            enforce_on(scheduler, host_state, &pool);
    }
    pool_free(&pool);
}
