/* Kubernetes' disruption budgets, which bound how many of a set of pods may be preempted. */
#ifndef WEIR_CORE_POLICY_RULES_PODS_DISRUPTIONS_H
#define WEIR_CORE_POLICY_RULES_PODS_DISRUPTIONS_H

#include "core/policy/derived/bucket.h"

/* Whether a budget forbids ending this active job together with all those that are lifted. */
bool disruption_is_forbidden(const struct job *victim);

#endif
