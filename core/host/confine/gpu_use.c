#include "core/host/confine/gpu_use.h"

#include "core/host/agent/hardware_scan.h"
#include "core/model/kubernetes/node_rules.h"

static void add_readings(const char *load, const char *numbers, struct result *result,
                         struct pool *pool)
{
    struct words own = { 0 };
    words_split(&own, pool, numbers, ",");
    for (size_t i = 0; i < own.count; i++) {
        const char *busy = pairs_find(load, pool_printf(pool, "gpu_ut%s", own.items[i]));
        if (busy) {
            result->gpu_readings++;
            result->gpu_percents += (int64_t)(100 * strtod(busy, NULL) + 0.5);
        }
    }
}

void gpu_use_sample(struct run *run)
{
    /* The readings are nvidia-smi's. */
    if (!run->start->binding.gpus || run->start->binding.has_amd || run->after_job)
        return;

    struct pool pool = { 0 };
    struct look look = { 0 };
    if (hardware_scan_last_gpus(run->claims, &look, &pool) &&
        look.at > max64(run->gpus_seen, run->began)) {
        run->gpus_seen = look.at;
        if (!run->suspended_at)
            add_readings(look.load, run->start->binding.gpus, &run->result, &pool);
    }
    pool_free(&pool);
}
