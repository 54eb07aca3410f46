/* The rules that follow from a pod's claims: which nodes reach them, and have room for them. */
#ifndef WEIR_SPOOL_DISPATCH_KUBE_PLACEMENT_VOLUME_RULES_H
#define WEIR_SPOOL_DISPATCH_KUBE_PLACEMENT_VOLUME_RULES_H

#include "core/model/kubernetes/neighbours.h"
#include "spool/dispatch/kube/placement/claims.h"

/* Appends to a line of node rules, and to a list whose texts lie in `pool`. */
int volume_rules_add(struct kube_cluster *kube, const struct pod_claims *claims, struct buf *nodes,
                     struct neighbour_rules *neighbours, struct pool *pool, struct error *err);

#endif
