/*
 * The workload of an object that names a queue in Kueue's way: see admitted_kinds.h. It is
 * suspended except while its job runs. Its own controller makes its pods; the job's shares follow
 * them, and weir binds those that name it as their scheduler.
 *
 * A cycle calls admitted_take_in before the commit.
 */
#ifndef WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_ADMITTED_ADMITTED_H
#define WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_ADMITTED_ADMITTED_H

#include "spool/dispatch/kube/workloads/workload.h"

extern const struct workload_kind admitted_workload;

/* Makes jobs of new objects, and amends those that are pending. */
int admitted_take_in(struct kube_cluster *kube);

#endif
