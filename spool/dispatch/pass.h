/*
 * What a pass holds while it runs: the store, the scheduler and the back ends. It is shared by
 * loop.c, reload.c and commit.c. A back end sees only the context.
 *
 * The caller holds LOCK_RUNNER. It calls pass_open, takes steps, and calls pass_close even if
 * pass_open has failed. The structure points into itself, so it must not be copied.
 */
#ifndef WEIR_SPOOL_DISPATCH_PASS_H
#define WEIR_SPOOL_DISPATCH_PASS_H

#include "spool/dispatch/backends.h"
#include "spool/dispatch/hooks/alerts.h"
#include "spool/dispatch/hooks/notifications.h"
#include "spool/dispatch/hooks/power_commands.h"
#include "spool/dispatch/lsf_files/events.h"
#include "spool/dispatch/owners.h"

struct pass {
    struct pass_context context; /* has the scheduler and the ledger */
    struct store store;
    struct backends backends;
    struct owners owners;
    struct lsf_events lsf_events;
    struct alerts alerts;
    struct notifications notifications;
    struct power_commands power_commands;
    int64_t opened_at;   /* on clock_ms */
    int64_t last_intake; /* when a pass, this or an earlier one, last read the inbox */

    struct buf config_stamp;   /* of the configuration's files, when they were last read */
    struct error config_fault; /* if it is set, the last good configuration is in force instead */
    struct buf full_uids;      /* the users who may submit no more, for the host status file */
};

int pass_open(struct pass *pass, struct cluster *cluster, bool follow);
void pass_close(struct pass *pass);

/* Frees the scheduler. Call it before the configuration or the state is replaced. */
void pass_unbind(struct pass *pass);
/* Makes the scheduler anew, after the configuration, the state or the set of hosts has changed. */
void pass_rebind(struct pass *pass);

#endif
