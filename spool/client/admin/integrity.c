#include "spool/client/admin/integrity.h"

#include <poll.h>

#include "core/base/clock.h"
#include "spool/client/passes/succession.h"
#include "spool/store/lock.h"
#include "spool/store/upgrade.h"

enum { PATIENCE_MS = 3 * SECOND_MS, RETRY_MS = 50 };

int integrity_open(struct cluster *cluster)
{
    if (cluster_open_existing(cluster, NULL) < 0)
        return -1;
    return spool_act_as_owner(&cluster->spool, cluster->err);
}

int integrity_check(struct cluster *cluster, struct fsck_report *report)
{
    if (fsck_check(&cluster->spool, report, cluster->err) < 0)
        return error_prefix(cluster->err, "cannot check %s", cluster->spool.path);
    return 0;
}

/* A dispatcher that has met the damage, or has nothing to do, is about to leave. */
static int replace_dispatcher(struct cluster *cluster, struct lock *runner)
{
    for (int64_t deadline = clock_ms() + PATIENCE_MS; clock_ms() < deadline;) {
        int taken = lock_try(runner, &cluster->spool, LOCK_RUNNER, cluster->err);
        if (taken)
            return taken;
        (void)poll(NULL, 0, RETRY_MS);
    }
    return error_set(cluster->err, "a dispatcher is running; stop its timer and kill it, which "
                                   "running jobs do not notice");
}

int integrity_repair(struct cluster *cluster, struct fsck_report *report)
{
    if (spool_upgrade(&cluster->spool, cluster->err) < 0 || succession_enter(cluster) < 0)
        return -1;

    /* A repair goes on without a configuration that cannot be read. */
    const struct config *config = cluster_open(cluster) == 0 ? &cluster->config : NULL;
    struct lock runner = LOCK_NOT_HELD;
    const bool failed = replace_dispatcher(cluster, &runner) < 0 ||
                        fsck_repair(&cluster->spool, config, report, cluster->err) < 0;
    lock_release(&runner);
    return failed ? -1 : 0;
}
