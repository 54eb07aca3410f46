/* Has a submitted job's logs copied into its output file: see core/kube/logs/output.h. */
#ifndef WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_OUTPUT_H
#define WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_OUTPUT_H

#include "spool/dispatch/kube/workloads/workload.h"

/*
 * Whether all that the pods have printed so far is as safe as it will get: copied, or being
 * followed. A pod's log goes when the pod is deleted. `*failure` gets why some is lost, or NULL.
 */
bool submitted_output_is_settled(struct kube_cluster *kube, const struct kube_workload *workload,
                                 const char **failure);
/* After the commit, asks for whatever copying is due. */
void submitted_output_keep(struct kube_cluster *kube, const struct kube_workload *workload);
/* Removes the positions of the logs of pods that are gone. */
void submitted_output_forget(struct kube_cluster *kube);

#endif
