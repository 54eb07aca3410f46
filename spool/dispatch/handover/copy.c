#include "spool/dispatch/handover/copy.h"

#include "spool/store/place.h"

static void disown_job(const struct ledger *ledger, const struct job *job, const char *reason)
{
    if (!job_is_active(job) && job->status->state != JOB_PEND)
        return;

    struct event event = event_about(job_is_active(job) ? EVENT_END : EVENT_HOLD, job);
    if (job_is_active(job)) {
        event.as.status.reason = reason;
        event.as.status.state = JOB_EXIT;
        event.as.status.cause = CAUSE_LOST;
        event.as.status.finished = ledger->now;
    } else {
        event.as.status.held_because = reason;
    }
    ledger_emit(ledger, &event);
}

/* Pods that others have made cannot be told apart by a spool's name, so only one may serve them. */
static void seal(const struct ledger *ledger, const char *note)
{
    struct event event = state_restate(ledger->state, EVENT_CLUSTER, THE_CLUSTER);
    event.as.cluster.paused = event.as.cluster.sealed = true;
    event.as.cluster.note = note;
    ledger_emit(ledger, &event);
}

static int disown_jobs(struct cluster *cluster, struct store *store)
{
    struct state *state = &store->state;
    const struct ledger ledger = {
        .state = state, .now = clock_now(), .record = store_record, .context = store
    };
    const char *reason =
        pool_printf(&cluster->pool, "it belongs to the spool %s, of which this is a copy",
                    cluster->spool.place);

    bool has_pods = false;
    for (size_t i = 0; i < state->submissions.count; i++) {
        const struct submission *submission = state->submissions.items[i];
        has_pods |= submission->common->shape.kube_placement.cluster != NULL;
        for (size_t j = 0; j < submission->count; j++)
            disown_job(&ledger, &submission->jobs[j], reason);
    }
    if (has_pods)
        seal(&ledger, pool_printf(&cluster->pool, "it is a copy of %s", cluster->spool.place));

    cluster_log(cluster,
                "this spool is a copy of %s: the jobs that it came with are held, or left to that",
                cluster->spool.place);
    return store_commit(store, ledger.now, cluster->err);
}

int copy_settle_place(struct cluster *cluster, struct store *store)
{
    enum place_change change = PLACE_SAME;
    if (place_examine(&cluster->spool, &change, cluster->err) < 0 ||
        (change == PLACE_COPIED && disown_jobs(cluster, store) < 0))
        return -1;
    return place_settle(&cluster->spool, change, cluster->err);
}
