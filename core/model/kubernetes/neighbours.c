#include "core/model/kubernetes/neighbours.h"

#include <string.h>

static const char *const kind_names[] = { "bears", "apart", "near",    "spread",
                                          "room",  "likes", "prefers", NULL };

static const struct field rule_fields[] = {
    FIELD_CHOICE(struct neighbour_rule, kind, kind_names),
    FIELD(struct neighbour_rule, mark),
    FIELD(struct neighbour_rule, label),
    FIELD(struct neighbour_rule, amount),
    FIELD(struct neighbour_rule, counts),
    FIELD(struct neighbour_rule, domains),
    FIELD(struct neighbour_rule, where),
    FIELD(struct neighbour_rule, heeds_taints),
    FIELD(struct neighbour_rule, cause),
    { 0 },
};

void neighbour_rule_write(const struct neighbour_rule *rule, struct buf *line)
{
    buf_separate(line, "\t");
    fields_write(rule_fields, rule, line);
}

struct neighbour_rules neighbour_rules_load(const char *text, struct pool *pool)
{
    struct neighbour_rules rules = { 0 };
    char *rest = text && *text && *text != '\n' ? pool_copy(pool, text, strcspn(text, "\n")) : NULL;
    while (rest) {
        struct neighbour_rule rule = { 0 };
        struct error only_the_pass_writes_them;
        if (fields_read(rule_fields, &rule, strsep(&rest, "\t"), pool,
                        &only_the_pass_writes_them) == 0)
            pool_push(pool, &rules, rule);
    }
    return rules;
}

int64_t neighbour_rules_bear(const struct neighbour_rules *rules, const char *mark)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].kind == NEIGHBOUR_BEARS && text_equal(rules->items[i].mark, mark))
            return rules->items[i].amount;
    return 0;
}
