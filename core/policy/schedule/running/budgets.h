/* Ends the jobs that have no run limit to keep them within their projects' budgets. */
#ifndef WEIR_CORE_POLICY_SCHEDULE_RUNNING_BUDGETS_H
#define WEIR_CORE_POLICY_SCHEDULE_RUNNING_BUDGETS_H

#include "core/policy/derived/scheduler_state.h"

/* Call it after a round in MODE_DISPATCH. */
void budgets_enforce(struct scheduler *scheduler);

#endif
