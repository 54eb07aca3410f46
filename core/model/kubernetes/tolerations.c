#include "core/model/kubernetes/tolerations.h"

#include <string.h>

#include "core/model/kubernetes/node_rules.h"

static int add_toleration(struct buf *rules, const json_t *toleration, struct error *err)
{
    const char *comparison = json_path_text(toleration, "operator");
    bool any_value = text_equal(comparison, "Exists");

    /* Leaving a toleration out can only keep the pod off a node. */
    if (comparison && !any_value && strcmp(comparison, "Equal") != 0)
        return 0;

    buf_separate(rules, " ");
    buf_add_char(rules, '~');
    if (rules_add_plain(rules, json_path_text(toleration, "key"), err) < 0)
        return -1;

    buf_add_text(rules, any_value ? "" : "=");
    if (!any_value && rules_add_plain(rules, json_path_text(toleration, "value"), err) < 0)
        return -1;

    buf_add_char(rules, ':');
    return rules_add_plain(rules, json_path_text(toleration, "effect"), err);
}

int rules_add_tolerations(struct buf *rules, const json_t *spec, struct error *err)
{
    const json_t *tolerations = json_object_get(spec, "tolerations");
    for (size_t i = 0; i < json_array_size(tolerations); i++)
        if (add_toleration(rules, json_array_get(tolerations, i), err) < 0)
            return error_prefix(err, "weir cannot evaluate its tolerations");
    return 0;
}
