#include "spool/client/passes/stall.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>

#include "core/base/bounds.h"
#include "spool/client/passes/kick.h"
#include "spool/client/passes/succession.h"
#include "spool/store/cache/heartbeat.h"
#include "spool/store/cache/status_file.h"
#include "spool/store/term/standby_file.h"

enum {
    HUNG_SECONDS = 15,        /* a follower finishes a step every second */
    HUNG_REMOTE_SECONDS = 30, /* another host has a clock of its own */
    DEAD_SECONDS = 3,         /* in which another may take its place */
    DYING_DEATHS = 2,
    WELL_SECONDS = 8, /* a follower writes its status file every five */
};

enum process_state { PROCESS_PRESENT, PROCESS_STOPPED, PROCESS_GONE };

static bool is_disk_full(const struct spool *spool)
{
    struct statvfs disk;
    if (fstatvfs(spool->dir, &disk) < 0)
        return false;
    const fsblkcnt_t blocks = spool->facts.owner == 0 ? disk.f_bfree : disk.f_bavail;
    return (disk.f_blocks && !blocks) || (disk.f_files && !disk.f_favail);
}

/* A process that /proc hides from this user counts as present. */
static enum process_state state_of_process(int64_t pid, struct pool *pool)
{
    if (kill((pid_t)pid, 0) < 0 && errno == ESRCH)
        return PROCESS_GONE;

    struct buf text = { 0 };
    (void)file_read(AT_FDCWD, pool_printf(pool, "/proc/%" PRId64 "/stat", pid), (size_t)4 * KIB,
                    &text, &(struct error){ 0 });
    const char *after_name = strrchr(pool_take(pool, &text), ')');
    if (after_name && text_after(after_name, ") T"))
        return PROCESS_STOPPED;
    return after_name && text_after(after_name, ") Z") ? PROCESS_GONE : PROCESS_PRESENT;
}

static const char *timer_remedy(const struct cluster *cluster, struct pool *pool)
{
    return pool_printf(pool, "on %s, see `weir admin timer` or run `weir dispatch`",
                       cluster->spool.facts.host);
}

static const char *hung_remedy(struct cluster *cluster, struct pool *pool)
{
    const struct cluster_conf *conf = &cluster->config.cluster;
    if (cluster_is_on_spool_host(cluster))
        return "it may be hung on a file system, the user database or a backup, and can be killed "
               "with no harm to jobs";
    if (conf->pass_hosts.count > 1 || kick_is_possible(cluster))
        return pool_printf(pool, "a standby takes over after %s",
                           label_duration(conf->takeover_after).text);
    return "if that machine is down, `weir admin takeover` moves the passes to another";
}

static struct stall examine_dispatcher(struct cluster *cluster, const struct heartbeat *heartbeat,
                                       struct pool *pool)
{
    const char *host = cluster->spool.facts.host;
    const char *who =
        pool_printf(pool, "the dispatcher (process %" PRId64 " on %s)", heartbeat->pid, host);
    const bool is_here = cluster_is_on_spool_host(cluster);
    const bool same_boot = is_here && text_equal(heartbeat->boot, clock_boot_id().text);
    const int64_t silence =
        same_boot ? (clock_ms() - heartbeat->at_ms) / SECOND_MS : clock_now() - heartbeat->at;
    enum process_state state = PROCESS_PRESENT;
    if (is_here)
        state = same_boot ? state_of_process(heartbeat->pid, pool) : PROCESS_GONE;

    const int64_t deaths = heartbeat->deaths + (state == PROCESS_GONE);
    if (state == PROCESS_STOPPED)
        return (struct stall){
            .kind = STALL_STOPPED,
            .cause = pool_printf(pool, "%s has been stopped by a signal", who),
            .remedy = pool_printf(pool, "`kill -CONT %" PRId64 "` lets it go on", heartbeat->pid),
        };
    if (deaths >= DYING_DEATHS)
        return (struct stall){
            .kind = STALL_DYING,
            .cause =
                pool_printf(pool, "the dispatcher has died %" PRId64 " times in a row", deaths),
            .remedy = pool_printf(
                pool, "see " SPOOL_LOG " in the spool, and the kernel's log on %s", host),
        };
    if (state == PROCESS_GONE && silence >= DEAD_SECONDS && !kick_is_possible(cluster))
        return (struct stall){
            .kind = STALL_DEAD,
            .cause = pool_printf(pool, "no dispatch pass has run for %s, since %s died",
                                 label_duration(silence).text, who),
            .remedy = timer_remedy(cluster, pool),
        };
    if (state == PROCESS_PRESENT && silence >= (is_here ? HUNG_SECONDS : HUNG_REMOTE_SECONDS))
        return (struct stall){
            .kind = STALL_HUNG,
            .cause = pool_printf(pool, "%s has not finished a pass for %s", who,
                                 label_duration(silence).text),
            .remedy = hung_remedy(cluster, pool),
        };
    return (struct stall){ .kind = STALL_NONE };
}

static struct stall examine_timer(struct cluster *cluster, struct pool *pool)
{
    if (kick_is_possible(cluster))
        return (struct stall){ .kind = STALL_NONE };

    /*
     * Nothing on the other machine starts a dispatcher for a personal spool's work from this one.
     */
    struct error why;
    if (!cluster->spool.facts.shared && cluster->config.cluster.kick &&
        succession_check(cluster, &why) < 0)
        return (struct stall){
            .kind = STALL_NO_PASS,
            .cause = pool_text(pool, why.text),
            .remedy = timer_remedy(cluster, pool),
        };

    struct status_file status_file = { 0 };
    status_file_read(&cluster->spool, &status_file, false);
    const int64_t last = status_file.at;
    const int64_t age = clock_now() - last;
    status_file_free(&status_file);
    if (age <= PASS_OVERDUE_SECONDS)
        return (struct stall){ .kind = STALL_NONE };

    return (struct stall){
        .kind = STALL_NO_PASS,
        .cause =
            last ? pool_printf(pool, "no dispatch pass has run for %s", label_duration(age).text)
                 : "no dispatch pass has run yet",
        .remedy = timer_remedy(cluster, pool),
    };
}

/* A note counts only while the standby that has made it is alive. */
static struct stall examine_standby(struct cluster *cluster, struct pool *pool)
{
    const struct spool *spool = &cluster->spool;
    const char *here = own_host_name(pool);
    const char *failure = standby_file_failure(spool, here, pool);
    if (!failure || !standby_file_is_held(spool, pool))
        return (struct stall){ .kind = STALL_NONE };

    return (struct stall){
        .kind = STALL_FAILING,
        .cause = pool_printf(pool, "the passes cannot move to %s (%s)", here, failure),
        .remedy = "they go on once that is mended",
    };
}

/* Over a network, one file that a command has usually just read spares it the other questions. */
static bool has_just_been_well(const struct spool *spool)
{
    struct status_file status_file = { 0 };
    status_file_read(spool, &status_file, false);
    const bool is_well =
        status_file.is_following && llabs(clock_now() - status_file.at) <= WELL_SECONDS;
    status_file_free(&status_file);
    return is_well;
}

struct stall stall_find(struct cluster *cluster, struct pool *pool)
{
    if (cluster->spool.filesystem.is_cached && has_just_been_well(&cluster->spool))
        return (struct stall){ .kind = STALL_NONE };
    if (is_disk_full(&cluster->spool))
        return (struct stall){
            .kind = STALL_DISK_FULL,
            .cause = pool_printf(pool, "the disk of the spool %s is full", cluster->spool.path),
            .remedy = "free some space there",
        };

    struct heartbeat heartbeat = { 0 };
    struct stall stall = { .kind = STALL_NONE };
    heartbeat_read(&cluster->spool, &heartbeat);
    if (!cluster_is_on_spool_host(cluster))
        stall = examine_standby(cluster, pool);
    if (!stall.kind && heartbeat.pid)
        stall = examine_dispatcher(cluster, &heartbeat, pool);
    if (!stall.kind && heartbeat.failure)
        stall = (struct stall){
            .kind = STALL_FAILING,
            .cause = pool_printf(pool, "the last pass failed (%s)", heartbeat.failure),
            .remedy = "passes go on once that is mended",
        };
    pool_free(&heartbeat.pool);

    /* A dispatcher's own heartbeat says more than the time of the last pass. */
    return stall.kind || heartbeat.pid ? stall : examine_timer(cluster, pool);
}
