#include "spool/dispatch/kube/placement/volume_rules.h"

#include <string.h>

#include "core/kube/constraints.h"
#include "core/kube/node.h"
#include "core/kube/storage.h"
#include "core/model/kubernetes/node_rules.h"
#include "spool/dispatch/kube/placement/neighbourhood.h"

enum { NO_LIMIT = 1000000 };

struct volume_ruler {
    struct kube_cluster *kube;
    const struct pod_claims *claims;
    struct neighbour_rules *rules;
    struct pool *pool;
};

static void add_room(const struct volume_ruler *ruler, struct neighbour_rule room, int64_t each,
                     struct domain_counts *counts)
{
    room.kind = NEIGHBOUR_ROOM;
    room.label = NAME_LABEL;
    room.counts = domain_counts_text(counts, ruler->pool);
    pool_push(ruler->pool, ruler->rules, room);
    pool_push(
        ruler->pool, ruler->rules,
        (struct neighbour_rule){ .kind = NEIGHBOUR_BEARS, .mark = room.mark, .amount = each });
}

/* Says of the nodes on which the unbound claims can get no volumes that they have no room. */
static void add_reach(const struct volume_ruler *ruler)
{
    const struct feed *nodes = &ruler->kube->feeds[FEED_NODES];
    struct domain_counts counts = { 0 };
    for (size_t i = 0; i < nodes->objects.count; i++)
        if (!claims_fit(ruler->kube, ruler->claims, nodes->objects.items[i]))
            domain_counts_add(&counts, object_name(nodes->objects.items[i]), 1, ruler->pool);

    const struct neighbour_rule rule = { .kind = NEIGHBOUR_ROOM,
                                         .label = NAME_LABEL,
                                         .counts = domain_counts_text(&counts, ruler->pool),
                                         .cause = "with no volume for its claims" };
    if (rule.counts)
        pool_push(ruler->pool, ruler->rules, rule);
}

/* The policy counts the marks of active jobs, which this takes back for those that are here. */
static void discount_residents(const struct volume_ruler *ruler, const char *mark,
                               struct domain_counts *counts)
{
    const struct residents *residents = neighbourhood_residents(ruler->kube);
    for (size_t i = 0; i < residents->count; i++) {
        const int64_t borne = neighbour_rules_bear(&residents->items[i]->rules, mark);
        if (borne)
            domain_counts_add(counts, residents->items[i]->node, -borne, ruler->pool);
    }
}

static bool needs_a_free_volume(const struct pod_claim *claim)
{
    return !claim->volume && !claim->is_promised && !class_provisions(claim->class->json);
}

/* Keeps the pods of one round from all choosing the node that has one free volume of a class. */
static void add_free_volumes(const struct volume_ruler *ruler, const struct object *class)
{
    const char *mark = pool_printf(ruler->pool, "class/%s", class->path);
    if (neighbour_rules_bear(ruler->rules, mark))
        return;

    int64_t each = 0;
    for (size_t i = 0; i < ruler->claims->count; i++)
        each +=
            needs_a_free_volume(&ruler->claims->items[i]) && ruler->claims->items[i].class == class;

    const struct feed *nodes = &ruler->kube->feeds[FEED_NODES];
    const struct feed *volumes = &ruler->kube->feeds[FEED_VOLUMES];
    struct domain_counts counts = { 0 };
    discount_residents(ruler, mark, &counts);
    for (size_t i = 0; i < volumes->objects.count; i++) {
        const struct object *volume = volumes->objects.items[i];
        if (json_path(volume->json, "spec.claimRef") ||
            !text_equal(json_path_text(volume->json, "spec.storageClassName"), class->path))
            continue;
        for (size_t j = 0; j < nodes->objects.count; j++)
            if (rules_select(volume_rules(volume), node_marks_of(nodes->objects.items[j]).labels))
                domain_counts_add(&counts, object_name(nodes->objects.items[j]), -1, ruler->pool);
    }
    add_room(ruler,
             (struct neighbour_rule){ .mark = mark, .cause = "with no volume for its claims" },
             each, &counts);
}

/* Returns the CSI driver that attaches the claim's volume, or will; or NULL. */
static const char *driver_of(const struct kube_cluster *kube, const json_t *claim)
{
    const char *bound = json_path_text(claim, "spec.volumeName");
    const struct object *source = bound
                                      ? feed_named(&kube->feeds[FEED_VOLUMES], NULL, bound)
                                      : feed_named(&kube->feeds[FEED_STORAGE_CLASSES], NULL,
                                                   json_path_text(claim, "spec.storageClassName"));
    if (!source || (!bound && !class_provisions(source->json)))
        return NULL;
    return json_path_text(source->json, bound ? "spec.csi.driver" : "provisioner");
}

static const char *own_driver(const struct kube_cluster *kube, const struct pod_claim *claim)
{
    if (claim->volume)
        return driver_of(kube, claim->json);
    return class_provisions(claim->class->json) ? json_path_text(claim->class->json, "provisioner")
                                                : NULL;
}

static int64_t attachment_limit(const struct feed *csi_nodes, const struct object *node,
                                const char *driver)
{
    const struct object *csi_node = feed_named(csi_nodes, NULL, object_name(node));
    const json_t *drivers =
        csi_node && !csi_node->gone ? json_path(csi_node->json, "spec.drivers") : NULL;
    for (size_t i = 0; i < json_array_size(drivers); i++) {
        const json_t *count = json_path(json_array_get(drivers, i), "allocatable.count");
        if (count && text_equal(json_path_text(json_array_get(drivers, i), "name"), driver))
            return min64(json_integer_value(count), NO_LIMIT);
    }
    return NO_LIMIT;
}

/*
 * A volume is attached to a node once, however many pods use it. The pod's own count as its mark.
 */
static void count_attached(const struct volume_ruler *ruler, const char *driver,
                           struct domain_counts *counts)
{
    const struct residents *residents = neighbourhood_residents(ruler->kube);
    struct map seen = { 0 };
    for (size_t i = 0; i < residents->count; i++) {
        const struct resident *resident = residents->items[i];
        struct words names = { 0 };
        words_split(&names, ruler->pool, pod_facts(resident->pod)->claims.data, " ");
        for (size_t j = 0; j < names.count; j++) {
            struct object *claim = feed_named(&ruler->kube->feeds[FEED_CLAIMS],
                                              object_namespace(resident->pod), names.items[j]);
            if (!claim || claims_have(ruler->claims, claim) ||
                !text_equal(driver_of(ruler->kube, claim->json), driver))
                continue;

            const char *key = pool_printf(ruler->pool, "%s %s", resident->node, claim->uid);
            domain_counts_add(counts, resident->node, !map_get(&seen, key), ruler->pool);
            map_put(&seen, key, claim);
        }
    }
    map_free(&seen);
}

static int add_attachments(const struct volume_ruler *ruler, const char *driver, struct error *err)
{
    struct kube_cluster *kube = ruler->kube;
    const char *mark = pool_printf(ruler->pool, "driver/%s", driver);
    const struct feed *csi_nodes = kube_need_feed(kube, FEED_CSI_NODES, err);
    if (!csi_nodes || !kube_need_feed(kube, FEED_STORAGE_CLASSES, err) ||
        !kube_need_feed(kube, FEED_CLAIMS, err))
        return -1;

    /* Most nodes have one limit, so the counts need name only the others. */
    const struct feed *nodes = &kube->feeds[FEED_NODES];
    int64_t usual = NO_LIMIT;
    for (size_t i = 0; usual == NO_LIMIT && i < nodes->objects.count; i++)
        usual = attachment_limit(csi_nodes, nodes->objects.items[i], driver);
    if (usual == NO_LIMIT || neighbour_rules_bear(ruler->rules, mark))
        return 0;

    struct domain_counts counts = { 0 };
    int64_t each = 0;
    for (size_t i = 0; i < ruler->claims->count; i++)
        each += text_equal(own_driver(kube, &ruler->claims->items[i]), driver);
    for (size_t i = 0; i < nodes->objects.count; i++)
        domain_counts_add(&counts, object_name(nodes->objects.items[i]),
                          usual - attachment_limit(csi_nodes, nodes->objects.items[i], driver),
                          ruler->pool);
    count_attached(ruler, driver, &counts);
    discount_residents(ruler, mark, &counts);
    add_room(ruler,
             (struct neighbour_rule){
                 .mark = mark, .amount = usual, .cause = "at the limit of attached volumes" },
             each, &counts);
    return 0;
}

int volume_rules_add(struct kube_cluster *kube, const struct pod_claims *claims, struct buf *nodes,
                     struct neighbour_rules *neighbours, struct pool *pool, struct error *err)
{
    const struct volume_ruler ruler = {
        .kube = kube, .claims = claims, .rules = neighbours, .pool = pool
    };
    bool any_unbound = false;
    for (size_t i = 0; i < claims->count; i++) {
        const struct pod_claim *claim = &claims->items[i];
        const char *driver = own_driver(kube, claim);
        any_unbound |= !claim->volume;
        if (claim->volume && volume_rules(claim->volume))
            buf_printf(nodes, " %s", volume_rules(claim->volume));
        if (needs_a_free_volume(claim))
            add_free_volumes(&ruler, claim->class);
        if (driver && add_attachments(&ruler, driver, err) < 0)
            return -1;
    }

    if (any_unbound)
        add_reach(&ruler);
    return 0;
}
