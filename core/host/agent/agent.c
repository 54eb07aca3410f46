#include "core/host/agent/agent.h"
#include "core/host/agent/notification.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/base/processes/watchlist.h"
#include "core/base/version.h"
#include "core/discovery/probe.h"
#include "core/host/agent/hardware_scan.h"
#include "core/host/agent/lock_trial.h"
#include "core/host/agent/orphan.h"
#include "core/host/around/health_check.h"
#include "core/host/around/scratch.h"
#include "core/host/claims/host_root.h"
#include "core/host/claims/notice.h"
#include "core/host/claims/reserve.h"
#include "core/host/claims/room.h"
#include "core/host/claims/sample.h"
#include "core/host/claims/terms.h"
#include "core/host/staging/endpoint.h"
#include "core/host/supervisor/steps/start_failure.h"
#include "core/host/supervisor/supervisor.h"
#include "core/host/supervisor/wakeups.h"

enum {
    READ_BYTES = 64 * KIB,
    RECHECK_MS = 50,
    UNWATCHED_REVIEW_MS = 250,
    SILENT_REPORTS = 60, /* that may go unanswered before the pass is taken for gone */
    TROUBLED_REPORT_MS = SECOND_MS,
    MOST_DESCRIPTORS = 512, /* past which no more claims are held open */
    RETIREMENTS_PER_SWEEP = 10000,
    SCRATCH_SWEEP_MS = 10 * MINUTE * SECOND_MS,
};

/* What this pass has been told of a claim. */
struct told {
    struct run_key key;
    bool result;
    struct notice_told notice;
    int64_t supervisor; /* its pid, once known */
    int held; /* the claim, in case it is removed between its supervisor's end and our look; or -1
               */
};

struct agent {
    struct pool pool;
    struct hello hello;
    struct claims claims;
    struct words incarnations; /* that this pass has been told of */
    int64_t lease;             /* as the pass last renewed it */
    bool greeted, spent;
    int watch; /* inotify; -1 where the user has no instance left */
    struct buf in, out;
    struct watchlist watchlist;
    VEC(struct told) told;
    struct load_meter meter;
    struct hardware_scan scan;
    struct health_check health;
    int64_t next_report, next_review, next_refresh, last_heard;
    int64_t next_scratch_sweep;
    int64_t retirements;
    struct error *err;
};

static struct told *told_of(const struct agent *agent, struct run_key key)
{
    for (size_t i = 0; i < agent->told.count; i++)
        if (run_key_equal(agent->told.items[i].key, key))
            return &agent->told.items[i];
    return NULL;
}

static void forget(struct agent *agent, struct run_key key)
{
    struct told *told = told_of(agent, key);
    if (told) {
        file_close(&told->held);
        *told = agent->told.items[--agent->told.count];
    }
}

static void hold(const struct agent *agent, struct told *told, const char *path)
{
    int fd = openat(agent->claims.dir, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fd < MOST_DESCRIPTORS) {
        file_close(&told->held);
        told->held = fd;
    } else {
        file_close(&fd);
    }
}

static void say_facts(struct agent *agent)
{
    struct message facts = message_of(MESSAGE_FACTS, (struct run_key){ 0 });
    facts.as.facts = (struct host_facts){
        .incarnation = agent->claims.incarnation,
        .cpus = probe_cpus(),
        .memory = probe_memory(),
        .uid = geteuid(),
        .noexec = host_root_is_noexec(agent->claims.root),
        .annex = agent->claims.annex,
    };
    message_write(&agent->out, &facts);
    words_add(&agent->incarnations, &agent->pool, agent->claims.incarnation);
}

/* Makes up for whatever has been removed from the directory. */
static int recover(struct agent *agent)
{
    if (claims_recover(&agent->claims, agent->err) < 0)
        return -1;
    if (!words_have(&agent->incarnations, agent->claims.incarnation)) {
        (void)terms_note(&agent->claims, agent->hello.term, &(struct error){ 0 });
        say_facts(agent);
    }
    (void)claims_renew_lease(&agent->claims, agent->lease, &(struct error){ 0 });
    return 0;
}

static void say_running(struct agent *agent, struct run_key key, struct running running)
{
    struct message message = message_of(MESSAGE_RUNNING, key);
    message.as.running = running;
    message_write(&agent->out, &message);
    vec_push(&agent->told, (struct told){ .key = key, .held = -1 });
}

static void say_result(struct agent *agent, struct run_key key, const struct result *result)
{
    struct message message = message_of(MESSAGE_RESULT, key);
    if (result->cause == CAUSE_HOST_DIR)
        agent->next_report = 0; /* so that the pass stops sending jobs */
    message.as.result = *result;
    message.as.result.finished = result->finished ? max64(clock_now() - result->finished, 0) : 0;
    message_write(&agent->out, &message);
}

/* Writes the result of a run that has no supervisor. The pass is told even if that fails. */
static void conclude(struct agent *agent, struct run_key key, struct run_claim *claim,
                     struct result result)
{
    struct message message = message_of(MESSAGE_RESULT, key);
    result.finished = result.finished ? result.finished : clock_now();
    result.hosts = claim->running.hosts;
    message.as.result = claim->result = result;
    claim->has_result = true;
    struct error ignored;
    claim_append(&agent->claims, claim, &message, &ignored);
}

/* The result of a run that got no supervisor. */
static struct result false_start(const struct agent *agent, const struct error *failure,
                                 struct pool *pool)
{
    struct error lack;
    if (room_check(&agent->claims, &lack) < 0)
        return (struct result){ .cause = CAUSE_HOST_DIR, .reason = pool_text(pool, lack.text) };

    const bool passing = room_is_lacking(failure->code) || failure->code == ENOENT;
    return (struct result){ .cause = passing ? CAUSE_HOST_DIR : CAUSE_BAD_HOST,
                            .reason = pool_text(pool, failure->text) };
}

/* With an epilog to run, the result waits for a stand-in, so that the job keeps its slots. */
static void conclude_orphan(struct agent *agent, struct run_key key, struct run_claim *claim,
                            struct pool *pool)
{
    struct result result = orphan_clear(&agent->claims, key, claim);
    struct error failure;
    if (orphan_needs_stand_in(claim)) {
        hardware_scan_expect_job(&agent->scan, &agent->out);
        claim->supervised = orphan_hand_over(&agent->claims, key, claim, &result, &failure) == 0;
        if (claim->supervised)
            return;
        if (claim->running.around.epilog.count)
            result.epilog_failure = pool_printf(pool, "the epilog was not run: %s", failure.text);
    }

    conclude(agent, key, claim, result);
    agent->next_scratch_sweep = 0;
}

/* Reads a claim, first putting it back if the pass has been told of it. */
static int read_live(struct agent *agent, struct run_key key, struct run_claim *claim,
                     struct pool *pool)
{
    const struct claims *claims = &agent->claims;
    const struct told *told = told_of(agent, key);
    if (claim_read(claims, CLAIMS_LIVE, key, claim, pool, agent->err) < 0)
        return -1;
    if (claim->exists || !told || told->result)
        return 0;

    /* An agent that overlaps with this one may have retired it. */
    if (claim_read(claims, CLAIMS_PAST, key, claim, pool, agent->err) < 0 || claim->exists)
        return claim->exists ? 0 : -1;

    claims_restore_from_twins(claims);
    if (reserves_restore_claims(claims, agent->err) < 0 ||
        (told->held >= 0 && claim_restore(claims, key, told->held, agent->err) < 0) ||
        claim_read(claims, CLAIMS_LIVE, key, claim, pool, agent->err) < 0)
        return -1;
    if (!claim->exists && told->held < 0)
        conclude(agent, key, claim, (struct result){ .cause = CAUSE_LOST, .reason = LOSS_BY_WIPE });
    return 0;
}

/* Reads a claim and settles it if its supervisor is gone. The caller holds the lock. */
static int judge(struct agent *agent, struct run_key key, struct run_claim *claim,
                 struct pool *pool)
{
    if (read_live(agent, key, claim, pool) < 0)
        return -1;
    if (!claim->exists || claim->supervised || claim->has_result)
        return 0;

    if (claim->has_running) {
        conclude_orphan(agent, key, claim, pool);
    } else if (told_of(agent, key)) {
        const struct error failure = { .text = "its supervisor could not start" };
        conclude(agent, key, claim, false_start(agent, &failure, pool));
    } else {
        claim->exists = false; /* an agent died before it forked: the pass will ask again */
        claim_retire(&agent->claims, key, false);
    }
    return 0;
}

static void report(struct agent *agent, struct run_key key, const struct run_claim *claim)
{
    if (!told_of(agent, key) && claim->has_result)
        vec_push(&agent->told, (struct told){ .key = key, .held = -1 });
    else if (!told_of(agent, key) && claim->exists)
        say_running(agent, key,
                    (struct running){ .hosts = claim->running.hosts,
                                      .grants = claim->running.grants,
                                      .uid = claim->running.uid,
                                      .spec = claim->running.spec,
                                      .heard = claim->heard });

    struct told *told = told_of(agent, key);
    if (claim->has_result && !told->result) {
        say_result(agent, key, &claim->result);
        told->result = true;
    }

    if (told && !told->result) {
        told->supervisor = claim->running.pid;
        hold(agent, told, claim_path(CLAIMS_LIVE, key).text);
    }
    if (told)
        notice_relay(&told->notice, key, claim, agent->hello.report_ms, &agent->out);
}

/* Fails if a later pass has greeted this host. The pass is told so, if it is still listening. */
static int check_term(struct agent *agent)
{
    struct message message = message_of(MESSAGE_OUTDATED, (struct run_key){ 0 });
    if (terms_latest(&agent->claims, &message.as.outdated.term, agent->err) < 0)
        return -1;
    if (message.as.outdated.term <= agent->hello.term)
        return 0;

    message_write(&agent->out, &message);
    (void)file_write_all(STDOUT_FILENO, agent->out.data, agent->out.length);
    return error_set(agent->err, "another dispatcher has taken over");
}

typedef int claim_action(struct agent *agent, const struct message *message,
                         struct run_claim *claim, struct pool *pool);

/* Judges the message's claim, acts on it, and tells the pass what is new. */
static int with_claim(struct agent *agent, const struct message *message, claim_action *act)
{
    struct pool pool = { 0 };
    struct run_claim claim;
    int result = recover(agent);
    if (!result)
        result = claims_lock(&agent->claims, agent->err);
    if (!result && act)
        result = check_term(agent);
    if (!result)
        result = judge(agent, message->key, &claim, &pool);
    if (!result && !claim.exists && act)
        result = claim_read(&agent->claims, CLAIMS_PAST, message->key, &claim, &pool, agent->err);
    if (!result && act)
        result = act(agent, message, &claim, &pool);
    if (!result)
        report(agent, message->key, &claim);
    claims_unlock(&agent->claims);
    pool_free(&pool);
    return result;
}

static int review(struct agent *agent, const char *name)
{
    struct message about = message_of(MESSAGE_RUNNING, (struct run_key){ 0 });
    if (!run_key_parse(&about.key, name))
        return 0;
    const struct told *told = told_of(agent, about.key);
    return told && told->result ? 0 : with_claim(agent, &about, NULL);
}

/* Adds the runs whose claims have gone, though the pass awaits their results. */
static void add_missing(const struct agent *agent, struct words *names, struct pool *pool)
{
    for (size_t i = 0; i < agent->told.count; i++) {
        const struct told *told = &agent->told.items[i];
        const struct claim_path path = claim_path(CLAIMS_LIVE, told->key);
        if (!told->result && faccessat(agent->claims.dir, path.text, F_OK, 0) < 0)
            words_add(names, pool, pool_text(pool, run_key_name(told->key).text));
    }
}

static int review_all(struct agent *agent)
{
    if (recover(agent) < 0)
        return -1;
    claims_restore_from_twins(&agent->claims);

    /* The folder may be a new one. */
    struct pool pool = { 0 };
    const char *live = path_join(&pool, agent->claims.path, CLAIMS_LIVE);
    if (agent->watch >= 0 && inotify_add_watch(agent->watch, live, IN_CLOSE_WRITE | IN_DELETE) < 0)
        file_close(&agent->watch);

    struct words names = { 0 };
    int result = file_list(agent->claims.dir, CLAIMS_LIVE, &names, &pool, agent->err);
    add_missing(agent, &names, &pool);
    for (size_t i = 0; !result && i < names.count; i++)
        result = review(agent, names.items[i]);
    pool_free(&pool);
    agent->next_review =
        clock_ms() + (agent->watch < 0 ? UNWATCHED_REVIEW_MS : agent->hello.report_ms);
    return result;
}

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

static int report_past(struct agent *agent)
{
    struct pool pool = { 0 };
    struct words names = { 0 };
    int result = file_list(agent->claims.dir, CLAIMS_PAST, &names, &pool, agent->err);
    for (size_t i = 0; !result && i < names.count; i++) {
        struct run_key key;
        struct run_claim claim = { 0 };
        if (run_key_parse(&key, names.items[i]))
            result = claim_read(&agent->claims, CLAIMS_PAST, key, &claim, &pool, agent->err);

        /* Those have been acted on, and the host may have been mended since. */
        claim.result.prolog_failure = claim.result.epilog_failure = NULL;
        if (claim.has_result)
            say_result(agent, key, &claim.result);
    }

    pool_free(&pool);
    return result;
}

static void report_load(struct agent *agent)
{
    struct buf load = { 0 };
    struct error failure;

    /* The script's words come first, so that they can stand in for ours. */
    if (agent->hello.load_script.count &&
        probe_script(&agent->hello.load_script, &load, &failure) < 0)
        buf_add_text(&load, " load_script=failed");
    probe_load(&agent->meter, &load);
    hardware_scan_add_load(&agent->scan, &load);

    struct buf samples = { 0 };
    for (size_t i = 0; i < agent->told.count; i++)
        sample_collect(&agent->claims, agent->told.items[i].key, &samples);

    /* A directory that has just been cleared is no trouble: the next review makes it again. */
    struct error lack;
    const bool troubled = room_check(&agent->claims, &lack) < 0 && lack.code != ENOENT;
    struct message message = message_of(MESSAGE_LOAD, (struct run_key){ 0 });
    message.as.load = (struct load_report){
        .load = text_skip_blanks(buf_text(&load)),
        .clock_ms = clock_ms(),
        .time = clock_now(),
        .samples = samples.data,
        .trouble = troubled ? lack.text : NULL,
    };
    health_check_describe(&agent->health, &message.as.load);
    message_write(&agent->out, &message);
    buf_free(&load);
    buf_free(&samples);
    agent->next_report =
        clock_ms() + min64(agent->hello.report_ms, troubled ? TROUBLED_REPORT_MS : NEVER);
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
    if (hello->term && check_term(agent) < 0)
        return -1;
    if (hello->for_transfer)
        return 0;
    agent->watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    agent->hello.scratch_dir = pool_intern(&agent->pool, hello->scratch_dir);
    agent->next_scratch_sweep = 0;
    health_check_begin(&agent->health, hello, &agent->pool);

    say_facts(agent);
    hardware_scan_begin(&agent->scan, &agent->claims, hello, &agent->out);
    if ((hello->with_past && report_past(agent) < 0) || review_all(agent) < 0)
        return -1;
    report_load(agent);
    const struct message ready = message_of(MESSAGE_READY, message->key);
    message_write(&agent->out, &ready);
    return 0;
}

static int fork_supervisor(struct agent *agent, const struct message *message, struct error *err)
{
    int claim = claim_create(&agent->claims, message->key, err);
    if (claim < 0)
        return -1;

    const int result =
        supervisor_start(&agent->claims, &agent->scan, claim, message, agent->lease, err);

    /* Its name may have gone already, and this descriptor would keep it locked. */
    if (!result) {
        char path[sizeof "/proc/self/fd/2147483647"];
        snprintf(path, sizeof path, "/proc/self/fd/%d", claim);
        say_running(agent, message->key, (struct running){ .hosts = message->as.start.hosts });
        hold(agent, vec_last(&agent->told), path);
    }
    file_close(&claim);
    return result;
}

static int start_unless_claimed(struct agent *agent, const struct message *message,
                                struct run_claim *claim, struct pool *pool)
{
    struct error failure;
    if (claim->exists) {
        forget(agent, message->key); /* the pass waits for an answer to every start */
        return 0;
    }

    /* A start that was sent before the pass heard of a wipe has not been carried out either. */
    const char *meant_for = message->as.start.incarnation;
    if (!meant_for || !words_have(&agent->incarnations, meant_for))
        conclude(
            agent, message->key, claim,
            (struct result){ .cause = CAUSE_LOST,
                             .reason = incarnation_loss(meant_for, agent->claims.incarnation) });
    else if (start_check(&message->as.start, &failure) < 0)
        conclude(
            agent, message->key, claim,
            (struct result){ .cause = CAUSE_REFUSED, .reason = pool_text(pool, failure.text) });
    else if (fork_supervisor(agent, message, &failure) < 0)
        conclude(agent, message->key, claim, false_start(agent, &failure, pool));
    return 0;
}

static int pass_on_order(struct agent *agent, const struct message *message,
                         struct run_claim *claim, struct pool *pool)
{
    if (!claim->exists && message->as.order.end) {
        /* A tombstone, in case the start is still on its way. */
        conclude(agent, message->key, claim, (struct result){ .ordered = true });
        return 0;
    }
    if (!claim->exists || claim->has_result)
        return 0;
    /* A supervisor that has not yet written its pid reads its orders after doing so. */
    if (claim_append(&agent->claims, claim, message, agent->err) < 0 ||
        claim_read(&agent->claims, CLAIMS_LIVE, message->key, claim, pool, agent->err) < 0)
        return -1;

    /* Its number may be another process's in a container that shares the directory. */
    const bool is_in_reach =
        incarnation_is_same_boot(claim->running.incarnation, agent->claims.incarnation);
    if (claim->supervised && is_in_reach && claim->running.pid > 1)
        (void)kill((pid_t)claim->running.pid, SIGNAL_NEW_ORDER); /* it may just have ended */

    /* The pass keeps a signal until the run has been reported again, with that in its claim. */
    if (message->as.order.signal && !message->as.order.end)
        forget(agent, message->key);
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
    if ((message->type == MESSAGE_ACK || message->type == MESSAGE_PING) && check_term(agent) < 0)
        return -1;

    switch (message->type) {
    case MESSAGE_HELLO:
        return on_hello(agent, message);
    case MESSAGE_START:
        hardware_scan_expect_job(&agent->scan, &agent->out);
        return with_claim(agent, message, start_unless_claimed);
    case MESSAGE_ORDER:
        return with_claim(agent, message, pass_on_order);
    case MESSAGE_ACK:
        forget(agent, message->key);
        claims_sweep(&agent->claims, ++agent->retirements % RETIREMENTS_PER_SWEEP == 0);
        claim_retire(&agent->claims, message->key, true);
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

static int read_closings(struct agent *agent)
{
    _Alignas(struct inotify_event) char events[4 * KIB];
    ssize_t count = read(agent->watch, events, sizeof events);
    for (ssize_t at = 0; at < count;) {
        const struct inotify_event *event = (const void *)(events + at);
        struct run_key key;

        /* Whoever is clearing the directory gets a moment to finish. */
        if (event->len && !(event->mask & IN_DELETE) && review(agent, event->name) < 0)
            return -1;
        /* The kernel reports the close of a killed supervisor before it drops the lock. */
        const struct told *told =
            event->len && run_key_parse(&key, event->name) ? told_of(agent, key) : NULL;
        if (!event->len || (told && !told->result))
            agent->next_review = min64(agent->next_review, clock_ms() + RECHECK_MS);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return 0;
}

static size_t count_runs(const struct agent *agent)
{
    size_t runs = 0;
    for (size_t i = 0; i < agent->told.count; i++)
        runs += !agent->told.items[i].result;
    return runs;
}

/* Returns 1 to go on, or 0 when the pass has gone. */
static int serve_once(struct agent *agent)
{
    if (flush(agent) < 0)
        return -1;
    if (clock_ms() >= agent->next_scratch_sweep)
        sweep_scratch(agent);

    int64_t wake = min64(min64(agent->next_report, agent->next_review), agent->scan.next_check);
    wake = min64(wake, health_check_watch(&agent->health, count_runs(agent), &agent->watchlist));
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
    if ((watchlist_is_ready(&agent->watchlist, agent->watch) && read_closings(agent) < 0) ||
        (clock_ms() >= agent->next_review && review_all(agent) < 0))
        return -1;

    const bool has_checked = health_check_tend(&agent->health, &agent->watchlist);
    if (hardware_scan_tend(&agent->scan, &agent->out) || has_checked ||
        clock_ms() >= agent->next_report)
        report_load(agent);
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
        forget(&agent, agent.told.items[0].key);
    vec_free(&agent.told);
    pool_free(&agent.pool);
    return result;
}
