/*
 * Gets a dispatcher its term. On the machine that has the passes that takes no time. On another it
 * is a standby: it watches the heartbeat, and takes over when that stops. In a personal spool it
 * also does so when the last dispatcher has left and there is work, or for the sake of runs that
 * an earlier turn has left on this machine.
 *
 * The caller acts as the spool's owner, and holds no lock. This loads the cluster's configuration
 * if it needs it.
 */
#ifndef WEIR_SPOOL_DISPATCH_HANDOVER_STANDBY_H
#define WEIR_SPOOL_DISPATCH_HANDOVER_STANDBY_H

#include "spool/client/cluster.h"

struct standby_orders {
    bool stays;       /* for as long as its turn may come; else only while the writer is in doubt */
    int64_t deadline; /* on clock_ms */
    bool was_deposed; /* so the work that there is, is its successor's */
    int64_t outdated; /* an agent has seen this term, so no lower one will do; or 0 */
};

enum standby_end {
    STANDBY_FAILED = -1,
    STANDBY_NEEDLESS,  /* there is no work for this machine */
    STANDBY_IN_TERM,   /* this process has entered the spool's term */
    STANDBY_DISMISSED, /* or its time is up, or another stands by here */
};

enum standby_end standby_await_term(struct cluster *cluster, const struct standby_orders *orders);

#endif
