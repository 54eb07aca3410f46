/*
 * An agent's part in a transfer: it packs or unpacks, as the job's owner. See transfer.h.
 *
 * The agent calls it for a transfer message, and leaves afterwards.
 */
#ifndef WEIR_CORE_HOST_STAGING_ENDPOINT_H
#define WEIR_CORE_HOST_STAGING_ENDPOINT_H

#include "core/host/claims/claims.h"

/* The kind of claim_file that exists while a run waits for a transfer. Its endpoint locks it. */
#define ENDPOINT_LOCK "transfer"

/* Takes over standard input and output, until the transfer is over or the other end is gone. */
int endpoint_serve(const struct claims *claims, const struct message *message, struct error *err);

#endif
