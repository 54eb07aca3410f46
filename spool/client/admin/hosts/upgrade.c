#include "spool/client/admin/hosts/upgrade.h"

#include <poll.h>

#include "core/base/clock.h"
#include "spool/client/passes/kick.h"
#include "spool/store/lock.h"

enum { DISMISSAL_MS = 20 * SECOND_MS, RECHECK_MS = 20 };

/* A host that cannot be reached is reported when its turn comes. */
void host_upgrade_try(struct host_admin *admin, const struct host_conf *conf)
{
    struct cluster *cluster = admin->cluster;
    struct binary_location seen;
    if (conf->via != VIA_SSH || binary_find(cluster, &admin->binary, conf, NULL, &seen) < 0 ||
        seen.presence != BINARY_OTHER || seen.obstacle ||
        binary_try(cluster, &admin->binary, conf, seen.path) == 0 ||
        cluster->err->kind == ERROR_PROGRAM_FAILED)
        return;

    words_add(&admin->unfit_hosts, &cluster->pool, conf->name);
    words_add(&admin->their_files, &cluster->pool, seen.identity);
}

static int check_sharers(const struct host_admin *admin, const struct host_conf *conf,
                         const struct binary_location *seen)
{
    if (words_have(&admin->unfit_hosts, conf->name))
        return 0; /* its own copy will say why */
    for (size_t i = 0; i < admin->their_files.count; i++)
        if (text_equal(admin->their_files.items[i], seen->identity))
            return error_set(admin->cluster->err,
                             "it shares %s with %s, where this weir does not run, so nothing was "
                             "changed; give one of them another `agent`",
                             seen->path, admin->unfit_hosts.items[i]);
    return 0;
}

int host_upgrade(struct host_admin *admin, const struct host_conf *conf)
{
    struct cluster *cluster = admin->cluster;
    if (conf->via == VIA_LOCAL) {
        transcript_add(&admin->transcript, "%s is this machine: install weir here as usual.",
                       conf->name);
        return 0;
    }
    if (conf->via != VIA_SSH)
        return error_set(cluster->err, "it is a pod; give it an image that has this weir");

    struct binary_location seen;
    if (binary_find(cluster, &admin->binary, conf, NULL, &seen) < 0)
        return -1;
    if (seen.presence == BINARY_SCRIPT)
        return error_set(cluster->err,
                         "its agent, %s, is a script; replace the weir that it runs by other means",
                         seen.path);
    if (binary_check_place(&seen, cluster->err) < 0)
        return -1;
    if (seen.presence == BINARY_SAME && seen.obstacle)
        return host_admin_examine(admin, conf, &seen);
    if (seen.presence == BINARY_SAME) {
        transcript_add(&admin->transcript, "%s has this weir already.", conf->name);
        return 0;
    }

    if (check_sharers(admin, conf, &seen) < 0 || host_admin_copy(admin, conf, &seen) < 0)
        return -1;
    return host_admin_examine(admin, conf, &seen);
}

/* Agents end with their dispatcher, which may be the old program too. */
int host_upgrade_finish(struct host_admin *admin)
{
    struct cluster *cluster = admin->cluster;
    bool was_running = !host_admin_no_runner(cluster);
    if (was_running && lock_dismiss_runner(&cluster->spool, cluster->err) < 0)
        return -1;

    /* If the time runs out, it is a successor that holds the lock. */
    int64_t deadline = clock_ms() + DISMISSAL_MS;
    while (was_running && !host_admin_no_runner(cluster) && clock_ms() < deadline)
        (void)poll(NULL, 0, RECHECK_MS);

    if (was_running && !kick_is_possible(cluster))
        transcript_add(&admin->transcript,
                       "The dispatcher has left; the timer starts the next, with new agents.");
    return host_admin_adopt(cluster);
}
