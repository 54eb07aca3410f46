/*
 * The condition of an #if: time(WINDOWS [ZONE]) terms with !, &&, || and parentheses.
 *
 * Parse a condition once, and then ask it of any time. It lives in the pool.
 */
#ifndef WEIR_CORE_MODEL_LANGUAGE_TIME_TIME_CONDITION_H
#define WEIR_CORE_MODEL_LANGUAGE_TIME_TIME_CONDITION_H

#include "core/base/clock.h"

struct time_condition;

/* NULL on failure. A ZONE must be one of this process's own abbreviations, and changes nothing. */
const struct time_condition *time_condition_parse(const char *text, struct pool *pool,
                                                  struct error *err);
bool time_condition_holds(const struct time_condition *condition, int64_t when);
/* An instant after `when` before which the answer stays the same, or NEVER. It may be early. */
int64_t time_condition_next_change(const struct time_condition *condition, int64_t when);

#endif
