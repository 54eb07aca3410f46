/*
 * What a run is using, as its supervisor last saw it. It travels with the host's load to the status
 * file, and is never recorded, so a sample that is lost or late does no harm.
 *
 * The supervisor calls sample_publish, its agent sample_collect, and a listing sample_find, whose
 * texts lie in the pool that it gives.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_SAMPLE_H
#define WEIR_CORE_HOST_CLAIMS_SAMPLE_H

#include "core/host/claims/claims.h"
#include "core/host/confine/procs.h"

#define SAMPLE_FILE "sample"

struct sample {
    int64_t cpu_ms, memory, peak_memory;
    const char *pids; /* the first few, joined by commas; set by sample_find */
};

void sample_publish(const struct claims *claims, struct run_key key, struct sample sample,
                    const struct processes *processes);

/* Appends the run's last sample, if it has one, to those of its host. */
void sample_collect(const struct claims *claims, struct run_key key, struct buf *samples);

/* `samples` may be NULL. */
bool sample_find(const char *samples, struct run_key key, struct sample *sample, struct pool *pool);

#endif
