#include "core/policy/derived/host_resources.h"

#include <string.h>

#include "core/base/bounds.h"
#include "core/model/hardware/machine.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/model/language/gpu_request.h"

static struct resource_value number(double value)
{
    return (struct resource_value){ .type = RESOURCE_NUMBER, .number = value };
}

/* Text is a number if it reads as one. A size with a unit becomes MB. */
static struct resource_value from_text(const char *text)
{
    const char *rest = text;
    double value = 0;
    bool numeric = scan_decimal(&rest, &value);
    double unit = numeric ? scan_memory_unit(&rest) : 0;

    if (numeric && (!*rest || *rest == ' '))
        return number(unit > 0 ? value * unit / MIB : value);
    return (struct resource_value){ .type = RESOURCE_STRING, .string = text };
}

/* A value in a load report ends at a space. */
static struct resource_value from_report(const struct host_state *host_state, const char *text)
{
    struct resource_value value = from_text(text);
    if (value.type == RESOURCE_STRING)
        value.string = pool_intern_bytes(&host_state->scheduler->pool, text, strcspn(text, " "));
    return value;
}

/* LSF counts sockets, the cores in each socket, and the threads in each core. */
static struct resource_value processor_count(const struct cpu_layout *layout, const char *name)
{
    if (!layout)
        return (struct resource_value){ .type = RESOURCE_UNREPORTED };

    double sockets = (double)layout->levels[LEVEL_SOCKET].count;
    double cores = (double)layout->levels[LEVEL_CORE].count;
    if (!strcasecmp(name, "nprocs"))
        return number(sockets);
    if (!strcasecmp(name, "ncores"))
        return number(cores / sockets);
    return number(bits_count(&layout->cpus) / cores);
}

/* Sets `value` if the name is one of LSF's own, and otherwise returns false. */
static bool built_in(const struct host_state *host_state, const char *name,
                     struct resource_value *value)
{
    const struct host *host = host_state->host;
    if (!strcasecmp(name, "hname"))
        *value = (struct resource_value){ .type = RESOURCE_STRING, .string = host_name(host) };
    else if (!strcasecmp(name, "ncpus"))
        *value = number((double)(host->status.cpus ? host->status.cpus : host_state->slots));
    else if (!strcasecmp(name, "maxmem"))
        *value = number((double)host_state->memory / MIB);
    else if (!strcasecmp(name, "maxslots") || !strcmp(name, "cpu"))
        *value = number((double)host_state->slots);
    else if (!strcasecmp(name, "slots"))
        *value = number((double)(host_state->slots - host_state->used_slots));
    else if (text_lists("ngpus " GPU_RESOURCE, name))
        *value = number((double)host_state_inside(host_state)->gpus.count);
    else if (!strcasecmp(name, "nprocs") || !strcasecmp(name, "ncores") ||
             !strcasecmp(name, "nthreads"))
        *value = processor_count(host_state_inside(host_state)->layout, name);
    else if (!strcasecmp(name, "cpuf") || !strcasecmp(name, "server"))
        *value = number(1);
    else if (text_lists("type model maxswp maxtmp", name) ||
             (!host->load && text_lists(HOST_KIND_WORDS, name)))
        *value = (struct resource_value){ .type = RESOURCE_UNREPORTED };
    else
        return false;
    return true;
}

/* Looks up one of HTCondor's machine attributes. */
static struct resource_value from_attribute(const struct host_state *host_state,
                                            const struct machine_attribute *attribute)
{
    struct pool pool = { 0 };
    const char *text = attribute->get(host_state->host, attribute->detail, &pool);
    struct resource_value value = { .type = RESOURCE_ABSENT };
    if (text)
        value = from_text(pool_intern(&host_state->scheduler->pool, text));
    else if (attribute->is_reported && !host_state->host->load)
        value.type = RESOURCE_UNREPORTED;
    pool_free(&pool);
    return value;
}

/* It asks the host's report, its configuration, its node, the pools, and last weir's own names. */
struct resource_value host_state_resource(const void *context, const char *name)
{
    const struct host_state *host_state = context;
    const struct host_conf *conf = host_state->host->conf;
    const char *reported = host_reported(host_state->host, name);
    if (!strcasecmp(name, "mem") && host_state->memory) {
        double unreserved = (double)(host_state->memory - host_state->used_memory) / MIB;
        double free = reported ? strtod(reported, NULL) : unreserved;
        return number(free < unreserved ? free : unreserved);
    }

    const struct host_resource *own = conf ? host_conf_resource(conf, name) : NULL;
    /* A cluster's own names for its types and models stand over those that agents make up. */
    if (reported && !(own && text_lists("type model", name)))
        return from_report(host_state, reported);
    if (own)
        return own->value ? from_text(own->value) : number(1);

    const char *offered = pairs_find(host_state->host->status.node.offers, name);
    if (offered)
        return from_report(host_state, offered);

    const struct resource_conf *pool =
        config_find(host_state->scheduler->config, SECTION_RESOURCE, name);
    if (pool && pool->total >= 0 && conf &&
        list_host_preference(&pool->hosts, host_name(host_state->host), conf) >= 0)
        return number(pool->total);

    struct resource_value value = { .type = RESOURCE_ABSENT };
    if (built_in(host_state, name, &value))
        return value;

    const struct machine_attribute *attribute = machine_attribute_named(name);
    if (attribute)
        return from_attribute(host_state, attribute);

    if (load_index_named(name))
        value.type = RESOURCE_UNREPORTED;
    return value;
}

struct resource_value host_state_usable_resource(const void *context, const char *name)
{
    const struct host_state *host_state = context;
    struct resource_value value = host_state_resource(host_state, name);
    const bool may_yet_report =
        host_state->scheduler->mode == MODE_FEASIBILITY || host_is_dormant(host_state->host);
    if (value.type == RESOURCE_ABSENT && may_yet_report &&
        host_state->host->conf->load_script.count)
        value.type = RESOURCE_UNREPORTED;
    return value;
}

bool host_states_agree(const struct host_state *a, const struct host_state *b, const char *resource)
{
    const struct resource_value ours = host_state_resource(a, resource);
    const struct resource_value theirs = host_state_resource(b, resource);
    return ours.type == theirs.type && ours.type != RESOURCE_ABSENT &&
           ours.number == theirs.number && text_equal(ours.string, theirs.string);
}

bool resource_is_increasing(const struct config *config, const char *name)
{
    const struct load_index *index = load_index_named(name);
    if (index)
        return index->increasing;

    const struct resource_conf *resource = config_find(config, SECTION_RESOURCE, name);
    return resource && resource->increasing;
}
