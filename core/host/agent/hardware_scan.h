/*
 * What an agent finds inside its host. The processors are looked at once in each incarnation. GPUs
 * are slow to answer, so a detached process looks at them, and no job waits for it. Both findings
 * are kept in the host's directory, for this agent and the next.
 *
 * An agent calls hardware_scan_begin after the hello, hardware_scan_tend on every turn of its loop,
 * and hardware_scan_free at its end. The scan owns the texts of its findings.
 */
#ifndef WEIR_CORE_HOST_AGENT_HARDWARE_SCAN_H
#define WEIR_CORE_HOST_AGENT_HARDWARE_SCAN_H

#include "core/host/claims/claims.h"
#include "core/host/confine/cgroup.h"
#include "core/host/systemd/shelter.h"

/* One look at the processors, or at the GPUs. */
struct look {
    const char *key; /* it holds only while this is the same */
    int64_t at;      /* on clock_ms */
    const char *found, *load, *trouble;
};

struct hardware_scan {
    const struct claims *claims;
    struct pool pool, gpu_pool;
    struct look processors, gpus;
    struct shelter shelter;
    struct cgroups homes; /* beneath which jobs get their groups */
    const char *cgroups;
    bool uses_cgroups, doubts_old_looks;
    int64_t next_look, next_check; /* NEVER on a host with no sign of GPUs */
};

/* Adds the hardware message to `out`. */
void hardware_scan_begin(struct hardware_scan *scan, const struct claims *claims,
                         const struct hello *hello, struct buf *out);

/* Call it before each start. `out` may then have a message. */
void hardware_scan_expect_job(struct hardware_scan *scan, struct buf *out);

/* Call it by next_check. True if the load has changed; `out` may then have a message too. */
bool hardware_scan_tend(struct hardware_scan *scan, struct buf *out);

/* Appends " gpu_ut0=0.80 gpu_status1=failed" and so on. */
void hardware_scan_add_load(const struct hardware_scan *scan, struct buf *load);
void hardware_scan_free(struct hardware_scan *scan);

/* The last look at the GPUs, by whichever agent. False if this incarnation has had none. */
bool hardware_scan_last_gpus(const struct claims *claims, struct look *look, struct pool *pool);

/* gpu_look.c. `known` is what an earlier look of this incarnation found, or NULL. */
bool gpus_may_exist(void);
void gpus_look(const struct claims *claims, const char *known, struct look *look,
               struct pool *pool);

#endif
