/*
 * Load thresholds. Past a threshold's first level a host gets no new job, which is this rule. Past
 * its second the host sheds jobs, which core/policy/schedule/running/overload.h does. Results point
 * into the configuration.
 */
#ifndef WEIR_CORE_POLICY_RULES_LOAD_H
#define WEIR_CORE_POLICY_RULES_LOAD_H

#include "core/policy/derived/host_state.h"

/* The threshold that keeps new jobs of this queue off the host; NULL if none does. */
const struct threshold *load_holds_back(const struct host_state *host_state,
                                        const struct queue_conf *queue);
/* The threshold that stops running jobs of this queue on the host; NULL if none does. */
const struct threshold *load_stops(const struct host_state *host_state,
                                   const struct queue_conf *queue);

#endif
