/*
 * Kubernetes's labels, taints, selectors and tolerations, as text that the journal can hold and
 * the policy can judge.
 *
 * Labels are words KEY=VALUE, and taints are words KEY=VALUE:EFFECT. Rules are words too, on one
 * line. One that begins with ~ is a toleration, ~KEY=VALUE:EFFECT, in which an empty key or effect,
 * or no "=VALUE", stands for any. Every other word must hold. It is alternatives joined by |, each
 * of them conditions joined by &:
 *
 *     KEY=A,B  one of these     KEY?  present     KEY>N  a greater number
 *     KEY!A,B  none of these    KEY^  absent      KEY<N  a lesser number
 *
 * The functions are pure, and what they return points into their arguments.
 */
#ifndef WEIR_CORE_MODEL_KUBERNETES_NODE_RULES_H
#define WEIR_CORE_MODEL_KUBERNETES_NODE_RULES_H

#include "core/base/text/text.h"

/* The tolerations of the taints that keep nodes for those who use their GPUs. */
#define GPU_TOLERATIONS "~nvidia.com/gpu:NoSchedule ~amd.com/gpu:NoSchedule"

/* In a list of words NAME=VALUE, which may be NULL: the value, which ends at a space. Or NULL. */
const char *pairs_find(const char *pairs, const char *name);

/* Whether a key or value has only the characters that Kubernetes allows, and so none of ours. */
bool label_is_plain(const char *text);
/* Appends such a key or value, which may be NULL; or fails. */
int rules_add_plain(struct buf *rules, const char *text, struct error *err);

/* Returns the line of this number, from 0, and all that follows it; or NULL. */
const char *rules_line(const char *rules, size_t line);

/* Both read the first line of `rules`. Any argument may be NULL. */
bool rules_select(const char *rules, const char *labels);
/* The first of the taints that is not tolerated; NULL if all are. */
const char *rules_first_obstacle(const char *rules, const char *taints);

#endif
