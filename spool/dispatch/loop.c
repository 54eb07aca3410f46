#include "spool/dispatch/loop.h"

#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/policy/admit/admit.h"
#include "spool/client/passes/stall.h"
#include "spool/dispatch/backends.h"
#include "spool/dispatch/bookkeeping.h"
#include "spool/dispatch/commit.h"
#include "spool/dispatch/context.h"
#include "spool/dispatch/intake.h"
#include "spool/dispatch/owners.h"
#include "spool/dispatch/pass.h"
#include "spool/dispatch/reload.h"
#include "spool/store/cache/heartbeat.h"
#include "spool/store/inbox/inbox.h"
#include "spool/store/lock.h"

enum {
    POLL_MS = SECOND_MS, /* inotify does not see what another host writes */
    LINGER_MS = 300,     /* spares a loop of submissions a new follower for each */
    BATCH_MS = 10,       /* a stream of requests is taken in this often, and shares its syncs */
    QUICK_HOST_MS = 5,   /* a local agent answers within this */
    GATHER_FACTOR = 4,   /* hosts are awaited for this many times as long as scheduling took */
};

/* Times are on clock_ms. */
struct loop {
    struct pass pass;
    struct outlook outlook; /* of the last scheduling */
    struct heartbeat heartbeat;
    struct watchlist watchlist;
    int inbox_watch;       /* an inotify descriptor, or -1 */
    int64_t next_intake;   /* until then the inbox alone does not wake the loop; or 0 */
    int64_t gathers_until; /* then it schedules, even if some hosts have yet to answer */
    bool late_intake;      /* a request came after the first step */
};

static int renew_configuration(struct pass *pass)
{
    struct pass_context *context = &pass->context;
    const int reloaded = reload_if_changed(pass);
    context->ledger.now = context->cluster->now;
    if (reloaded <= 0)
        return reloaded;

    if (!context->steps)
        backends_connect(&pass->backends);
    return reload_publish(pass);
}

static int take_requests(struct loop *loop, const struct inbox_listing *listing)
{
    struct pass *pass = &loop->pass;
    const struct pass_context *context = &pass->context;
    const bool may_start_jobs =
        listing->entries.count || context->changed || context->ledger.now >= loop->outlook.wake;
    if (owners_refresh(&pass->owners, may_start_jobs) < 0)
        return -1;

    struct intake intake = {
        .cluster = context->cluster,
        .store = &pass->store,
        .ledger = &context->ledger,
        .last_read = pass->last_intake,
    };
    const int result = intake_run(&intake, listing);
    pass->last_intake = context->cluster->now;
    loop->late_intake |= context->steps && listing->entries.count;
    if (intake.took_control)
        backends_note_control(&pass->backends, intake.wants_hosts_retried);

    if (pass->store.dealt.count && context->follow)
        loop->next_intake = clock_ms() + BATCH_MS;
    else if (clock_ms() >= loop->next_intake)
        loop->next_intake = 0;
    return result;
}

/* The inbox is listed first, so that no request meets a configuration older than itself. */
static int take_news(struct loop *loop)
{
    struct cluster *cluster = loop->pass.context.cluster;
    struct inbox_listing listing = { 0 };
    int result = inbox_list(&cluster->spool, &listing, cluster->err);
    cluster->now = clock_now();

    if (!result)
        result = renew_configuration(&loop->pass);
    if (!result)
        result = take_requests(loop, &listing);
    inbox_listing_free(&listing);
    return result;
}

/* Waits for the back ends, and for whatever else is on the watchlist already. */
static int await_backends(struct loop *loop, int64_t deadline)
{
    struct pass *pass = &loop->pass;
    backends_watch(&pass->backends, &loop->watchlist);
    if (watchlist_wait(&loop->watchlist, deadline, pass->context.cluster->err) < 0)
        return -1;

    pass->context.ledger.now = clock_now();
    if (backends_receive(&pass->backends, &loop->watchlist) < 0)
        return -1;
    if (pass->context.later_term)
        return error_refuse(pass->context.cluster->err, ERROR_TERM_OVER, NULL,
                            "a host has heard from a later dispatcher");
    return 0;
}

static int await_events(struct loop *loop, int64_t deadline)
{
    if (!loop->next_intake)
        watchlist_add(&loop->watchlist, loop->inbox_watch, POLLIN);
    if (await_backends(loop, deadline) < 0)
        return -1;

    /* The next step lists the inbox, so what inotify says is thrown away. */
    char events[4 * KIB];
    bool has_more = watchlist_is_ready(&loop->watchlist, loop->inbox_watch);
    while (has_more)
        has_more = read(loop->inbox_watch, events, sizeof events) == sizeof events;
    return 0;
}

/* On an idle cluster whose hosts answer at once, one commit serves a request and its start. */
static int await_quick_hosts(struct loop *loop)
{
    struct pass *pass = &loop->pass;
    if (store_prepare_commit(&pass->store, pass->context.cluster->err) < 0)
        return -1;
    loop->gathers_until = clock_ms() + context_patience_ms(&pass->context);

    const int64_t until = pass->store.state.active.count ? 0 : clock_ms() + QUICK_HOST_MS;
    while (backends_are_gathering(&pass->backends) && clock_ms() < until)
        if (await_backends(loop, until) < 0)
            return -1;
    return 0;
}

/* A pass first waits for its hosts, so that the first to answer does not get all the work. */
static bool is_gathering(const struct loop *loop)
{
    return clock_ms() < loop->gathers_until && backends_are_gathering(&loop->pass.backends);
}

static void note_full_users(struct pass *pass)
{
    const struct fact_list *users = &pass->store.state.facts[EVENT_USER];
    struct buf full = { 0 };
    for (size_t i = 0; i < users->all.count; i++) {
        const struct user *user = (const struct user *)users->all.items[i];
        const char *uid = user->status.fact.name;
        if (user->pending &&
            user->pending >= pending_cap(&pass->context.cluster->config,
                                         identity_of(&pass->context.cluster->identities,
                                                     strtoll(uid, NULL, 10))))
            buf_printf(&full, "%s ", uid);
    }
    if (strcmp(buf_text(&full), buf_text(&pass->full_uids)) != 0)
        pass->context.next_status_file = 0;
    buf_free(&pass->full_uids);
    pass->full_uids = full;
}

static void schedule(struct loop *loop)
{
    struct pass_context *context = &loop->pass.context;
    const bool is_due = context->changed || context->ledger.now >= loop->outlook.wake;
    if (!is_due || is_gathering(loop))
        return;

    const int64_t began = clock_ms();
    loop->outlook = scheduler_pass(context->scheduler, &context->ledger);
    context->changed = false;
    context->schedulings++;
    note_full_users(&loop->pass);

    /* A pause keeps a large cluster from being scheduled anew for each few hosts that answer. */
    const int64_t ended = clock_ms();
    loop->gathers_until = max64(loop->gathers_until, ended + (ended - began) * GATHER_FACTOR);
}

/* Lowers `*wake` to when there will be something to do even if nothing happens. */
static int step(struct loop *loop, int64_t *wake)
{
    struct pass *pass = &loop->pass;
    if (take_news(loop) < 0 || (!pass->context.steps && await_quick_hosts(loop) < 0))
        return -1;
    if (backends_observe(&pass->backends) < 0)
        return -1;
    owners_review(&pass->owners);

    schedule(loop);
    if (commit_step(pass, wake) < 0)
        return -1;
    pass->context.steps++;
    power_commands_start(&pass->power_commands, &pass->context);
    bookkeeping_open_accounts(&pass->context);
    alerts_send(&pass->alerts, &pass->context,
                error_is_set(&pass->config_fault) ? pass->config_fault.text : NULL);

    if (loop->next_intake)
        *wake = min64(*wake, loop->next_intake);
    if (is_gathering(loop))
        *wake = min64(*wake, loop->gathers_until);
    else if (pass->context.changed)
        *wake = 0;
    return 0;
}

static bool is_settled(const struct pass *pass)
{
    return !pass->context.changed && backends_are_settled(&pass->backends);
}

static bool can_anything_happen(const struct loop *loop)
{
    const struct pass *pass = &loop->pass;
    const struct state *state = &pass->store.state;
    if (pass->context.cluster->spool.facts.shared)
        return true;
    if (state->cluster->sealed)
        return false;
    return state->active.count || loop->outlook.wake != NEVER || loop->outlook.awaits_reports ||
           backends_expect_news(&pass->backends);
}

bool pass_is_superseded(const struct spool *spool)
{
    struct stat program;
    return spool->facts.shared && stat("/proc/self/exe", &program) == 0 && !program.st_nlink;
}

/* Returns 0 when it is time to leave, and 1 if the spool has gone or the pass is dismissed. */
static int run_steps(struct loop *loop, int64_t deadline)
{
    struct pass *pass = &loop->pass;
    const struct spool *spool = &pass->context.cluster->spool;
    const int64_t mark = lock_dismissal_mark(spool);
    int64_t lingers_until = NEVER;

    while (!spool_is_orphaned(spool) && mark == lock_dismissal_mark(spool)) {
        const int64_t position = pass->store.journal.position;
        int64_t wake = NEVER;
        if (step(loop, &wake) < 0)
            return -1;
        const bool has_written = position != pass->store.journal.position;
        const bool settled = is_settled(pass);
        heartbeat_beat(spool, &loop->heartbeat, has_written || settled);

        const int64_t now = clock_ms();
        if (!settled || can_anything_happen(loop))
            lingers_until = NEVER;
        else if (has_written || lingers_until == NEVER)
            lingers_until = now + LINGER_MS;

        const int64_t leaves_at = min64(deadline, lingers_until);
        const bool is_over =
            pass->context.follow ? now >= leaves_at || pass_is_superseded(spool) : settled;
        if (is_over)
            return commit_status_file(pass);
        if (await_events(loop, min64(min64(wake, leaves_at), now + POLL_MS)) < 0)
            return -1;
    }
    return 1;
}

/* A failure is not reported, because without a watch, polling alone does the job. */
static int watch_inbox(struct cluster *cluster)
{
    const char *inbox = spool_file(&cluster->spool, SPOOL_INBOX, &cluster->pool);
    const int watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (watch >= 0)
        (void)inotify_add_watch(watch, inbox, IN_CREATE | IN_MOVED_TO);
    return watch;
}

int pass_run(struct cluster *cluster, bool follow, int64_t deadline, struct pass_outcome *outcome)
{
    struct loop loop = { .outlook.wake = NEVER, .inbox_watch = follow ? watch_inbox(cluster) : -1 };
    heartbeat_begin(&cluster->spool, &loop.heartbeat);
    int result = pass_open(&loop.pass, cluster, follow);

    /*
     * The first step writes the status file after a failure, to show that files can be written
     * again; and after a long gap, so that commands stop warning that no pass has run.
     */
    const bool is_overdue = llabs(clock_now() - loop.pass.last_intake) > PASS_OVERDUE_SECONDS / 2;
    if (!loop.heartbeat.failure && !is_overdue)
        loop.pass.context.next_status_file = clock_ms() + STATUS_FILE_MS;

    if (!result)
        result = run_steps(&loop, deadline);
    *outcome = (struct pass_outcome){ .late_intake = loop.late_intake,
                                      .later_term = loop.pass.context.later_term };

    pass_close(&loop.pass);
    heartbeat_end(&cluster->spool, &loop.heartbeat, result < 0 ? cluster->err->text : NULL);
    file_close(&loop.inbox_watch);
    watchlist_free(&loop.watchlist);
    return result;
}
