#include "core/policy/schedule/loans.h"

#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/schedule/placement.h"

/* A cheap test that spares a second placement where no hold would answer otherwise. */
static bool could_borrow(const struct bucket *bucket, enum loan loan)
{
    const struct held_hosts held = hosts_with_holds(bucket->scheduler);
    if (loan == LOAN_OPEN || bucket->terms.run_limit)
        return held.lent;
    return bucket->bound && held.count;
}

bool place_on_loan(struct bucket *bucket, enum loan loan)
{
    struct trial trial = trial_at(bucket, bucket->scheduler->now);
    trial.loan = loan;
    return could_borrow(bucket, loan) && place_if_slots_suffice(&trial);
}

static int64_t loan_length(const struct bucket *bucket, enum loan loan)
{
    if (loan == LOAN_OPEN)
        return 0;
    return bucket->terms.run_limit ? min64(bucket->terms.run_limit, SHORT_LOAN) : bucket->bound;
}

void loan_record(struct bucket *bucket, struct job_status *start, struct pool *pool)
{
    const struct scheduler *scheduler = bucket->scheduler;
    const struct placement *placement = &scheduler->placement;
    if (!placement->loan)
        return;

    /* Its lenders are those whose holds would bind it without a loan. */
    const struct trial trial = trial_at(bucket, scheduler->now);
    struct words lenders = { 0 };
    for (size_t i = 0; i < placement->shares.count; i++) {
        const struct holds holds = holds_on(placement->shares.items[i].host_state);
        for (size_t j = 0; j < holds.count; j++) {
            const struct hold *hold = &holds.items[j];
            const char *id = hold->job ? pool_number(pool, hold->job->submission->id) : NULL;
            if (id && hold_binding(&trial, hold) && !words_have(&lenders, id))
                words_add(&lenders, pool, id);
        }
    }

    start->lenders = lenders.count ? words_join(&lenders, pool, " ") : NULL;
    start->loan_end = scheduler->now + loan_length(bucket, placement->loan);
    wake_by(bucket->scheduler, start->loan_end);
}

void loans_suppose_recalled(struct scheduler *scheduler, const struct job *lender, bool recalled)
{
    for (size_t i = 0; scheduler->borrowers && i < scheduler->state->active.count; i++) {
        const struct job *job = scheduler->state->active.items[i];
        if (loan_is_due(job, lender))
            yield_job(job, recalled);
    }
}
