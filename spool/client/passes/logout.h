/*
 * Tells the user where a logout would harm jobs, because the site lets weir prevent nothing. A
 * command warns once.
 */
#ifndef WEIR_SPOOL_CLIENT_PASSES_LOGOUT_H
#define WEIR_SPOOL_CLIENT_PASSES_LOGOUT_H

#include "spool/client/view.h"

/* As child_detach, for a follower. That of a personal spool is made to outlive the login. */
int logout_detach_follower(struct cluster *cluster, const struct words *command, int log,
                           struct error *err);

/* Warns of the first host whose agent has reported a risk. */
void logout_warn_of_hosts(const struct view *view);

#endif
