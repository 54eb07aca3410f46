#include "spool/client/passes/logout.h"

#include "core/base/processes/child.h"
#include "core/host/systemd/shelter.h"
#include "core/model/cluster/host.h"
#include "spool/client/passes/kick.h"

static void warn(struct cluster *cluster, const char *host, const char *harm, const char *remedy)
{
    if (!cluster->told_of_logout)
        cluster_tell(cluster, "warning: on %s, %s; %s", host, harm, remedy);
    cluster->told_of_logout = true;
}

/* A shared spool's follower soon gives way to its timer's, and its agents look after themselves. */
int logout_detach_follower(struct cluster *cluster, const struct words *command, int log,
                           struct error *err)
{
    if (cluster->spool.facts.shared)
        return child_detach(command, log, err);

    struct logout_risk risk;
    const int result = shelter_detach(command, log, &risk, &cluster->pool, err);
    if (risk.harm)
        warn(cluster, own_host_name(&cluster->pool), risk.harm, risk.remedy);
    return result;
}

static bool will_start_follower(struct cluster *cluster)
{
    return !cluster->spool.facts.shared && kick_is_possible(cluster) && !kick_is_needless(cluster);
}

/* Of this machine, a follower that is about to start has fresher news than the last one had. */
void logout_warn_of_hosts(const struct view *view)
{
    for (size_t i = 0; i < hosts_count(&view->state) && !view->cluster->told_of_logout; i++) {
        const struct host *host = hosts_at(&view->state, i);
        const struct hardware *found = &host->status.hardware;
        if (!found->logout_harm || !found->logout_remedy || !host->conf ||
            (host->conf->via == VIA_LOCAL && will_start_follower(view->cluster)))
            continue;

        warn(view->cluster, host_name(host), found->logout_harm, found->logout_remedy);
    }
}
