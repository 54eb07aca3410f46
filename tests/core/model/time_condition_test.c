#include <time.h>

#include "core/model/language/time/time_condition.h"
#include "tests/lib/check.h"

static const struct time_condition *parsed(const char *zone, const char *text)
{
    CHECK(setenv("TZ", zone, 1) == 0);
    tzset();
    return time_condition_parse(text, &test_pool, &test_error);
}

static void zones_must_be_the_clusters(void)
{
    const struct time_condition *day = parsed("America/New_York", "time(8-17 EDT)");
    CHECK(day && !time_condition_holds(day, 12 * HOUR) && time_condition_holds(day, 13 * HOUR));
    CHECK(parsed("America/New_York", " TIME ( 8-9 10-11 est ) "));
    CHECK(parsed("Australia/Lord_Howe", "time(8-9 +1030)"));
    CHECK_FAILS(parsed("Europe/Berlin", "time(8-17 EDT)") ? 0 : -1, "cluster has one time zone");
}

static void faults_are_explained(void)
{
    const char *const cases[][2] = {
        { "", "expected time(...)" },
        { "time()", "expected a time window" },
        { "time(8-9 || time(1-2)", "expected ')' but found '||" },
        { "time(8-99)", "an hour" },
        { "time(8-9) time(1-2)", "'&&', '||' or the end" },
        { memset(pool_alloc(&test_pool, 100001), '(', 100000), "nested more than 64" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(parsed("UTC", cases[i][0]) ? 0 : -1, cases[i][1]);
}

/* Returns the hours of the day in which it holds, as bits. */
static uint32_t add_random_operand(struct buf *text, int depth)
{
    if (!depth) {
        size_t begin = random_below(23);
        size_t end = begin + 1 + random_below(23 - begin);
        buf_printf(text, "time(%zu-%zu)", begin, end);
        return (1U << end) - (1U << begin);
    }
    bool negated = random_below(2);
    buf_add_text(text, negated ? "!(" : "(");
    uint32_t hours = add_random_operand(text, depth - 1);
    buf_add_text(text, " || ");
    uint32_t both = add_random_operand(text, depth - 1);
    buf_add_text(text, "&&!");
    both &= ~add_random_operand(text, 0);
    buf_add_char(text, ')');
    return negated ? ~(hours | both) : hours | both;
}

static void conditions_agree_with_sets_of_hours(void)
{
    for (int round = 0; round < 300; round++) {
        struct buf text = { 0 };
        uint32_t hours = add_random_operand(&text, round % 4);
        const struct time_condition *condition = parsed("UTC", pool_take(&test_pool, &text));
        if (!CHECK(condition))
            return;
        for (int64_t when = 0; when < DAY; when += HOUR) {
            bool holds = hours >> when / HOUR & 1;
            int64_t next = time_condition_next_change(condition, when);
            CHECK(time_condition_holds(condition, when) == holds && next > when);
            for (int64_t later = when; later < min64(next, 2 * DAY); later += HOUR)
                CHECK(time_condition_holds(condition, later) == holds);
        }
    }
}

RUN_TESTS(TEST(zones_must_be_the_clusters), TEST(faults_are_explained),
          TEST(conditions_agree_with_sets_of_hours))
