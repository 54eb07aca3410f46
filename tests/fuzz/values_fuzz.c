/* Windows, moments, time conditions, exit codes, host lists, plain values and text. */
#include "tests/fuzz/fuzz.h"

#include "core/base/text/hostlist.h"
#include "core/base/text/unicode.h"
#include "core/model/language/time/time_condition.h"

static value_parser *const parsers[] = {
    value_bool,   value_name,    value_words,   value_command, value_integer,  value_factor,
    value_memory, value_minutes, value_seconds, value_signal,  value_hostlist, value_exit_codes,
};

static void try_times(const char *input, struct pool *pool)
{
    struct error err;
    struct windows windows = { 0 };
    if (value_windows(&windows, input, pool, &err) == 0) {
        int64_t change = windows_next_change(&windows, FUZZ_NOW);
        REQUIRE(change > FUZZ_NOW);
        REQUIRE(change == NEVER ||
                windows_open(&windows, change) != windows_open(&windows, FUZZ_NOW));
    }
    const struct time_condition *condition = time_condition_parse(input, pool, &err);
    if (condition) {
        int64_t change = time_condition_next_change(condition, FUZZ_NOW);
        REQUIRE(change > FUZZ_NOW);
        REQUIRE(change == NEVER || time_condition_holds(condition, change - 1) ==
                                       time_condition_holds(condition, FUZZ_NOW));
    }
    int64_t when = 0;
    REQUIRE(parse_moment(input, FUZZ_NOW, &when, &err) < 0 || *label_time(when).text);
}

static void try_text(const char *input, size_t length)
{
    struct buf text = { 0 };
    unicode_add_printable(&text, input, length % 40);
    for (size_t i = 0; i < text.length; i++)
        REQUIRE((unsigned char)text.data[i] >= ' ');
    buf_clear(&text);
    buf_add(&text, input, length);
    text_normalize(&text, &(struct error){ 0 });
    buf_free(&text);
}

void fuzz(char *input, size_t length, struct pool *pool)
{
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        parsers[i](pool_alloc(pool, 64), input, pool, &(struct error){ 0 });
    try_times(input, pool);
    try_text(input, length);
}
