/*
 * The moments at which capacity may come free, soonest first: the ends of jobs and of holds. Active
 * jobs are kept in that order as they come and go, so a plan reads only those whose ends it needs.
 *
 * A walk into the future is releases_begin, any number of releases_take, and releases_undo. No job
 * may change during a walk, and the releases that it returns last only until it is undone.
 */
#ifndef WEIR_CORE_POLICY_RULES_HOLDS_RELEASES_H
#define WEIR_CORE_POLICY_RULES_HOLDS_RELEASES_H

#include "core/policy/derived/scheduler_state.h"

struct release {
    int64_t when;
    const struct job *job; /* NULL for the end of a hold */
    int64_t id;            /* the job's, at hand for the many ties */
    size_t position;       /* among the ends */
};

void releases_set_up(struct scheduler *scheduler);
void releases_free(struct scheduler *scheduler);
/* Adds an active job, or with `sign` -1 takes it out. */
void releases_tally(const struct job *job, int64_t sign);

void releases_begin(struct scheduler *scheduler);
/* Returns NULL when there are no more. */
const struct release *releases_next(const struct scheduler *scheduler);
/* Passes the next one, and takes its job's charges off the sums. */
const struct release *releases_take(struct scheduler *scheduler);
/* Puts all those charges back. */
void releases_undo(struct scheduler *scheduler);

#endif
