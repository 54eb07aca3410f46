#include "core/request/manifest/needs.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/base/text/quantity.h"
#include "core/model/kubernetes/labels.h"
#include "core/model/language/requirement.h"

static const int64_t MOST_AMOUNT = (int64_t)1 << 56;

struct query {
    const char *resource;
    bool limits;  /* and not requests */
    bool lacking; /* some container has no amount */
};

static int64_t sum(int64_t a, int64_t b)
{
    return min64(a + b, MOST_AMOUNT);
}

static int64_t amount_in(struct yaml_node amounts, const char *resource)
{
    int64_t amount = -1;
    yaml_parse_number(yaml_member(amounts, resource),
                      strcmp(resource, "cpu") ? value_quantity : value_milli_quantity, &amount);
    return amount;
}

/* Of a container, or of the pod as a whole; -1 if it names none. */
static int64_t stated_amount(struct yaml_node owner, const struct query *query)
{
    struct yaml_node requests = yaml_find(owner, "resources.requests");
    int64_t request = amount_in(requests, query->resource);
    int64_t limit = amount_in(yaml_find(owner, "resources.limits"), query->resource);
    if (limit >= 0 && request > limit)
        yaml_complain(yaml_member(requests, query->resource), "it is more than the limit");
    return query->limits || request < 0 ? limit : request;
}

static int64_t container_amount(struct yaml_node container, struct query *query)
{
    int64_t amount = stated_amount(container, query);
    query->lacking |= amount < 0;
    return max64(amount, 0);
}

int64_t pod_amount(struct yaml_node spec, const char *resource, bool limits)
{
    struct query query = { .resource = resource, .limits = limits };
    struct yaml_node inits = yaml_member(spec, "initContainers");
    struct yaml_node containers = yaml_member(spec, "containers");
    int64_t together = 0;
    int64_t peak = 0;

    for (size_t i = 0; i < yaml_count(inits); i++) {
        struct yaml_node init = yaml_item(inits, i);
        int64_t with_it = sum(together, container_amount(init, &query));
        peak = max64(peak, with_it);
        if (text_equal(yaml_text(yaml_member(init, "restartPolicy")), "Always"))
            together = with_it;
    }

    for (size_t i = 0; i < yaml_count(containers); i++)
        together = sum(together, container_amount(yaml_item(containers, i), &query));
    int64_t whole = stated_amount(spec, &query);
    if (whole < 0 && limits && query.lacking)
        return 0;

    return sum(whole < 0 ? max64(peak, together) : whole,
               max64(amount_in(yaml_member(spec, "overhead"), resource), 0));
}

/* `owner` is a container, or a pod's spec. */
static void add_resource_names(struct yaml_node owner, struct words *names)
{
    static const char *const tables[] = { "resources.requests", "resources.limits" };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct yaml_node amounts = yaml_find(owner, tables[i]);
        struct words keys = yaml_keys(amounts);
        for (size_t j = 0; j < keys.count; j++) {
            if (words_have(names, keys.items[j]))
                continue;
            if (names->count < MAX_LISTED / 2)
                words_add(names, owner.file->pool, keys.items[j]);
            else
                yaml_complain(amounts, "a pod may name %d resources at most", MAX_LISTED / 2);
        }
    }
}

struct words pod_resource_names(struct yaml_node spec)
{
    static const char *const lists[] = { "initContainers", "containers" };
    struct words names = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct yaml_node containers = yaml_member(spec, lists[i]);
        for (size_t j = 0; j < yaml_count(containers); j++)
            add_resource_names(yaml_item(containers, j), &names);
    }
    add_resource_names(spec, &names);
    return names;
}

static int64_t megabytes(int64_t bytes)
{
    return (bytes + MIB - 1) / MIB;
}

bool is_extended_resource(const char *name)
{
    return strchr(name, '/') || text_after(name, "hugepages-");
}

bool is_counted_in_megabytes(const char *name)
{
    return text_lists("memory ephemeral-storage", name) || text_after(name, "hugepages-");
}

static void add_other(struct pod_needs *needs, struct yaml_node spec, const char *name)
{
    struct pool *pool = spec.file->pool;
    if (strcmp(name, "ephemeral-storage") != 0 && !is_extended_resource(name))
        return;

    int64_t amount = pod_amount(spec, name, false);
    const char *resource = pod_resource_name(name, pool);
    if (!strcmp(resource, "ngpus_physical"))
        needs->gpus = sum(needs->gpus, amount);
    else if (amount)
        words_add(&needs->usage, pool,
                  pool_printf(pool, "%s=%" PRId64, resource,
                              is_counted_in_megabytes(name) ? megabytes(amount) : amount));
}

/* Whole CPUs, and at least one. */
static int64_t needs_slots(const struct pod_needs *needs)
{
    return max64((needs->milli_cpus + 999) / 1000, 1);
}

struct pod_needs pod_amounts(struct yaml_node spec)
{
    struct pod_needs needs = { 0 };
    needs.milli_cpus = pod_amount(spec, "cpu", false);
    needs.memory = pod_amount(spec, "memory", false);
    needs.memory_limit = pod_amount(spec, "memory", true);

    const struct words names = pod_resource_names(spec);
    for (size_t i = 0; i < names.count; i++)
        add_other(&needs, spec, names.items[i]);
    if (needs_slots(&needs) > MAX_SLOTS)
        yaml_complain(spec, "it asks for more than the limit of %d CPUs", MAX_SLOTS);
    return needs;
}

struct pod_needs pod_needs(struct yaml_node spec)
{
    struct pod_needs needs = pod_amounts(spec);
    needs.selection = pod_selection(spec);
    return needs;
}

/* `scope` says what the amounts are for: a host, or each slot. */
static const char *requirement_of(const struct pod_needs *needs, const struct words *usage,
                                  const char *scope, bool one_host, struct pool *pool)
{
    struct words sections = { 0 };
    if (needs->selection)
        words_add(&sections, pool, pool_printf(pool, "select[%s]", needs->selection));
    if (usage->count)
        words_add(&sections, pool,
                  pool_printf(pool, "rusage[%s%s]",
                              words_join(usage, pool, pool_printf(pool, "%s:", scope)), scope));
    if (one_host)
        words_add(&sections, pool, "span[hosts=1]");
    return sections.count ? words_join(&sections, pool, " ") : NULL;
}

void needs_apply(const struct pod_needs *needs, struct job_draft *draft, struct pool *pool)
{
    struct shape *shape = &draft->spec.shape;
    struct words usage = { 0 };
    shape->slots = needs_slots(needs);
    shape->memory = needs->memory_limit;
    if (needs->gpus)
        shape->gpu = pool_printf(pool, "num=%" PRId64 ":j_exclusive=yes", needs->gpus);
    if (needs->memory != needs->memory_limit)
        words_add(&usage, pool, pool_printf(pool, "mem=%" PRId64, megabytes(needs->memory)));
    words_extend(&usage, pool, &needs->usage);
    const char *requirement = requirement_of(needs, &usage, "/host", shape->slots > 1, pool);
    if (requirement)
        words_add(&draft->requirements, pool, requirement);
}

void needs_apply_to_group(const struct pod_needs *needs, struct task_group *group,
                          struct pool *pool)
{
    group->slots = needs_slots(needs);
    group->memory = needs->memory;
    group->memory_limit = needs->memory_limit;
    group->gpus = needs->gpus;
    const struct words usage = task_usage_per_slot(&needs->usage, group->slots, pool);
    group->resources = requirement_of(needs, &usage, "/task", false, pool);
}
