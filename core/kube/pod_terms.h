/*
 * A pod's terms about other pods: its affinity, anti-affinity and spread, required or preferred.
 *
 * The terms lie in the caller's pool, and point into the pod's JSON.
 */
#ifndef WEIR_CORE_KUBE_POD_TERMS_H
#define WEIR_CORE_KUBE_POD_TERMS_H

#include "core/kube/feed.h"
#include "core/model/kubernetes/neighbours.h"

/* The pods that match all of some terms of one pod. */
struct pod_set {
    const char *mark; /* the same for equal sets */
    const json_t *pod;
    const char *namespace;
    VEC(const json_t *) terms;
    bool omits_leaving; /* a pod that is being deleted is not one of them */
};

struct pod_term {
    enum neighbour_kind kind;
    const struct pod_set *set;
    const char *label;
    int64_t amount;
    const json_t *source;
};

struct pod_terms {
    struct pod_term *items;
    size_t count, capacity;
};

/* `pod` may be a template, so its namespace is given apart. */
struct pod_terms pod_terms_read(const json_t *pod, const char *namespace, struct pool *pool);
/* `namespaces` is the feed of them. */
bool pod_set_has(const struct pod_set *set, const json_t *pod, const char *namespace,
                 const struct feed *namespaces);

#endif
