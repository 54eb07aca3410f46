/*
 * A directory on the host's own disk that belongs to one run's owner, for as long as the run lasts.
 *
 * The caller of sandbox_make owns the descriptor, and the path lies in its pool. It ends by calling
 * sandbox_remove, or by leaving the sandbox to the sweep.
 */
#ifndef WEIR_CORE_HOST_STAGING_SANDBOX_H
#define WEIR_CORE_HOST_STAGING_SANDBOX_H

#include "core/host/claims/claims.h"

enum { SANDBOX_KEPT_DAYS = 14 };

/* Returns a descriptor of it, which keeps the sweep away until it is closed. */
int sandbox_make(const struct claims *claims, struct run_key key, const struct start *owner,
                 const char **path, struct pool *pool, struct error *err);

/* Makes it again, empty, if it has been removed; `*fd` is then replaced. */
int sandbox_remake(const char *path, const struct start *owner, int *fd, struct error *err);

/* What cannot be removed is left to the sweep. */
void sandbox_remove(const char *path, const struct start *owner);

/* Removes, in the background, those that have been left for SANDBOX_KEPT_DAYS. */
void sandboxes_sweep(const struct claims *claims);

/* The sentence that tells a user of a job's kept sandboxes, given as job_status lists them. */
const char *sandbox_phrase(const char *kept, struct pool *pool);

#endif
