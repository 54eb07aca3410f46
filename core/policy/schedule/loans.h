/*
 * Starts a job on slots that are held for another: see core/policy/rules/holds/lending.h for the
 * terms.
 *
 * Call place_on_loan for a job that fits nowhere else. If it is placed, call loan_record while the
 * scheduler's placement is still its own.
 */
#ifndef WEIR_CORE_POLICY_SCHEDULE_LOANS_H
#define WEIR_CORE_POLICY_SCHEDULE_LOANS_H

#include "core/policy/derived/trial.h"

/* Whether the bucket's job fits now with such a loan. */
bool place_on_loan(struct bucket *bucket, enum loan loan);

/* Fills in the lenders and the loan's end of a start, if it borrows. Text is in the pool. */
void loan_record(struct bucket *bucket, struct job_status *start, struct pool *pool);

/* Puts the sums as they would be if the lender recalled its loans, or puts them back. */
void loans_suppose_recalled(struct scheduler *scheduler, const struct job *lender, bool recalled);

#endif
