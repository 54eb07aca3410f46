/*
 * Reads the host's claims, settles those whose supervisors are gone, and tells the pass what is
 * new. Each review first makes up for whatever has been removed from the directory.
 */
#ifndef WEIR_CORE_HOST_AGENT_REVIEW_H
#define WEIR_CORE_HOST_AGENT_REVIEW_H

#include "core/host/agent/context.h"

/* It is called with the lock held. The claim's texts lie in `pool`, which lasts for the call. */
typedef int claim_action(struct agent *agent, const struct message *message,
                         struct run_claim *claim, struct pool *pool);

/* Reviews the message's claim, with `act` before the pass is told. `act` may be NULL. */
int review_and_act(struct agent *agent, const struct message *message, claim_action *act);
/* Reviews every live claim, and sets when that is next due. */
int review_all(struct agent *agent);
/* Reviews the claims that inotify has reported. */
int review_closings(struct agent *agent);
/* Tells the results that have been acknowledged already, for a spool that has been restored. */
int review_past(struct agent *agent);
/* Fails if a later pass has greeted this host. The pass is told so, if it is still listening. */
int review_term(struct agent *agent);

/* Writes the result of a run that has no supervisor. The pass is told even if that fails. */
void review_conclude(struct agent *agent, struct run_key key, struct run_claim *claim,
                     struct result result);
/* Returns the result of a run that got no supervisor. */
struct result review_false_start(const struct agent *agent, const struct error *failure,
                                 struct pool *pool);

#endif
