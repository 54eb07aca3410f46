/* A host gives no more than it has: slots, memory, and the resources that rusage[] reserves. */
#include <string.h>

#include "core/model/cluster/abilities.h"
#include "core/policy/derived/host_resources.h"
#include "core/policy/rules/holds/holds.h"
#include "core/policy/rules/rule.h"

/* What is reserved of one resource on one host. */
struct resource_use {
    const char *name;
    double used;
};

/* This rule's data on a host state. */
struct resource_uses {
    VEC(struct resource_use) all;
};

static double *used_on(struct host_state *host_state, const char *name)
{
    struct scheduler *scheduler = host_state->scheduler;
    struct resource_uses *uses =
        rule_data_make(scheduler, &host_state->rule_data, RULE_RESOURCES, sizeof *uses);
    for (size_t i = 0; i < uses->all.count; i++)
        if (!strcmp(uses->all.items[i].name, name))
            return &uses->all.items[i].used;

    pool_push(&scheduler->pool, &uses->all, (struct resource_use){ .name = name });
    return &vec_last(&uses->all)->used;
}

static void charge_resources(const struct charge *charge)
{
    const struct bucket *bucket = charge->bucket;
    const struct placed *share = charge->share;
    struct host_state *host_state = share->host_state;

    double memory = demand_for(demand_of(bucket, share->part, "mem", charge->first), share->slots);
    int64_t held = (int64_t)still_held(bucket, share, "mem", memory);
    host_state->used_memory += charge->sign * held;
    host_state->lapsed_memory += charge->sign * ((int64_t)memory - held);

    for (size_t i = 0; i < share->part->usage.count; i++) {
        const char *name = share->part->usage.items[i].name;
        if (charge->holding == HOLDS_ALL || !resource_is_released(bucket->scheduler->config, name))
            *used_on(host_state, name) +=
                (double)charge->sign * share_draw(bucket, share, name, charge->first);
    }
}

/* Whether the resource is counted here, against what the host has of it. */
static bool is_counted(const struct host_query *query, const char *name,
                       struct resource_value value)
{
    const struct config *config = query->host_state->scheduler->config;

    /* Memory has its own sums, and the devices rule chooses a host's GPUs. */
    if (!strcmp(name, "mem") ||
        (!strcmp(name, GPU_RESOURCE) && host_abilities(query->host_state->host)->binds_devices))
        return false;
    /* Only Kubernetes sets huge pages aside for a pod. */
    if (text_after(name, "hugepages_") && !host_is_node(query->host_state->host))
        return false;
    /* The limits count what is drawn from a pool; here it only has to be within reach. */
    if (resource_is_pooled(config, name) && value.type == RESOURCE_NUMBER)
        return false;
    if (query->trial->resuming && !resource_is_released(config, name))
        return false;
    return value.type != RESOURCE_UNREPORTED;
}

static void narrow_by_resource(const struct host_query *query, const char *name,
                               struct capacity *capacity)
{
    struct host_state *host_state = query->host_state;
    const struct resource_value value = host_state_usable_resource(host_state, name);
    if (!is_counted(query, name, value))
        return;

    const struct demand demand = demand_of(query->trial->bucket, query->part, name, query->first);
    capacity_narrow(capacity, demand, value.number - *used_on(host_state, name), REFUSED_RESOURCE,
                    name);
    holds_narrow_resource(query, name, value.number, capacity);

    /* The node with the fewest GPUs to spare is the best, so that others stay whole. */
    if (!strcmp(name, GPU_RESOURCE))
        capacity->misfit = (int64_t)(value.number - *used_on(host_state, name));

    bool is_reported = load_index_named(name) || host_state->host->conf->load_script.count;
    if (capacity->refusal == REFUSED_RESOURCE && is_reported)
        host_state->scheduler->outlook.awaits_reports = true;
}

static void narrow(const struct host_query *query, struct capacity *capacity)
{
    const struct bucket *bucket = query->trial->bucket;
    const struct host_state *host_state = query->host_state;

    bool unshareable =
        host_state->exclusive_jobs || (bucket->shape->exclusive && host_state->used_slots);
    if (unshareable && !host_state->taken) {
        *capacity = (struct capacity){ .refusal = REFUSED_EXCLUSIVE };
        return;
    }

    int64_t free_slots = host_state_free_slots(host_state);
    if (free_slots < capacity->slots)
        *capacity = (struct capacity){ .slots = free_slots, .refusal = REFUSED_SLOTS };

    /* A preempted job has kept its memory. */
    if (!query->trial->resuming)
        capacity_narrow(capacity, demand_of(bucket, query->part, "mem", query->first),
                        host_state_spare_memory(host_state), REFUSED_MEMORY, "mem");

    for (size_t i = 0; i < query->part->usage.count; i++)
        narrow_by_resource(query, query->part->usage.items[i].name, capacity);
}

const struct rule_kind resources_rule = { .charge = charge_resources, .narrow = narrow };
