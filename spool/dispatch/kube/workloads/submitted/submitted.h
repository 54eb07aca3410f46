/*
 * The workload of a job that was submitted to weir, has an image, and is placed on nodes. weir
 * makes a pod for it, or for each of its tasks. A finalizer keeps each pod until the job's end is
 * committed: so one that does not exist has never been made, and making it is harmless.
 *
 * A cycle calls submitted_release_leftovers after the commit.
 */
#ifndef WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_H
#define WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_SUBMITTED_SUBMITTED_H

#include "spool/dispatch/kube/workloads/workload.h"

extern const struct workload_kind submitted_workload;

/* Deletes the pods of runs that are over. */
void submitted_release_leftovers(struct kube_cluster *kube);

#endif
