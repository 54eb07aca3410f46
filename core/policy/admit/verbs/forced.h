/* An administrator's order to start a job now, on given hosts, whatever the policies say. */
#ifndef WEIR_CORE_POLICY_ADMIT_VERBS_FORCED_H
#define WEIR_CORE_POLICY_ADMIT_VERBS_FORCED_H

#include "core/policy/admit/request_context.h"

/* Whether the sender may do so, and the request's hosts can run the submission's jobs. */
int forced_check(const struct request_context *context, const struct submission *submission,
                 struct error *err);
/* Call it after that check. It returns false if the job is not pending. */
bool forced_start(const struct request_context *context, struct job *job);

#endif
