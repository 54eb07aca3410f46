/* The requests whose targets are jobs. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "core/model/cluster/abilities.h"
#include "core/model/cluster/host.h"
#include "core/model/job/signal_queue.h"
#include "core/model/job/signal_scope.h"
#include "core/policy/admit/blocks.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/verbs/forced.h"
#include "core/policy/admit/verbs/restraints.h"
#include "core/policy/admit/verbs/verbs.h"

static bool is_owners(const struct request_context *context, const struct job *job)
{
    return is_owner(context->config, context->who, &job_spec(job)->shape);
}

static struct job_status cancellation(const struct request_context *context, const struct job *job)
{
    const struct job_status *present = job->status;
    const bool force = context->request->force;
    const bool own = is_owners(context, job);
    const bool was_cancelled = job_is_ending(job) && !present->requeue;
    if (was_cancelled && restraint_binds(context, job))
        return (struct job_status){ .cause = present->cause, .reason = present->reason };

    struct job_status status = {
        .reason = request_deed(context, force ? "cancelled with force" : "cancelled"),
    };
    status.restraint = own ? NULL : status.reason;

    if (context->request->as_done && job_is_active(job) && !force)
        status.cause = CAUSE_AS_DONE;
    else if (own)
        status.cause = force ? CAUSE_FORCE_OWNER : CAUSE_OWNER;
    else
        status.cause = force ? CAUSE_FORCE_ADMIN : CAUSE_ADMIN;
    return status;
}

/* Each of these returns false, having done nothing, if the job's state does not allow it. */
bool request_cancel(const struct request_context *context, struct job *job)
{
    if (job_is_finished(job))
        return false;

    struct job_status status = cancellation(context, job);
    if (job_is_active(job) && !context->request->force) {
        /* A job that an administrator has stopped must not run again for its grace time. */
        const bool is_stopped = job->status->suspension && restraint_binds(context, job);
        status.signal = is_stopped || context->request->signal == SIGKILL ? SIGKILL : 0;
        request_emit_about(context, EVENT_STOP, job, status);
        return true;
    }

    status.state = JOB_EXIT;
    status.finished = context->ledger->now;
    request_emit_about(context, EVENT_END, job, status);
    return true;
}

/* An administrator's hold takes the place of the owner's, and the owner's adds nothing to any. */
bool request_hold(const struct request_context *context, struct job *job)
{
    const struct job_status *present = job->status;
    const bool own = is_owners(context, job);
    const bool is_held =
        present->state == JOB_USUSP || (present->state == JOB_PSUSP && !present->held_because);
    if (job_is_finished(job))
        return false;
    if (own && is_held)
        return true;

    const char *deed = request_deed(context, job_is_pending(job) ? "held" : "suspended");
    struct job_status status = { .restraint = own ? NULL : deed };
    if (job_is_active(job)) {
        status.suspension = SUSPENDED_BY_USER;
        status.suspended_by_owner = own && context->config->spool.shared;
        status.reason = job_is_ending(job) ? present->reason : deed;
    }
    request_emit_about(context, job_is_pending(job) ? EVENT_HOLD : EVENT_SUSPEND, job, status);
    return true;
}

static bool release(const struct request_context *context, struct job *job)
{
    if (job->status->state == JOB_PSUSP)
        request_emit_about(context, EVENT_RELEASE, job, (struct job_status){ 0 });
    else if (job->status->state == JOB_USUSP)
        request_emit_about(context, EVENT_RESUME, job,
                           (struct job_status){ .suspension = SUSPENDED_BY_USER });
    else
        return false;
    return true;
}

static bool send_signal(const struct request_context *context, struct job *job)
{
    int64_t signal = context->request->signal;
    if (job_is_pending(job) && context->request->or_cancel)
        return request_cancel(context, job);
    if (!job_is_active(job) || signal_number(signal) < 1 || signal_number(signal) > SIGRTMAX)
        return false;

    /* An administrator's STOP must be on record, or the owner's CONT would undo it. */
    if (signal == SIGSTOP && !is_owners(context, job))
        return request_hold(context, job);
    if (signal == SIGCONT && job->status->state == JOB_USUSP && job->status->restraint)
        return release(context, job);

    struct pool pool = { 0 };
    struct signal_queue queue = signal_queue_read(job->status->signals, &pool);
    const struct queued_signal added = {
        .serial = (int32_t)min64(job->status->orders + 1LL, INT32_MAX),
        .number = (int32_t)signal,
    };
    pool_push(&pool, &queue, added);
    request_emit_about(context, EVENT_SIGNAL, job,
                       (struct job_status){ .signal = added.number,
                                            .signals = signal_queue_write(&queue, &pool) });
    pool_free(&pool);
    return true;
}

static int check_signal_queue(const struct request_context *context,
                              const struct submission *submission, struct error *err)
{
    for (size_t i = 0; i < submission->count; i++) {
        struct pool pool = { 0 };
        size_t queued = signal_queue_read(submission->jobs[i].status->signals, &pool).count;
        pool_free(&pool);
        if (queued >= MAX_QUEUED_SIGNALS)
            return error_set(err, "%zu signals have yet to reach its host", queued);
    }
    return 0;
}

static bool attach(const struct request_context *context, struct job *job)
{
    enum { KEY_DIGITS = 64 };
    const char *key = context->request->guest;
    if (job->status->state != JOB_RUN || job_is_ending(job) || !key ||
        strspn(key, "0123456789abcdef") != KEY_DIGITS || key[KEY_DIGITS])
        return false;

    request_emit_about(context, EVENT_ATTACH, job, (struct job_status){ .guest = key });
    return true;
}

/* The job of the `position`th index, or of that position if no index is named; or NULL. */
static struct job *job_at(struct submission *submission, const struct indices *indices,
                          size_t position)
{
    return indices->count ? submission_job(submission, indices->items[position])
                          : &submission->jobs[position];
}

struct chosen_jobs request_choose(const struct request_context *context,
                                  struct submission *submission, const struct indices *indices)
{
    struct chosen_jobs chosen = { 0 };
    for (size_t i = 0; i < (indices->count ? indices->count : submission->count); i++) {
        struct job *job = job_at(submission, indices, i);
        if (job)
            pool_push(context->pool, &chosen, job);
    }
    return chosen;
}

static int check_release(const struct request_context *context, const struct submission *submission,
                         struct error *err)
{
    const struct shape *shape = &submission->common->shape;
    const struct identity *owner = context->users.find(context->users.known, shape->uid);
    /* What runs already may go on, and what is released in an outage merely waits. */
    if (owner->failure || submission->in_state[JOB_USUSP])
        return 0;
    return request_check_owner_present(context, owner, shape, err);
}

static int check_forced(const struct request_context *context, const struct submission *submission,
                        struct error *err)
{
    const struct shape *shape = &submission->common->shape;
    if (forced_check(context, submission, err) < 0)
        return -1;
    return request_check_owner_present(
        context, context->users.find(context->users.known, shape->uid), shape, err);
}

/* Why a verb applies to none of the jobs that it names. */
struct verb_refusal {
    enum error_kind kind;
    const char *text;
};

static const struct verb_refusal FINISHED = { ERROR_JOB_FINISHED, "it has already finished" };
static const struct verb_refusal NOT_HELD = { ERROR_JOB_NOT_HELD, "it is not held" };
static const struct verb_refusal NOT_RUNNING = { ERROR_JOB_NOT_RUNNING, "it is not running" };
static const struct verb_refusal NOT_PENDING = { ERROR_JOB_NOT_PENDING, "it is not pending" };

/* A verb applies either to each job of a submission, or to all that are named together. */
static const struct job_verb {
    bool (*each)(const struct request_context *context, struct job *job);
    const struct verb_refusal *refusal;
    int (*together)(const struct request_context *context, struct submission *submission,
                    const struct indices *indices, struct error *err);
    int (*check)(const struct request_context *context, const struct submission *submission,
                 struct error *err);
    bool owners_only; /* it would let an administrator act as the owner */
    const char *not_in_pods;
    bool takes_finished;
    bool takes_ranges; /* of jobs that are alike, in one event */
} verbs[VERBS] = {
    [VERB_CANCEL] = { .each = request_cancel, .refusal = &FINISHED, .takes_ranges = true },
    [VERB_HOLD] = { .each = request_hold,
                    .refusal = &FINISHED,
                    .not_in_pods = "cannot be suspended",
                    .takes_ranges = true },
    [VERB_RELEASE] = { .each = release,
                       .refusal = &NOT_HELD,
                       .check = check_release,
                       .takes_ranges = true },
    [VERB_SIGNAL] = { .each = send_signal,
                      .refusal = &NOT_RUNNING,
                      .check = check_signal_queue,
                      .not_in_pods = "takes no signal; cancel it" },
    [VERB_REQUEUE] = { .together = request_requeue, .takes_finished = true },
    [VERB_RETRY] = { .together = request_retry, .takes_finished = true },
    [VERB_MODIFY] = { .together = request_modify },
    [VERB_TOP] = { .together = request_move },
    [VERB_BOTTOM] = { .together = request_move },
    [VERB_RUN] = { .each = forced_start, .refusal = &NOT_PENDING, .check = check_forced },
    [VERB_ATTACH] = { .each = attach,
                      .refusal = &NOT_RUNNING,
                      .owners_only = true,
                      .not_in_pods = "only `kubectl exec` can join" },
};

/* Whether these elements, or all if none is named, have finished. */
static bool have_finished(struct submission *submission, const struct indices *indices)
{
    for (size_t i = 0; i < indices->count; i++) {
        const struct job *job = submission_job(submission, indices->items[i]);
        if (job && !job_is_finished(job))
            return false;
    }
    return indices->count || !submission_unfinished(submission);
}

/* How many of the named jobs after this position are its neighbours, and just like it. */
static size_t count_alike(struct job *job, const struct indices *indices, size_t position)
{
    size_t named = indices->count ? 1 : SIZE_MAX;
    const struct job *end = job->submission->jobs + job->submission->count;
    while (indices->count && position + named < indices->count && job + named < end &&
           job[named].status == job->status && job[named].index == indices->items[position + named])
        named++;
    return jobs_alike(job, named).count - 1;
}

static int apply_to_each(const struct request_context *context, const struct job_verb *verb,
                         struct submission *submission, const struct indices *indices,
                         struct error *err)
{
    bool applied = false;
    bool is_restrained = false;
    struct error restraint;
    struct request_context ranged = *context;
    for (size_t i = 0; i < (indices->count ? indices->count : submission->count);
         i += 1 + ranged.more_jobs) {
        struct job *job = job_at(submission, indices, i);
        ranged.more_jobs = job && verb->takes_ranges ? count_alike(job, indices, i) : 0;
        if (job && verb->not_in_pods && job_is_in_pods(job))
            return error_set(err, "it runs in a pod, which %s", verb->not_in_pods);

        if (job && restraint_check(context, job, &restraint) < 0)
            is_restrained = true;
        else
            applied |= job && verb->each(&ranged, job);
    }

    if (applied)
        return 0;
    if (is_restrained) {
        *err = restraint;
        return -1;
    }
    return error_refuse(err, verb->refusal->kind, NULL, "%s", verb->refusal->text);
}

static int apply(const struct request_context *context, const struct job_ref *ref,
                 struct error *err)
{
    const struct job_verb *verb = &verbs[context->request->verb];
    struct submission *submission = state_submission(context->ledger->state, ref->id);
    if (!submission)
        return error_refuse(err, ERROR_NO_SUCH_JOB, NULL, "there is no such job");

    const struct shape *shape = &submission->common->shape;
    if (verb->owners_only ? !is_owner(context->config, context->who, shape)
                          : !may_change(context->config, context->who,
                                        subject_of_job(context->config, context->who, shape)))
        return error_refuse(err, ERROR_NOT_JOB_OWNER, NULL, "permission denied: it belongs to %s",
                            shape->user);
    if (ref->indices.count && !request_choose(context, submission, &ref->indices).count)
        return error_refuse(err, ERROR_NO_SUCH_ELEMENT, NULL, "it has no such element");
    if (!verb->takes_finished && have_finished(submission, &ref->indices))
        return error_refuse(err, FINISHED.kind, NULL, "%s", FINISHED.text);
    if (block_check_request(context, shape, err) < 0)
        return -1;
    if (verb->check && verb->check(context, submission, err) < 0)
        return -1;
    if (verb->each)
        return apply_to_each(context, verb, submission, &ref->indices, err);
    return verb->together(context, submission, &ref->indices, err);
}

int request_apply_to_jobs(const struct request_context *context, const char *target,
                          struct error *err)
{
    struct job_ref ref;
    if (job_ref_parse(&ref, target, context->pool, err) < 0)
        return -1;
    return apply(context, &ref, err);
}
