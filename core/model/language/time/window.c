#include "core/model/language/time/window.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "core/model/language/cursor.h"

enum {
    DAY_MINUTES = DAY / MINUTE,
    WEEK_MINUTES = 7 * DAY_MINUTES,
    TM_FIRST_YEAR = 1900,
    LEAP_DAY_GAP = 8 * 366, /* the most days from one 29 February to the next */
};

static int64_t clamped(int64_t when)
{
    return max64(-LAST_INSTANT, min64(when, LAST_INSTANT));
}

static struct tm local_parts(int64_t when)
{
    struct tm parts;
    if (!localtime_r(&(time_t){ clamped(when) }, &parts))
        panic("no local time for %s", label_number(when).text);
    return parts;
}

static int64_t utc_offset(int64_t when)
{
    return local_parts(when).tm_gmtoff;
}

enum date_field { YEAR, MONTH, MONTH_DAY, WEEK_DAY, HOUR_OF_DAY, END_HOUR, MINUTES, SECONDS };

static int scan_field(struct cursor *cursor, enum date_field field, int *value)
{
    static const struct {
        const char *what;
        int64_t least, most;
    } fields[] = {
        [YEAR] = { "a year", 1970, 9999 },    [MONTH] = { "a month", 1, 12 },
        [MONTH_DAY] = { "a day", 1, 31 },     [WEEK_DAY] = { "a day of the week", 0, 7 },
        [HOUR_OF_DAY] = { "an hour", 0, 23 }, [END_HOUR] = { "an hour", 0, 24 },
        [MINUTES] = { "a minute", 0, 59 },    [SECONDS] = { "a second", 0, 59 },
    };
    int64_t number = 0;
    if (cursor_integer(cursor, fields[field].what, fields[field].least, fields[field].most,
                       &number) < 0)
        return -1;

    *value = (int)number;
    return 0;
}

static int scan_field_and(struct cursor *cursor, enum date_field field, int *value,
                          const char *separator)
{
    return scan_field(cursor, field, value) < 0 ? -1 : cursor_expect(cursor, separator);
}

/* The colons in the run of numbers that comes next: they tell what its first number is. */
static int colons_ahead(struct cursor *cursor)
{
    int colons = 0;
    cursor_peek(cursor);
    for (const char *at = cursor->at; isdigit((unsigned char)*at) || *at == ':'; at++)
        colons += *at == ':';
    return colons;
}

struct window_end {
    bool weekly;
    int minute; /* of the week, or else of the day */
};

static int scan_window_end(struct cursor *cursor, struct window_end *end)
{
    int colons = colons_ahead(cursor);
    int day = 0;
    int hour = 0;
    int minute = 0;
    end->weekly = colons > 1;
    if ((end->weekly && scan_field_and(cursor, WEEK_DAY, &day, ":") < 0) ||
        scan_field(cursor, END_HOUR, &hour) < 0 ||
        (colons && (cursor_expect(cursor, ":") < 0 || scan_field(cursor, MINUTES, &minute) < 0)))
        return -1;
    if (hour == 24 && minute)
        return error_set(cursor->err, "a day ends at 24:00, so there is no 24:%02d", minute);

    end->minute = day * DAY_MINUTES + hour * 60 + minute;
    return 0;
}

/* By how much the number of open windows rises at a minute of the week. */
struct edge {
    int32_t minute, rise;
};

struct coverage {
    int32_t at_first;
    VEC(struct edge) edges;
};

static void cover(struct coverage *coverage, int begin, int length)
{
    vec_push(&coverage->edges, (struct edge){ .minute = begin, .rise = 1 });
    vec_push(&coverage->edges,
             (struct edge){ .minute = (begin + length) % WEEK_MINUTES, .rise = -1 });
    coverage->at_first += begin + length >= WEEK_MINUTES;
}

static int scan_window(struct cursor *cursor, struct coverage *coverage)
{
    struct window_end begin = { 0 };
    struct window_end end = { 0 };
    if (cursor_count_term(cursor) < 0 || scan_window_end(cursor, &begin) < 0 ||
        cursor_expect(cursor, "-") < 0 || scan_window_end(cursor, &end) < 0)
        return -1;
    if (begin.weekly != end.weekly)
        return error_set(cursor->err, "give a day at both ends of a window, or at neither");

    int period = begin.weekly ? WEEK_MINUTES : DAY_MINUTES;
    int length = (end.minute % period - begin.minute % period + period) % period;
    for (int start = begin.minute % period; start < WEEK_MINUTES; start += period)
        cover(coverage, start, length ? length : period);
    return 0;
}

static int scan_windows(struct cursor *cursor, struct coverage *coverage)
{
    bool enclosed = cursor_take(cursor, "(");
    while (cursor_peek(cursor) && cursor_peek(cursor) != ')') {
        if (scan_window(cursor, coverage) < 0)
            return -1;
        cursor_take(cursor, ",");
    }
    if (enclosed && cursor_expect(cursor, ")") < 0)
        return -1;
    return cursor_peek(cursor) ? cursor_expected(cursor, "the end") : 0;
}

static int compare_edges(const void *a, const void *b)
{
    return compare64(((const struct edge *)a)->minute, ((const struct edge *)b)->minute);
}

static struct windows windows_covering(struct coverage *coverage, struct pool *pool)
{
    vec_sort(&coverage->edges, compare_edges);
    const struct edge *edges = coverage->edges.items;
    int32_t open = coverage->at_first;
    struct windows windows = { .starts_closed = !open };

    for (size_t i = 0; i < coverage->edges.count;) {
        int32_t minute = edges[i].minute;
        bool was_open = open > 0;
        for (; i < coverage->edges.count && edges[i].minute == minute; i++)
            open += edges[i].rise;
        if (!minute)
            windows.starts_closed = !open;
        else if ((open > 0) != was_open)
            pool_push(pool, &windows.changes, minute);
    }

    if (windows.changes.count % 2)
        pool_push(pool, &windows.changes, WEEK_MINUTES);
    return windows;
}

int value_windows(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct cursor cursor = { .at = text, .pool = pool, .err = err };
    struct coverage coverage = { 0 };
    struct windows windows = { 0 };
    int result = scan_windows(&cursor, &coverage);

    if (!result && cursor.terms) {
        const char *start = text + strspn(text, BLANKS "(");
        windows = windows_covering(&coverage, pool);
        windows.text = text_trim(pool_copy(pool, start, strcspn(start, ")")));
    }

    vec_free(&coverage.edges);
    if (result < 0)
        return error_prefix(err, "in the time window '%.200s'", text);

    *(struct windows *)target = windows;
    return 0;
}

static int32_t minute_of_week(const struct tm *parts)
{
    return parts->tm_wday * DAY_MINUTES + parts->tm_hour * 60 + parts->tm_min;
}

static size_t changes_passed(const struct windows *windows, const struct tm *parts)
{
    size_t passed = 0;
    while (passed < windows->changes.count &&
           windows->changes.items[passed] <= minute_of_week(parts))
        passed++;
    return passed;
}

bool windows_open(const struct windows *windows, int64_t when)
{
    if (!windows->changes.count)
        return true;
    struct tm parts = local_parts(when);
    return changes_passed(windows, &parts) % 2 == windows->starts_closed;
}

/* The time until the next change, if nobody moved the clocks. */
static int64_t seconds_to_change(const struct windows *windows, const struct tm *parts)
{
    size_t passed = changes_passed(windows, parts);
    int64_t next = passed < windows->changes.count ? windows->changes.items[passed]
                                                   : windows->changes.items[0] + WEEK_MINUTES;
    return (next - minute_of_week(parts)) * MINUTE - min64(parts->tm_sec, MINUTE - 1);
}

/* When the clocks move, or `until` if they don't before then. No zone moves twice in a week. */
static int64_t next_clock_move(int64_t from, int64_t offset, int64_t until)
{
    if (utc_offset(until) == offset)
        return until;
    while (until - from > 1) {
        int64_t middle = from + (until - from) / 2;
        if (utc_offset(middle) == offset)
            from = middle;
        else
            until = middle;
    }
    return until;
}

int64_t windows_next_change(const struct windows *windows, int64_t when)
{
    if (!windows->changes.count)
        return NEVER;
    bool open = windows_open(windows, when);
    for (when = clamped(when); when < LAST_INSTANT;) {
        struct tm parts = local_parts(when);
        when = next_clock_move(when, parts.tm_gmtoff, when + seconds_to_change(windows, &parts));
        if (windows_open(windows, when) != open)
            return when;
    }
    return NEVER;
}

/* A reading of the wall clock. A year, month or day of 0 was left out. */
struct moment {
    int year, month, day, hour, minute, second;
};

static int scan_time_of_day(struct cursor *cursor, struct moment *moment)
{
    if (scan_field_and(cursor, HOUR_OF_DAY, &moment->hour, ":") < 0)
        return -1;
    return scan_field(cursor, MINUTES, &moment->minute);
}

static int scan_iso_moment(struct cursor *cursor, struct moment *moment)
{
    if (scan_field_and(cursor, YEAR, &moment->year, "-") < 0 ||
        scan_field_and(cursor, MONTH, &moment->month, "-") < 0 ||
        scan_field(cursor, MONTH_DAY, &moment->day) < 0)
        return -1;
    cursor_take(cursor, "T");
    if (scan_time_of_day(cursor, moment) < 0)
        return -1;
    return cursor_take(cursor, ":") ? scan_field(cursor, SECONDS, &moment->second) : 0;
}

static int scan_lsf_moment(struct cursor *cursor, struct moment *moment)
{
    int colons = colons_ahead(cursor);
    if ((colons > 3 && scan_field_and(cursor, YEAR, &moment->year, ":") < 0) ||
        (colons > 2 && scan_field_and(cursor, MONTH, &moment->month, ":") < 0) ||
        (colons > 1 && scan_field_and(cursor, MONTH_DAY, &moment->day, ":") < 0))
        return -1;
    return scan_time_of_day(cursor, moment);
}

/*
 * The instant at which the clock shows `wall`, which counts seconds as if the zone were UTC.
 * A repeated time is the first unless that is before `earliest`; a skipped one moves forward.
 */
static int64_t instant_showing(int64_t wall, int64_t earliest)
{
    int64_t by_old = wall - utc_offset(wall - DAY);
    int64_t by_new = wall - utc_offset(wall + DAY);
    bool old_shows = by_old + utc_offset(by_old) == wall;
    bool new_shows = by_new + utc_offset(by_new) == wall;
    return new_shows && (!old_shows || by_old < earliest) ? by_new : by_old;
}

int64_t instant_of_wall_time(int64_t wall)
{
    return instant_showing(wall, INT64_MIN);
}

static bool falls_on(const struct moment *moment, int64_t wall)
{
    struct tm date;
    return gmtime_r(&(time_t){ wall }, &date) && (!moment->day || moment->day == date.tm_mday) &&
           (!moment->month || moment->month == date.tm_mon + 1);
}

static int place_moment(const struct moment *moment, int64_t now, int64_t *when, struct error *err)
{
    struct tm date = local_parts(now);
    int64_t earliest = moment->year ? INT64_MIN : now - date.tm_sec;
    if (moment->year)
        date = (struct tm){ .tm_year = moment->year - TM_FIRST_YEAR,
                            .tm_mon = moment->month - 1,
                            .tm_mday = moment->day };
    date.tm_hour = moment->hour;
    date.tm_min = moment->minute;
    date.tm_sec = moment->second;
    int64_t wall = timegm(&date);

    for (int days = moment->year ? 0 : LEAP_DAY_GAP; days >= 0; days--, wall += DAY) {
        if (falls_on(moment, wall) && instant_showing(wall, earliest) >= earliest) {
            *when = instant_showing(wall, earliest);
            return 0;
        }
    }
    return error_set(err, "month %d has no day %d", moment->month, moment->day);
}

static int scan_delay(struct cursor *cursor, int64_t now, int64_t *when)
{
    cursor_peek(cursor);
    size_t length = strcspn(cursor->at, BLANKS);
    /* A bare number could as well be minutes as seconds. */
    if (!length || !isalpha((unsigned char)cursor->at[length - 1]))
        return cursor_expected(cursor, "a duration with a unit, such as 90s or 1h30m,");

    int64_t delay = 0;
    if (value_seconds(&delay, pool_copy(cursor->pool, cursor->at, length), cursor->pool,
                      cursor->err) < 0)
        return -1;

    cursor->at += length;
    *when = now + delay;
    return 0;
}

static int scan_moment(struct cursor *cursor, int64_t now, int64_t *when)
{
    if (cursor_take(cursor, "@"))
        return cursor_integer(cursor, "seconds since 1970", 0, LAST_INSTANT, when);
    if (cursor_take(cursor, "+"))
        return scan_delay(cursor, now, when);
    if (!cursor_at_digit(cursor))
        return cursor_expected(cursor, "[[[YEAR:]MONTH:]DAY:]HOUR:MINUTE, YYYY-MM-DD HH:MM, "
                                       "@EPOCH or +DURATION");

    struct moment moment = { 0 };
    bool iso = cursor->at[strspn(cursor->at, "0123456789")] == '-';
    if ((iso ? scan_iso_moment(cursor, &moment) : scan_lsf_moment(cursor, &moment)) < 0)
        return -1;
    return place_moment(&moment, now, when, cursor->err);
}

int parse_moment(const char *text, int64_t now, int64_t *when, struct error *err)
{
    struct pool scratch = { 0 };
    struct cursor cursor = { .at = text, .pool = &scratch, .err = err };
    int64_t parsed = 0;
    int result = scan_moment(&cursor, clamped(now), &parsed);
    if (result == 0 && cursor_peek(&cursor))
        result = cursor_expected(&cursor, "the end");

    pool_free(&scratch);
    if (result < 0) {
        error_classify(err, ERROR_BAD_TIME, NULL);
        return error_prefix(err, "in the time '%.200s'", text);
    }

    *when = parsed;
    return 0;
}
