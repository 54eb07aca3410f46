/*
 * A host as its configuration, its recorded status and its last report together make it.
 *
 * Call hosts_bind whenever the configuration has been loaded, before anything else here. The state
 * owns the hosts, and each points into that configuration.
 */
#ifndef WEIR_CORE_MODEL_CLUSTER_HOST_H
#define WEIR_CORE_MODEL_CLUSTER_HOST_H

#include "core/model/cluster/config.h"
#include "core/model/cluster/state.h"

/* The indices that weir knows by name. Agents report some; the others block nothing. */
struct load_index {
    const char *name;
    bool increasing; /* more means busier */
};

const struct load_index *load_index_named(const char *name);

/* Points every host at its configuration, adding those that the state has not met. */
void hosts_bind(struct state *state, const struct config *config);

size_t hosts_count(const struct state *state);
struct host *hosts_at(const struct state *state, size_t position);

const char *host_name(const struct host *host);
/* Whether a list of hosts, groups and patterns has this host. An empty list has all. */
bool list_has_host(const struct words *list, const struct host *host);
/* Whether it is a node of Kubernetes, which has no agent. */
bool host_is_node(const struct host *host);
/* Whether it is active on such hosts. */
bool job_is_in_pods(const struct job *job);
/* 0 while it is neither configured nor detected. */
int64_t host_slots(const struct host *host);
int64_t host_memory(const struct host *host);
/* What is shared out of it: its slots; or a node's CPUs, since a slot there is only a pod. */
int64_t host_size(const struct host *host);
/* The same in thousandths, and not rounded up. */
int64_t host_milli_size(const struct host *host);
/* Whether its size has been configured or detected. */
bool host_is_measured(const struct host *host);
/* Whether weir may wake it, and perhaps put it to sleep. */
bool host_is_on_demand(const struct host *host);
/* Whether it is switched on, and is not known to be unreachable. */
bool host_is_up(const struct host *host);
/*
 * Whether it is not up, but a wake may bring it up. Silence is not death, so it must have no job.
 */
bool host_is_dormant(const struct host *host);
bool host_is_waking(const struct host *host);
/* What its last report says of an index: the text after "NAME=", up to a space. Or NULL. */
const char *host_reported(const struct host *host, const char *index);
/* The slots of all the shares that a job has on it. */
int64_t host_slots_of(const struct host *host, const struct job *job);
/* Its first share of a job, or NULL. */
const struct host_share *host_share_of(const struct host *host, const struct job *job);

#endif
