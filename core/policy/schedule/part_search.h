/*
 * One try at placing one choice of a job's requirement: each of its parts in turn takes the best
 * hosts that are left. placement.c decides which tries are made.
 */
#ifndef WEIR_CORE_POLICY_SCHEDULE_PART_SEARCH_H
#define WEIR_CORE_POLICY_SCHEDULE_PART_SEARCH_H

#include "core/policy/derived/trial.h"

enum { MOST_PASSED_OVER = 8 };

/* How the parts of a job are to get along, in one try at placing them. */
struct tactic {
    bool sparing; /* each part leaves to the later ones the hosts that suit them */
    bool sharing; /* a part may use the hosts of earlier ones */
    const struct host_state *passed_over[MOST_PASSED_OVER]; /* by the first part */
    size_t passed_over_count;
};

/*
 * Returns whether all parts fit, and leaves the sums as they were. The scheduler's placement gets
 * the shares of the parts that did.
 */
bool place_choice(const struct trial *trial, const struct requirement_choice *choice,
                  const struct tactic *tactic);

#endif
