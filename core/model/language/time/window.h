/*
 * Weekly time windows, and moments as people type them. Both are in this process's time zone.
 *
 * Parse windows once with value_windows, which puts them in the pool. The functions read no clock:
 * each is told the time.
 */
#ifndef WEIR_CORE_MODEL_LANGUAGE_TIME_WINDOW_H
#define WEIR_CORE_MODEL_LANGUAGE_TIME_WINDOW_H

#include "core/base/clock.h"

/* The end of the year 9999. Time stands still beyond it, so that no sum overflows. */
#define LAST_INSTANT INT64_C(253402300799)

/* Zeroed windows are always open. */
struct windows {
    const char *text;
    bool starts_closed; /* in the first minute of Sunday */
    /* The minutes since then at which they open or close, ascending; an even number of them. */
    VEC(int32_t) changes;
};

/*
 * struct windows: "5:19:00-1:8:30 20:00-8:30", perhaps in parentheses. Both ends of a window are
 * HOUR[:MINUTE] or DAY:HOUR:MINUTE. It includes its beginning and not its end, and may wrap; with
 * equal ends it goes all the way round. Empty text zeroes the target.
 */
value_parser value_windows;

/* Windows follow the wall clock, also through an hour that is skipped or repeated. */
bool windows_open(const struct windows *windows, int64_t when);
/* The first instant after `when` at which windows_open differs, or NEVER. */
int64_t windows_next_change(const struct windows *windows, int64_t when);

/*
 * [[[YEAR:]MONTH:]DAY:]HOUR:MINUTE, YYYY-MM-DD HH:MM[:SS] (or with a T), @EPOCH or +DURATION.
 * Without a year it is the next occurrence; the present minute counts as one.
 */
int parse_moment(const char *text, int64_t now, int64_t *when, struct error *err);
/* When the clock first shows `wall`, which counts seconds as if the zone were UTC. */
int64_t instant_of_wall_time(int64_t wall);

#endif
