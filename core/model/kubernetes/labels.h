/*
 * Kubernetes' node labels, as the resources of hosts.
 *
 * The functions are pure. What they return is constant, or lives in the pool.
 */
#ifndef WEIR_CORE_MODEL_KUBERNETES_LABELS_H
#define WEIR_CORE_MODEL_KUBERNETES_LABELS_H

#include "core/base/text/text.h"

/*
 * The resource that stands for a label or an extended resource: hname, rack_name and zone_name for
 * the well-known ones, and else its own name with '_' for what select[] could not spell.
 */
const char *node_label_resource(const char *key, struct pool *pool);
/* The same for what a pod may request: cpu, mem, tmp, ngpus_physical, and jobs for "pods". */
const char *pod_resource_name(const char *name, struct pool *pool);
/* Whether Kubernetes would take this as a label's value. */
bool node_label_is_value(const char *value);
/* An expression of select[] that holds where the label has this value, which must be one. */
const char *node_label_test(const char *key, const char *value, struct pool *pool);

#endif
