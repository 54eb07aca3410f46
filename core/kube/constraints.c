#include "core/kube/constraints.h"

#include <string.h>

#include "core/kube/feed.h"
#include "core/kube/names.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/request/manifest/needs.h"

void labels_write(const json_t *object, struct buf *labels)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_t *all = json_path(object, "metadata.labels");
    json_object_foreach(all, key, value)
    {
        const char *text = json_string_value(value);
        if (text && label_is_plain(key) && label_is_plain(text))
            buf_printf(labels, "%s%s=%s", labels->length ? " " : "", key, text);
    }
}

static int add_condition(struct buf *rules, const json_t *condition, bool of_field,
                         struct error *err)
{
    static const char *const operators[] = { "In", "NotIn", "Exists", "DoesNotExist",
                                             "Gt", "Lt",    NULL };
    const char *name = json_path_text(condition, "operator");
    const json_t *values = json_object_get(condition, "values");
    int which = parse_choice(name ? name : "", operators, err);

    if (of_field)
        buf_add_text(rules, NAME_LABEL); /* the API allows no other field */
    if (which < 0 ||
        (!of_field && rules_add_plain(rules, json_path_text(condition, "key"), err) < 0))
        return -1;

    buf_add_char(rules, "=!?^><"[which]);
    for (size_t i = 0; i < json_array_size(values); i++) {
        buf_add_text(rules, i ? "," : "");
        if (rules_add_plain(rules, json_string_value(json_array_get(values, i)), err) < 0)
            return -1;
    }
    return 0;
}

static int add_term(struct buf *rules, const json_t *term, struct error *err)
{
    static const char *const lists[] = { "matchExpressions", "matchFields" };
    size_t before = rules->length;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const json_t *conditions = json_object_get(term, lists[list]);
        for (size_t i = 0; i < json_array_size(conditions); i++) {
            buf_add_text(rules, rules->length > before ? "&" : "");
            if (add_condition(rules, json_array_get(conditions, i), list > 0, err) < 0)
                return -1;
        }
    }

    if (rules->length == before)
        buf_add_text(rules, NAME_LABEL "^"); /* an empty term matches no node */
    return 0;
}

static int add_node_selector(struct buf *rules, const json_t *selector, struct error *err)
{
    const json_t *terms = json_object_get(selector, "nodeSelectorTerms");
    if (!json_is_object(selector))
        return 0;

    buf_separate(rules, " ");
    for (size_t i = 0; !i || i < json_array_size(terms); i++) {
        buf_add_text(rules, i ? "|" : "");
        if (add_term(rules, json_array_get(terms, i), err) < 0)
            return -1;
    }
    return 0;
}

static int add_equalities(struct buf *rules, json_t *labels, struct error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(labels, key, value)
    {
        buf_separate(rules, " ");
        if (rules_add_plain(rules, key, err) < 0)
            return -1;
        buf_add_char(rules, '=');
        if (rules_add_plain(rules, json_string_value(value), err) < 0)
            return -1;
    }
    return 0;
}

/* The policy counts all GPUs as one resource, so the vendor is a rule. */
static void add_gpu_vendors(struct buf *rules, const json_t *containers)
{
    for (size_t i = 0; i < json_array_size(containers); i++) {
        const char *name = NULL;
        json_t *amount = NULL;
        json_t *limits = json_path(json_array_get(containers, i), "resources.limits");
        json_object_foreach(limits, name, amount)
        {
            if (!text_lists(GPU_RESOURCES, name) || text_equal(json_string_value(amount), "0"))
                continue;
            buf_separate(rules, " ");
            buf_printf(rules, "@%s?", name);
        }
    }
}

int rules_add_term(struct buf *rules, const json_t *term, struct error *err)
{
    buf_separate(rules, " ");
    return add_term(rules, term, err);
}

int rules_add_affinity(struct buf *rules, const json_t *spec, struct error *err)
{
    if (add_equalities(rules, json_object_get(spec, "nodeSelector"), err) < 0 ||
        add_node_selector(rules, json_path(spec, "affinity.nodeAffinity." REQUIRED), err) < 0)
        return error_prefix(err, "weir cannot evaluate its node affinity");
    return 0;
}

int rules_add_pod(struct buf *rules, const json_t *spec, struct error *err)
{
    if (rules_add_affinity(rules, spec, err) < 0 || rules_add_tolerations(rules, spec, err) < 0)
        return -1;
    add_gpu_vendors(rules, json_object_get(spec, "initContainers"));
    add_gpu_vendors(rules, json_object_get(spec, "containers"));

    if (json_array_size(json_object_get(spec, "resourceClaims")))
        return error_set(err, "weir does not allocate the devices of a resource claim");
    const json_t *gates = json_object_get(spec, "schedulingGates");
    for (size_t i = 0; i < json_array_size(gates); i++)
        if (!text_equal(json_path_text(json_array_get(gates, i), "name"), ADMISSION_GATE))
            return error_set(err, "it has a scheduling gate");
    return 0;
}

int pod_check_node(const json_t *pod, const char *labels, const char *taints, struct error *err)
{
    struct buf rules = { 0 };
    int result = rules_add_pod(&rules, json_object_get(pod, "spec"), err);
    const char *taint = rules_first_obstacle(rules.data, taints);
    if (!result && !rules_select(rules.data, labels))
        result = error_set(err, "the node does not match its node selector or affinity");
    if (!result && taint)
        result = error_set(err, "it does not tolerate %.*s", (int)strcspn(taint, " "), taint);

    buf_free(&rules);
    return result;
}

/* The labels by which a volume may name its zones or regions, each with its newer name. */
static const char *const zone_labels[][2] = {
    { "topology.kubernetes.io/zone" },
    { "topology.kubernetes.io/region" },
    { "failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone" },
    { "failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region" },
};

/* A node that has none of those labels is taken to reach every zone. */
static void add_zones(struct buf *rules, const char *const names[2], const char *listed)
{
    struct pool pool = { 0 };
    const char *zones = text_replace(listed, "__", ",", &pool);
    buf_separate(rules, " ");
    buf_printf(rules, "%s=%s|", names[0], zones);
    if (names[1])
        buf_printf(rules, "%s^&%s=%s|", names[0], names[1], zones);
    for (size_t i = 0; i < COUNT_OF(zone_labels); i++)
        buf_printf(rules, "%s%s^", i ? "&" : "", zone_labels[i][0]);
    pool_free(&pool);
}

int rules_add_volume(struct buf *rules, const json_t *volume, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(zone_labels); i++) {
        const char *listed = label_of(volume, zone_labels[i][0]);
        if (listed && label_is_plain(listed))
            add_zones(rules, zone_labels[i], listed);
    }
    return add_node_selector(rules, json_path(volume, "spec.nodeAffinity.required"), err);
}

static bool expression_matches(const json_t *expression, const json_t *labels)
{
    const char *key = json_path_text(expression, "key");
    const char *comparison = json_path_text(expression, "operator");
    const json_t *value = key ? json_object_get(labels, key) : NULL;
    const bool is_listed = json_array_has(json_object_get(expression, "values"), value);
    if (text_equal(comparison, "In") || text_equal(comparison, "NotIn"))
        return is_listed == (*comparison == 'I');
    return (value != NULL) == text_equal(comparison, "Exists");
}

bool selector_matches(const json_t *selector, const json_t *object)
{
    const json_t *labels = json_path(object, "metadata.labels");
    const json_t *expressions = json_object_get(selector, "matchExpressions");
    json_t *wanted = json_object_get(selector, "matchLabels");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(wanted, key, value)
    {
        if (!json_equal(value, json_object_get(labels, key)))
            return false;
    }

    for (size_t i = 0; i < json_array_size(expressions); i++)
        if (!expression_matches(json_array_get(expressions, i), labels))
            return false;
    return json_is_object(selector);
}
