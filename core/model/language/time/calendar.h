/*
 * Days, and the periods by which budgets renew. All are in this process's time zone.
 *
 * These are plain values. The functions read no clock: each is told the time.
 */
#ifndef WEIR_CORE_MODEL_LANGUAGE_TIME_CALENDAR_H
#define WEIR_CORE_MODEL_LANGUAGE_TIME_CALENDAR_H

#include "core/base/clock.h"

/* It includes the second of `from`, and not that of `until`, which may be NEVER. */
struct time_range {
    int64_t from, until;
};

/* A zeroed date is none. Months and days count from 1. */
struct date {
    int year, month, day;
};

enum recurrence { RECURS_NEVER, EACH_DAY, EACH_WEEK, EACH_MONTH, EACH_QUARTER, EACH_YEAR };

extern const char *const recurrence_names[];

value_parser value_date;       /* struct date: 2030-04-15 */
value_parser value_recurrence; /* enum recurrence: none, day, week, month, quarter or year */

/*
 * The period that holds `when`. Periods are counted from `start`, and before that the result is the
 * first one. With no start they are the calendar's own, and weeks begin on Monday.
 */
struct time_range calendar_period(enum recurrence recurrence, struct date start, int64_t when);
struct time_range calendar_day(int64_t when);

/* How many seconds of a range lie within the bounds. */
int64_t time_range_overlap(struct time_range range, struct time_range bounds);

#endif
