/* Pods go only where their neighbours let them: see core/model/kubernetes/neighbours.h. */
#include "core/model/kubernetes/neighbours.h"

#include <string.h>

#include "core/model/job/program/tasks.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/policy/rules/rule.h"

/* How much of one mark the active jobs have on each host. */
struct tally {
    struct idmap by_host; /* from a host state's position to an int64_t */
    int64_t version;
};

/* One rule of a bucket, with its counts as they stood at one version of its tally. */
struct counted_rule {
    const struct neighbour_rule *rule;
    struct tally *tally;
    int64_t own; /* how much of the mark each of the bucket's pods bears */

    int64_t version, round;
    struct map by_domain; /* to an int64_t */
    VEC(int64_t *) counts;
    int64_t total, least;
};

struct group_rules {
    VEC(struct counted_rule *) all;
};

/* This rule's data on a bucket. */
struct bucket_rules {
    struct group_rules groups[MAX_PARTS];
};

/* This rule's data on the scheduler. */
struct marks {
    struct map by_name; /* to a struct tally */
    VEC(struct tally *) tallies;
    VEC(struct counted_rule *) rules;
};

static bool set_up(struct scheduler *scheduler)
{
    rule_data_make(scheduler, &scheduler->rule_data, RULE_NEIGHBOURS, sizeof(struct marks));
    return config_has_kubernetes(scheduler->config);
}

static void free_marks(struct scheduler *scheduler)
{
    struct marks *marks = rule_data_get(scheduler->rule_data, RULE_NEIGHBOURS);
    for (size_t i = 0; i < marks->tallies.count; i++)
        idmap_free(&marks->tallies.items[i]->by_host);
    for (size_t i = 0; i < marks->rules.count; i++)
        map_free(&marks->rules.items[i]->by_domain);
    map_free(&marks->by_name);
}

/* Marks mean nothing outside their own cluster. */
static struct tally *tally_of(const struct bucket *bucket, const char *mark)
{
    struct pool *pool = &bucket->scheduler->pool;
    struct marks *marks = rule_data_get(bucket->scheduler->rule_data, RULE_NEIGHBOURS);
    const char *cluster = bucket->shape->kube_placement.cluster;
    const char *name = pool_printf(pool, "%s %s", cluster ? cluster : "", mark ? mark : "");
    struct tally *tally = map_get(&marks->by_name, name);
    if (!tally) {
        tally = pool_alloc(pool, sizeof *tally);
        map_put(&marks->by_name, name, tally);
        pool_push(pool, &marks->tallies, tally);
    }
    return tally;
}

static void attach_group(struct bucket *bucket, const char *line, struct group_rules *group)
{
    struct scheduler *scheduler = bucket->scheduler;
    struct marks *marks = rule_data_get(scheduler->rule_data, RULE_NEIGHBOURS);
    const struct neighbour_rules rules = neighbour_rules_load(line, &scheduler->pool);
    for (size_t i = 0; i < rules.count; i++) {
        const struct neighbour_rule *rule = &rules.items[i];
        struct counted_rule *counted = pool_alloc(&scheduler->pool, sizeof *counted);
        *counted = (struct counted_rule){ .rule = rule,
                                          .tally = tally_of(bucket, rule->mark),
                                          .own = neighbour_rules_bear(&rules, rule->mark),
                                          .version = -1 };
        pool_push(&scheduler->pool, &group->all, counted);
        pool_push(&scheduler->pool, &marks->rules, counted);

        bucket->prefers_hosts |= rule->kind >= NEIGHBOUR_LIKES;
        bucket->fills_in_turns |= rule->kind == NEIGHBOUR_SPREAD;
        scheduler->starts_may_free_capacity |=
            rule->kind == NEIGHBOUR_NEAR || rule->kind == NEIGHBOUR_SPREAD;
    }
}

static void attach(struct bucket *bucket)
{
    const char *text = bucket->shape->kube_placement.neighbours;
    if (!text)
        return;

    struct bucket_rules *rules =
        rule_data_make(bucket->scheduler, &bucket->rule_data, RULE_NEIGHBOURS, sizeof *rules);
    for (size_t i = 0; i < MAX_PARTS; i++)
        attach_group(bucket, rules_line(text, i), &rules->groups[i]);
}

static struct group_rules rules_of(const struct bucket *bucket, const struct requirement_part *part)
{
    const struct bucket_rules *rules = rule_data_get(bucket->rule_data, RULE_NEIGHBOURS);
    return rules ? rules->groups[part_group_position(part)] : (struct group_rules){ 0 };
}

static void charge_marks(const struct charge *charge)
{
    const struct group_rules rules = rules_of(charge->bucket, charge->share->part);
    for (size_t i = 0; i < rules.all.count; i++) {
        const struct counted_rule *counted = rules.all.items[i];
        if (counted->rule->kind != NEIGHBOUR_BEARS)
            continue;

        const int64_t host = (int64_t)charge->share->host_state->position;
        int64_t *count = idmap_get(&counted->tally->by_host, host);
        if (!count) {
            count = pool_alloc(&charge->bucket->scheduler->pool, sizeof *count);
            idmap_put(&counted->tally->by_host, host, count);
        }
        *count += charge->sign * counted->own * charge->share->slots;
        counted->tally->version++;
    }
}

/* The result ends at a space. It is NULL if the node lacks the rule's label. */
static const char *domain_of(const struct neighbour_rule *rule, const struct host *host)
{
    return rule->label ? pairs_find(host->status.node.labels, rule->label) : "";
}

static void count_in(struct counted_rule *counted, const char *domain, size_t length,
                     int64_t amount, struct pool *pool)
{
    int64_t *count = map_get_bytes(&counted->by_domain, domain, length);
    if (!count) {
        count = pool_alloc(pool, sizeof *count);
        map_put_bytes(&counted->by_domain, pool_copy(pool, domain, length), length, count);
        pool_push(pool, &counted->counts, count);
    }
    *count += amount;
    counted->total += amount;
}

static bool meets_where(const struct neighbour_rule *rule, const struct host *host)
{
    const struct node_status *node = &host->status.node;
    return rules_select(rule->where, node->labels) &&
           !(rule->heeds_taints && rules_first_obstacle(rule->where, node->taints));
}

static void find_least(struct counted_rule *counted)
{
    int64_t occupied = 0;
    counted->least = INT32_MAX;
    for (size_t i = 0; i < counted->counts.count; i++) {
        const int64_t count = *counted->counts.items[i];
        occupied += count > 0;
        counted->least = count > 0 ? min64(counted->least, count) : counted->least;
    }
    if (!occupied || occupied < counted->rule->domains)
        counted->least = 0;
}

/* Nodes' labels may change between rounds, so no count outlasts one. */
static void recount(struct counted_rule *counted, struct scheduler *scheduler)
{
    if (counted->version == counted->tally->version && counted->round == scheduler->round)
        return;
    counted->version = counted->tally->version;
    counted->round = scheduler->round;
    counted->total = 0;
    for (size_t i = 0; i < counted->counts.count; i++)
        *counted->counts.items[i] = 0;

    for (const char *at = counted->rule->counts; at && *(at += strspn(at, " "));
         at += strcspn(at, " ")) {
        const size_t length = strcspn(at, "=");
        count_in(counted, at, length, strtoll(at + length + 1, NULL, 10), &scheduler->pool);
    }

    const struct idmap *by_host = &counted->tally->by_host;
    for (size_t i = 0; i < by_host->capacity; i++) {
        const int64_t *count = by_host->slots[i].value;
        if (!count || !*count)
            continue;
        const struct host *host = scheduler->host_states.items[by_host->slots[i].key]->host;
        const char *domain = domain_of(counted->rule, host);
        if (domain && meets_where(counted->rule, host))
            count_in(counted, domain, strcspn(domain, " "), *count, &scheduler->pool);
    }
    find_least(counted);
}

static int64_t count_around(struct counted_rule *counted, const struct host_state *host_state)
{
    recount(counted, host_state->scheduler);
    const char *domain = domain_of(counted->rule, host_state->host);
    const int64_t *count =
        domain ? map_get_bytes(&counted->by_domain, domain, strcspn(domain, " ")) : NULL;
    return count ? *count : 0;
}

static void score(const struct host_query *query, struct capacity *capacity)
{
    const struct group_rules rules = rules_of(query->trial->bucket, query->part);
    for (size_t i = 0; i < rules.all.count; i++) {
        const struct neighbour_rule *rule = rules.all.items[i]->rule;
        if (rule->kind == NEIGHBOUR_PREFERS && meets_where(rule, query->host_state->host))
            capacity->score += rule->amount;
        else if (rule->kind == NEIGHBOUR_LIKES)
            capacity->score += rule->amount * count_around(rules.all.items[i], query->host_state);
    }
}

/* Pods with an affinity for one another could never start, if the first had to wait for one. */
static bool would_be_first(const struct group_rules *rules, struct scheduler *scheduler)
{
    for (size_t i = 0; i < rules->all.count; i++) {
        struct counted_rule *counted = rules->all.items[i];
        if (counted->rule->kind != NEIGHBOUR_NEAR)
            continue;
        recount(counted, scheduler);
        if (counted->total || !counted->own)
            return false;
    }
    return true;
}

static int64_t pods_within(int64_t room, int64_t each)
{
    if (room < 0)
        return 0;
    return each ? room / each : INT64_MAX;
}

static int64_t pods_allowed(const struct group_rules *rules, struct counted_rule *counted,
                            const struct host_state *host_state)
{
    const struct neighbour_rule *rule = counted->rule;
    if (rule->kind == NEIGHBOUR_BEARS || rule->kind >= NEIGHBOUR_LIKES)
        return INT64_MAX;
    if (!domain_of(rule, host_state->host))
        return rule->kind == NEIGHBOUR_APART ? INT64_MAX : 0;

    const int64_t count = count_around(counted, host_state);
    switch (rule->kind) {
    case NEIGHBOUR_APART:
        return count > 0 ? 0 : pods_within(counted->own, counted->own);
    case NEIGHBOUR_NEAR:
        return count > 0 || would_be_first(rules, host_state->scheduler) ? INT64_MAX : 0;
    case NEIGHBOUR_SPREAD:
        return pods_within(rule->amount + counted->least - count, counted->own);
    default:
        return pods_within(rule->amount - count, counted->own);
    }
}

static void narrow(const struct host_query *query, struct capacity *capacity)
{
    const struct group_rules rules = rules_of(query->trial->bucket, query->part);
    for (size_t i = 0; capacity->slots && i < rules.all.count; i++) {
        const int64_t allowed = pods_allowed(&rules, rules.all.items[i], query->host_state);
        if (allowed < capacity->slots) {
            capacity->slots = allowed;
            capacity->refusal = own_refusal(RULE_NEIGHBOURS);
            capacity->subject = rules.all.items[i]->rule->cause;
        }
    }
}

static void describe(const struct capacity *nearest, const struct requirement_part *part,
                     struct buf *out)
{
    buf_add_text(out, nearest->subject ? nearest->subject : "unsuited to it");
}

const struct rule_kind neighbours_rule = {
    .set_up = set_up,
    .attach = attach,
    .charge = charge_marks,
    .admit = score,
    .narrow = narrow,
    .refusal = { .describe = describe },
    .free = free_marks,
};
