#include "core/model/language/time/time_condition.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "core/model/language/cursor.h"
#include "core/model/language/time/window.h"

enum condition_kind { ANY_OF, ALL_OF, IN_WINDOWS };

struct time_condition {
    enum condition_kind kind;
    bool negated;
    VEC(struct time_condition) operands;
    struct windows windows;
};

/* Cuts the zone, if there is one, off the end of what stands in time(). */
static int drop_zone(char *text, struct error *err)
{
    char *word = text + strlen(text);
    while (word > text && !isspace((unsigned char)word[-1]))
        word--;
    if (word == text)
        return 0;

    tzset();
    if (!strcasecmp(word, tzname[0]) || !strcasecmp(word, tzname[1]))
        *word = '\0';
    else if (isalpha((unsigned char)*word) || *word == '+')
        return error_set(err, "the cluster has one time zone, %s, so '%.40s' cannot be used",
                         tzname[0], word);
    return 0;
}

static int scan_time(struct cursor *cursor, struct time_condition *condition)
{
    if (!cursor_take_word(cursor, "time"))
        return cursor_expected(cursor, "time(...), '!' or '('");
    if (cursor_count_term(cursor) < 0 || cursor_expect(cursor, "(") < 0)
        return -1;
    if (!cursor_at_digit(cursor))
        return cursor_expected(cursor, "a time window");

    size_t length = strcspn(cursor->at, "()&|");
    char *text = text_trim(pool_copy(cursor->pool, cursor->at, length));
    cursor->at += length;
    if (cursor_expect(cursor, ")") < 0 || drop_zone(text, cursor->err) < 0)
        return -1;

    condition->kind = IN_WINDOWS;
    return value_windows(&condition->windows, text, cursor->pool, cursor->err);
}

static int scan_list(struct cursor *cursor, enum condition_kind kind, struct time_condition *list);

static int scan_operand(struct cursor *cursor, struct time_condition *condition)
{
    while (cursor_take(cursor, "!"))
        condition->negated = !condition->negated;
    if (!cursor_take(cursor, "("))
        return scan_time(cursor, condition);
    if (cursor_descend(cursor) < 0 || scan_list(cursor, ANY_OF, condition) < 0)
        return -1;
    cursor_ascend(cursor);
    return cursor_expect(cursor, ")");
}

static int scan_list(struct cursor *cursor, enum condition_kind kind, struct time_condition *list)
{
    list->kind = kind;
    do {
        struct time_condition operand = { 0 };
        if ((kind == ANY_OF ? scan_list(cursor, ALL_OF, &operand)
                            : scan_operand(cursor, &operand)) < 0)
            return -1;
        pool_push(cursor->pool, &list->operands, operand);
    } while (cursor_take(cursor, kind == ANY_OF ? "||" : "&&"));
    return 0;
}

const struct time_condition *time_condition_parse(const char *text, struct pool *pool,
                                                  struct error *err)
{
    struct cursor cursor = { .at = text, .pool = pool, .err = err };
    struct time_condition *condition = pool_alloc(pool, sizeof *condition);
    if (scan_list(&cursor, ANY_OF, condition) < 0)
        return NULL;
    if (cursor_peek(&cursor)) {
        cursor_expected(&cursor, "'&&', '||' or the end");
        return NULL;
    }
    return condition;
}

bool time_condition_holds(const struct time_condition *condition, int64_t when)
{
    if (condition->kind == IN_WINDOWS)
        return windows_open(&condition->windows, when) != condition->negated;
    bool decisive = condition->kind == ANY_OF;
    for (size_t i = 0; i < condition->operands.count; i++)
        if (time_condition_holds(&condition->operands.items[i], when) == decisive)
            return decisive != condition->negated;
    return decisive == condition->negated;
}

int64_t time_condition_next_change(const struct time_condition *condition, int64_t when)
{
    int64_t next = windows_next_change(&condition->windows, when);
    for (size_t i = 0; i < condition->operands.count; i++)
        next = min64(next, time_condition_next_change(&condition->operands.items[i], when));
    return next;
}
