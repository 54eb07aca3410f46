/*
 * Which machines may run a spool's passes, and moving them to this one on request. A personal spool
 * follows its owner to any machine. A shared one moves by itself only among its `pass_hosts`.
 *
 * Open the cluster first. Texts lie in its pool.
 */
#ifndef WEIR_SPOOL_CLIENT_PASSES_SUCCESSION_H
#define WEIR_SPOOL_CLIENT_PASSES_SUCCESSION_H

#include "spool/client/cluster.h"

/* Whether this machine runs the passes, or is one that would take them over unasked. */
bool succession_includes_us(struct cluster *cluster);
/* Fails, with ERROR_CANNOT_TAKE_OVER and the reason, unless it also can. */
int succession_check(struct cluster *cluster, struct error *err);

/* Whether a dispatcher here is waiting for its turn, or has just been given it. */
bool succession_has_standby_here(struct cluster *cluster);

/* Builds the configuration again, as it will be when the passes are here. Call it between views. */
int succession_configure_here(struct cluster *cluster);
/* Does so if the kick that follows a request will bring the passes here. */
int succession_anticipate(struct cluster *cluster);

/* Takes over now. Returns 1, or 0 if this machine has the passes already. */
int succession_take_over(struct cluster *cluster);

/*
 * On the machine that has the passes, makes this process the spool's writer, for a repair. The
 * caller acts as the spool's owner.
 */
int succession_enter(struct cluster *cluster);

#endif
