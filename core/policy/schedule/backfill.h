/*
 * Reservation for backfill. The first job of a queue that lacks only capacity gets the earliest
 * start that running jobs' limits allow, and holds its hosts from then.
 * core/policy/rules/holds/lending.h decides which other jobs may use them meanwhile. A reservation
 * lasts for one round.
 */
#ifndef WEIR_CORE_POLICY_SCHEDULE_BACKFILL_H
#define WEIR_CORE_POLICY_SCHEDULE_BACKFILL_H

#include "core/policy/derived/trial.h"

/* Plans the earliest start of the bucket's first job, if it has one, and holds its hosts. */
bool plan_start(struct bucket *bucket);

/* Holds the hosts of the last placement for this job, over the time of the trial. */
void hold_placement(const struct trial *trial, const struct job *job);

#endif
