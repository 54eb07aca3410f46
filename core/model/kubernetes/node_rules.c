#include "core/model/kubernetes/node_rules.h"

#include <ctype.h>
#include <string.h>

/* A stretch of a longer text. `at` is NULL once nothing is left of it. */
struct slice {
    const char *at;
    size_t length;
};

static struct slice first_line(const char *text)
{
    return (struct slice){ .at = text, .length = text ? strcspn(text, "\n") : 0 };
}

/* Takes what precedes the next separator, or all the rest. */
static struct slice take(struct slice *rest, char separator)
{
    const char *end = rest->at ? memchr(rest->at, separator, rest->length) : NULL;
    const struct slice piece = { .at = rest->at,
                                 .length = end ? (size_t)(end - rest->at) : rest->length };
    *rest = end ? (struct slice){ .at = end + 1, .length = rest->length - piece.length - 1 }
                : (struct slice){ 0 };
    return piece;
}

static bool same(struct slice a, struct slice b)
{
    return a.length == b.length && (!a.at || !b.at || !memcmp(a.at, b.at, a.length));
}

static const char *find(const char *pairs, struct slice name)
{
    for (const char *at = pairs; at && *(at += strspn(at, " ")); at += strcspn(at, " "))
        if (!strncmp(at, name.at, name.length) && at[name.length] == '=')
            return at + name.length + 1;
    return NULL;
}

const char *pairs_find(const char *pairs, const char *name)
{
    return find(pairs, (struct slice){ .at = name, .length = strlen(name) });
}

bool label_is_plain(const char *text)
{
    while (isalnum((unsigned char)*text) || (*text && strchr("-_./", *text)))
        text++;
    return !*text;
}

int rules_add_plain(struct buf *rules, const char *text, struct error *err)
{
    if (text && !label_is_plain(text))
        return error_set(err, "'%.80s' cannot be part of a label", text);
    buf_add_text(rules, text ? text : "");
    return 0;
}

static bool is_among(struct slice values, struct slice value)
{
    while (value.at && values.at)
        if (same(take(&values, ','), value))
            return true;
    return false;
}

static bool is_greater(struct slice a, struct slice b)
{
    if (!a.length || !b.length)
        return false;
    char *a_end = NULL;
    char *b_end = NULL;
    bool greater = strtoll(a.at, &a_end, 10) > strtoll(b.at, &b_end, 10);
    return greater && a_end == a.at + a.length && b_end == b.at + b.length;
}

static bool condition_holds(struct slice condition, const char *labels)
{
    size_t key = strcspn(condition.at, "=!?^><");
    if (key >= condition.length)
        return false;

    const char *found = find(labels, (struct slice){ .at = condition.at, .length = key });
    const struct slice value = { .at = found, .length = found ? strcspn(found, " ") : 0 };
    const struct slice operand = { .at = condition.at + key + 1,
                                   .length = condition.length - key - 1 };
    switch (condition.at[key]) {
    case '=':
        return is_among(operand, value);
    case '!':
        return !is_among(operand, value);
    case '?':
        return found != NULL;
    case '^':
        return !found;
    case '>':
        return is_greater(value, operand);
    default:
        return is_greater(operand, value);
    }
}

static bool rule_holds(struct slice rule, const char *labels)
{
    while (rule.at) {
        bool holds = true;
        for (struct slice term = take(&rule, '|'); holds && term.at;)
            holds = condition_holds(take(&term, '&'), labels);
        if (holds)
            return true;
    }
    return false;
}

const char *rules_line(const char *rules, size_t line)
{
    for (; rules && line; line--) {
        rules = strchr(rules, '\n');
        rules = rules ? rules + 1 : NULL;
    }
    return rules;
}

bool rules_select(const char *rules, const char *labels)
{
    for (struct slice rest = first_line(rules); rest.at;) {
        const struct slice rule = take(&rest, ' ');
        if (rule.length && *rule.at != '~' && !rule_holds(rule, labels))
            return false;
    }
    return true;
}

static bool tolerates(struct slice toleration, struct slice taint)
{
    struct slice wanted = take(&toleration, ':');
    struct slice present = take(&taint, ':');
    const struct slice key = take(&wanted, '=');
    bool same_key = same(key, take(&present, '='));
    return (!key.length || same_key) && (!wanted.at || same(wanted, present)) &&
           (!toleration.length || same(toleration, taint));
}

static bool is_tolerated(const char *rules, struct slice taint)
{
    for (struct slice rest = first_line(rules); rest.at;) {
        const struct slice rule = take(&rest, ' ');
        if (rule.length && *rule.at == '~' &&
            tolerates((struct slice){ .at = rule.at + 1, .length = rule.length - 1 }, taint))
            return true;
    }
    return false;
}

const char *rules_first_obstacle(const char *rules, const char *taints)
{
    for (struct slice rest = first_line(taints); rest.at;) {
        const struct slice taint = take(&rest, ' ');
        if (taint.length && !is_tolerated(rules, taint))
            return taint.at;
    }
    return NULL;
}
