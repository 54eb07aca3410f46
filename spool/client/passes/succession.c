#include "spool/client/passes/succession.h"

#include "spool/client/passes/kick.h"
#include "spool/store/cache/heartbeat.h"
#include "spool/store/configuration.h"
#include "spool/store/lock.h"
#include "spool/store/term/standby_file.h"
#include "spool/store/term/takeover.h"
#include "spool/store/term/term.h"
#include "spool/store/upgrade.h"

/* A claim is lost only to another that is made in the same moment. */
enum { MOST_CLAIMS = 5 };

static bool is_listed(struct cluster *cluster)
{
    return words_have(&cluster->config.cluster.pass_hosts, own_host_name(&cluster->pool));
}

bool succession_includes_us(struct cluster *cluster)
{
    if (cluster_is_on_spool_host(cluster) || is_listed(cluster))
        return true;
    return !cluster->spool.facts.shared && !cluster->config.cluster.pass_hosts.count;
}

static int check_filesystem(struct cluster *cluster, struct error *err)
{
    const struct spool *spool = &cluster->spool;
    struct pool pool = { 0 };
    const char *obstacle = filesystem_obstacle(&spool->filesystem, spool->path, &pool);
    int result = 0;
    if (obstacle)
        result = error_refuse(err, ERROR_CANNOT_TAKE_OVER, NULL,
                              "passes of this spool run on %s, and cannot safely move here: %s",
                              spool->facts.host, obstacle);
    pool_free(&pool);
    return result;
}

static int refuse_unlisted(struct cluster *cluster, struct error *err)
{
    const bool has_list = cluster->config.cluster.pass_hosts.count;
    return error_refuse(err, ERROR_CANNOT_TAKE_OVER, NULL,
                        "passes of this spool run on %s, not here; to move them, %s",
                        cluster->spool.facts.host,
                        has_list ? "first add this machine to pass_hosts"
                                 : "run `weir admin takeover` here, or set pass_hosts");
}

int succession_check(struct cluster *cluster, struct error *err)
{
    if (cluster_is_on_spool_host(cluster))
        return 0;
    return succession_includes_us(cluster) ? check_filesystem(cluster, err)
                                           : refuse_unlisted(cluster, err);
}

bool succession_has_standby_here(struct cluster *cluster)
{
    return standby_file_is_held(&cluster->spool, &cluster->pool) ||
           lock_is_held(&cluster->spool, LOCK_RUNNER);
}

int succession_configure_here(struct cluster *cluster)
{
    if (cluster->is_sample && cluster_open(cluster) < 0)
        return -1;

    struct site_facts facts = cluster->spool.facts;
    facts.host = own_host_name(&cluster->pool);
    if (text_equal(cluster->config.spool.host, facts.host))
        return 0;

    config_free(&cluster->former_config);
    cluster->former_config = cluster->config;
    cluster->config = (struct config){ 0 };
    return configuration_build(&facts, &cluster->source, &cluster->config, cluster->now,
                               cluster->err);
}

int succession_anticipate(struct cluster *cluster)
{
    const bool will_move = !cluster_is_on_spool_host(cluster) && kick_is_possible(cluster) &&
                           !lock_is_held(&cluster->spool, LOCK_RUNNER);
    return will_move ? succession_configure_here(cluster) : 0;
}

static int begin_term(struct cluster *cluster)
{
    struct spool *spool = &cluster->spool;
    for (int claims = 0; claims < MOST_CLAIMS; claims++) {
        int64_t newest = 0;
        if (term_newest(spool, &newest, cluster->err) < 0)
            return -1;
        const int taken = takeover_run(spool, max64(newest, spool->term) + 1, cluster->err);
        if (taken < 0)
            return -1;
        if (taken) {
            heartbeat_end(spool, &(struct heartbeat){ 0 }, NULL);
            return 0;
        }
    }
    return error_set(cluster->err, "cannot take over the spool: another machine keeps doing so");
}

int succession_take_over(struct cluster *cluster)
{
    struct spool *spool = &cluster->spool;
    if (cluster_is_on_spool_host(cluster))
        return 0;
    if (cluster->config.cluster.pass_hosts.count && !is_listed(cluster))
        return refuse_unlisted(cluster, cluster->err);
    if (check_filesystem(cluster, cluster->err) < 0 ||
        spool_act_as_owner(spool, cluster->err) < 0 || spool_upgrade(spool, cluster->err) < 0)
        return -1;

    const char *former = spool->facts.host;
    if (begin_term(cluster) < 0)
        return -1;
    term_leave(spool);
    cluster_log(cluster, "%s has taken over from %s, as %s asked", spool->facts.host, former,
                cluster_user(cluster)->name);
    kick_if_possible(cluster);
    return 1;
}

int succession_enter(struct cluster *cluster)
{
    struct spool *spool = &cluster->spool;
    if (spool_read_identity_anew(spool, cluster->err) < 0)
        return -1;
    if (!cluster_is_on_spool_host(cluster))
        return error_set(cluster->err, "do it on %s, where passes run", spool->facts.host);

    const int entered = term_enter(spool, spool->term, cluster->err);
    if (entered)
        return entered < 0 ? -1 : 0;
    return begin_term(cluster);
}
