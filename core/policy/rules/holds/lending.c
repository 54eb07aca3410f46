#include "core/policy/rules/holds/lending.h"

#include "core/model/cluster/abilities.h"
#include "core/policy/rules/preemption.h"

/* Whether preempting the bucket's job on this host would lose none of its work. */
static bool survives_preemption(const struct bucket *bucket, const struct host *host)
{
    return host_abilities(host)->has_agent && !bucket->terms.suspension_requeues &&
           !(bucket->terms.queue->terminate_when & SUSPENDED_BY_PREEMPTION);
}

/*
 * A job of unknown length may start before a reservation, and then gives way to it. Shortly before,
 * it starts only if giving way will cost it nothing but time.
 */
static enum binding binding_of_reservation(const struct trial *trial, const struct hold *hold)
{
    if (hold->from <= trial->from)
        return BINDS_ALL;

    /* An estimate may be false, and maintenance would then cost the job its work. */
    const bool is_sure = trial->bucket->terms.run_limit || !hold->reservation->maintenance;
    if (trial->until < UNKNOWN_END && (is_sure || hold->from < trial->until))
        return hold->from < trial->until ? BINDS_ALL : BINDS_NOTHING;
    if (trial->resuming || trial->from < hold->guarded_from)
        return BINDS_NOTHING;

    bool loses_work = hold->reservation->maintenance ||
                      !survives_preemption(trial->bucket, hold->host_state->host);
    return loses_work ? BINDS_ALL : BINDS_WHAT_SUSPENSION_KEEPS;
}

/* Whether the time has come; if not, it asks for a pass then. */
static bool has_come(struct scheduler *scheduler, int64_t when)
{
    wake_by(scheduler, when);
    return when <= scheduler->now;
}

bool run_limit_is_short(const struct bucket *bucket, int64_t lent_since)
{
    int64_t limit = bucket->terms.run_limit;
    return limit && (limit <= SHORT_LOAN || has_come(bucket->scheduler, lent_since + limit));
}

static enum binding binding_of_lender(const struct trial *trial, const struct hold *hold)
{
    const struct bucket *bucket = trial->bucket;
    struct scheduler *scheduler = bucket->scheduler;
    if (!trial->loan || !hold->lent_since)
        return BINDS_ALL;
    if (run_limit_is_short(bucket, hold->lent_since))
        return BINDS_NOTHING;

    bool may_borrow = trial->loan == LOAN_OPEN &&
                      survives_preemption(bucket, hold->host_state->host) &&
                      has_come(scheduler, hold->lent_since + scheduler->config->cluster.lend_after);
    return may_borrow ? BINDS_WHAT_SUSPENSION_KEEPS : BINDS_ALL;
}

static enum binding binding_of_planned_start(const struct trial *trial, const struct hold *hold)
{
    const struct bucket *bucket = trial->bucket;

    /* Nothing can be sure to end before a start whose time is unknown. */
    if (hold->from < trial->until || hold->from >= UNKNOWN_END)
        return binding_of_lender(trial, hold);
    /* A plan may go by an estimate, since it starts nothing. */
    if (bucket->terms.run_limit || trial->from > bucket->scheduler->now)
        return BINDS_NOTHING;

    return trial->loan && survives_preemption(bucket, hold->host_state->host)
               ? BINDS_WHAT_SUSPENSION_KEEPS
               : BINDS_ALL;
}

enum binding hold_binding(const struct trial *trial, const struct hold *hold)
{
    const struct bucket *bucket = trial->bucket;
    if (hold->until <= trial->from)
        return BINDS_NOTHING;
    if (hold->reservation)
        return binding_of_reservation(trial, hold);

    /* A job that explains itself does not count its own reservation as an obstacle. */
    if (trial->resuming || (trial->refusal_counts && hold->job == bucket_first(bucket)))
        return BINDS_NOTHING;
    if (job_is_active(hold->job) && (job_holds_slots(hold->job) || may_preempt(bucket, hold->job) ||
                                     has_borrowed_from(hold->job, bucket_first(bucket))))
        return BINDS_NOTHING;
    if (bucket->terms.queue->backfill == BACKFILL_NONE)
        return BINDS_ALL;

    return job_is_active(hold->job) ? binding_of_lender(trial, hold)
                                    : binding_of_planned_start(trial, hold);
}

bool has_borrowed_from(const struct job *job, const struct job *lender)
{
    char *rest = NULL;
    for (const char *at = job->status->lenders; lender && at && *at; at = rest) {
        if (strtoll(at, &rest, 10) == lender->submission->id)
            return true;
        if (rest == at)
            break;
    }
    return false;
}

bool loan_is_due(const struct job *job, const struct job *lender)
{
    const struct bucket *bucket = job_bucket(job);
    return has_borrowed_from(job, lender) && job_holds_slots(job) &&
           survives_preemption(bucket, job->allocation->shares[0].host) &&
           has_come(bucket->scheduler, job->status->loan_end);
}

bool has_loans_due(const struct scheduler *scheduler, const struct job *lender)
{
    for (size_t i = 0; scheduler->borrowers && i < scheduler->state->active.count; i++)
        if (loan_is_due(scheduler->state->active.items[i], lender))
            return true;
    return false;
}
