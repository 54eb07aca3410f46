#include "core/policy/schedule/part_search.h"

#include <string.h>

#include "core/model/job/program/tasks.h"
#include "core/policy/derived/host_resources.h"
#include "core/policy/derived/vacancies.h"
#include "core/policy/rules/devices/devices.h"
#include "core/policy/rules/network/plan.h"
#include "core/policy/rules/network/search.h"
#include "core/policy/rules/refusals.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/rules/tasks.h"

/* The search for the hosts of one part of a job. */
struct part_search {
    const struct trial *trial;
    struct scheduler *scheduler;
    const struct requirement_part *part;
    int64_t least, most; /* slots */
    size_t spared; /* how many of the parts after its own have first call on the hosts they suit */
    const struct tactic *tactic;

    size_t first_share;             /* the first of the placement's shares that is its own */
    int64_t taken;                  /* slots, so far */
    int64_t tile;                   /* the most slots of one host, while the network plans */
    const struct host_state *model; /* for same[]: the host that the others must be like */
};

/* Whether a later part of the job could use the host. It cannot use less than a task's slots. */
static bool suits_a_later_part(const struct part_search *search, struct host_state *host_state)
{
    for (size_t i = 1; i <= search->spared; i++) {
        int64_t left_over =
            (host_state->slots - host_state->used_slots) % part_grain(search->part + i);
        if ((!search->tactic->sharing || left_over < part_grain(search->part)) &&
            !rules_admit(search->trial, host_state, search->part + i).refusal)
            return true;
    }
    return false;
}

static bool is_passed_over(const struct part_search *search, const struct host_state *host_state)
{
    for (size_t i = 0; !search->first_share && i < search->tactic->passed_over_count; i++)
        if (search->tactic->passed_over[i] == host_state)
            return true;
    return false;
}

/* Makes the host a candidate if it has something to give. Returns how many slots that is. */
static int64_t consider_host(const struct part_search *search, struct host_state *host_state)
{
    struct scheduler *scheduler = search->scheduler;
    if ((host_state->taken && !search->tactic->sharing) || is_passed_over(search, host_state))
        return 0;

    struct capacity capacity = rules_admit(search->trial, host_state, search->part);
    int64_t preference = capacity.preference;
    const int64_t score = capacity.score;
    if (!capacity.refusal)
        capacity = rules_capacity(search->trial, host_state, search->part,
                                  !scheduler->placement.shares.count);
    if (search->trial->refusal_counts)
        refusal_counts_add(search->trial->refusal_counts, &capacity);
    if (suits_a_later_part(search, host_state))
        preference = -1;
    const bool may_give_later =
        search->trial->bucket->fills_in_turns && capacity.refusal == own_refusal(RULE_NEIGHBOURS);
    if (!capacity.slots && !may_give_later)
        return 0;

    const struct candidate candidate = {
        .host_state = host_state,
        .part = search->part,
        .slots = capacity.slots,
        .misfit = capacity.misfit,
        .preference = preference,
        .score = score,
    };
    pool_push(&scheduler->pool, &scheduler->candidates, candidate);
    return capacity.slots;
}

/*
 * Makes candidates of the hosts that could give `least` slots. In any order but AS_LISTED it stops
 * once no host that is left could be chosen before those that it has, and then returns true.
 */
static bool gather(const struct part_search *search, enum vacancy_order order, int64_t least)
{
    struct scheduler *scheduler = search->scheduler;
    scheduler->candidates.count = 0;
    if (search->trial->refusal_counts) {
        *search->trial->refusal_counts =
            (struct refusal_counts){ .wanted = search->least, .part = search->part };
        for (size_t i = 0; i < scheduler->host_states.count; i++)
            consider_host(search, scheduler->host_states.items[i]);
        return false;
    }

    const struct demand memory = demand_of(search->trial->bucket, search->part, "mem", false);
    const struct vacancy_search wanted = { .order = order,
                                           .slots = least,
                                           .memory = (int64_t)demand_for(memory, least) - 1 };
    int64_t unbeaten = 0; /* the slots of hosts that gave all that they have free */

    vacancies_begin(scheduler, &wanted);
    for (struct host_state *host_state = NULL; (host_state = vacancies_next(scheduler, &wanted));) {
        int64_t slots = consider_host(search, host_state);
        if (order == WIDEST_FIRST && slots == host_state->slots - host_state->used_slots)
            unbeaten += slots;
        int64_t surely_best = order == IDLEST_FIRST ? slots : unbeaten;
        if (surely_best >= search->most)
            return true;
    }
    return false;
}

/* A host's value under one key of order[]. Lower is better, and unreported sorts last. */
static double order_value(struct host_state *host_state, const struct order_key *key)
{
    const struct resource_value value = host_state_resource(host_state, key->name);
    bool increasing = resource_is_increasing(host_state->scheduler->config, key->name);
    if (value.type != RESOURCE_NUMBER)
        return 0x1p100;
    return increasing != key->reversed ? value.number : -value.number;
}

static int compare_reals(double a, double b)
{
    return (a > b) - (a < b);
}

/* Compares by the lists of hosts, a pod's preferences, order[], and then by the hosts' weights. */
static int compare_as_asked(const struct candidate *a, const struct candidate *b)
{
    int order = compare64(b->preference, a->preference);
    order = order ? order : compare64(b->score, a->score);
    for (size_t i = 0; !order && i < a->part->order.count; i++)
        order = compare_reals(order_value(a->host_state, &a->part->order.items[i]),
                              order_value(b->host_state, &a->part->order.items[i]));
    return order ? order
                 : compare64(host_state_weight(a->host_state), host_state_weight(b->host_state));
}

/* A job on one host takes the least busy, where nothing else was asked. */
static int compare_alone(const struct candidate *a, const struct candidate *b)
{
    int order = compare_as_asked(a, b);
    order = order ? order : compare64(a->misfit, b->misfit);
    return order ? order
                 : compare_reals(host_state_busyness(a->host_state),
                                 host_state_busyness(b->host_state));
}

/* A job on several hosts takes the widest, so that it needs the fewest. */
static int compare_together(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int order = compare_as_asked(a, b);
    order = order ? order : compare64(b->slots, a->slots);
    order = order ? order : compare_alone(a, b);
    return order ? order
                 : compare64((int64_t)a->host_state->position, (int64_t)b->host_state->position);
}

/* Shares are charged as they are taken, so that a limit on several hosts is seen to fill. */
static void take(struct part_search *search, struct host_state *host_state, int64_t slots)
{
    struct placement *placement = &search->scheduler->placement;
    bool first = !placement->shares.count;
    struct placed share = { .host_state = host_state, .slots = slots, .part = search->part };
    share.repeats_host = search->trial->bucket->shape->exclusive && host_state->taken;
    share.grant = devices_grant(search->trial, &share, first);

    pool_push(&search->scheduler->pool, &placement->shares, share);
    charge_share(search->trial->bucket, &share, first, HOLDS_ALL, +1);
    host_state->taken++;
    search->taken += slots;
}

/* Takes the placement's shares, from that position on, off the sums. */
static void uncharge(const struct trial *trial, size_t from)
{
    const struct placement *placement = &trial->bucket->scheduler->placement;
    for (size_t i = from; i < placement->shares.count; i++) {
        charge_share(trial->bucket, &placement->shares.items[i], i == 0, HOLDS_ALL, -1);
        placement->shares.items[i].host_state->taken--;
    }
}

/* Undoes all that this part has taken. */
static void give_back(struct part_search *search)
{
    uncharge(search->trial, search->first_share);
    search->scheduler->placement.shares.count = search->first_share;
    search->taken = 0;
}

/* Takes the candidate that gives most, if that is at least `least` slots. */
static bool take_one_host(struct part_search *search, int64_t least)
{
    const struct candidate *best = NULL;
    for (size_t i = 0; i < search->scheduler->candidates.count; i++) {
        const struct candidate *candidate = &search->scheduler->candidates.items[i];
        int64_t gives = min64(candidate->slots, search->most);
        int64_t given = best ? min64(best->slots, search->most) : 0;
        if (gives >= least &&
            (gives > given || (gives == given && best && compare_alone(candidate, best) < 0)))
            best = candidate;
    }

    if (best)
        take(search, best->host_state, min64(best->slots, search->most));
    return best != NULL;
}

/* Whether the host meets same[], given the search's model. */
static bool is_alike(const struct part_search *search, const struct host_state *host_state)
{
    for (size_t i = 0; search->model && i < search->part->same.count; i++)
        if (!host_states_agree(search->model, host_state, search->part->same.items[i]))
            return false;
    return true;
}

/* How many of its free slots a host may give under the span. `tile` bounds a stripe. */
static int64_t portion(const struct part_search *search, const struct host_state *host_state,
                       int64_t capacity, int64_t tile)
{
    const struct span *span = &search->part->span;
    int64_t left = search->most - search->taken;
    if (span->ptile) {
        int64_t exactly =
            min64(span->ptile == SPAN_WHOLE_HOST ? host_state->slots : span->ptile, left);
        return capacity >= exactly ? exactly : 0;
    }

    /* Each host that the job must yet have is left the least that a host can get. */
    const int64_t hosts_to_come = search->trial->bucket->shape->least_hosts - 1 -
                                  (int64_t)search->scheduler->placement.shares.count;
    left -= max64(hosts_to_come, 0) * max64(span->block, 1);

    int64_t slots = max64(min64(min64(capacity, left), tile), 0);
    return span->block > 0 ? slots - slots % span->block : slots;
}

/* The fewest slots on each host with which the candidates still hold the job. */
static int64_t stripe_width(const struct part_search *search)
{
    int64_t widest =
        search->part->span.stripe == SPAN_EVEN ? search->most : search->part->span.stripe;
    for (int64_t width = 1; width < widest; width++) {
        int64_t total = 0;
        bool could_grow = false;
        for (size_t i = 0; i < search->scheduler->candidates.count; i++) {
            const struct candidate *candidate = &search->scheduler->candidates.items[i];
            total += is_alike(search, candidate->host_state) ? min64(candidate->slots, width) : 0;
            could_grow |= candidate->slots > width;
        }

        if (total >= search->most || !could_grow)
            return width;
    }
    return widest;
}

/* Whether the job has as many hosts as it, or its queue, allows. */
static bool has_all_its_hosts(const struct part_search *search)
{
    const int64_t count = (int64_t)search->scheduler->placement.shares.count;
    const int64_t allowed = search->trial->bucket->terms.queue->max_hosts;
    const int64_t asked = search->trial->bucket->shape->most_hosts;
    return (allowed && count >= allowed) || (asked && count >= asked);
}

/* Asks each candidate once, in their order. Returns whether any gave something. */
static bool take_a_turn(struct part_search *search, int64_t tile)
{
    struct scheduler *scheduler = search->scheduler;
    const int64_t taken_before = search->taken;
    for (size_t i = 0; search->taken < search->most && i < scheduler->candidates.count; i++) {
        struct host_state *host_state = scheduler->candidates.items[i].host_state;
        int64_t quota = scheduler->candidates.items[i].quota;
        if (!is_alike(search, host_state) || has_all_its_hosts(search))
            continue;

        /* The host is asked again, since the shares taken so far may have filled a limit. */
        bool first = !scheduler->placement.shares.count;
        int64_t offered = rules_capacity(search->trial, host_state, search->part, first).slots;
        if (quota)
            offered = min64(offered, quota);

        int64_t slots = portion(search, host_state, offered, tile);
        slots -= slots % part_grain(search->part);
        if (slots > 0)
            take(search, host_state, slots);
    }
    return search->taken > taken_before;
}

/* Takes candidates until the part has its slots; or fails and takes none. */
static bool take_many_hosts(struct part_search *search)
{
    int64_t tile = search->part->span.stripe ? stripe_width(search) : search->most;
    search->taken = 0;
    while (take_a_turn(search, tile) && search->trial->bucket->fills_in_turns)
        continue;

    if (search->taken >= search->least)
        return true;

    give_back(search);
    return false;
}

static bool needs_one_host(const struct part_search *search)
{
    return search->part->span.hosts == 1 || search->most == 1;
}

/* This and the next are a struct host_search's callbacks. */
static int64_t candidate_gives(void *context, const struct candidate *candidate)
{
    const struct part_search *search = context;
    int64_t slots = portion(search, candidate->host_state, candidate->slots, search->tile);
    if (!is_alike(search, candidate->host_state) ||
        (needs_one_host(search) && slots < search->least))
        return 0;
    return slots - slots % part_grain(search->part);
}

static bool take_planned(void *context)
{
    struct part_search *search = context;
    if (needs_one_host(search))
        return take_one_host(search, search->least);
    return take_many_hosts(search);
}

static bool ignores_network(const struct config *config)
{
    return !config->network.finest && config->cluster.network.placement == PLACEMENT_COMPACT;
}

/* Takes from the sorted candidates, with an eye to the network if there is one. */
static bool take_hosts(struct part_search *search)
{
    if (ignores_network(search->scheduler->config))
        return take_planned(search);
    search->taken = 0;
    search->tile = search->part->span.stripe ? stripe_width(search) : search->most;

    const struct host_search near = {
        .trial = search->trial,
        .part = search->part,
        .least = search->least,
        .most = search->most,
        .context = search,
        .gives = candidate_gives,
        .take = take_planned,
        .compare = compare_as_asked,
    };
    if (take_near_hosts(&near))
        return true;

    /* The network's plans count slots and not hosts, so none may suit a job that counts both. */
    if (!search->trial->bucket->shape->most_hosts || search->part->compute_unit)
        return false;
    gather(search, AS_LISTED, 1);
    vec_sort(&search->scheduler->candidates, compare_together);
    return take_planned(search);
}

/* Whether no earlier candidate is like the search's model, which would have been tried already. */
static bool is_first_of_its_kind(struct part_search *search, size_t position)
{
    for (size_t i = 0; i < position; i++)
        if (is_alike(search, search->scheduler->candidates.items[i].host_state))
            return false;
    return true;
}

/* Whether nothing but their weight, load and capacity makes one host better than another. */
static bool is_indifferent(const struct part_search *search)
{
    const struct bucket *bucket = search->trial->bucket;
    return !search->part->order.count && !search->spared && !bucket->prefers_hosts &&
           !bucket->uses_gpus;
}

static bool place_on_one_host(struct part_search *search, int64_t least)
{
    gather(search, is_indifferent(search) ? IDLEST_FIRST : AS_LISTED, least);
    return take_one_host(search, least);
}

/* Under same[], each kind of host is tried in turn. */
static bool place_on_many_hosts(struct part_search *search)
{
    struct scheduler *scheduler = search->scheduler;
    bool plain = is_indifferent(search) && !search->part->span.stripe &&
                 !search->part->same.count && ignores_network(scheduler->config);

    /* The widest few may not do after all, under a span or a limit that they fill together. */
    if (gather(search, plain ? WIDEST_FIRST : AS_LISTED, 1)) {
        vec_sort(&scheduler->candidates, compare_together);
        if (take_hosts(search) && search->taken == search->most)
            return true;
        give_back(search);
        gather(search, AS_LISTED, 1);
    }

    vec_sort(&scheduler->candidates, compare_together);
    if (!search->part->same.count)
        return take_hosts(search);

    for (size_t i = 0; i < scheduler->candidates.count; i++) {
        search->model = scheduler->candidates.items[i].host_state;
        if (is_first_of_its_kind(search, i) && take_hosts(search))
            return true;
    }
    return false;
}

/* One host is preferred even for a part that could span several, unless its span[] shapes it. */
static bool place_part(struct part_search *search)
{
    const struct span *span = &search->part->span;
    search->first_share = search->scheduler->placement.shares.count;
    if (needs_one_host(search) && !search->part->compute_unit)
        return place_on_one_host(search, search->least);

    bool unshaped = !span->ptile && !span->block && !span->stripe && !search->spared &&
                    search->trial->bucket->shape->least_hosts <= 1;
    return (unshaped && !search->part->compute_unit && place_on_one_host(search, search->most)) ||
           place_on_many_hosts(search);
}

bool place_choice(const struct trial *trial, const struct requirement_choice *choice,
                  const struct tactic *tactic)
{
    struct scheduler *scheduler = trial->bucket->scheduler;
    const struct shape *shape = trial->bucket->shape;
    bool placed = true;
    scheduler->placement.shares.count = 0;

    for (size_t i = 0; placed && i < choice->parts.count; i++) {
        int64_t least = part_slots(choice, i, shape->slots);
        bool greedy = choice->parts.count == 1 && !choice->parts.items[0].slots &&
                      !shape->resizable && !trial->may_wake;
        struct part_search search = {
            .trial = trial,
            .scheduler = scheduler,
            .part = &choice->parts.items[i],
            .least = least,
            .most = greedy ? max64(least, shape->max_slots) : least,
            .spared = tactic->sparing ? choice->parts.count - i - 1 : 0,
            .tactic = tactic,
        };

        placed = !least || place_part(&search);
    }

    uncharge(trial, 0);
    return placed && (int64_t)scheduler->placement.shares.count >= shape->least_hosts;
}
