/* A job runs only on the hosts that it, its queue and its advance reservation all allow. */
#include "core/model/cluster/abilities.h"
#include "core/policy/rules/holds/reservations.h"
#include "core/policy/rules/rule.h"

/* A pod that was found in a Kubernetes cluster can have only that cluster's nodes. */
static bool is_within_reach(const struct shape *shape, const struct host *host)
{
    const char *cluster = shape->kube_placement.cluster;
    return !cluster || text_equal(cluster, host_kube_cluster(host));
}

static void admit(const struct host_query *query, struct capacity *capacity)
{
    const struct bucket *bucket = query->trial->bucket;
    const struct host *host = query->host_state->host;
    if (!host->conf || !is_within_reach(bucket->shape, host)) {
        capacity->refusal = REFUSED_BY_LIST;
        return;
    }

    const char *name = host_name(host);
    int64_t by_job = list_host_preference(&bucket->hosts, name, host->conf);
    int64_t by_queue = list_host_preference(&bucket->terms.queue->hosts, name, host->conf);
    const struct reservation *reservation = reservation_of(bucket->scheduler, bucket->shape);
    if (by_job < 0 || by_queue < 0 || (reservation && !reservation_slots(reservation, name)))
        capacity->refusal = REFUSED_BY_LIST;

    /* The job's own ranking goes before its queue's. */
    capacity->preference = by_job * INT32_MAX + by_queue;
}

const struct rule_kind host_list_rule = { .admit = admit };
