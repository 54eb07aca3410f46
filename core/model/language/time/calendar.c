#include "core/model/language/time/calendar.h"

#include <time.h>

#include "core/model/language/time/window.h"

enum { TM_FIRST_YEAR = 1900, EPOCH_YEAR = 1970, MONTHS_A_YEAR = 12 };

const char *const recurrence_names[] = {
    [RECURS_NEVER] = "none",
    [EACH_DAY] = "day",
    [EACH_WEEK] = "week",
    [EACH_MONTH] = "month",
    [EACH_QUARTER] = "quarter",
    [EACH_YEAR] = "year",
    NULL,
};

static const struct period_length {
    int days, months;
} lengths[] = {
    [EACH_DAY] = { .days = 1 },
    [EACH_WEEK] = { .days = 7 },
    [EACH_MONTH] = { .months = 1 },
    [EACH_QUARTER] = { .months = 3 },
    [EACH_YEAR] = { .months = MONTHS_A_YEAR },
};

/* The date's midnight, in seconds as if the zone were UTC. Months and days may overflow. */
static int64_t wall_midnight(struct date date)
{
    return timegm(&(struct tm){
        .tm_year = date.year - TM_FIRST_YEAR, .tm_mon = date.month - 1, .tm_mday = date.day });
}

int value_date(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct tm parts = { 0 };
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    const struct date date = { parts.tm_year + TM_FIRST_YEAR, parts.tm_mon + 1, parts.tm_mday };
    const struct date next_month = { date.year, date.month + 1, 1 };
    if (!rest || *rest || date.year < EPOCH_YEAR ||
        wall_midnight(date) >= wall_midnight(next_month))
        return error_set(err, "'%s' is not a date such as 2030-04-15", text);

    *(struct date *)target = date;
    return 0;
}

int value_recurrence(void *target, const char *text, struct pool *pool, struct error *err)
{
    const int choice = parse_choice(text, recurrence_names, err);
    if (choice < 0)
        return -1;
    *(enum recurrence *)target = (enum recurrence)choice;
    return 0;
}

/* When the period of this number begins. In a month that lacks the start's day, it is the last. */
static int64_t period_begins(struct period_length length, struct date start, int64_t number)
{
    const int month = start.month + (int)number * length.months;
    const int64_t last_day = wall_midnight((struct date){ start.year, month + 1, 0 });
    const int64_t midnight =
        min64(wall_midnight((struct date){ start.year, month, start.day }), last_day);
    return instant_of_wall_time(midnight + number * length.days * DAY);
}

struct time_range calendar_period(enum recurrence recurrence, struct date start, int64_t when)
{
    /* That year began on a Monday. */
    static const struct date calendar_start = { 1968, 1, 1 };
    const struct period_length length = lengths[recurrence];
    if (recurrence == RECURS_NEVER)
        return (struct time_range){ start.year ? period_begins(length, start, 0) : 0, NEVER };
    if (!start.year)
        start = calendar_start;

    /* The first guess is never too high, and seldom more than one too low. */
    const int64_t mean_month = (int64_t)146097 * DAY / 400 / MONTHS_A_YEAR;
    const int64_t mean_length = (int64_t)length.days * DAY + length.months * mean_month;
    const int64_t elapsed = min64(when, LAST_INSTANT) - wall_midnight(start);
    int64_t number = max64(elapsed / mean_length - 1, 0);
    while (period_begins(length, start, number + 1) <= min64(when, LAST_INSTANT))
        number++;

    const int64_t until = period_begins(length, start, number + 1);
    return (struct time_range){ period_begins(length, start, number),
                                until > when ? until : NEVER };
}

struct time_range calendar_day(int64_t when)
{
    return calendar_period(EACH_DAY, (struct date){ 0 }, when);
}

int64_t time_range_overlap(struct time_range range, struct time_range bounds)
{
    return max64(min64(range.until, bounds.until) - max64(range.from, bounds.from), 0);
}
