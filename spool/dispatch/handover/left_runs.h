/*
 * When the passes of a personal spool move away, runs may be left on this machine that no link
 * reaches. This asks their agents, as an onlooker, whether a pass should come back for them.
 *
 * The cluster must be open. Nothing outlives the call.
 */
#ifndef WEIR_SPOOL_DISPATCH_HANDOVER_LEFT_RUNS_H
#define WEIR_SPOOL_DISPATCH_HANDOVER_LEFT_RUNS_H

#include "spool/client/view.h"

enum left_runs {
    LEFT_RUNS_NONE,
    LEFT_RUNS_CAN_WAIT, /* they are running, and the other machine has runs of its own */
    LEFT_RUNS_NEED_A_PASS,
};

/* `waited_ms` is for how long they have been without a pass, as far as the caller knows. */
int left_runs_examine(struct cluster *cluster, int64_t waited_ms, enum left_runs *runs);

#endif
