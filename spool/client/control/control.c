#include "spool/client/control/control.h"

#include "core/policy/admit/request_context.h"
#include "spool/client/logs/event_log.h"
#include "spool/client/passes/kick.h"
#include "spool/store/inbox/inbox.h"
#include "spool/store/journal/payload.h"

const struct option_def forced_run_options[] = {
    { "-m", "--hosts", "HOSTS", value_text, offsetof(struct request, spec.shape.hosts),
      "where; its slots are spread evenly over them" },
    { "-f", "--steadfast", NULL, value_on, offsetof(struct request, force),
      "let no run window or load suspend it" },
    { "-C", "--reason", "TEXT", value_text, offsetof(struct request, note), "why, for the record" },
    { 0 },
};

/* The pending jobs that a request ends. No supervisor will write that to their event logs. */
struct aborted_jobs {
    struct view *view;
    struct job_list jobs;
};

static void note_if_aborted(void *context, struct event *event)
{
    struct aborted_jobs *aborted = context;
    if (event->type != EVENT_END)
        return;

    const struct job_range jobs = state_jobs_of(&aborted->view->state, event);
    if (!jobs.count || !job_is_pending(jobs.first) || !job_spec(jobs.first)->event_log)
        return;
    for (size_t i = 0; i < jobs.count; i++)
        pool_push(&aborted->view->cluster->pool, &aborted->jobs, &jobs.first[i]);
}

void outcomes_add(struct outcomes *outcomes, struct pool *pool, const char *target,
                  const struct error *refusal)
{
    struct outcome outcome = { .target = target };
    if (refusal) {
        struct error *copy = pool_alloc(pool, sizeof *copy);
        *copy = *refusal;
        outcome.refusal = copy;
        outcomes->refused++;
    }
    pool_push(pool, outcomes, outcome);
}

struct request_context control_context(struct cluster *cluster, const struct ledger *ledger,
                                       const struct request *request)
{
    return (struct request_context){
        .ledger = ledger,
        .config = &cluster->config,
        .users = { identity_of, &cluster->identities },
        .who = cluster_user(cluster),
        .request = request,
        .pool = &cluster->pool,
    };
}

/* The pass would find that out itself, but could no longer tell the user. */
static void forget_lost_payloads(struct view *view, const struct request *request)
{
    for (size_t i = 0; verb_reruns(request->verb) && i < request->targets.count; i++) {
        struct submission *submission =
            state_submission(&view->state, strtoll(request->targets.items[i], NULL, 10));
        if (submission && !submission_unfinished(submission) &&
            payload_is_gone(&view->cluster->spool, submission->admission.payload))
            submission->admission.payload = (struct payload_ref){ 0 };
    }
}

int control_send(struct view *view, const struct request *request, struct outcomes *outcomes)
{
    struct cluster *cluster = view->cluster;
    struct aborted_jobs aborted = { .view = view };
    const struct ledger ledger = { &view->state, cluster->now, note_if_aborted, &aborted };
    const struct request_context context = control_context(cluster, &ledger, request);

    forget_lost_payloads(view, request);

    struct request accepted = *request;
    accepted.targets = (struct words){ 0 };
    for (size_t i = 0; i < request->targets.count; i++) {
        const char *target = request->targets.items[i];
        struct error refusal;
        const bool refused = request_apply_target(&context, target, &refusal) < 0;
        outcomes_add(outcomes, &cluster->pool, target, refused ? &refusal : NULL);
        if (!refused)
            words_add(&accepted.targets, &cluster->pool, target);
    }
    if (!accepted.targets.count)
        return 0;

    if (inbox_drop(&cluster->spool, &accepted, &(int64_t){ 0 }, cluster->err) < 0)
        return -1;
    event_log_aborted(cluster, &aborted.jobs);
    kick(cluster);
    return 0;
}

int control_send_or_fail(struct cluster *cluster, const struct request *request,
                         const struct idmap *ids)
{
    struct view view;
    struct outcomes outcomes = { 0 };
    const bool failed = view_load(&view, cluster, VIEW_SOME, ids) < 0 ||
                        control_send(&view, request, &outcomes) < 0;
    view_free(&view);
    if (failed)
        return -1;

    for (size_t i = 0; i < outcomes.count; i++) {
        if (outcomes.items[i].refusal) {
            *cluster->err = *outcomes.items[i].refusal;
            return request_blame_target(request, outcomes.items[i].target, cluster->err);
        }
    }
    return 0;
}
