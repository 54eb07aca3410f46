#include "core/request/slurm/slurm_values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "core/base/bounds.h"
#include "core/base/clock.h"
#include "core/base/memory/mem.h"
#include "core/model/language/time/calendar.h"

static bool scan_number(const char **text, int64_t *number)
{
    enum { MOST_DIGITS = 9 };
    const size_t digits = strspn(*text, "0123456789");
    *number = strtoll(*text, NULL, 10);
    *text += digits;
    return digits && digits <= MOST_DIGITS;
}

static bool scan_mark(const char **text, char mark)
{
    const bool found = **text == mark;
    *text += found;
    return found;
}

int value_slurm_duration(void *target, const char *text, struct pool *pool, struct error *err)
{
    int64_t *seconds = target;
    *seconds = 0;
    if (!strcasecmp(text, "unlimited") || !strcasecmp(text, "infinite") || !strcmp(text, "-1"))
        return 0;

    const char *at = text;
    int64_t days = 0;
    int64_t parts[3] = { 0 };
    size_t count = 0;
    const bool has_days = strchr(text, '-');
    bool valid = !has_days || (scan_number(&at, &days) && scan_mark(&at, '-'));
    do
        valid &= scan_number(&at, &parts[count++]);
    while (count < COUNT_OF(parts) && scan_mark(&at, ':'));
    if (!valid || *at)
        return error_set(err, "'%.80s' is not a time such as 30, 1:30:00 or 2-12", text);

    *seconds = has_days || count == COUNT_OF(parts)
                   ? days * DAY + parts[0] * HOUR + parts[1] * MINUTE + parts[2]
                   : parts[0] * MINUTE + parts[1];
    return 0;
}

int value_slurm_limit(void *target, const char *text, struct pool *pool, struct error *err)
{
    int64_t *seconds = target;
    const int result = value_slurm_duration(seconds, text, pool, err);
    *seconds = (*seconds + MINUTE - 1) / MINUTE * MINUTE;
    return result;
}

int value_slurm_size(void *target, const char *text, struct pool *pool, struct error *err)
{
    const char *at = text;
    int64_t number = 0;
    const bool valid = scan_number(&at, &number);
    const double unit = *at ? scan_memory_unit(&at) : MIB;
    const double bytes = (double)number * unit;
    if (!valid || *at || unit < KIB || bytes > 0x1p56)
        return error_set(err, "'%.80s' is not a whole size such as 500M or 16G", text);

    *(int64_t *)target = ((int64_t)bytes + MIB - 1) / MIB * MIB;
    return 0;
}

int value_slurm_count(void *target, const char *text, struct pool *pool, struct error *err)
{
    const char *at = text;
    int64_t *count = target;
    const bool valid = scan_number(&at, count);
    if (scan_mark(&at, 'k') || scan_mark(&at, 'K'))
        *count *= KIB;
    if (!valid || *at || !*count || *count > MAX_SLOTS)
        return error_refuse(err, ERROR_BAD_COUNT, NULL, "'%.80s' is not a number from 1 to %d",
                            text, MAX_SLOTS);
    return 0;
}

/* Reads what follows "now", as in +90 or -2days. */
static bool parse_offset(const char *text, int64_t *seconds)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = { { "seconds", 1 },
                  { "minutes", MINUTE },
                  { "hours", HOUR },
                  { "days", DAY },
                  { "weeks", (int64_t)7 * DAY } };
    const int64_t sign = *text == '-' ? -1 : 1;
    int64_t count = 0;
    *seconds = 0;
    if (!*text)
        return true;
    if (!(scan_mark(&text, '+') || scan_mark(&text, '-')) || !scan_number(&text, &count))
        return false;

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (!strncasecmp(text, units[i].name, strlen(text))) {
            *seconds = sign * count * units[i].seconds;
            return true;
        }
    }
    return false;
}

static const char *spell_out(const char *text)
{
    static const char *const names[][2] = {
        { "midnight", "00:00" }, { "elevenses", "11:00" }, { "noon", "12:00" },
        { "fika", "15:00" },     { "teatime", "16:00" },
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcasecmp(text, names[i][0]))
            return names[i][1];
    return text;
}

/* Returns what follows the first form that the text begins with; NULL if there is none. */
static const char *scan_form(const char *text, const char *const *forms, struct tm *parts)
{
    for (; *forms; forms++) {
        struct tm trial = *parts;
        const char *rest = strptime(text, *forms, &trial);
        if (rest && (!*rest || strchr("T- ", *rest))) {
            *parts = trial;
            return rest;
        }
    }
    return NULL;
}

static bool parse_calendar(const char *text, int64_t now, enum moment_side side, int64_t *when)
{
    static const char *const dates[] = { "%Y-%m-%d", "%m/%d/%y", "%m/%d", "%m.%d.%y",
                                         "%m.%d",    "%m%d%y",   "%m%d",  NULL };
    static const char *const times[] = { "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL };
    const time_t midnight = calendar_day(now).from;
    struct tm parts;
    if (!localtime_r(&midnight, &parts))
        return false;

    const char *after_date = scan_form(text, dates, &parts);
    const char *rest = after_date ? after_date + (*after_date != '\0') : text;
    if (*rest || !after_date)
        rest = scan_form(spell_out(rest), times, &parts);
    if (!rest || *rest)
        return false;

    struct tm next_day = parts;
    parts.tm_isdst = next_day.tm_isdst = -1;
    next_day.tm_mday++;
    *when = mktime(&parts);
    if (!after_date && side == MOMENT_AHEAD && *when <= now)
        *when = mktime(&next_day);
    return *when >= 0;
}

int parse_slurm_moment(const char *text, int64_t now, enum moment_side side, int64_t *when,
                       struct error *err)
{
    int64_t offset = 0;
    if (!strcasecmp(text, "today"))
        *when = calendar_day(now).from;
    else if (!strcasecmp(text, "tomorrow"))
        *when = calendar_day(now).until;
    else if (!strncasecmp(text, "now", strlen("now")) &&
             parse_offset(text + strlen("now"), &offset))
        *when = now + offset;
    else if (!parse_calendar(text, now, side, when))
        return error_set(err, "'%.80s' is not a time such as now+1hour, 16:00 or 2030-01-31T17:45",
                         text);
    return 0;
}
