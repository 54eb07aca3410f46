/*
 * A job's $WEIR_SCRATCH: BASE/weir-UID/scratch/KEY. Only the agent's user can write above it, so
 * nobody can make, block or replace it. KEY is that of the job's first share, so the path is the
 * same on all its hosts, and the shares on one host have one directory between them.
 *
 * Each supervisor that uses it holds a shared lock on KEY's byte of BASE/weir-UID/scratch.lock. The
 * last to leave removes it, and a sweep removes those whose supervisors were killed.
 *
 * Call scratch_make, scratch_mend now and then, and at the end scratch_leave; and scratch_remove if
 * that asks for it. The texts lie in the pool that is given.
 */
#ifndef WEIR_CORE_HOST_AROUND_SCRATCH_H
#define WEIR_CORE_HOST_AROUND_SCRATCH_H

#include "core/host/claims/claims.h"

/* A zeroed one is not held. */
struct scratch {
    const char *path, *name;
    bool is_held;
    int folder, lock; /* while it is held */
};

int scratch_make(struct scratch *scratch, const struct claims *claims, struct run_key key,
                 const struct start *start, struct pool *pool, struct error *err);

/* In place of that, holds what a killed supervisor has left. `base` is the scratch_dir, or NULL. */
int scratch_inherit(struct scratch *scratch, const struct claims *claims, struct run_key key,
                    const char *base, struct pool *pool, struct error *err);

/* Makes it again, empty, if it is held and has been removed. A failure is left to the next call. */
void scratch_mend(struct scratch *scratch, const struct start *start);

/* Returns true if it is left to this process to remove, and is not empty. */
bool scratch_leave(struct scratch *scratch);

/* What cannot be removed now, such as a mount, is left to the sweep. */
void scratch_remove(struct scratch *scratch);

/* Returns the name of a run's scratch directory. */
struct run_name scratch_name(struct run_key key);

/* Removes, in the background, those that nobody holds and that are not named in `spared`. */
void scratch_sweep(const struct claims *claims, const char *base, const struct words *spared);

#endif
