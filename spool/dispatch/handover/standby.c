#include "spool/dispatch/handover/standby.h"

#include <inttypes.h>
#include <poll.h>

#include "core/base/bounds.h"
#include "spool/client/passes/succession.h"
#include "spool/dispatch/handover/left_runs.h"
#include "spool/dispatch/loop.h"
#include "spool/store/cache/heartbeat.h"
#include "spool/store/coherence.h"
#include "spool/store/configuration.h"
#include "spool/store/inbox/inbox.h"
#include "spool/store/lock.h"
#include "spool/store/term/standby_file.h"
#include "spool/store/term/takeover.h"
#include "spool/store/term/term.h"

enum {
    LOOK_MS = SECOND_MS,
    RETRY_MS = 5 * SECOND_MS,
    RELOAD_MS = 10 * SECOND_MS,
    /*
     * After an outage of the file server every heartbeat is old, and gets so many looks to recover.
     */
    OVERDUE_LOOKS = 3,
    /* A lock that is free shows a death only if the heartbeat agrees. */
    DEAD_SILENCE_MS = 3 * SECOND_MS,
    /* Two machines that both have runs take the passes from each other no more often. */
    RUNS_LOOK_MS = 3 * SECOND_MS,
};

enum decision {
    DECISION_FAILED = -1,
    DECISION_WAIT,
    DECISION_LEAVE,
    DECISION_DISMISSED,
    DECISION_TAKE_OVER,
};

/* Times are on clock_ms, unless they are said to be the file server's. */
struct standby {
    struct cluster *cluster;
    const struct standby_orders *orders;
    struct standby_file file;
    int64_t began, next_reload, next_try;

    /* These are as of the last look. */
    int64_t newest;       /* the highest term that has been claimed */
    int64_t last_sign_ms; /* of life from its writer or claimant, on the file server's clock */
    int64_t sign_seen_at; /* when that was seen to change; 0 if it has not been */
    int64_t silence_ms;
    int overdue_looks; /* in a row, at which that was longer than takeover_after */
    const char *cause; /* of a takeover that has been decided on, for the log */

    bool has_seen_writer;   /* alive, and so in charge of the work that there was */
    int64_t next_runs_look; /* NEVER once this machine is known to have no runs */
};

/* Returns 1 if the spool names this machine, and its term still stands. */
static int enter_if_ours(struct cluster *cluster, const struct standby_orders *orders)
{
    struct spool *spool = &cluster->spool;
    if (!cluster_is_on_spool_host(cluster) || spool->term < orders->outdated)
        return 0;
    return term_enter(spool, spool->term, cluster->err);
}

/* A fault in the files is the writer's to report. */
static int reload_if_due(struct standby *standby)
{
    struct cluster *cluster = standby->cluster;
    const bool is_current = clock_ms() < standby->next_reload &&
                            text_equal(cluster->config.spool.host, cluster->spool.facts.host);
    cluster->now = clock_now();
    if (is_current)
        return 0;

    standby->next_reload = clock_ms() + RELOAD_MS;
    if (configuration_load(&cluster->spool, &cluster->source, &cluster->config, cluster->now,
                           &(struct error){ 0 }, cluster->err) < 0)
        return -1;
    return succession_check(cluster, cluster->err);
}

/*
 * A takeover that is under way changes its folder as it goes. Some file systems let each machine
 * date its own writes, so a change that has been seen counts for more than its date.
 */
static int measure_silence(struct standby *standby, int64_t server_now_ms)
{
    struct cluster *cluster = standby->cluster;
    const struct spool *spool = &cluster->spool;
    if (term_newest(spool, &standby->newest, cluster->err) < 0)
        return -1;

    int64_t last_sign_ms = coherence_change_ms(spool, SPOOL_HEARTBEAT);
    if (standby->newest > spool->term)
        last_sign_ms =
            max64(last_sign_ms, coherence_change_ms(spool, term_path(standby->newest).text));

    if (standby->last_sign_ms && last_sign_ms != standby->last_sign_ms)
        standby->sign_seen_at = clock_ms();
    standby->last_sign_ms = last_sign_ms;
    standby->silence_ms = standby->sign_seen_at ? clock_ms() - standby->sign_seen_at
                                                : llabs(server_now_ms - last_sign_ms);

    const bool is_overdue =
        standby->silence_ms >= cluster->config.cluster.takeover_after * SECOND_MS;
    standby->overdue_looks = is_overdue ? standby->overdue_looks + 1 : 0;
    return 0;
}

/* This process is this machine's standby, so a claim of this machine's has been given up. */
static bool is_claimed_by_another(const struct standby *standby)
{
    const struct spool *spool = &standby->cluster->spool;
    if (standby->newest <= spool->term)
        return false;

    struct pool pool = { 0 };
    const char *claimant = takeover_claimant(spool, standby->newest, &pool);
    const bool is_anothers = claimant && !text_equal(claimant, own_host_name(&pool));
    pool_free(&pool);
    return is_anothers;
}

static enum decision take_over_because(struct standby *standby, const char *cause)
{
    standby->cause = cause;
    return DECISION_TAKE_OVER;
}

static enum decision decide_by_silence(struct standby *standby)
{
    if (standby->overdue_looks >= OVERDUE_LOOKS)
        return take_over_because(standby, "which has been silent for too long");
    return standby->orders->stays || standby->overdue_looks ? DECISION_WAIT : DECISION_LEAVE;
}

enum writer { WRITER_ALIVE, WRITER_LEFT, WRITER_DEAD };

/* NFS keeps the lock of a machine that has lost power, which then counts as alive but silent. */
static enum writer examine_writer(const struct standby *standby)
{
    const struct spool *spool = &standby->cluster->spool;
    struct heartbeat heartbeat = { 0 };
    heartbeat_read(spool, &heartbeat);
    const bool has_left = !heartbeat.pid;
    pool_free(&heartbeat.pool);

    if ((!has_left && standby->silence_ms < DEAD_SILENCE_MS) || lock_is_held(spool, LOCK_RUNNER))
        return WRITER_ALIVE;
    return has_left ? WRITER_LEFT : WRITER_DEAD;
}

static enum decision decide_for_runs(struct standby *standby)
{
    if (clock_ms() < standby->next_runs_look)
        return DECISION_WAIT;

    enum left_runs runs = LEFT_RUNS_NONE;
    if (left_runs_examine(standby->cluster, clock_ms() - standby->began, &runs) < 0)
        return DECISION_FAILED;
    standby->next_runs_look = runs == LEFT_RUNS_NONE ? NEVER : clock_ms() + RUNS_LOOK_MS;
    return runs == LEFT_RUNS_NEED_A_PASS ? take_over_because(standby, "for the jobs that run here")
                                         : DECISION_WAIT;
}

/* Tries a pass in memory. A job that merely waits would have two machines take turns for ever. */
static int find_work(struct cluster *cluster)
{
    if (succession_configure_here(cluster) < 0)
        return -1;

    struct view view;
    int found = view_load(&view, cluster, VIEW_ALL, NULL);
    if (!found) {
        const int64_t unfinished = view.state.unfinished;
        const struct ledger ledger = { .state = &view.state, .now = cluster->now };
        const struct outlook outlook = scheduler_pass(view_scheduler(&view), &ledger);
        found = view.state.active.count || view.state.unfinished != unfinished ||
                outlook.wake != NEVER || outlook.awaits_reports ||
                config_has_kubernetes(&cluster->config);
    }
    view_free(&view);
    return found;
}

/* A dispatcher that has left of its own accord has done all that could be done at the time. */
static enum decision decide_when_vacant(struct standby *standby, enum writer writer)
{
    struct cluster *cluster = standby->cluster;
    if (inbox_has_entries(&cluster->spool))
        return take_over_because(standby, "which has no dispatcher");
    if (writer == WRITER_LEFT && standby->has_seen_writer)
        return DECISION_LEAVE;

    const int has_work = find_work(cluster);
    if (has_work < 0)
        return DECISION_FAILED;
    return has_work ? take_over_because(standby, "which has no dispatcher") : DECISION_LEAVE;
}

static enum decision decide_for_personal(struct standby *standby)
{
    const enum writer writer = examine_writer(standby);
    if (writer != WRITER_ALIVE)
        return decide_when_vacant(standby, writer);

    standby->has_seen_writer = true;
    const enum decision for_runs = decide_for_runs(standby);
    return for_runs == DECISION_WAIT ? decide_by_silence(standby) : for_runs;
}

static enum decision decide(struct standby *standby)
{
    struct cluster *cluster = standby->cluster;
    int64_t server_now_ms = 0;
    const int present = standby_file_renew(&standby->file, &server_now_ms, cluster->err);
    if (present <= 0)
        return present < 0 ? DECISION_FAILED : DECISION_DISMISSED;
    if (reload_if_due(standby) < 0 || measure_silence(standby, server_now_ms) < 0)
        return DECISION_FAILED;

    if (is_claimed_by_another(standby))
        return decide_by_silence(standby);
    if (cluster_is_on_spool_host(cluster))
        return take_over_because(standby, NULL);
    return cluster->spool.facts.shared ? decide_by_silence(standby) : decide_for_personal(standby);
}

static int take_over(struct standby *standby)
{
    struct cluster *cluster = standby->cluster;
    struct spool *spool = &cluster->spool;
    const char *former = spool->facts.host;
    const int64_t last = max64(max64(standby->newest, spool->term), standby->orders->outdated);

    const int taken = takeover_run(spool, last + 1, cluster->err);
    standby_file_note_failure(&standby->file, taken < 0 ? cluster->err->text : NULL);

    /* A follower outlasts a failure of the system, such as a full disk, since that may well end. */
    if (taken < 0 && standby->orders->stays && cluster->err->code) {
        standby->next_try = clock_ms() + RETRY_MS;
        return 0;
    }
    if (taken > 0 && !text_equal(former, spool->facts.host))
        cluster_log(cluster, "%s has taken over from %s, %s", spool->facts.host, former,
                    standby->cause);
    return taken;
}

/* Takes one look, and acts on it. Returns false to go on waiting. */
static bool look(struct standby *standby, enum standby_end *end)
{
    struct cluster *cluster = standby->cluster;
    *end = STANDBY_FAILED;
    if (spool_read_identity_anew(&cluster->spool, cluster->err) < 0)
        return true;

    int entered = enter_if_ours(cluster, standby->orders);
    const enum decision decision = entered ? DECISION_WAIT : decide(standby);
    if (decision == DECISION_TAKE_OVER && clock_ms() >= standby->next_try)
        entered = take_over(standby);

    /* A takeover that is no longer due has not failed. */
    if (decision != DECISION_TAKE_OVER && standby->next_try) {
        standby_file_note_failure(&standby->file, NULL);
        standby->next_try = 0;
    }

    if (entered > 0)
        *end = STANDBY_IN_TERM;
    else if (decision == DECISION_LEAVE)
        *end = STANDBY_NEEDLESS;
    else if (decision == DECISION_DISMISSED)
        *end = STANDBY_DISMISSED;
    return entered || decision == DECISION_FAILED || *end != STANDBY_FAILED;
}

static enum standby_end stand_by(struct standby *standby)
{
    const struct spool *spool = &standby->cluster->spool;
    const int64_t deadline = standby->orders->deadline;
    enum standby_end end = STANDBY_FAILED;
    while (clock_ms() < deadline && !spool_is_orphaned(spool) && !pass_is_superseded(spool)) {
        if (look(standby, &end))
            return end;
        (void)poll(NULL, 0, clock_timeout(min64(deadline, clock_ms() + LOOK_MS)));
    }
    return STANDBY_DISMISSED;
}

enum standby_end standby_await_term(struct cluster *cluster, const struct standby_orders *orders)
{
    const int entered = enter_if_ours(cluster, orders);
    if (entered)
        return entered < 0 ? STANDBY_FAILED : STANDBY_IN_TERM;

    struct standby standby = {
        .cluster = cluster,
        .orders = orders,
        .began = clock_ms(),
        .has_seen_writer = orders->was_deposed,
        .next_runs_look = orders->was_deposed ? clock_ms() + RUNS_LOOK_MS : 0,
    };
    if (spool_read_identity_anew(&cluster->spool, cluster->err) < 0 || reload_if_due(&standby) < 0)
        return STANDBY_FAILED;

    const int alone =
        standby_file_begin(&standby.file, &cluster->spool, &cluster->pool, cluster->err);
    if (alone <= 0)
        return alone < 0 ? STANDBY_FAILED : STANDBY_DISMISSED;

    standby_file_note_failure(&standby.file, NULL);
    const enum standby_end end = stand_by(&standby);
    standby_file_end(&standby.file);
    return end;
}
