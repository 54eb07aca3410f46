/*
 * A supervisor's side of its claim. It holds the claim open and remembers the run's files, so it
 * can put them back when the host's directory is cleared. What the disk will not take goes into its
 * reserve.
 *
 * These come after the record that says it runs, and own_claim_conclude comes last.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_OWN_CLAIM_H
#define WEIR_CORE_HOST_CLAIMS_OWN_CLAIM_H

#include "core/host/claims/claims.h"

struct run;

#define FALSE_START_BY_WIPE "its host's directory was cleared as it started"

/* A claim that cannot be read says nothing. Its texts lie in `pool`. */
void own_claim_read(struct run *run, struct run_claim *claim, struct pool *pool);

/* Appends a record, and wakes the agent. */
int own_claim_append(struct run *run, const struct message *message, struct error *err);

/* Makes the files again that were made for the job, if they have gone. */
void own_claim_restore_files(struct run *run);

/*
 * Puts the claim and those files back, and keeps them young for cleaners that go by age. Call it
 * often: it acts at run->next_refresh. Returns false once an agent has given the run up.
 */
bool own_claim_tend(struct run *run);

/* Whether its claim and its files are where it left them. */
bool own_claim_is_undisturbed(const struct run *run);

/* Returns when the pass was last known to be listening, on clock_ms. */
int64_t own_claim_lease(struct run *run);

/* Makes the result known at once, and returns when it is on the disk. */
void own_claim_conclude(struct run *run, const struct message *result);

#endif
