/*
 * How far a hold binds another job: whether that job may backfill, or borrow, what is held.
 *
 * A job whose run limit ends in time is not bound at all. Beyond that there are loans, so that no
 * slot idles without bound and yet no lender starves:
 *
 *  - A short loan ends by itself. It goes to a job whose estimate ends in time; or, where the
 *    lender's start is not in sight, to one whose run limit is short.
 *  - An open loan goes to any job, once such a lender has waited for `lend_after`.
 *
 * A borrower that may outstay its loan gets only what suspending it would free: slots and cores.
 * These functions only judge. schedule/loans.h makes loans and schedule/preempt.h recalls them.
 */
#ifndef WEIR_CORE_POLICY_RULES_HOLDS_LENDING_H
#define WEIR_CORE_POLICY_RULES_HOLDS_LENDING_H

#include "core/policy/rules/holds/holds.h"

enum {
    SHORT_LOAN = HOUR, /* a job with no longer a run limit can borrow at once, and keeps its loan */
    HORIZON = 7 * DAY, /* a start or an end that is further off is not in sight */
};

enum binding {
    BINDS_NOTHING,
    BINDS_WHAT_SUSPENSION_KEEPS, /* memory, GPUs and other resources */
    BINDS_ALL,
};

enum binding hold_binding(const struct trial *trial, const struct hold *hold);

/* It is short too if the lender has waited for that long, whose wait it can then at most double. */
bool run_limit_is_short(const struct bucket *bucket, int64_t lent_since);

/* Whether an active job has borrowed from the lender, which may be NULL. */
bool has_borrowed_from(const struct job *job, const struct job *lender);
/* Whether it must now give way to that lender. */
bool loan_is_due(const struct job *job, const struct job *lender);
/* Whether any job must give way to it. */
bool has_loans_due(const struct scheduler *scheduler, const struct job *lender);

#endif
