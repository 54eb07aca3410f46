/*
 * Makes an advance reservation from a number of slots, some hosts and some times.
 *
 * Open the cluster, fill in a plan, and call reservation_plan_times and then reservation_plan_send.
 * What they add to the plan lies in the cluster's pool.
 */
#ifndef WEIR_SPOOL_CLIENT_ADMIN_RESERVATIONS_H
#define WEIR_SPOOL_CLIENT_ADMIN_RESERVATIONS_H

#include "spool/client/control/control.h"

struct reservation_plan {
    struct request
        request;        /* its name as the target, its note and its window; each may be absent */
    struct words users; /* none means the caller */
    struct words hosts; /* none means any */
    const char *begin, *end; /* as they were typed; may be NULL */
    int64_t slots;           /* 0 means all of the hosts' */
};

/* Those who may use a reservation for maintenance, unless it says otherwise. */
#define MAINTENANCE_USER "root"

/* Fails only if a time or the window is badly written. */
int reservation_plan_times(struct reservation_plan *plan, struct cluster *cluster);
/* Chooses the slots, makes up a name if there is none, and sends the request. */
int reservation_plan_send(struct reservation_plan *plan, struct cluster *cluster,
                          struct outcomes *outcomes);

#endif
