#include "core/kube/pod_terms.h"

#include <libdeflate.h>
#include <string.h>

#include "core/kube/constraints.h"
#include "core/model/kubernetes/node_rules.h"

/* A term's weight is 1 to 100. One that only asks for an even spread counts as the greatest. */
enum { WEIGHT_OF_SPREAD = 100 };

static const char *const label_lists[] = { "matchLabelKeys", "mismatchLabelKeys" };

struct reader {
    const json_t *pod;
    const char *namespace;
    struct pool *pool;
    struct pod_terms terms;
};

static const json_t *label_named(const json_t *pod, const json_t *key)
{
    return json_is_string(key)
               ? json_object_get(json_path(pod, "metadata.labels"), json_string_value(key))
               : NULL;
}

static void describe(const json_t *value, struct buf *text)
{
    char *json = value ? json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY) : NULL;
    buf_printf(text, " %s", json ? json : "-");
    free(json);
}

/* Two different checksums make a clash between the sets of one cluster most unlikely. */
static void name_set(struct pod_set *set, struct pool *pool)
{
    static const char *const members[] = { "labelSelector", "namespaces", "namespaceSelector" };
    struct buf text = { 0 };
    buf_printf(&text, "%s %d", set->namespace, set->omits_leaving);
    for (size_t i = 0; i < set->terms.count; i++) {
        for (size_t j = 0; j < COUNT_OF(members); j++)
            describe(json_object_get(set->terms.items[i], members[j]), &text);
        for (size_t j = 0; j < COUNT_OF(label_lists); j++) {
            const json_t *keys = json_object_get(set->terms.items[i], label_lists[j]);
            describe(keys, &text);
            for (size_t k = 0; k < json_array_size(keys); k++)
                describe(label_named(set->pod, json_array_get(keys, k)), &text);
        }
    }

    set->mark = pool_printf(pool, "pods/%08x%08x", libdeflate_crc32(0, text.data, text.length),
                            libdeflate_adler32(1, text.data, text.length));
    buf_free(&text);
}

/* `terms` is one term, or an array of them. */
static const struct pod_set *set_of(struct reader *reader, const json_t *terms, bool omits_leaving)
{
    struct pod_set *set = pool_alloc(reader->pool, sizeof *set);
    *set = (struct pod_set){ .pod = reader->pod,
                             .namespace = reader->namespace,
                             .omits_leaving = omits_leaving };
    if (!json_is_array(terms))
        pool_push(reader->pool, &set->terms, terms);
    for (size_t i = 0; i < json_array_size(terms); i++)
        pool_push(reader->pool, &set->terms, json_array_get(terms, i));
    name_set(set, reader->pool);
    return set;
}

static void add(struct reader *reader, enum neighbour_kind kind, const json_t *source,
                const struct pod_set *set, int64_t amount)
{
    const char *label = json_path_text(source, "topologyKey");
    if (label && label_is_plain(label))
        pool_push(
            reader->pool, &reader->terms,
            (struct pod_term){
                .kind = kind, .set = set, .label = label, .amount = amount, .source = source });
}

static void read_preferred(struct reader *reader, const json_t *affinity, int64_t sign)
{
    const json_t *weighted = json_object_get(affinity, PREFERRED);
    for (size_t i = 0; i < json_array_size(weighted); i++) {
        const json_t *term = json_object_get(json_array_get(weighted, i), "podAffinityTerm");
        const int64_t weight = json_integer_value(json_path(json_array_get(weighted, i), "weight"));
        add(reader, NEIGHBOUR_LIKES, term, set_of(reader, term, false), sign * (weight % 1000));
    }
}

static void read_spread(struct reader *reader, const json_t *constraint)
{
    const struct pod_set *set = set_of(reader, constraint, true);
    if (text_equal(json_path_text(constraint, "whenUnsatisfiable"), "ScheduleAnyway"))
        add(reader, NEIGHBOUR_LIKES, constraint, set, -WEIGHT_OF_SPREAD);
    else
        add(reader, NEIGHBOUR_SPREAD, constraint, set,
            min64(json_integer_value(json_object_get(constraint, "maxSkew")), INT32_MAX));
}

struct pod_terms pod_terms_read(const json_t *pod, const char *namespace, struct pool *pool)
{
    struct reader reader = { .pod = pod, .namespace = namespace, .pool = pool };
    const json_t *affinity = json_path(pod, "spec.affinity.podAffinity");
    const json_t *aversion = json_path(pod, "spec.affinity.podAntiAffinity");
    const json_t *near = json_object_get(affinity, REQUIRED);
    const json_t *apart = json_object_get(aversion, REQUIRED);
    const json_t *spreads = json_path(pod, "spec.topologySpreadConstraints");

    /* To kube-scheduler, a pod meets a required affinity only if it matches all of its terms. */
    for (size_t i = 0; i < json_array_size(near); i++)
        add(&reader, NEIGHBOUR_NEAR, json_array_get(near, i), set_of(&reader, near, false), 0);
    for (size_t i = 0; i < json_array_size(apart); i++)
        add(&reader, NEIGHBOUR_APART, json_array_get(apart, i),
            set_of(&reader, json_array_get(apart, i), false), 0);
    for (size_t i = 0; i < json_array_size(spreads); i++)
        read_spread(&reader, json_array_get(spreads, i));
    read_preferred(&reader, affinity, +1);
    read_preferred(&reader, aversion, -1);
    return reader.terms;
}

static bool covers_namespace(const struct pod_set *set, const json_t *term, const char *namespace,
                             const struct feed *namespaces)
{
    const json_t *names = json_object_get(term, "namespaces");
    const json_t *selector = json_object_get(term, "namespaceSelector");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_equal(json_string_value(json_array_get(names, i)), namespace))
            return true;
    if (!json_is_object(selector))
        return !json_array_size(names) && !strcmp(set->namespace, namespace);

    const struct object *object = feed_named(namespaces, NULL, namespace);
    return selector_matches(selector, object ? object->json : NULL);
}

/* A key that the term's own pod has no label of says nothing. */
static bool agrees_in_labels(const struct pod_set *set, const json_t *term, const json_t *pod)
{
    for (size_t list = 0; list < COUNT_OF(label_lists); list++) {
        const json_t *keys = json_object_get(term, label_lists[list]);
        for (size_t i = 0; i < json_array_size(keys); i++) {
            const json_t *own = label_named(set->pod, json_array_get(keys, i));
            const bool is_same = json_equal(own, label_named(pod, json_array_get(keys, i)));
            if (own && is_same == (list > 0))
                return false;
        }
    }
    return true;
}

bool pod_set_has(const struct pod_set *set, const json_t *pod, const char *namespace,
                 const struct feed *namespaces)
{
    for (size_t i = 0; i < set->terms.count; i++) {
        const json_t *term = set->terms.items[i];
        if (!selector_matches(json_object_get(term, "labelSelector"), pod) ||
            !agrees_in_labels(set, term, pod) ||
            !covers_namespace(set, term, namespace, namespaces))
            return false;
    }
    return !set->omits_leaving || !json_path(pod, "metadata.deletionTimestamp");
}
