/* Carries out what the pass says of one run. Being told the same thing twice is harmless. */
#ifndef WEIR_CORE_HOST_AGENT_RUNS_H
#define WEIR_CORE_HOST_AGENT_RUNS_H

#include "core/host/agent/context.h"

int runs_start(struct agent *agent, const struct message *start);
int runs_order(struct agent *agent, const struct message *order);
/* The pass has committed its result. */
void runs_retire(struct agent *agent, struct run_key key);

#endif
