#include "core/host/agent/agent.h"

#include <errno.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/base/version.h"
#include "core/host/agent/host_report.h"
#include "core/host/agent/lock_trial.h"
#include "core/host/agent/notification.h"
#include "core/host/agent/review.h"
#include "core/host/agent/runs.h"
#include "core/host/agent/told.h"
#include "core/host/around/scratch.h"
#include "core/host/claims/reserve.h"
#include "core/host/claims/terms.h"
#include "core/host/staging/endpoint.h"

enum {
    READ_BYTES = 64 * KIB,
    SILENT_REPORTS = 60, /* that may go unanswered before the pass is taken for gone */
    SCRATCH_SWEEP_MS = 10 * MINUTE * SECOND_MS,
};

/* A run whose result is still to come may have a stand-in, whose epilog is to see its scratch. */
static void sweep_scratch(struct agent *agent)
{
    struct pool pool = { 0 };
    struct words spared = { 0 };
    for (size_t i = 0; i < agent->told.count; i++)
        if (!agent->told.items[i].result)
            words_add(&spared, &pool,
                      pool_text(&pool, scratch_name(agent->told.items[i].key).text));

    scratch_sweep(&agent->claims, agent->hello.scratch_dir, &spared);
    agent->next_scratch_sweep = clock_ms() + SCRATCH_SWEEP_MS;
    pool_free(&pool);
}

static int on_hello(struct agent *agent, const struct message *message)
{
    const struct hello *hello = &message->as.hello;
    agent->hello.report_ms = min64(max64(hello->report_ms, RECHECK_MS), (int64_t)HOUR * SECOND_MS);
    for (size_t i = 0; i < hello->load_script.count; i++)
        words_add(&agent->hello.load_script, &agent->pool,
                  pool_text(&agent->pool, hello->load_script.items[i]));
    if (claims_open(&agent->claims, hello, agent->err) < 0)
        return -1;
    agent->greeted = true;

    /* A disk that has turned read-only cannot note it, and still has jobs to report and to stop. */
    agent->hello.term = hello->term;
    (void)terms_note(&agent->claims, hello->term, &(struct error){ 0 });
    if (hello->term && review_term(agent) < 0)
        return -1;
    if (hello->for_transfer)
        return 0;
    agent->watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    agent->hello.scratch_dir = pool_intern(&agent->pool, hello->scratch_dir);
    agent->next_scratch_sweep = 0;
    health_check_begin(&agent->health, hello, &agent->pool);

    host_report_facts(agent);
    hardware_scan_begin(&agent->scan, &agent->claims, hello, &agent->out);
    if ((hello->with_past && review_past(agent) < 0) || review_all(agent) < 0)
        return -1;
    host_report_load(agent);
    const struct message ready = message_of(MESSAGE_READY, message->key);
    message_write(&agent->out, &ready);
    return 0;
}

static int flush(struct agent *agent)
{
    int result = file_write_all(STDOUT_FILENO, agent->out.data, agent->out.length);
    buf_clear(&agent->out);
    /* A pass that has stopped listening may still have sent what we have not read. */
    return result < 0 && errno != EPIPE ? error_sys(agent->err, "cannot write to the pass") : 0;
}

/* What has been said goes out first, since the file may be on a mount that hangs. */
static int on_trial(struct agent *agent, struct message message)
{
    struct error failure;
    if (flush(agent) < 0)
        return -1;
    lock_trial_run(&message.as.trial, &failure);
    message_write(&agent->out, &message);
    return 0;
}

/* Where the disk will not take it, each supervisor is told. Failing that, leases run out. */
static void renew_leases(struct agent *agent, int64_t heard)
{
    struct error ignored;
    agent->lease = max64(agent->lease, heard);
    if (claims_renew_lease(&agent->claims, heard, &ignored) == 0)
        return;

    for (size_t i = 0; i < agent->told.count; i++) {
        const struct told *told = &agent->told.items[i];
        reserve_renew_lease(&agent->claims, told->key, told->supervisor, heard);
    }
}

static int on_message(struct agent *agent, const struct message *message)
{
    if (agent->greeted == (message->type == MESSAGE_HELLO))
        return error_set(agent->err, "the pass must say hello first, and once");
    if ((message->type == MESSAGE_ACK || message->type == MESSAGE_PING) && review_term(agent) < 0)
        return -1;

    switch (message->type) {
    case MESSAGE_HELLO:
        return on_hello(agent, message);
    case MESSAGE_START:
        return runs_start(agent, message);
    case MESSAGE_ORDER:
        return runs_order(agent, message);
    case MESSAGE_ACK:
        runs_retire(agent, message->key);
        return 0;
    case MESSAGE_TRIAL:
        return on_trial(agent, *message);
    case MESSAGE_TRANSFER:
        agent->spent = true;
        return endpoint_serve(&agent->claims, message, agent->err);
    case MESSAGE_NOTIFY:
        agent->spent = true;
        return notification_run(&message->as.start, agent->err);
    case MESSAGE_PING:
        renew_leases(agent, message->as.load.clock_ms);
        return 0;
    default:
        return error_set(agent->err, "the pass sent a message that only agents send");
    }
}

/* Returns 1 while the input goes on, and 0 at its end. */
static int read_input(struct agent *agent)
{
    ssize_t count = read(STDIN_FILENO, buf_reserve(&agent->in, READ_BYTES), READ_BYTES);
    if (count <= 0)
        return count < 0 ? error_sys(agent->err, "cannot read from the pass") : 0;

    buf_resize(&agent->in, agent->in.length + (size_t)count);
    agent->last_heard = clock_ms();
    struct record_cursor cursor = record_cursor_of(&agent->in);
    struct record record;
    int found = 0;
    while ((found = record_next(&cursor, &record, agent->err)) > 0) {
        struct pool pool = { 0 };
        struct message message;
        bool failed = message_read(&message, &record, &pool, agent->err) < 0 ||
                      on_message(agent, &message) < 0;
        pool_free(&pool);
        if (failed)
            return -1;
    }

    buf_drop_front(&agent->in, (size_t)(cursor.at - agent->in.data));
    if (found < 0 || agent->in.length > (size_t)2 * MAX_RECORD_BYTES)
        return error_set(agent->err,
                         "this is not a pass speaking: only `weir dispatch` runs agents");
    return !agent->spent;
}

/* Returns 1 to go on, or 0 when the pass has gone. */
static int serve_once(struct agent *agent)
{
    if (flush(agent) < 0)
        return -1;
    if (clock_ms() >= agent->next_scratch_sweep)
        sweep_scratch(agent);

    int64_t wake = min64(min64(agent->next_report, agent->next_review), agent->scan.next_check);
    wake = min64(wake,
                 health_check_watch(&agent->health, told_count_running(agent), &agent->watchlist));
    watchlist_add(&agent->watchlist, STDIN_FILENO, POLLIN);
    watchlist_add(&agent->watchlist, agent->watch, POLLIN);
    if (watchlist_wait(&agent->watchlist, wake, agent->err) < 0)
        return -1;

    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    int more = watchlist_is_ready(&agent->watchlist, STDIN_FILENO) ? read_input(agent) : 1;
    if (more <= 0 || !agent->greeted)
        return more;
    if (claims_refresh_is_due(&agent->next_refresh))
        claims_keep_fresh(&agent->claims);
    if ((watchlist_is_ready(&agent->watchlist, agent->watch) && review_closings(agent) < 0) ||
        (clock_ms() >= agent->next_review && review_all(agent) < 0))
        return -1;

    const bool has_checked = health_check_tend(&agent->health, &agent->watchlist);
    if (hardware_scan_tend(&agent->scan, &agent->out) || has_checked ||
        clock_ms() >= agent->next_report)
        host_report_load(agent);
    return clock_ms() - agent->last_heard < SILENT_REPORTS * agent->hello.report_ms;
}

int agent_serve(struct error *err)
{
    struct agent agent = { .claims = { .dir = -1, .lock = -1 },
                           .watch = -1,
                           .next_report = NEVER,
                           .next_review = NEVER,
                           .next_scratch_sweep = NEVER,
                           .scan.next_check = NEVER,
                           .err = err };
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR || signal(SIGHUP, SIG_IGN) == SIG_ERR || chdir("/") < 0)
        return error_sys(err, "cannot set up");

    buf_printf(&agent.out, "\n" AGENT_GREETING "%d " WEIR_VERSION "\n", PROTOCOL_VERSION);
    int result = 1;
    while (result > 0)
        result = serve_once(&agent);
    file_close(&agent.watch);
    hardware_scan_free(&agent.scan);
    claims_close(&agent.claims);
    watchlist_free(&agent.watchlist);
    buf_free(&agent.in);
    buf_free(&agent.out);
    while (agent.told.count)
        told_forget(&agent, agent.told.items[0].key);
    vec_free(&agent.told);
    pool_free(&agent.pool);
    return result;
}
