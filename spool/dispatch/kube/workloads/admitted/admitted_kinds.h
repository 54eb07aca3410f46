/*
 * The kinds of object that weir admits in Kueue's way. To add one, give it a row in
 * admitted_kinds.c, a feed in cluster.c, and a rule in the shipped role and admission policy.
 */
#ifndef WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_ADMITTED_ADMITTED_KINDS_H
#define WEIR_SPOOL_DISPATCH_KUBE_WORKLOADS_ADMITTED_ADMITTED_KINDS_H

#include "spool/dispatch/kube/cluster.h"

/* The pods that one template makes: all of a Job's, or an MPIJob's launcher or workers. */
struct replica_set {
    const char *name;
    int64_t count;
    json_t *template;
};

struct replica_sets {
    struct replica_set *items;
    size_t count, capacity;
};

struct admitted_kind {
    const char *name;
    enum feed_name feed;
    const char *policy; /* the member of its spec that has `suspend`; NULL for the spec itself */
    void (*read_sets)(const json_t *owner, struct replica_sets *sets, struct pool *pool);

    /* The labels by which its pods name it and their set; NULL where it is their controller. */
    const char *owner_label, *set_label;
};

/* It ends with a zeroed row. */
extern const struct admitted_kind admitted_kinds[];

/* Returns the kind whose name a text begins with, before its end or a slash; or NULL. */
const struct admitted_kind *admitted_kind_of(const char *text);
/* Returns "A, B and C". */
const char *admitted_kind_names(struct pool *pool);

/* The key that a set's pods share. The first returns NULL for a pod that is of no such set. */
const char *replica_key_of_pod(const struct object *pod, struct pool *pool);
const char *replica_key(const struct object *owner, const char *set, struct pool *pool);

#endif
