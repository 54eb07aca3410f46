#include "core/model/kubernetes/labels.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text/value.h"

static const struct {
    const char *keys, *resource;
} well_known[] = {
    { "kubernetes.io/hostname metadata.name", "hname" },
    { "topology.kubernetes.io/rack", "rack_name" },
    { "topology.kubernetes.io/zone failure-domain.beta.kubernetes.io/zone", "zone_name" },
};

const char *node_label_resource(const char *key, struct pool *pool)
{
    for (size_t i = 0; i < COUNT_OF(well_known); i++)
        if (text_lists(well_known[i].keys, key))
            return well_known[i].resource;
    char *name = pool_printf(pool, "%s%s", isalpha((unsigned char)*key) ? "" : "_", key);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '.')
            *at = '_';
    return name;
}

const char *pod_resource_name(const char *name, struct pool *pool)
{
    static const char *const known[][2] = {
        { "memory", "mem" },
        { "ephemeral-storage", "tmp" },
        { "nvidia.com/gpu amd.com/gpu", "ngpus_physical" },
        { "pods", "jobs" },
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_lists(known[i][0], name))
            return known[i][1];
    return node_label_resource(name, pool);
}

bool node_label_is_value(const char *value)
{
    return !*value || text_is_name(value);
}

/* A value is read as a host's resource would be: 4 and 80GB are numbers. */
static bool is_amount(const char *value)
{
    if (!scan_decimal(&value, &(double){ 0 }))
        return false;
    scan_memory_unit(&value);
    return !*value;
}

const char *node_label_test(const char *key, const char *value, struct pool *pool)
{
    const char *name = node_label_resource(key, pool);
    if (text_lists("kubernetes.io/os beta.kubernetes.io/os", key))
        return strcmp(value, "linux") ? "0" : "1";
    if (!*value)
        return pool_printf(pool, "defined(%s)", name);

    /* A resource that a host merely lists is 1. */
    if (!strcmp(value, "true"))
        return pool_printf(pool, "(%s=='true' || %s==1)", name, name);
    if (is_amount(value) && strcmp(name, "hname") != 0)
        return pool_printf(pool, "%s==%s", name, value);
    return pool_printf(pool, "%s=='%s'", name, value);
}
