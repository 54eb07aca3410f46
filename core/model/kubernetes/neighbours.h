/*
 * What a pod asks of the other pods around it, as text that the journal can hold and the policy can
 * judge: affinity, anti-affinity, spread, host ports and a node's room for volumes.
 *
 * All of these count pods. A mark names one set of pods, such as those that a selector matches or
 * that use a port. A job's pods bear marks, and the policy counts those of active jobs as it places
 * and preempts them. The other pods of the set are in each rule's own `counts`. A domain is the
 * nodes that have one value of the rule's label.
 *
 * A shape has a line of rules for each task group. What is loaded lies in the pool.
 */
#ifndef WEIR_CORE_MODEL_KUBERNETES_NEIGHBOURS_H
#define WEIR_CORE_MODEL_KUBERNETES_NEIGHBOURS_H

#include "core/base/field.h"

enum neighbour_kind {
    NEIGHBOUR_BEARS,  /* Each pod counts as `amount` of the mark. */
    NEIGHBOUR_APART,  /* The domain has none of the mark. */
    NEIGHBOUR_NEAR,   /* The domain has some; unless the pod is the first of all to bear it. */
    NEIGHBOUR_SPREAD, /* With the pod, the domain has at most `amount` more than the emptiest. */
    NEIGHBOUR_ROOM,   /* With the pod, the domain has at most `amount`. */
    NEIGHBOUR_LIKES,  /* A node scores `amount` for each of the mark in its domain. */
    NEIGHBOUR_PREFERS /* A node that meets `where` scores `amount`. */
};

struct neighbour_rule {
    enum neighbour_kind kind;
    const char *mark;
    const char *label; /* NULL makes the whole cluster one domain */
    int64_t amount;
    const char *counts; /* words DOMAIN=COUNT, for those that are not 0 */
    int64_t domains;    /* of a spread: how many there are */
    const char *where;  /* node rules; under a spread, only pods on such nodes count */
    bool heeds_taints;  /* of `where`, the tolerations count too */
    const char *cause;  /* what a node that fails the rule is said to be */
};

struct neighbour_rules {
    struct neighbour_rule *items;
    size_t count, capacity;
};

/* Appends a rule to a line. */
void neighbour_rule_write(const struct neighbour_rule *rule, struct buf *line);
/* Reads the first line of `text`, which may be NULL. */
struct neighbour_rules neighbour_rules_load(const char *text, struct pool *pool);
/* How much of a mark each pod with these rules bears. */
int64_t neighbour_rules_bear(const struct neighbour_rules *rules, const char *mark);

#endif
