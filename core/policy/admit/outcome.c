#include "core/policy/admit/outcome.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/backoff.h"
#include "core/base/processes/child.h"
#include "core/model/job/terms.h"
#include "core/policy/admit/feasible.h"
#include "core/policy/admit/retries.h"
#include "core/policy/health/streaks.h"

enum {
    MOST_FAILED_STARTS = 5,  /* of a job, in a row */
    MOST_FALSE_STARTS = 100, /* on hosts that lack its directory */
    MOST_STARTS = 1000,      /* whatever ended them, unless somebody asks for more */
    PRE_EXEC_RETRY_SECONDS = 10,
    LONGEST_WAIT_FOR_ROOM = 5 * MINUTE, /* for a job that needs more than its host asks */
    REGROW_SECONDS = 30, /* after a share is lost, so that a bad host cannot make it spin */
};

static const struct exit_codes *requeue_codes(const struct job *job, const struct terms *terms,
                                              struct pool *pool)
{
    const char *own = job_spec(job)->requeue_codes;
    struct exit_codes *codes = pool_alloc(pool, sizeof *codes);
    if (own && value_exit_codes(codes, own, pool, &(struct error){ 0 }) == 0)
        return codes;
    return terms->application->requeue_codes.text ? &terms->application->requeue_codes
                                                  : &terms->queue->profile.requeue_codes;
}

static void avoid_host(struct job_status *result, const struct host *host, struct pool *pool)
{
    result->avoid = result->avoid ? pool_printf(pool, "%s %s", result->avoid, host_name(host))
                                  : host_name(host);
}

/* Uses up one of the job's requeues. If none is left, it says so in the reason. */
static bool take_requeue(const struct terms *terms, struct job_status *result, struct pool *pool)
{
    if (result->requeues < min64(terms->max_requeues, INT32_MAX)) {
        result->requeues++;
        return true;
    }

    result->reason =
        pool_printf(pool, "%s; it has been requeued %" PRId32 " time%s (max_job_requeue)",
                    result->reason ? result->reason : "its run was lost", result->requeues,
                    plural(result->requeues));
    return false;
}

/* A job that its run limit's signal has killed has not asked for anything, though "all" has it. */
static bool has_chosen_code(const struct exit_codes *codes, const struct job_status *result)
{
    return result->cause == CAUSE_NONE ||
           (result->exited && (result->exit_code <= SIGNALLED || !strcasestr(codes->text, "all")));
}

static bool exit_code_requeues(const struct job *job, const struct terms *terms,
                               struct job_status *result, int64_t now, struct pool *pool)
{
    const struct exit_codes *codes = requeue_codes(job, terms, pool);
    if (!exit_codes_have(codes, result->exit_code) || !has_chosen_code(codes, result))
        return false;

    result->reason = pool_printf(pool, "it exited with code %" PRId32 "%s", result->exit_code,
                                 result->cause == CAUSE_RUN_LIMIT ? " at its run limit" : "");
    if (!take_requeue(terms, result, pool))
        return false;

    result->not_before = now + 1; /* a job that always fails so must not spin */
    if (exit_codes_exclude(codes, result->exit_code))
        avoid_host(result, job->allocation->shares[0].host, pool);
    return true;
}

/* Whether the job goes back to PEND; if so, `result` says on what terms. */
static bool goes_back(const struct job *job, const struct terms *terms, struct job_status *result,
                      int64_t now, struct pool *pool)
{
    result->avoid = job->status->avoid;
    switch (result->cause) {
    case CAUSE_NONE:
    case CAUSE_RUN_LIMIT:
        return exit_code_requeues(job, terms, result, now, pool);
    case CAUSE_LOST:
    case CAUSE_LEASE:
    case CAUSE_SILENCE:
        return terms->rerunnable && take_requeue(terms, result, pool);
    case CAUSE_PRE_EXEC:
    case CAUSE_GANG:
        result->not_before = now + PRE_EXEC_RETRY_SECONDS;
        result->failures = job->status->failures + 1;
        return result->failures < MOST_FAILED_STARTS;
    case CAUSE_BAD_HOST:
        /* Nothing ran, so it is safe; and the host is closed before this goes on for long. */
        result->failures = job->status->failures + 1;
        return result->failures < MOST_FAILED_STARTS * FAILED_STARTS_TO_CLOSE;
    case CAUSE_PROLOG:
        /* No task of a gang begins before every prolog has passed, and that host is closed now. */
        result->failures = job->status->failures;
        return true;
    case CAUSE_HOST_DIR:
        /* A gang's head may have begun before another share failed. */
        result->failures = job->status->failures;
        result->not_before =
            now + backoff_delay(1, job->status->void_starts, LONGEST_WAIT_FOR_ROOM);
        return !result->exited || terms->rerunnable;
    default:
        return false;
    }
}

/* Nothing ran, so a job whose directory is missing goes on to the hosts that it has not tried. */
static bool tries_elsewhere(const struct ledger *ledger, const struct config *config,
                            const struct job *job, size_t share, struct job_status *result,
                            struct pool *pool)
{
    const struct host *host = job->allocation->shares[share].host;
    const char *reason = result->reason ? result->reason : "its directory is missing";
    result->avoid = job->status->avoid;
    result->failures = job->status->failures;
    avoid_host(result, host, pool);

    int32_t tried = job->status->false_starts + 1;
    bool again =
        tried < MOST_FALSE_STARTS &&
        is_feasible_without(ledger->state, config, job_spec(job), result->avoid, ledger->now);
    /* The reason of a gang's other share names its host already. */
    result->reason = share ? reason : pool_printf(pool, "on %s, %s", host_name(host), reason);
    if (!again && tried > 1)
        result->reason =
            pool_printf(pool, "%s; %" PRId32 " hosts were tried", result->reason, tried);
    return again;
}

/* A job that has tried all the hosts that could run it begins again with any. */
static const char *hosts_to_shun(const struct ledger *ledger, const struct config *config,
                                 const struct job *job, const struct host *host, const char *avoid,
                                 struct pool *pool)
{
    const char *shun = job->status->shun;
    if (!text_lists(shun, host_name(host)))
        shun = shun ? pool_printf(pool, "%s %s", shun, host_name(host)) : host_name(host);

    const char *both = avoid ? pool_printf(pool, "%s %s", avoid, shun) : shun;
    return is_feasible_without(ledger->state, config, job_spec(job), both, ledger->now) ? shun
                                                                                        : NULL;
}

/* Its own going can change the plan so that it fits again at once, and is preempted again. */
static int64_t pause_after_preemption(const struct job *job)
{
    enum { MOST_DOUBLINGS = 5 };
    return job->status->attempt > 1 ? (int64_t)1 << min64(job->status->attempt - 1, MOST_DOUBLINGS)
                                    : 0;
}

static bool succeeded(const struct terms *terms, const struct job_status *result)
{
    if (result->cause == CAUSE_AS_DONE)
        return true;
    return result->cause == CAUSE_NONE && result->exited &&
           (!result->exit_code ||
            exit_codes_have(&terms->application->success_codes, result->exit_code) ||
            exit_codes_have(&terms->queue->profile.success_codes, result->exit_code));
}

/*
 * An order stands even if the run was lost first, but not if it came to its own end. A person's
 * requeue stands then too, as it would for a finished job: a job may requeue itself, and exit.
 */
static bool follows_order(const struct job *job, bool ordered, int64_t now,
                          struct job_status *result)
{
    const bool is_asked_again =
        job->status->cause == CAUSE_REQUEUE && !job_spec(job)->kube_object.object;
    const bool obeyed = job_is_ending(job) && (ordered || !result->exited || is_asked_again);
    if (obeyed) {
        result->cause = job->status->cause;
        result->reason = job->status->reason;
        result->avoid = job->status->avoid;
        result->not_before = result->cause == CAUSE_PREEMPT ? now + pause_after_preemption(job) : 0;
    } else if (ordered) {
        result->cause = CAUSE_ADMIN;
        result->reason = "it was ended by an order that this spool has no record of";
    }
    return obeyed;
}

/* Whatever the cause, only a person can have a job started without end. */
static bool may_start_again(const struct job *job, struct job_status *result, struct pool *pool)
{
    if (result->cause == CAUSE_REQUEUE || job->status->attempt % MOST_STARTS != 0)
        return true;

    result->reason =
        pool_printf(pool, "%s; it has been started %" PRId32 " times",
                    result->reason ? result->reason : "its run was ended", job->status->attempt);
    return false;
}

static void add_remark(struct job_status *result, struct pool *pool)
{
    if (result->remark)
        result->reason = result->reason
                             ? pool_printf(pool, "%s; %s", result->reason, result->remark)
                             : result->remark;
    result->remark = NULL;
}

void outcome_conclude_at(const struct ledger *ledger, const struct config *config, struct job *job,
                         size_t share, struct job_status result, bool ordered)
{
    struct pool pool = { 0 };
    const struct terms terms = terms_of(config, job_spec(job));
    const bool is_suspect =
        streaks_count(ledger, config, job, share, &result, succeeded(&terms, &result));

    const bool obeyed = follows_order(job, ordered, ledger->now, &result);
    const bool cancelled = job_is_ending(job) && !job->status->requeue;
    bool again = false;
    result.requeues = obeyed && result.cause == CAUSE_REQUEUE ? 0 : job->status->requeues;
    if (obeyed || cancelled)
        again = !cancelled;
    else if (result.cause == CAUSE_NO_DIRECTORY && !result.exited)
        again = tries_elsewhere(ledger, config, job, share, &result, &pool);
    else
        again = goes_back(job, &terms, &result, ledger->now, &pool);

    again = again && !job_spec(job)->kube_object.once && may_start_again(job, &result, &pool);
    result.finished = min64(max64(result.finished, job->status->started), ledger->now);
    if (again)
        result.state = JOB_PEND;
    else
        result.state = succeeded(&terms, &result) ? JOB_DONE : JOB_EXIT;

    if (result.state == JOB_EXIT && !cancelled)
        retries_judge(job, &result, ledger->now, &pool);
    add_remark(&result, &pool);

    result.shun = job->status->shun;
    if (result.state == JOB_PEND && (is_suspect || result.cause == CAUSE_PRE_EXEC))
        result.shun = hosts_to_shun(ledger, config, job, job->allocation->shares[share].host,
                                    result.avoid, &pool);
    if (result.cause == CAUSE_PRE_EXEC && result.shun)
        result.not_before = 0;

    struct event event = event_about(result.state == JOB_PEND ? EVENT_REQUEUE : EVENT_END, job);
    event.as.status = result;
    event.decay = config->cluster.usage_tenth_life;
    const bool is_retried = result.state == JOB_PEND && !again;
    ledger_emit(ledger, &event);
    if (is_retried)
        retries_grow(ledger, config, job, result.cause);
    retries_settle(ledger, job);
    pool_free(&pool);
}

void outcome_conclude(const struct ledger *ledger, const struct config *config, struct job *job,
                      struct job_status result, bool ordered)
{
    outcome_conclude_at(ledger, config, job, 0, result, ordered);
}

void outcome_lost(const struct ledger *ledger, const struct config *config, struct job *job,
                  enum cause cause, const char *reason)
{
    const struct job_status result = { .cause = cause, .reason = reason, .finished = ledger->now };
    outcome_conclude(ledger, config, job, result, false);
}

void outcome_lose_share(const struct ledger *ledger, struct job *job, size_t share, const char *why)
{
    struct pool pool = { 0 };
    struct job_shares *kept = NULL;
    for (size_t i = 0; i < job->allocation->count; i++)
        if (i != share)
            kept = gang_add_share(kept, &job->allocation->shares[i], &pool);

    struct event event = event_about(EVENT_RESIZE, job);
    event.as.status = (struct job_status){
        .shares = kept,
        .next_task = job->status->next_task,
        .not_before = ledger->now + REGROW_SECONDS,
    };
    event.why = why;
    ledger_emit(ledger, &event);
    pool_free(&pool);
}
