/*
 * Where a pod may run, from the API's JSON into the text of core/model/kubernetes/node_rules.h. The
 * functions append to the caller's buffer, in any order, and keep no pointer into the JSON.
 */
#ifndef WEIR_CORE_KUBE_CONSTRAINTS_H
#define WEIR_CORE_KUBE_CONSTRAINTS_H

#include "core/model/kubernetes/tolerations.h"

/* The label that stands for a node's name. No real one can be called so. */
#define NAME_LABEL "@name"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"

/* Appends the labels of an object's metadata. */
void labels_write(const json_t *object, struct buf *labels);

/* These add one NodeSelectorTerm, and a pod spec's node selector and affinity. */
int rules_add_term(struct buf *rules, const json_t *term, struct error *err);
int rules_add_affinity(struct buf *rules, const json_t *spec, struct error *err);
/*
 * Adds all that a pod spec says of nodes alone. Fails if it cannot be scheduled at all. Its volumes
 * and its neighbours are the caller's to look up.
 */
int rules_add_pod(struct buf *rules, const json_t *spec, struct error *err);
/* Fails unless the pod's own rules let it on a node with these labels and taints. */
int pod_check_node(const json_t *pod, const char *labels, const char *taints, struct error *err);
/* Adds the nodes from which a PersistentVolume can be reached. */
int rules_add_volume(struct buf *rules, const json_t *volume, struct error *err);

/* Whether a LabelSelector matches the object. One that is NULL matches nothing. */
bool selector_matches(const json_t *selector, const json_t *object);

#endif
