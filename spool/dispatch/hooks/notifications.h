/*
 * Has the command of `submit --notify` run when the last job of its submission ends. An agent on
 * the submission host does that, over a link of its own, for which the pass never waits.
 *
 * Call notifications_note for each event, and notifications_send after each commit. A pass that is
 * killed between a commit and that call sends nothing for those ends, so none is ever sent twice.
 */
#ifndef WEIR_SPOOL_DISPATCH_HOOKS_NOTIFICATIONS_H
#define WEIR_SPOOL_DISPATCH_HOOKS_NOTIFICATIONS_H

#include "spool/dispatch/context.h"

/* Zero it at first. */
struct notifications {
    struct idmap ended; /* by id: the submissions that notify, of which a job has ended */
};

void notifications_note(struct notifications *notifications, const struct state *state,
                        const struct event *event);
/* A failure is only logged. */
void notifications_send(struct notifications *notifications, const struct pass_context *pass);
void notifications_free(struct notifications *notifications);

#endif
