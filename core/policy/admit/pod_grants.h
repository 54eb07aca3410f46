/*
 * Refuses a manifest that asks more of its pods than any Kubernetes cluster that it may use grants.
 */
#ifndef WEIR_CORE_POLICY_ADMIT_POD_GRANTS_H
#define WEIR_CORE_POLICY_ADMIT_POD_GRANTS_H

#include "core/policy/admit/admit.h"

int pod_grants_check(const struct admission_context *context, const struct shape *shape,
                     struct error *err);

#endif
