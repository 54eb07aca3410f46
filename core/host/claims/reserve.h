/*
 * A run's reserve: a file in its supervisor's memory, for what the host's disk will not take.
 *
 * It holds a lease, and then the records that follow those of the claim. Once it has one it gets
 * all the later ones too, so that they stay in order. Agents reach it through /proc. Its name says
 * whose it is, so it also leads them to a supervisor whose claim has been removed.
 *
 * The caller closes the descriptors that it is given.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_RESERVE_H
#define WEIR_CORE_HOST_CLAIMS_RESERVE_H

#include "core/host/claims/claims.h"

/* Where a supervisor has its claim, the host's directory and its reserve. */
enum { SUPERVISOR_CLAIM_FD = 3, SUPERVISOR_DIR_FD, SUPERVISOR_RESERVE_FD };

int reserve_create(const struct claims *claims, struct run_key key, struct error *err);

/* Returns -1 unless `pid` is the run's supervisor. */
int reserve_open(const struct claims *claims, struct run_key key, int64_t pid);

/* These open the reserve of a supervisor for any spool, and then its claim, to be read; or fail. */
int reserve_open_any(int64_t pid);
int reserve_open_claim(int64_t pid);

bool reserve_has_records(int reserve);
int reserve_read(int reserve, struct buf *records, struct error *err);

/* Times are as for claims_lease. A lease that cannot be written runs out, which is safe. */
int64_t reserve_lease(int reserve);
void reserve_renew_lease(const struct claims *claims, struct run_key key, int64_t pid,
                         int64_t heard);

/* Finds the supervisors of this directory among the processes, and puts their claims back. */
int reserves_restore_claims(const struct claims *claims, struct error *err);

#endif
