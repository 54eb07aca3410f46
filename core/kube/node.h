/*
 * A Kubernetes node, as a host. Add up what other pods take of it with node_use_add, and then ask
 * node_describe what is left. The nodes are those of a feed of node_kind.
 */
#ifndef WEIR_CORE_KUBE_NODE_H
#define WEIR_CORE_KUBE_NODE_H

#include "core/kube/pod.h"
#include "core/model/cluster/facts.h"

extern const struct feed_kind node_kind;

/* As core/model/kubernetes/node_rules.h has them. The soft taints are those that only ask. */
struct node_marks {
    const char *labels, *taints, *soft_taints;
};

struct node_marks node_marks_of(const struct object *node);
/* Returns NULL if it has no such label, and "" for an empty one. It knows NAME_LABEL too. */
const char *node_label(const struct object *node, const char *key);

/* Whether its runtime drops what it has yet to log when a container exits. */
bool node_cuts_logs(const struct object *node);

/* The name by which a pod asks for the GPUs of a node with these labels. */
const char *node_gpu_resource(const char *labels);
/* Their names in Kubernetes, such as example.com/fpga. GPUs are left out. */
struct words node_extended_resources(const struct object *node, struct pool *pool);

/* What the pods that weir does not count as its jobs take of one node. Zeroed, it is nothing. */
struct node_use {
    int64_t pods, milli_cpus, memory, gpus;
    struct words others;
};

void node_use_add(struct node_use *use, const struct amounts *requests, struct pool *pool);

/* Whether it takes new pods, and its kubelet would accept all of these. */
bool node_can_carry(const struct object *node, const struct node_use *use,
                    const struct amounts *newest);

/* Sets all that Kubernetes says of the host. The texts last as long as the node and the pool. */
void node_describe(const struct object *node, const struct node_use *use,
                   struct host_status *status, struct pool *pool);

#endif
