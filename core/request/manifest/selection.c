/* The half of needs.h that turns a pod's choice of nodes into select[]. */
#include <inttypes.h>
#include <string.h>

#include "core/model/kubernetes/labels.h"
#include "core/request/manifest/needs.h"

enum match { MATCH_IN, MATCH_NOT_IN, MATCH_EXISTS, MATCH_ABSENT, MATCH_MORE, MATCH_LESS };
static const char *const match_names[] = {
    "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", NULL
};

static const char *has_value(const char *key, struct yaml_node value)
{
    const char *text = value.value ? yaml_text(value) : "";
    if (text && node_label_is_value(text))
        return node_label_test(key, text, value.file->pool);
    yaml_complain(value, "a label's value has only letters, digits, '.', '_' and '-'");
    return "0";
}

static const char *any_of(const struct words *tests, struct pool *pool)
{
    if (tests->count < 2)
        return tests->count ? tests->items[0] : "0";
    return pool_printf(pool, "(%s)", words_join(tests, pool, " || "));
}

static const char *read_match(struct yaml_node match)
{
    struct pool *pool = match.file->pool;
    struct yaml_node values = yaml_member(match, "values");
    const char *key = "-";
    yaml_parse(yaml_require(yaml_member(match, "key")), value_text, &key);
    const char *resource = node_label_resource(key, pool);
    int kind = yaml_choice(yaml_require(yaml_member(match, "operator")), match_names, MATCH_EXISTS);
    if (kind == MATCH_EXISTS || kind == MATCH_ABSENT)
        return pool_printf(pool, "%sdefined(%s)", kind == MATCH_ABSENT ? "!" : "", resource);
    if (kind == MATCH_MORE || kind == MATCH_LESS)
        return pool_printf(
            pool, "%s%c%" PRId64, resource, kind == MATCH_MORE ? '>' : '<',
            yaml_integer(yaml_require(yaml_item(values, 0)), -INT64_MAX, INT64_MAX, 0));

    struct words tests = { 0 };
    for (size_t i = 0; i < yaml_count(yaml_require(values)); i++)
        words_add(&tests, pool, has_value(key, yaml_item(values, i)));

    return kind == MATCH_IN ? any_of(&tests, pool)
                            : pool_printf(pool, "!(%s)", any_of(&tests, pool));
}

/* An empty term matches no node. */
static const char *read_term(struct yaml_node term)
{
    static const char *const lists[] = { "matchExpressions", "matchFields" };
    struct words tests = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct yaml_node matches = yaml_member(term, lists[i]);
        for (size_t j = 0; j < yaml_count(matches); j++)
            words_add(&tests, term.file->pool, read_match(yaml_item(matches, j)));
    }
    return tests.count ? words_join(&tests, term.file->pool, " && ") : "0";
}

const char *pod_selection(struct yaml_node spec)
{
    struct pool *pool = spec.file->pool;
    struct words tests = { 0 };
    struct yaml_node name = yaml_member(spec, "nodeName");
    if (name.value && !text_equal(yaml_text(name), ""))
        words_add(&tests, pool, has_value("metadata.name", name));
    struct yaml_node selector = yaml_member(spec, "nodeSelector");
    struct words keys = yaml_keys(selector);

    for (size_t i = 0; i < keys.count; i++)
        words_add(&tests, pool, has_value(keys.items[i], yaml_member(selector, keys.items[i])));
    struct yaml_node terms = yaml_find(
        spec,
        "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
    struct words choices = { 0 };

    for (size_t i = 0; i < yaml_count(terms); i++)
        words_add(&choices, pool, read_term(yaml_item(terms, i)));
    if (choices.count)
        words_add(&tests, pool, any_of(&choices, pool));
    return tests.count ? words_join(&tests, pool, " && ") : NULL;
}
