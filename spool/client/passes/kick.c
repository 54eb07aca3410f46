#include "spool/client/passes/kick.h"

#include <unistd.h>

#include "core/base/processes/child.h"
#include "spool/client/passes/logout.h"
#include "spool/client/passes/stall.h"
#include "spool/client/passes/succession.h"
#include "spool/store/lock.h"
#include "spool/store/term/standby_file.h"

/* A follower started inside a job would be killed with it. */
bool kick_is_possible(struct cluster *cluster)
{
    if (!cluster->config.cluster.kick || getuid() != cluster->spool.facts.owner ||
        getenv("WEIR_JOB_SPOOL"))
        return false;
    if (cluster_is_on_spool_host(cluster))
        return true;

    /* A shared spool's standby is its timer's to start. */
    return !cluster->spool.facts.shared && succession_check(cluster, &(struct error){ 0 }) == 0;
}

/* On another machine than the spool's, the follower begins as a standby. */
bool kick_is_needless(struct cluster *cluster)
{
    if (cluster_is_on_spool_host(cluster))
        return lock_is_held(&cluster->spool, LOCK_RUNNER);

    struct pool pool = { 0 };
    const bool has_standby = standby_file_is_held(&cluster->spool, &pool);
    pool_free(&pool);
    return has_standby;
}

static int start_follower(struct cluster *cluster, struct error *err)
{
    if (kick_is_needless(cluster))
        return 0;
    if (setenv("WEIR_SPOOL", cluster->spool.path, 1) < 0 || setenv(KICKED_VARIABLE, "1", 1) < 0)
        return error_sys(err, "cannot set WEIR_SPOOL");

    int log =
        file_open(cluster->spool.dir, SPOOL_LOG, O_WRONLY | O_CREAT | O_APPEND, MODE_PRIVATE, err);
    if (log < 0)
        return -1;

    struct words command = { 0 };
    words_add(&command, &cluster->pool, own_program(&cluster->pool));

    /* A follower must give way to a shared spool's timer, which may be root's and reach more. */
    words_split(&command, &cluster->pool,
                cluster->spool.facts.shared ? "dispatch --follow=30" : "dispatch --follow", " ");
    int result = logout_detach_follower(cluster, &command, log, err);
    file_close(&log);
    (void)unsetenv(KICKED_VARIABLE);
    return result;
}

void kick_if_possible(struct cluster *cluster)
{
    struct error err;
    if (kick_is_possible(cluster) && start_follower(cluster, &err) < 0)
        cluster_tell(cluster, "warning: cannot start a dispatcher: %s; run `weir dispatch`",
                     err.text);
}

void kick(struct cluster *cluster)
{
    kick_if_possible(cluster);
    warn_if_no_pass(cluster);
}

void warn_if_no_pass(struct cluster *cluster)
{
    struct pool pool = { 0 };
    const struct stall stall = stall_find(cluster, &pool);
    const unsigned kind = 1U << stall.kind;
    if (stall.kind && !(cluster->stalls_told & kind))
        cluster_tell(cluster, "warning: %s, so nothing starts or ends; %s", stall.cause,
                     stall.remedy);
    cluster->stalls_told |= kind;
    pool_free(&pool);
}
