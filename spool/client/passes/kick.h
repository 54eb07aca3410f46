/*
 * A kick sees to it that work is noticed: it starts a follower, which is a dispatcher that stays
 * while there is work, or it warns that nothing will.
 *
 * Open the cluster first, and kick only once the request is in the inbox. The follower is detached,
 * so nobody need wait for it.
 */
#ifndef WEIR_SPOOL_CLIENT_PASSES_KICK_H
#define WEIR_SPOOL_CLIENT_PASSES_KICK_H

#include "spool/client/cluster.h"

/* Set for a follower that a command has started, which sheds what it has from that one's shell. */
#define KICKED_VARIABLE "WEIR_KICKED"

/* Call it when there is work. A failure is only a warning: the work is safe in the spool. */
void kick(struct cluster *cluster);
/* Does the same, without warn_if_no_pass. */
void kick_if_possible(struct cluster *cluster);
bool kick_is_possible(struct cluster *cluster);
/* Whether this machine has a dispatcher already. */
bool kick_is_needless(struct cluster *cluster);
/* Warns if passes are making no progress, once for each cause. A waiter calls it now and then. */
void warn_if_no_pass(struct cluster *cluster);

#endif
