/*
 * What an administrator's hold, suspension or cancellation forbids to the job's owner. The job's
 * status has it as its `restraint`. These functions only judge.
 */
#ifndef WEIR_CORE_POLICY_ADMIT_VERBS_RESTRAINTS_H
#define WEIR_CORE_POLICY_ADMIT_VERBS_RESTRAINTS_H

#include "core/policy/admit/request_context.h"

/* Whether the job has a restraint, and the request's sender is not one who may lift it. */
bool restraint_binds(const struct request_context *context, const struct job *job);

/* Fails if the request's verb would let the job go on against an administrator or the scheduler. */
int restraint_check(const struct request_context *context, const struct job *job,
                    struct error *err);
/* The same for a change of the submission's spec to `spec`. */
int restraint_check_change(const struct request_context *context,
                           const struct submission *submission, const struct spec *spec,
                           struct error *err);

#endif
