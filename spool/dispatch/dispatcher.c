#include "spool/dispatch/dispatcher.h"

#include <poll.h>
#include <unistd.h>

#include "core/base/processes/fresh.h"
#include "core/host/systemd/shelter.h"
#include "spool/client/passes/kick.h"
#include "spool/dispatch/handover/standby.h"
#include "spool/dispatch/loop.h"
#include "spool/dispatch/watchdog.h"
#include "spool/store/inbox/inbox.h"
#include "spool/store/lock.h"
#include "spool/store/term/term.h"
#include "spool/store/upgrade.h"

enum { REST_FACTOR = 5, LONGEST_REST_MS = 5 * SECOND_MS };

struct dispatcher {
    struct cluster *cluster;
    bool follow;
    int64_t deadline;
    bool kicked;                 /* a command has started it, and no timer */
    struct pass_outcome outcome; /* of its last pass */
    bool was_deposed;            /* that ended with its term */
};

/* Opens the spool, and becomes whoever may write to it. */
static int prepare(struct cluster *cluster)
{
    const struct site_facts *facts = &cluster->spool.facts;
    if (cluster_open_spool(cluster) < 0)
        return -1;
    if (spool_upgrade(&cluster->spool, cluster->err) < 0)
        return -1;
    if (chdir("/") < 0)
        return error_sys(cluster->err, "cannot enter /");

    /* The configuration names commands to run, and only a service account is trusted with root. */
    if (spool_act_as_self(cluster->err) < 0)
        return -1;
    if (!getuid() && facts->owner && !facts->shared)
        return identity_assume(identity_of(&cluster->identities, facts->owner), cluster->err);
    return spool_act_as_owner(&cluster->spool, cluster->err);
}

/* Returns false if it is time to leave instead. `mark` is that of the dispatcher's start. */
static bool rest_until(const struct dispatcher *dispatcher, int64_t wake, int64_t mark)
{
    const struct spool *spool = &dispatcher->cluster->spool;
    (void)poll(NULL, 0, clock_timeout(min64(wake, dispatcher->deadline)));
    return clock_ms() < dispatcher->deadline && mark == lock_dismissal_mark(spool) &&
           !spool_is_orphaned(spool);
}

/* A deposed writer may fail in any way, or find its lock's file changed, before it asks. */
static bool is_deposed(const struct dispatcher *dispatcher)
{
    const struct spool *spool = &dispatcher->cluster->spool;
    struct error why;
    if (dispatcher->outcome.later_term)
        return true;
    return term_check(spool, &why) < 0 && why.kind == ERROR_TERM_OVER && !spool_is_orphaned(spool);
}

/* A follower outlasts a failure of the system, such as a full disk, since that may well end. */
static int run_passes(struct dispatcher *dispatcher)
{
    struct cluster *cluster = dispatcher->cluster;
    const int64_t mark = lock_dismissal_mark(&cluster->spool);
    for (bool has_failed = false;; has_failed = true) {
        const int64_t began = clock_ms();
        const int result =
            pass_run(cluster, dispatcher->follow, dispatcher->deadline, &dispatcher->outcome);
        if (result >= 0 || !dispatcher->follow || !cluster->err->code || is_deposed(dispatcher))
            return result;
        if (!has_failed)
            cluster_tell(cluster, "the pass stopped: %s; it will be tried again",
                         cluster->err->text);

        /* A large cluster is not dialled anew every second. */
        const int64_t ended = clock_ms();
        const int64_t rest = has_failed ? min64((ended - began) * REST_FACTOR, LONGEST_REST_MS) : 0;
        if (!rest_until(dispatcher, ended + max64(rest, SECOND_MS), mark))
            return -1;
    }
}

/* Returns 1 if another dispatcher has the spool, or nothing should follow this one. */
static int serve_term(struct dispatcher *dispatcher)
{
    struct cluster *cluster = dispatcher->cluster;
    struct lock runner;
    const int taken = lock_try(&runner, &cluster->spool, LOCK_RUNNER, cluster->err);
    if (taken <= 0)
        return taken < 0 ? -1 : 1;
    if (dispatcher->kicked)
        watchdog_start(cluster);

    const int result = run_passes(dispatcher);
    lock_release(&runner);
    return result < 0 ? error_prefix(cluster->err, "the pass stopped") : result;
}

/*
 * Returns as serve_term does. A dispatcher that is deposed stands by in its turn. So does one whose
 * spool has been put back to before a term that its hosts remember, and it then begins a later one.
 */
static int take_turn(struct dispatcher *dispatcher)
{
    struct cluster *cluster = dispatcher->cluster;
    for (;;) {
        const struct standby_orders orders = {
            .stays = dispatcher->follow,
            .deadline = dispatcher->deadline,
            .was_deposed = dispatcher->was_deposed,
            .outdated = dispatcher->outcome.later_term,
        };
        const enum standby_end end = standby_await_term(cluster, &orders);
        if (end == STANDBY_FAILED)
            return orders.was_deposed && cluster->err->kind == ERROR_CANNOT_TAKE_OVER ? 1 : -1;
        if (end != STANDBY_IN_TERM)
            return end == STANDBY_DISMISSED;

        dispatcher->outcome.later_term = 0;
        const int result = serve_term(dispatcher);
        dispatcher->was_deposed = result != 0 && is_deposed(dispatcher);
        term_leave(&cluster->spool);
        if (!dispatcher->was_deposed)
            return result;

        /* Two spools of one name would otherwise outbid each other without a pause. */
        if (orders.outdated)
            (void)poll(NULL, 0, LONGEST_REST_MS);
    }
}

int dispatcher_run(struct cluster *cluster, bool follow, int64_t deadline)
{
    struct dispatcher dispatcher = {
        .cluster = cluster,
        .follow = follow,
        .deadline = deadline,
        .kicked = getenv(KICKED_VARIABLE) != NULL,
    };
    if (dispatcher.kicked && unsetenv(KICKED_VARIABLE) == 0)
        fresh_start();
    if (dispatcher.kicked)
        shelter_share();
    if (prepare(cluster) < 0)
        return -1;

    /*
     * A command that found the lock taken just as we left has started nobody: so look once more.
     * A shared spool has a timer for that, and its inbox may hold requests that must wait.
     */
    int result = 0;
    do
        result = take_turn(&dispatcher);
    while (!result && follow && !cluster->spool.facts.shared && clock_ms() < deadline &&
           inbox_has_entries(&cluster->spool));
    watchdog_dismiss();

    /* Such a command expected a follower, which this is not, or no longer. */
    if (!result &&
        (inbox_has_entries(&cluster->spool) || (dispatcher.outcome.late_intake && !follow)))
        kick_if_possible(cluster);
    return result < 0 ? -1 : 0;
}
