/*
 * Two rules for Kubernetes. Its nodes take only the jobs that can be pods, and that their labels
 * and taints suit. A job that may become pods is one pod, or pods of one cluster, or none at all.
 */
#include <string.h>

#include "core/model/cluster/abilities.h"
#include "core/model/job/program/pod_extras.h"
#include "core/model/job/program/tasks.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/model/language/gpu_request.h"
#include "core/policy/rules/rule.h"

static bool reserves_gpus(const struct requirement_part *part)
{
    for (size_t i = 0; i < part->usage.count; i++)
        if (!strcmp(part->usage.items[i].name, GPU_RESOURCE) && part->usage.items[i].amount > 0)
            return true;
    return false;
}

/* Returns the first of the node's taints that the part's pods do not tolerate; or NULL. */
static const char *untolerated(const struct shape *shape, const struct requirement_part *part,
                               const char *taints)
{
    const size_t line = part_group_position(part);
    if (shape->kube_placement.cluster)
        return rules_first_obstacle(rules_line(shape->kube_placement.rules, line), taints);

    /* A pod that weir makes tolerates the taints that keep GPU nodes for those who use them. */
    const char *own = rules_line(shape->pod_wishes.tolerations, line);
    struct buf rules = { 0 };
    if (taints)
        buf_printf(&rules, "%s %s", reserves_gpus(part) ? GPU_TOLERATIONS : "", own ? own : "");
    const char *taint = rules_first_obstacle(rules.data, taints);
    buf_free(&rules);
    return taint;
}

/* A job with claims waits until the pass has worked out which nodes can reach them. */
static bool has_leave(const struct bucket *bucket, const struct host *host)
{
    const struct shape *shape = bucket->shape;
    if (!shape->pod_wishes.grants)
        return true;

    struct pool pool = { 0 };
    const struct host_conf *section =
        config_find(bucket->scheduler->config, SECTION_HOSTS, host_kube_cluster(host));
    const bool is_granted =
        section && !grant_withheld(section, shape->pod_wishes.grants, shape->user, &pool);
    pool_free(&pool);
    return is_granted &&
           (!strstr(shape->pod_wishes.grants, "claim:") || shape->kube_placement.rules ||
            bucket->scheduler->mode == MODE_FEASIBILITY);
}

static void note_grants(struct bucket *bucket)
{
    bucket->has_own_limits |= bucket->shape->pod_wishes.grants != NULL;
}

/* A job of weir's own becomes one pod, or one for each task if they need no more than that. */
static bool fits_pods(const struct shape *shape, const struct requirement_part *part)
{
    const struct span *span = &part->span;
    bool spread =
        part->slots || span->block || span->stripe || (span->ptile && span->ptile < shape->slots);
    return shape->contained && !shape->needs_agent && !shape->max_slots && !part->affinity &&
           (part->tasks ? part->tasks->style == TASKS_PLAIN : !spread);
}

static void admit_to_node(const struct host_query *query, struct capacity *capacity)
{
    const struct bucket *bucket = query->trial->bucket;
    const struct host *host = query->host_state->host;
    if (!host_abilities(host)->has_node_rules) {
        capacity->refusal =
            bucket->shape->pod_wishes.only_pods ? own_refusal(RULE_NODES) : REFUSED_NOT;
        return;
    }

    const struct node_status *node = &host->status.node;
    const size_t line =
        bucket->shape->kube_placement.cluster ? part_group_position(query->part) : 0;
    const char *rules = rules_line(bucket->shape->kube_placement.rules, line);
    if (!bucket->shape->kube_placement.cluster && !fits_pods(bucket->shape, query->part)) {
        capacity->refusal = REFUSED_NOT_A_POD;
    } else if (!has_leave(bucket, host)) {
        capacity->refusal = own_refusal(RULE_NODES);
    } else if (!rules_select(rules, node->labels)) {
        capacity->refusal = REFUSED_BY_AFFINITY;
    } else if (node->barred && bucket->scheduler->mode != MODE_FEASIBILITY) {
        capacity->refusal = REFUSED_CLOSED;
    } else {
        capacity->subject = untolerated(bucket->shape, query->part, node->taints);
        capacity->refusal = capacity->subject ? REFUSED_BY_TAINT : REFUSED_NOT;
    }
}

const struct rule_kind nodes_rule = {
    .attach = note_grants,
    .admit = admit_to_node,
    .refusal = { .text = "without the volumes, secrets or privileges that its manifest asks for" },
};

static void keep_pods_together(const struct host_query *query, struct capacity *capacity)
{
    const struct shape *shape = query->trial->bucket->shape;
    const struct host_state *host_state = query->host_state;
    if (!shape->contained || query->trial->resuming)
        return;

    const struct placement *placement = &host_state->scheduler->placement;
    bool splits_a_pod = !host_abilities(host_state->host)->spreads_jobs && !shape->tasks &&
                        capacity->slots < shape->slots;
    bool leaves_its_cluster =
        !query->first && placement->shares.count &&
        !text_equal(host_kube_cluster(placement->shares.items[0].host_state->host),
                    host_kube_cluster(host_state->host));
    if (splits_a_pod || leaves_its_cluster)
        capacity->slots = 0;
}

static bool reserves_cpu(const struct requirement_part *part)
{
    for (size_t i = 0; i < part->usage.count; i++)
        if (!strcmp(part->usage.items[i].name, "cpu"))
            return true;
    return false;
}

/* A job that may become a pod reserves a CPU for each slot, unless it says how much. */
static void reserve_cpus(struct bucket *bucket)
{
    if (!bucket->shape->contained || !config_has_kubernetes(bucket->scheduler->config))
        return;

    for (size_t i = 0; i < bucket->requirement.choices.count; i++) {
        const struct requirement_choice *choice = &bucket->requirement.choices.items[i];
        for (size_t j = 0; j < choice->parts.count; j++) {
            struct requirement_part *part = &choice->parts.items[j];
            part->usage.capacity = part->usage.count; /* the list is shared, so it must be copied */
            if (!reserves_cpu(part))
                pool_push(&bucket->scheduler->pool, &part->usage,
                          (struct usage_amount){ .name = "cpu", .amount = 1, .per = PER_TASK });
        }
    }
}

const struct rule_kind pods_rule = { .attach = reserve_cpus, .narrow = keep_pods_together };
