#include "core/model/cluster/host.h"

#include <string.h>

#include "core/model/kubernetes/node_rules.h"

const struct load_index *load_index_named(const char *name)
{
    static const struct load_index indices[] = {
        { "r15s", true }, { "r1m", true },  { "r15m", true }, { "ut", true },
        { "pg", true },   { "io", true },   { "ls", true },   { "it", false },
        { "tmp", false }, { "swp", false }, { "mem", false },
    };
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        if (!strcasecmp(indices[i].name, name))
            return &indices[i];
    return NULL;
}

size_t hosts_count(const struct state *state)
{
    return state->facts[EVENT_HOST].all.count;
}

struct host *hosts_at(const struct state *state, size_t position)
{
    return (struct host *)state->facts[EVENT_HOST].all.items[position];
}

/* What the configuration says of a node by its name goes over what it says of all. */
static const struct host_conf *node_conf(const struct config *config, const struct host *host,
                                         struct pool *pool)
{
    const struct host_conf *group = config_find(config, SECTION_HOSTS, host->status.group);
    const struct host_conf *named = map_get(&config->hosts.by_name, host_name(host));
    if (!group || group->via != VIA_KUBERNETES)
        return NULL;
    if (!named || named->via_is_set)
        return group;

    struct host_conf *conf = memcpy(pool_alloc(pool, sizeof *conf), named, sizeof *conf);
    conf->via = VIA_KUBERNETES;
    conf->groups = (struct words){ 0 };
    words_extend(&conf->groups, pool, &group->groups);

    for (size_t i = 0; i < named->groups.count; i++)
        if (!words_have(&conf->groups, named->groups.items[i]))
            words_add(&conf->groups, pool, named->groups.items[i]);

    conf->slots = named->slots >= 0 ? named->slots : group->slots;
    conf->memory = named->memory >= 0 ? named->memory : group->memory;
    conf->user_slots = min64(named->user_slots, group->user_slots);
    conf->resources = named->resources.count ? named->resources : group->resources;
    conf->dispatch_window =
        named->dispatch_window.text ? named->dispatch_window : group->dispatch_window;
    return conf;
}

void hosts_bind(struct state *state, const struct config *config)
{
    for (size_t i = 0; i < hosts_count(state); i++) {
        struct host *host = hosts_at(state, i);
        const struct host_conf *group = config_find(config, SECTION_HOSTS, host->status.group);
        host->conf = group && group->selector && !host->status.fact.gone ? group : NULL;
        if (host_is_node(host))
            host->conf = node_conf(config, host, &state->pool);
    }

    for (size_t i = 0; i < config->hosts.all.count; i++) {
        const struct host_conf *conf = config->hosts.all.items[i];
        struct host *host = state_fact_or_blank(state, EVENT_HOST, conf->name);
        if (!host_is_node(host))
            host->conf = conf;
    }
}

const char *host_name(const struct host *host)
{
    return host->status.fact.name;
}

bool host_is_node(const struct host *host)
{
    return host->status.node.node != NULL;
}

bool job_is_in_pods(const struct job *job)
{
    return job->allocation && host_is_node(job->allocation->shares[0].host);
}

/* The configuration can lower what a node has, but not raise it. */
static int64_t node_amount(int64_t configured, int64_t found)
{
    return configured >= 0 ? min64(configured, found) : found;
}

int64_t host_slots(const struct host *host)
{
    if (host_is_node(host))
        return node_amount(host->conf ? host->conf->slots : -1, host->status.node.pods);
    if (host->conf && host->conf->slots >= 0)
        return host->conf->slots;
    int64_t declared = host->conf ? hardware_conf_cpus(&host->conf->hardware) : 0;
    return declared ? declared : host->status.cpus;
}

int64_t host_milli_size(const struct host *host)
{
    if (!host_is_node(host))
        return host_slots(host) * 1000;
    const char *offered = pairs_find(host->status.node.offers, "cpu");
    return offered ? (int64_t)(strtod(offered, NULL) * 1000 + 0.5) : 0;
}

int64_t host_size(const struct host *host)
{
    return (host_milli_size(host) + 999) / 1000;
}

int64_t host_memory(const struct host *host)
{
    if (host_is_node(host))
        return node_amount(host->conf ? host->conf->memory : -1, host->status.memory);
    return host->conf && host->conf->memory >= 0 ? host->conf->memory : host->status.memory;
}

bool list_has_host(const struct words *list, const struct host *host)
{
    static const struct host_conf unconfigured;
    const struct host_conf *conf = host->conf ? host->conf : &unconfigured;
    return list_host_preference(list, host_name(host), conf) >= 0;
}

bool host_is_measured(const struct host *host)
{
    return host->status.cpus || (host->conf && host->conf->slots >= 0 && host->conf->memory >= 0);
}

bool host_is_on_demand(const struct host *host)
{
    return host->conf && host->conf->power.up.count;
}

bool host_is_up(const struct host *host)
{
    return host->status.power.state == POWER_ON && !host->status.unreachable;
}

bool host_is_dormant(const struct host *host)
{
    return host_is_on_demand(host) && !host_is_up(host) && !host->jobs.count;
}

bool host_is_waking(const struct host *host)
{
    return host->status.power.state == POWER_STARTING || host->status.power.state == POWER_BOOTING;
}

const char *host_reported(const struct host *host, const char *index)
{
    return pairs_find(host->load, index);
}

int64_t host_slots_of(const struct host *host, const struct job *job)
{
    int64_t slots = 0;
    for (size_t i = 0; job->allocation && i < job->allocation->count; i++)
        slots += job->allocation->shares[i].host == host ? job->allocation->shares[i].slots : 0;
    return slots;
}

const struct host_share *host_share_of(const struct host *host, const struct job *job)
{
    for (size_t i = 0; job->allocation && i < job->allocation->count; i++)
        if (job->allocation->shares[i].host == host)
            return &job->allocation->shares[i];
    return NULL;
}
