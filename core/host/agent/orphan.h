/*
 * What an agent does about a run whose supervisor has been killed, or whose host has restarted.
 *
 * With the claims locked, it calls orphan_clear. It then records the result itself, unless the run
 * needs a stand-in and orphan_hand_over succeeds. The result's texts lie where the claim's do.
 */
#ifndef WEIR_CORE_HOST_AGENT_ORPHAN_H
#define WEIR_CORE_HOST_AGENT_ORPHAN_H

#include "core/host/claims/claims.h"

/* Kills what is left of the run, removes its files, and returns its result. */
struct result orphan_clear(const struct claims *claims, struct run_key key,
                           const struct run_claim *claim);

bool orphan_needs_stand_in(const struct run_claim *claim);

/* Starts a supervisor that does only what comes after a job, and then records `result`. */
int orphan_hand_over(const struct claims *claims, struct run_key key, const struct run_claim *claim,
                     const struct result *result, struct error *err);

#endif
