#include "spool/dispatch/kube/placement/neighbourhood.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

#include "core/kube/node.h"
#include "core/model/kubernetes/node_rules.h"
#include "spool/dispatch/kube/pod_slots.h"

struct domain_count {
    const char *domain;
    int64_t amount;
};

const char *aversion_mark(const struct pod_term *term, struct pool *pool)
{
    return pool_printf(pool, "averse/%s/%s", term->set->mark, term->label);
}

static struct aversion *note_aversion(struct kube_cluster *kube, const struct pod_term *term)
{
    struct pool *pool = &kube->cycle.pool;
    struct neighbourhood *all = kube->cycle.neighbourhood;
    const char *mark = aversion_mark(term, pool);
    struct aversion *aversion = map_get(&all->by_mark, mark);
    if (!aversion) {
        aversion = pool_alloc(pool, sizeof *aversion);
        *aversion = (struct aversion){ .mark = mark, .set = term->set, .label = term->label };
        map_put(&all->by_mark, mark, aversion);
        pool_push(pool, &all->aversions, aversion);
    }
    return aversion;
}

static void note_aversions(struct kube_cluster *kube, const struct resident *resident)
{
    struct pool *pool = &kube->cycle.pool;
    const struct pod_terms terms =
        pod_terms_read(resident->pod->json, object_namespace(resident->pod), pool);
    for (size_t i = 0; i < terms.count; i++) {
        if (terms.items[i].kind != NEIGHBOUR_APART)
            continue;
        struct aversion *aversion = note_aversion(kube, &terms.items[i]);
        pool_push(pool, &aversion->residents, resident);
    }
}

/* Maps each pod that the scheduler has made room for to its resident. */
static void find_placed(struct kube_cluster *kube, const struct kube_workload *workload,
                        struct idmap *placed)
{
    struct pool *pool = &kube->cycle.pool;
    const struct job *job = workload->job;
    const char *text = job_spec(job)->shape.kube_placement.neighbours;
    const struct pod_slots slots = pod_slots_of(kube, workload);
    for (size_t rank = 0; rank < slots.count; rank++) {
        if (!workload->pods.items[rank] || !slots.items[rank])
            continue;

        const size_t part =
            text ? (size_t)job->allocation->shares[share_of_rank(job, rank)].part : 0;
        struct resident *resident = pool_alloc(pool, sizeof *resident);
        *resident =
            (struct resident){ .node = slots.items[rank]->status.node.node,
                               .workload = workload,
                               .rules = neighbour_rules_load(rules_line(text, part), pool) };
        idmap_put(placed, (intptr_t)workload->pods.items[rank], resident);
    }
}

const struct residents *neighbourhood_residents(struct kube_cluster *kube)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    struct neighbourhood *all = cycle->neighbourhood;
    if (all->has_residents)
        return &all->residents;

    struct idmap placed = { 0 };
    for (size_t i = 0; i < cycle->workloads.count; i++)
        find_placed(kube, cycle->workloads.items[i], &placed);

    const struct feed *pods = &kube->feeds[FEED_PODS];
    for (size_t i = 0; i < pods->objects.count; i++) {
        const struct object *pod = pods->objects.items[i];
        const char *node = pod_facts(pod)->node;
        struct resident *resident = idmap_get(&placed, (intptr_t)pod);
        if (!pod_is_live(pod) || (!resident && !node))
            continue;
        if (!resident || (node && !text_equal(node, resident->node))) {
            resident = pool_alloc(&cycle->pool, sizeof *resident);
            resident->node = node;
        }
        resident->pod = pod;
        pool_push(&cycle->pool, &all->residents, resident);
    }

    idmap_free(&placed);
    all->has_residents = true;
    return &all->residents;
}

typedef bool resident_test(struct kube_cluster *kube, const struct object *pod, const void *what);

static const struct residents *those_who(struct kube_cluster *kube, const char *mark,
                                         resident_test *test, const void *what)
{
    struct pool *pool = &kube->cycle.pool;
    struct residents *found = map_get(&kube->cycle.neighbourhood->by_mark, mark);
    if (found)
        return found;

    const struct residents *all = neighbourhood_residents(kube);
    found = pool_alloc(pool, sizeof *found);
    for (size_t i = 0; i < all->count; i++)
        if (test(kube, all->items[i]->pod, what))
            pool_push(pool, found, all->items[i]);
    map_put(&kube->cycle.neighbourhood->by_mark, pool_text(pool, mark), found);
    return found;
}

static bool is_member(struct kube_cluster *kube, const struct object *pod, const void *set)
{
    return pod_set_has(set, pod->json, object_namespace(pod), &kube->feeds[FEED_NAMESPACES]);
}

const struct residents *neighbourhood_members(struct kube_cluster *kube, const struct pod_set *set)
{
    return those_who(kube, set->mark, is_member, set);
}

static bool is_holder(struct kube_cluster *kube, const struct object *pod, const void *thing)
{
    const struct pod_facts *facts = pod_facts(pod);
    const char *claim = text_after(thing, "claim/");
    if (!claim)
        return text_lists(facts->holdings.held.data, thing);

    const char *name = facts->claims.length ? text_after(claim, object_namespace(pod)) : NULL;
    return name && *name == '/' && text_lists(facts->claims.data, name + 1);
}

const struct residents *neighbourhood_holders(struct kube_cluster *kube, const char *thing)
{
    return those_who(kube, thing, is_holder, thing);
}

/* It is a sum, so that the order of the objects does not matter. */
static uint32_t checksum_of(const char *text)
{
    return libdeflate_crc32(0, text, strlen(text));
}

static void note_terms(struct kube_cluster *kube, const struct object *pod, struct map *known)
{
    struct pool *pool = &kube->cycle.pool;
    const struct pod_terms terms = pod_terms_read(pod->json, object_namespace(pod), pool);
    for (size_t i = 0; i < terms.count; i++) {
        const struct pod_set *set = terms.items[i].set;
        if (terms.items[i].kind == NEIGHBOUR_APART)
            note_aversion(kube, &terms.items[i]);
        if (!map_get(known, set->mark))
            pool_push(pool, &kube->cycle.neighbourhood->sets, set);
        map_put(known, set->mark, known);
    }
}

static void survey_pods(struct kube_cluster *kube)
{
    const struct feed *pods = &kube->feeds[FEED_PODS];
    struct map known = { 0 };
    bool any_repels = false;
    for (size_t i = 0; i < pods->objects.count; i++) {
        const struct object *pod = pods->objects.items[i];
        any_repels |= pod_facts(pod)->repels && pod_is_live(pod);
        if (pod_facts(pod)->has_terms && pod_awaits_weir(pod))
            note_terms(kube, pod, &known);
    }
    map_free(&known);

    const struct residents *residents = any_repels ? neighbourhood_residents(kube) : NULL;
    for (size_t i = 0; residents && i < residents->count; i++)
        if (pod_facts(residents->items[i]->pod)->repels)
            note_aversions(kube, residents->items[i]);
}

static int sets_by_mark(const void *left, const void *right)
{
    return strcmp((*(const struct pod_set *const *)left)->mark,
                  (*(const struct pod_set *const *)right)->mark);
}

static int aversions_by_mark(const void *left, const void *right)
{
    return strcmp((*(struct aversion *const *)left)->mark,
                  (*(struct aversion *const *)right)->mark);
}

void neighbourhood_survey(struct kube_cluster *kube)
{
    struct pool *pool = &kube->cycle.pool;
    struct neighbourhood *all = pool_alloc(pool, sizeof *all);
    kube->cycle.neighbourhood = all;
    survey_pods(kube);
    vec_sort(&all->sets, sets_by_mark);
    vec_sort(&all->aversions, aversions_by_mark);

    uint32_t checksum = 0;
    const struct feed *nodes = &kube->feeds[FEED_NODES];
    for (size_t i = 0; i < nodes->objects.count; i++) {
        const struct object *node = nodes->objects.items[i];
        if (node->gone || !node_marks_of(node).soft_taints)
            continue;
        pool_push(pool, &all->shunned_nodes, node);
        checksum += checksum_of(node->uid) + checksum_of(node_marks_of(node).soft_taints);
    }
    for (size_t i = 0; i < all->sets.count; i++)
        checksum += checksum_of(all->sets.items[i]->mark);
    for (size_t i = 0; i < all->aversions.count; i++)
        checksum += checksum_of(all->aversions.items[i]->mark);

    kube->epoch += checksum != kube->surroundings;
    kube->surroundings = checksum;
}

void neighbourhood_close(struct neighbourhood *neighbourhood)
{
    if (neighbourhood)
        map_free(&neighbourhood->by_mark);
}

void domain_counts_add(struct domain_counts *counts, const char *domain, int64_t amount,
                       struct pool *pool)
{
    struct domain_count *count = map_get(&counts->by_domain, domain);
    if (!count) {
        count = pool_alloc(pool, sizeof *count);
        count->domain = domain;
        map_put(&counts->by_domain, domain, count);
        pool_push(pool, &counts->all, count);
    }
    count->amount += amount;
}

static int by_domain(const void *left, const void *right)
{
    return strcmp((*(struct domain_count *const *)left)->domain,
                  (*(struct domain_count *const *)right)->domain);
}

const char *domain_counts_text(struct domain_counts *counts, struct pool *pool)
{
    struct buf text = { 0 };
    vec_sort(&counts->all, by_domain);
    for (size_t i = 0; i < counts->all.count; i++) {
        const struct domain_count *count = counts->all.items[i];
        if (count->amount)
            buf_printf(&text, "%s%s=%" PRId64, text.length ? " " : "", count->domain,
                       count->amount);
    }
    map_free(&counts->by_domain);
    return text.length ? pool_take(pool, &text) : NULL;
}
