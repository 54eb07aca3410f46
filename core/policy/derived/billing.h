/*
 * What a job keeps from others, in slots. On each host that is the dominant one of its parts of the
 * slots, the memory and the GPUs; for an exclusive job, the whole host. On a node it is in CPUs:
 * see host_size. Fairshare, budgets and reports all go by it.
 *
 * The scheduler works it out whenever an active job changes, and records it at the end of the pass
 * wherever it differs from the job's slots. Readers of the journal call job_billed_slots.
 */
#ifndef WEIR_CORE_POLICY_DERIVED_BILLING_H
#define WEIR_CORE_POLICY_DERIVED_BILLING_H

#include "core/policy/derived/share.h"

/* One share's billing, in slots. `first` says that it is the job's first share. */
double share_billing(const struct bucket *bucket, const struct placed *share, bool first);
/* The same for the pods that a part would have on a node. */
struct demand billing_demand(const struct bucket *bucket, struct host_state *host_state,
                             const struct requirement_part *part);
/* The billing of the smallest job that the host could run, or 1 if that is more. */
double least_billing_on(const struct host_state *host_state);
/* What an active job keeps of one host, and what all of the host's jobs do. */
double job_billing_on(const struct job *job, const struct host *host);
double host_billing(const struct host *host);

/* Sets `billing` in the allocation of a job that has just become active, or has changed. */
void billing_assess(const struct job *job);
/* Emits the billing of each active job for which the journal has another. */
void billing_record(struct scheduler *scheduler);

#endif
