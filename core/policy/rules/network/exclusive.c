#include "core/policy/rules/network/exclusive.h"

#include <strings.h>

#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/rule.h"

static int refuse_type(const struct network *network, const char *type, struct error *err)
{
    struct buf types = { 0 };
    for (size_t i = 0; i < network->tiers.count; i++)
        buf_printf(&types, "%s%s", i ? ", " : "", network->tiers.items[i]->type);
    if (type && types.length)
        error_set(err, "there is no compute unit of type '%s'; the types are %s", type, types.data);
    else
        error_set(err, "the cluster has no switches, blocks, compute units, racks or zones");
    buf_free(&types);
    return -1;
}

static int check_request(const struct bucket *bucket, const struct unit_request *request,
                         struct error *err)
{
    const struct network *network = &bucket->scheduler->config->network;
    const struct queue_conf *queue = bucket->terms.queue;
    const struct tier *tier = network_tier(network, request->type);
    if (!tier)
        return refuse_type(network, request->type, err);

    const struct tier *allowed =
        queue->exclusive_units ? network_tier(network, queue->exclusive_type) : NULL;
    while (allowed && allowed != tier)
        allowed = allowed->finer;
    if (request->exclusive && !allowed)
        return error_set(err, "cu[excl] needs exclusive = CU[%s] in the queue %s", tier->type,
                         queue->name);
    return 0;
}

/* The cluster must have the types of unit that the job asks for, and its queue must allow it. */
static int check(const struct bucket *bucket, struct error *err)
{
    for (size_t i = 0; i < bucket->requirement.choices.count; i++) {
        const struct requirement_choice *choice = &bucket->requirement.choices.items[i];
        for (size_t j = 0; j < choice->parts.count; j++)
            if (choice->parts.items[j].compute_unit &&
                check_request(bucket, choice->parts.items[j].compute_unit, err) < 0)
                return -1;
    }
    return 0;
}

/* The unit that a share of this term on this host would keep to itself; or NULL. */
static const struct network_unit *kept_unit(const struct host_state *host_state,
                                            const struct requirement_part *part)
{
    if (!part->compute_unit || !part->compute_unit->exclusive)
        return NULL;
    const struct tier *tier =
        network_tier(&host_state->scheduler->config->network, part->compute_unit->type);
    return tier ? tier_unit(tier, host_state->host->conf) : NULL;
}

static struct host_state *member_state(const struct scheduler *scheduler,
                                       const struct network_unit *unit, size_t position)
{
    const char *name = unit->hosts.items[position]->name;
    return ((const struct host *)state_fact(scheduler->state, EVENT_HOST, name))->host_state;
}

/* This rule's data on a host state counts the shares of jobs that keep its unit to themselves. */
static bool is_locked(const struct host_state *host_state)
{
    const int64_t *locks = rule_data_get(host_state->rule_data, RULE_COMPUTE_UNITS);
    return locks && *locks;
}

static void charge_locks(const struct charge *charge)
{
    struct scheduler *scheduler = charge->bucket->scheduler;
    const struct network_unit *unit = kept_unit(charge->share->host_state, charge->share->part);
    if (!unit || charge->holding != HOLDS_ALL)
        return;

    for (size_t i = 0; i < unit->hosts.count; i++) {
        struct host_state *member = member_state(scheduler, unit, i);
        int64_t *locks =
            rule_data_make(scheduler, &member->rule_data, RULE_COMPUTE_UNITS, sizeof *locks);
        *locks += charge->sign;
    }
}

/* Whether the job has a share in the unit already: it was found empty then. */
static bool is_entered(const struct trial *trial, const struct network_unit *unit, bool first)
{
    for (size_t i = 0; !first && i < unit->hosts.count; i++) {
        const struct host_state *host_state = member_state(trial->bucket->scheduler, unit, i);
        if (is_locked(host_state) && (host_state->taken || trial->resuming))
            return true;
    }
    return false;
}

static bool is_wanted_by_others(const struct trial *trial, const struct host_state *host_state)
{
    const struct holds holds = holds_on(host_state);
    for (size_t i = 0; i < holds.count; i++)
        if (hold_binding(trial, &holds.items[i]))
            return true;
    return host_state->used_slots || is_locked(host_state);
}

static bool is_excluded(const struct trial *trial, const struct host_state *host_state,
                        const struct requirement_part *part, bool first)
{
    const struct network_unit *unit = kept_unit(host_state, part);
    if (!unit)
        return is_locked(host_state);
    if (is_entered(trial, unit, first))
        return false;

    for (size_t i = 0; i < unit->hosts.count; i++)
        if (is_wanted_by_others(trial, member_state(host_state->scheduler, unit, i)))
            return true;
    return false;
}

static void narrow(const struct host_query *query, struct capacity *capacity)
{
    if (!query->host_state->taken &&
        is_excluded(query->trial, query->host_state, query->part, query->first))
        *capacity = (struct capacity){ .refusal = REFUSED_EXCLUSIVE };
}

static bool set_up(struct scheduler *scheduler)
{
    const struct network *network = &scheduler->config->network;
    return network->tiers.count || network->usual;
}

const struct rule_kind compute_units_rule = {
    .set_up = set_up,
    .check = check,
    .charge = charge_locks,
    .narrow = narrow,
};

void units_hold(const struct trial *trial, const struct job *job)
{
    struct scheduler *scheduler = trial->bucket->scheduler;
    const struct network_unit *last = NULL;
    for (size_t i = 0; i < scheduler->placement.shares.count; i++) {
        const struct placed *share = &scheduler->placement.shares.items[i];
        const struct network_unit *unit = kept_unit(share->host_state, share->part);
        for (size_t j = 0; unit && unit != last && j < unit->hosts.count; j++) {
            struct host_state *host_state = member_state(scheduler, unit, j);
            hold_add(host_state, (struct hold){ .from = trial->from,
                                                .until = trial->until,
                                                .kept.slots = host_state->slots,
                                                .job = job });
        }
        last = unit;
    }
}
