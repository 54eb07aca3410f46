/* A submitted job that mounts claims may go only on the nodes that can reach their volumes. */
#ifndef WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_CLAIMS_H
#define WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_CLAIMS_H

#include "spool/dispatch/kube/cluster.h"

/* Keeps the rules of such pending jobs up to date. Call it in a cycle, before the commit. */
void submitted_claims_follow(struct kube_cluster *kube);

#endif
