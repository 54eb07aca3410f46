/*
 * Finds out whether passes are making progress, and if not, why. It prints nothing.
 *
 * A stall is a plain value. warn_if_no_pass, in kick.h, turns one into a warning.
 */
#ifndef WEIR_SPOOL_CLIENT_PASSES_STALL_H
#define WEIR_SPOOL_CLIENT_PASSES_STALL_H

#include "spool/client/cluster.h"

enum stall_kind {
    STALL_NONE,
    STALL_DISK_FULL,
    STALL_FAILING, /* the last pass met an error */
    STALL_STOPPED,
    STALL_HUNG,
    STALL_DYING,
    STALL_DEAD,
    STALL_NO_PASS, /* none has run lately, and this command cannot start one */
};

struct stall {
    enum stall_kind kind;
    const char *cause, *remedy; /* each a clause; NULL for STALL_NONE */
};

/* A longer silence than this means that the timer has missed a turn. */
enum { PASS_OVERDUE_SECONDS = 150 };

/* The cluster must be open. The texts lie in `pool`. */
struct stall stall_find(struct cluster *cluster, struct pool *pool);

#endif
