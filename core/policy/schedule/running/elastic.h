/*
 * A resizable job starts with its least slots. It grows into what no pending job can use, a share
 * at a time, and gives those shares back before any job is suspended for their slots.
 */
#ifndef WEIR_CORE_POLICY_SCHEDULE_RUNNING_ELASTIC_H
#define WEIR_CORE_POLICY_SCHEDULE_RUNNING_ELASTIC_H

#include "core/policy/derived/trial.h"

/* Call it in MODE_DISPATCH, after the last round of a pass and while its holds are still laid. */
void elastic_grow(struct scheduler *scheduler);

/*
 * Takes back what jobs have grown by, if that alone lets the trial fit; and returns whether it
 * does. Outside MODE_DISPATCH it only finds that out.
 */
bool elastic_shrink_for(const struct trial *trial, const char *why);

#endif
