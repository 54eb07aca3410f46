/*
 * What an agent holds while it serves one pass. Its parts share it, and each includes only those
 * that stand below it here:
 *
 *     agent.h         the loop, which reads the pass's messages
 *     runs.h          starts a run, and passes orders on to it
 *     review.h        reads claims, and settles those whose supervisors are gone
 *     told.h          what the pass has been told of each claim
 *     host_report.h   what it is told of the host
 *
 * What they say gathers in `out`, which the loop sends. A function that fails fills in `err`.
 */
#ifndef WEIR_CORE_HOST_AGENT_CONTEXT_H
#define WEIR_CORE_HOST_AGENT_CONTEXT_H

#include "core/base/processes/watchlist.h"
#include "core/discovery/probe.h"
#include "core/host/agent/hardware_scan.h"
#include "core/host/around/health_check.h"
#include "core/host/claims/notice.h"

/* How soon a claim that is changing is looked at again. */
enum { RECHECK_MS = 50 };

/* What this pass has been told of a claim. */
struct told {
    struct run_key key;
    bool result;
    struct notice_told notice;
    int64_t supervisor; /* its pid, once known */
    int held;           /* the claim, in case it is removed before we have read its result; or -1 */
};

struct agent {
    struct pool pool;
    struct hello hello;
    struct claims claims;
    struct words incarnations; /* that this pass has been told of */
    int64_t lease;             /* as the pass last renewed it */
    bool greeted, spent;
    int watch; /* inotify; -1 where the user has no instance left */
    struct buf in, out;
    struct watchlist watchlist;
    VEC(struct told) told;
    struct load_meter meter;
    struct hardware_scan scan;
    struct health_check health;
    int64_t next_report, next_review, next_refresh, last_heard;
    int64_t next_scratch_sweep;
    int64_t retirements;
    struct error *err;
};

#endif
