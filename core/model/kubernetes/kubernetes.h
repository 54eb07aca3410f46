/*
 * What the state records of Kubernetes: nodes that are hosts, and objects that are jobs.
 *
 * These are parts of a host's status and of a job's spec, so the state owns their texts. Only the
 * pass fills them in.
 */
#ifndef WEIR_CORE_MODEL_KUBERNETES_KUBERNETES_H
#define WEIR_CORE_MODEL_KUBERNETES_KUBERNETES_H

#include "core/base/field.h"

/* A node's part of a host's status. Amounts and memory are less what others' pods request. */
struct node_status {
    const char *node;            /* its name in Kubernetes; NULL for any other host */
    const char *labels, *taints; /* see node_rules.h */
    const char *offers;          /* "cpu=1.5 ngpus_physical=2 rack_name=r1" */
    int64_t pods;
    const char *barred; /* why it takes no new pod */

    /* A word ID:INDEX:ALLOWED:BUDGET for each pod of a job that a disruption budget covers. */
    const char *guarded;
};

/*
 * Where a job's pods may go. It is a part of the shape, which the pass fills in for a job that it
 * has found in Kubernetes. A submitted job has only the rules that follow from its claims.
 */
struct kube_placement {
    const char *cluster;    /* the [hosts] section that it was found through */
    const char *rules;      /* see node_rules.h; a line for each task group */
    const char *neighbours; /* see neighbours.h; likewise */
    int64_t priority;       /* of its pods, by their PriorityClass */
    bool preempts;          /* it may end pods of its queue that have a lower one */
};

/*
 * What a submitted manifest's pods ask for that bears on where they go. It is a part of the shape.
 */
struct pod_wishes {
    const char *grants;      /* that they need, between blanks: see pod_extras.h */
    const char *tolerations; /* see node_rules.h; a line for each task group */
    bool only_pods;          /* no other host can run it as it was asked */
};

/* The object that a job which was found there stands for. It is a part of the spec. */
struct kube_object {
    const char *object;   /* the uid of what it stands for, or a pod group's name */
    const char *pods;     /* the uids of a pod group's members, by rank */
    int64_t generation;   /* of a ParallelJob: counts the edits of its spec */
    int64_t checksum;     /* of what the object asked for, to notice an edit */
    const char *obstacle; /* why it cannot be scheduled at all, for now */
    const char *lineage;  /* shared with the pods that a controller would replace its own by */
    int64_t replaces;     /* the id of the displaced job whose place it takes */
    const char *verdicts; /* words NAMESPACE/NAME=STATE, of the Jobs that it depends on */
    bool looks_around;    /* its rules or its dependency follow from other objects too */
    bool gives_gpus;      /* its pods are made once it is placed, with their hosts' GPUs */
    bool once;            /* its pods are not weir's to make again */
};

extern const struct field node_status_fields[];

#endif
