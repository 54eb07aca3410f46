/* Suspends jobs on a host whose load is too high, and resumes them when it has fallen. */
#ifndef WEIR_CORE_POLICY_SCHEDULE_RUNNING_OVERLOAD_H
#define WEIR_CORE_POLICY_SCHEDULE_RUNNING_OVERLOAD_H

#include "core/policy/derived/scheduler_state.h"

/* Acts on at most one job of each host. Call it at the start of a round, in MODE_DISPATCH. */
void load_enforce(struct scheduler *scheduler);

#endif
