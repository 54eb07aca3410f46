/*
 * Empties the slots of a maintenance reservation. A job that would still be there when it begins is
 * warned, ended and requeued early enough to have gone by then. Call it after a round in
 * MODE_DISPATCH.
 */
#ifndef WEIR_CORE_POLICY_SCHEDULE_RUNNING_MAINTENANCE_H
#define WEIR_CORE_POLICY_SCHEDULE_RUNNING_MAINTENANCE_H

#include "core/policy/derived/scheduler_state.h"

void maintenance_enforce(struct scheduler *scheduler);

#endif
