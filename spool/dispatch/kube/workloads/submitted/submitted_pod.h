/* The pods that weir makes for a submitted job: their names, and what is in them. */
#ifndef WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_POD_H
#define WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_POD_H

#include "spool/dispatch/kube/cluster.h"

/* The value of the label by which a spool knows its own pods. */
const char *submitted_spool_name(const struct kube_cluster *kube);
const char *submitted_namespace(const struct kube_cluster *kube);
/* The name lasts for the cycle. */
const char *submitted_pod_name(struct kube_cluster *kube, const struct job *job, size_t rank);

/* The caller owns the result, which is NULL after an error. */
json_t *submitted_pod_render(struct kube_cluster *kube, const struct job *job, size_t rank,
                             struct error *err);

#endif
