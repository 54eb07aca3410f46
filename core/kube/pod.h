/*
 * What the pass needs to know of any pod, ours or another's. A feed of pod_kind works out each
 * pod's facts, and owns them. It then drops the pod's status, and most of the spec of one that weir
 * need not place.
 */
#ifndef WEIR_CORE_KUBE_POD_H
#define WEIR_CORE_KUBE_POD_H

#include "core/kube/feed.h"
#include "core/kube/holdings.h"

/* What a pod requests, or a node can give. */
struct amounts {
    int64_t milli_cpus, memory, gpus;
    char *others; /* "NAME=AMOUNT ...", by weir's names; may be NULL */
};

/*
 * Reads a pod's spec. The caller frees `others`. What cannot be read counts as nothing, since the
 * API has checked it.
 */
struct amounts amounts_of(json_t *spec);

struct pod_facts {
    const char *node; /* NULL until it is bound */
    bool ours;        /* it names weir as its scheduler */
    bool gated;       /* it waits to be admitted, in Kueue's way */
    bool deleting, ready;
    bool unschedulable; /* its condition PodScheduled says so */
    bool disrupted;     /* a drain, a taint or another scheduler has evicted it */
    bool has_terms;     /* it may have some: see pod_terms.h */
    bool repels;        /* it has a required anti-affinity */
    enum pod_phase { POD_PENDING, POD_RUNNING, POD_SUCCEEDED, POD_FAILED, POD_UNKNOWN } phase;
    struct amounts requests;
    struct holdings holdings;
    struct buf claims; /* the names of its PersistentVolumeClaims, between blanks */
    int64_t created;
    struct buf begun;   /* the names of the containers that have started, between blanks */
    struct buf running; /* and of those that still run */
    int64_t restarts;   /* of them all */
    bool turned_away;   /* its kubelet had no room for it after all */

    /* These describe its first container to fail, or else its first. */
    bool exited, out_of_memory, past_deadline;
    int32_t exit_code;
    int64_t finished;
    char *trouble;    /* why the kubelet has failed it, or cannot start it; or NULL */
    bool cannot_exec; /* the trouble is that its command could not be started */
    bool may_pass;    /* the trouble is a registry's, and the kubelet keeps trying */
};

extern const char *const pod_phase_names[];
extern const struct feed_kind pod_kind;

const struct pod_facts *pod_facts(const struct object *pod);
/* Whether it exists, and has not ended. `pod` may be NULL. */
bool pod_is_live(const struct object *pod);
/* Whether it is live, unbound, and not being deleted. */
bool pod_is_waiting(const struct object *pod);
/* Whether it waits, and for weir: to be bound or to be admitted. */
bool pod_awaits_weir(const struct object *pod);
bool pod_has_finalizer(const struct object *pod, const char *finalizer);

/* Returns the name of the claim that one of a pod's volumes stands for; NULL if there is none. */
const char *pod_claim_name(const json_t *pod, const json_t *volume, struct pool *pool);

/* The pod group that a pod asks to be bound with. */
struct pod_group {
    const char *name; /* NULL if there is none */
    int64_t least;    /* 0 if the pod does not say */
};

/* `job` is the pod's Job, which may say it in the pod's place; or NULL. */
struct pod_group pod_group_of(const json_t *pod, const json_t *job);

#endif
