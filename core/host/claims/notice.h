/*
 * The way of a notice: from a supervisor into its claim, and from there to the pass.
 *
 * The supervisor changes run->notice and calls notice_post. The agent calls notice_relay whenever
 * it has read the claim. Neither keeps a pointer to what it is given.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_NOTICE_H
#define WEIR_CORE_HOST_CLAIMS_NOTICE_H

#include "core/host/claims/claims.h"

struct run;

/* Makes run->notice known. */
void notice_post(struct run *run);

/* What an agent has passed on. Zeroed at first. */
struct notice_told {
    int32_t serial;
    int64_t at;
};

/* A wish for a transfer is repeated, at that interval, until it has been granted. */
void notice_relay(struct notice_told *told, struct run_key key, const struct run_claim *claim,
                  int64_t interval_ms, struct buf *out);

#endif
