/* The periods of bhist and bacct, such as "12/1,12/24/18:00" and ".-7,". */
#ifndef WEIR_CLI_LSF_HISTORY_PERIOD_H
#define WEIR_CLI_LSF_HISTORY_PERIOD_H

#include "core/policy/rules/holds/reservations.h"

/*
 * "FROM,UNTIL", either of which may be left out; or one time, for all of its minute, day or month.
 * A time is [YEAR/][MONTH/][DAY][/HOUR:[MINUTE]], in which larger parts are the present ones; or
 * "." for now; or that less some days (.-2), months (.-2/) or hours and minutes (.-2:30).
 */
int lsf_period_parse(struct period *period, const char *text, int64_t now, struct error *err);

#endif
