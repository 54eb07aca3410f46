#include "core/model/hardware/hardware.h"

#include <stdio.h>
#include <string.h>

#include "core/model/kubernetes/node_rules.h"
#include "core/model/language/gpu_request.h"

const char *const gpu_health_names[] = { "ok", "failed", "foreign", "unchecked", NULL };

static const struct cpu_layout *layout_of(const char *text, struct layout_cache *cache,
                                          struct pool *pool)
{
    struct cpu_layout *layout = text && cache ? map_get(&cache->by_text, text) : NULL;
    if (layout || !text)
        return layout;
    layout = pool_alloc(pool, sizeof *layout);
    if (layout_parse(layout, text, pool, &(struct error){ 0 }) < 0)
        return NULL;
    if (cache)
        map_put(&cache->by_text, pool_text(pool, text), layout);
    return layout;
}

static bool has_counts(const struct cpu_layout *layout, int64_t sockets, int64_t cores,
                       int64_t cpus)
{
    return layout && (int64_t)layout->levels[LEVEL_SOCKET].count == sockets &&
           (int64_t)layout->levels[LEVEL_CORE].count == cores && bits_count(&layout->cpus) == cpus;
}

/* Declared counts say nothing of the kernel's numbers, so a layout that has them too is better. */
const struct cpu_layout *host_layout(const struct host *host, struct layout_cache *cache,
                                     struct pool *pool)
{
    const struct hardware_conf declared =
        host->conf ? host->conf->hardware : (struct hardware_conf){ 0 };
    if (declared.layout)
        return layout_of(declared.layout, cache, pool);

    const struct cpu_layout *found = layout_of(host->status.hardware.layout, cache, pool);
    int64_t cpus = hardware_conf_cpus(&declared);
    int64_t sockets = max64(declared.boards, 1) * max64(declared.sockets, 1);
    int64_t cores = max64(declared.cores, 1);
    if (!cpus || cpus > BITS_SIZE || has_counts(found, sockets, sockets * cores, cpus))
        return found;

    return layout_of(layout_regular((int)sockets, (int)cores, (int)(cpus / sockets / cores), pool),
                     cache, pool);
}

/* A count among its resources is a declaration too. */
static const char *declared_gpus(const struct host *host)
{
    if (!host->conf || host->conf->hardware.gpus)
        return host->conf ? host->conf->hardware.gpus : NULL;
    const struct host_resource *count = host_conf_resource(host->conf, GPU_RESOURCE);
    return count ? count->value : NULL;
}

static struct gpus gpus_of(const char *text, struct pool *pool)
{
    struct gpus gpus = { 0 };
    if (!text || !strcmp(text, "0"))
        return gpus;
    return gpus_parse(&gpus, text, pool, &(struct error){ 0 }) == 0 ? gpus : (struct gpus){ 0 };
}

static void find_near_cpus(struct gpu *gpu, const struct cpu_layout *layout)
{
    for (size_t i = 0; layout && i < layout->levels[LEVEL_CORE].count; i++)
        if (bits_have(&gpu->cores, (int)i))
            bits_join(&gpu->cpus, &layout->levels[LEVEL_CORE].items[i].cpus);
    if (layout)
        gpu->cpus = layout_widen(layout, LEVEL_CORE, &gpu->cpus);
}

/* Where nothing more is known, GPUs near the same cores are in one NUMA node. */
static void guess_paths(struct gpus *gpus, size_t position)
{
    struct gpu *gpu = &gpus->items[position];
    for (size_t i = 0; i < gpus->count; i++) {
        const struct gpu *other = &gpus->items[i];
        bool together =
            bits_meet(&gpu->cpus, &other->cpus) || bits_meet(&gpu->cores, &other->cores);
        if (i != position && !gpu->pcie[i])
            gpu->pcie[i] = together ? PCIE_NODE : PCIE_SYS;
    }
}

struct gpus host_gpus(const struct host *host, struct pool *pool)
{
    struct gpus found = gpus_of(host->status.hardware.gpus, pool);
    for (size_t i = 0; i < found.count; i++)
        found.items[i].number = (int)i;
    if (!declared_gpus(host))
        return found;
    struct gpus declared = gpus_of(declared_gpus(host), pool);
    gpus_complete(&declared, &found);
    return declared;
}

struct host_inside host_inside(const struct host *host, struct layout_cache *cache,
                               struct pool *pool)
{
    struct host_inside inside = { .layout = host_layout(host, cache, pool),
                                  .gpus = host_gpus(host, pool) };
    inside.layout_awaited = !inside.layout && !host->status.hardware.layout;
    inside.gpus_awaited = !declared_gpus(host) && !host->status.hardware.gpus;
    for (size_t i = 0; i < inside.gpus.count; i++)
        find_near_cpus(&inside.gpus.items[i], inside.layout);
    for (size_t i = 0; i < inside.gpus.count; i++)
        guess_paths(&inside.gpus, i);
    return inside;
}

int64_t host_gpu_count(const struct host *host)
{
    const char *offered = pairs_find(host->status.node.offers, GPU_RESOURCE);
    if (host_is_node(host))
        return offered ? strtoll(offered, NULL, 10) : 0;
    const char *text = declared_gpus(host) ? declared_gpus(host) : host->status.hardware.gpus;
    struct pool pool = { 0 };
    int64_t count = text ? (int64_t)gpus_of(text, &pool).count : -1;
    pool_free(&pool);
    return count;
}

const char *host_gpu_reported(const struct host *host, const char *index, const struct gpu *gpu)
{
    struct label name;
    snprintf(name.text, sizeof name.text, "%s%d", index, gpu->number);
    return host_reported(host, name.text);
}

/* A word that a site's script has made up is a failure. */
enum gpu_health host_gpu_health(const struct host *host, const struct gpu *gpu)
{
    if (!host->load || !strstr(host->load, "gpu_status"))
        return GPU_OK;
    const char *said = host_gpu_reported(host, "gpu_status", gpu);
    said = said ? said : host_reported(host, "gpu_status");
    for (enum gpu_health health = GPU_OK; said && gpu_health_names[health]; health++) {
        const char *rest = text_after(said, gpu_health_names[health]);
        if (rest && (!*rest || *rest == ' '))
            return health;
    }
    return said ? GPU_FAILED : GPU_OK;
}
