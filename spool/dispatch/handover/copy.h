/*
 * The first pass of a spool that is a copy of another, which still exists. The jobs in it are the
 * original's: the copy must not command those that run, nor start the others a second time.
 *
 * Call it once the store is open, and before any back end is. It commits what it records.
 */
#ifndef WEIR_SPOOL_DISPATCH_HANDOVER_COPY_H
#define WEIR_SPOOL_DISPATCH_HANDOVER_COPY_H

#include "spool/client/cluster.h"
#include "spool/store/store.h"

/* Notes where the spool is. If it is a copy, its active jobs end and its pending jobs are held. */
int copy_settle_place(struct cluster *cluster, struct store *store);

#endif
