#include <time.h>

#include "core/model/language/time/window.h"
#include "tests/lib/check.h"

static void use_zone(const char *zone)
{
    CHECK(setenv("TZ", zone, 1) == 0);
    tzset();
}

static int64_t utc(const char *text)
{
    struct tm parts = { 0 };
    CHECK(strptime(text, "%Y-%m-%d %H:%M", &parts));
    return timegm(&parts);
}

static struct windows parsed(const char *text)
{
    struct windows windows = { 0 };
    CHECK_OK(value_windows(&windows, text, &test_pool, &test_error));
    return windows;
}

static int64_t change_after(const char *text, const char *when)
{
    struct windows windows = parsed(text);
    return windows_next_change(&windows, utc(when));
}

/* 2030-01-04 is a Friday. */
static void nights_join_the_weekend(void)
{
    use_zone("UTC");
    const char *text = " (5:19:00-1:8:30  20:00-8:30) ";
    struct windows night = parsed(text);
    CHECK_TEXT(night.text, "5:19:00-1:8:30  20:00-8:30");
    CHECK(!windows_open(&night, utc("2030-01-04 19:00") - 1));
    CHECK(windows_open(&night, utc("2030-01-04 19:00")));
    CHECK(!windows_open(&night, utc("2030-01-07 08:30")));
    CHECK_INT(change_after(text, "2030-01-04 19:00"), utc("2030-01-07 08:30"));
    CHECK_INT(change_after(text, "2030-01-07 08:30"), utc("2030-01-07 20:00"));
    CHECK_INT(change_after("7:1:00-0:2:00", "2030-01-04 00:00"), utc("2030-01-06 01:00"));
    CHECK_INT(change_after("20-24", "2030-01-05 21:00"), utc("2030-01-06 00:00"));
    CHECK_INT(windows_next_change(&night, NEVER), NEVER);
}

static void some_windows_never_close(void)
{
    static const char *const texts[] = { "", "()", "0-24", "8-8", "8-20, 19-9", "0:0:0-7:0:0" };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct windows windows = parsed("1-2");
        CHECK_OK(value_windows(&windows, texts[i], &test_pool, &test_error));
        CHECK(windows_open(&windows, 0) && windows_next_change(&windows, 0) == NEVER);
    }
    CHECK_TEXT(parsed(" ").text, NULL);
}

static void windows_follow_the_wall_clock(void)
{
    use_zone("Europe/Berlin");
    CHECK_INT(change_after("2:10-2:40", "2030-03-31 00:00"), utc("2030-04-01 00:10"));
    CHECK_INT(change_after("2:30-4", "2030-03-31 00:00"), utc("2030-03-31 01:00"));
    CHECK_INT(change_after("2:10-2:40", "2030-10-27 00:40"), utc("2030-10-27 01:10"));
}

static void bad_windows_are_explained(void)
{
    static const char *const cases[][2] = {
        { "8", "expected '-' but found the end" },
        { "8-25", "an hour from 0 to 24 but found '25'" },
        { "8:60-9", "a minute from 0 to 59" },
        { "8-24:30", "no 24:30" },
        { "8:1:00-1:2:00", "a day of the week" },
        { "1:8:00-9:00", "at both ends" },
        { "(8-9", "expected ')'" },
        { "8-9)", "expected the end" },
        { "8\u20139", "typographic dash" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(value_windows(&(struct windows){ 0 }, cases[i][0], &test_pool, &test_error),
                    cases[i][1]);
}

enum { DAY_MINUTES = 24 * 60, WEEK_MINUTES = 7 * DAY_MINUTES };

struct range {
    int period, begin, end;
};

/* Often on a Sunday and in the small hours, when clocks move. */
static int add_random_end(struct buf *text, int period)
{
    int day = period == WEEK_MINUTES && random_below(2) ? (int)random_below(7) : 0;
    int minute = 15 * (int)random_below(random_below(3) ? 16 : 96);
    if (period == WEEK_MINUTES)
        buf_printf(text, "%d:", day);
    buf_printf(text, "%d:%02d", minute / 60, minute % 60);
    return day * DAY_MINUTES + minute;
}

static struct windows random_windows(struct range *ranges, size_t count)
{
    struct buf text = { 0 };
    for (size_t i = 0; i < count; i++) {
        ranges[i].period = random_below(2) ? DAY_MINUTES : WEEK_MINUTES;
        buf_separate(&text, " ");
        ranges[i].begin = add_random_end(&text, ranges[i].period);
        buf_add_char(&text, '-');
        ranges[i].end = add_random_end(&text, ranges[i].period);
    }
    return parsed(pool_take(&test_pool, &text));
}

static bool in_ranges(const struct range *ranges, size_t count, int64_t when)
{
    struct tm parts;
    localtime_r(&(time_t){ when }, &parts);
    for (const struct range *range = ranges; range < ranges + count; range++) {
        int at = (parts.tm_wday * DAY_MINUTES + parts.tm_hour * 60 + parts.tm_min) % range->period;
        if (range->begin < range->end ? at >= range->begin && at < range->end
                                      : at >= range->begin || at < range->end)
            return true;
    }
    return false;
}

static void check_by_stepping(int64_t when)
{
    struct range ranges[3];
    size_t count = 1 + random_below(COUNT_OF(ranges));
    struct windows windows = random_windows(ranges, count);
    bool open = in_ranges(ranges, count, when);
    int64_t horizon = when + 16 * DAY;
    int64_t step = when - when % MINUTE + MINUTE;
    while (step < horizon && in_ranges(ranges, count, step) == open)
        step += MINUTE;
    CHECK(windows_open(&windows, when) == open);
    CHECK_INT(windows_next_change(&windows, when), step < horizon ? step : NEVER);
}

static void changes_agree_with_stepping_by_minutes(void)
{
    static const char *const moves[][2] = {
        { "Europe/Berlin", "2030-03-31 01:00" },
        { "Europe/Berlin", "2030-10-27 01:00" },
        { "America/New_York", "2030-03-10 07:00" },
        { "America/New_York", "2030-11-03 06:00" },
        { "Australia/Lord_Howe", "2030-04-06 15:00" },
        { "Australia/Lord_Howe", "2030-10-05 15:30" },
    };
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        use_zone(moves[i][0]);
        int64_t move = utc(moves[i][1]);
        struct tm before;
        struct tm after;
        CHECK(localtime_r(&(time_t){ move - 1 }, &before)->tm_gmtoff !=
              localtime_r(&(time_t){ move }, &after)->tm_gmtoff);
        for (int round = 0; round < 300; round++)
            check_by_stepping(move + HOUR - (int64_t)random_below(round % 4 ? 3 * HOUR : 7 * DAY));
    }
}

static int64_t moment(const char *text, int64_t now)
{
    int64_t when = -1;
    CHECK_OK(parse_moment(text, now, &when, &test_error));
    return when;
}

static void moments_are_the_next_occurrence(void)
{
    static const char *const cases[][2] = {
        { "13:05", "2030-02-10 12:05" },
        { " 12:59 ", "2030-02-11 11:59" },
        { "13:00", "2030-02-10 12:00" },
        { "31:8:00", "2030-03-31 06:00" },
        { "1:1:0:00", "2030-12-31 23:00" },
        { "2:29:9:00", "2032-02-29 08:00" },
        { "2020:7:1:2:00", "2020-07-01 00:00" },
        { "2030-07-01 02:00", "2030-07-01 00:00" },
        { "2030-03-31T02:30", "2030-03-31 01:30" },
        { "2030-10-27 02:30:00", "2030-10-27 00:30" },
    };
    use_zone("Europe/Berlin");
    int64_t now = utc("2030-02-10 12:00") + 20;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_INT(moment(cases[i][0], now), utc(cases[i][1]));
    CHECK_INT(moment("2:30", utc("2030-10-27 00:45")), utc("2030-10-27 01:30"));
    CHECK_INT(moment("2030-02-10 13:00:20", 0), now);
    CHECK_INT(moment("@12345", now), 12345);
    CHECK_INT(moment("+1h30m", now), now + 90 * MINUTE);
}

static void bad_moments_are_explained(void)
{
    static const char *const cases[][2] = {
        { "noon", "HOUR:MINUTE" },
        { "12", "expected ':'" },
        { "24:00", "an hour from 0 to 23" },
        { "2:30:1:00", "month 2 has no day 30" },
        { "2031-02-29 1:00", "month 2 has no day 29" },
        { "2031-02-01", "expected an hour" },
        { "1:00 pm", "expected the end but found 'pm'" },
        { "+30", "with a unit" },
        { "@99999999999999999999", "seconds since 1970" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(parse_moment(cases[i][0], 0, &(int64_t){ 0 }, &test_error), cases[i][1]);
}

static void any_text_is_read_or_refused(void)
{
    for (int round = 0; round < 20000; round++) {
        const char *text = random_text(round % 8 ? "011229:::-- +@h(" : NULL, 12);
        int64_t when = (int64_t)random_bits();
        struct windows windows = { 0 };
        if (value_windows(&windows, text, &test_pool, &test_error) == 0)
            CHECK(windows_next_change(&windows, when) > when);
        if (parse_moment(text, when, &when, &test_error) < 0)
            CHECK(text_after(test_error.text, "in the time '"));
    }
}

RUN_TESTS(TEST(nights_join_the_weekend), TEST(some_windows_never_close),
          TEST(windows_follow_the_wall_clock), TEST(bad_windows_are_explained),
          TEST(changes_agree_with_stepping_by_minutes), TEST(moments_are_the_next_occurrence),
          TEST(bad_moments_are_explained), TEST(any_text_is_read_or_refused))
