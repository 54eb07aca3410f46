/* Tells the pass of each run and each result once, and remembers what it has been told. */
#ifndef WEIR_CORE_HOST_AGENT_TOLD_H
#define WEIR_CORE_HOST_AGENT_TOLD_H

#include "core/host/agent/context.h"

/*
 * Returns NULL if the pass has been told nothing of the run. Telling it of another may move this.
 */
struct told *told_find(const struct agent *agent, struct run_key key);
size_t told_count_running(const struct agent *agent);
/* The next report of the run then begins afresh. */
void told_forget(struct agent *agent, struct run_key key);
/* Keeps the claim at `path` open, if descriptors are plenty. */
void told_hold(const struct agent *agent, struct told *told, const char *path);

/* Says whatever in the claim is new to the pass. */
void told_report(struct agent *agent, struct run_key key, const struct run_claim *claim);
void told_say_running(struct agent *agent, struct run_key key, struct running running);
void told_say_result(struct agent *agent, struct run_key key, const struct result *result);

#endif
