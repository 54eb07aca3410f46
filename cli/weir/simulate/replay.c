#include "cli/weir/simulate/replay.h"

#include <inttypes.h>
#include <unistd.h>

#include "conf/build/build.h"
#include "core/base/files/user_file.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "spool/client/history.h"

/* Times before this would read as "never started". */
static const int64_t FIRST_MONDAY = (int64_t)4 * DAY;

void replay_init(struct replay *replay, struct session *session)
{
    *replay = (struct replay){ session, .simulation = { &replay->state, &session->cluster.config,
                                                        .horizon = NEVER, .context = replay } };
    state_init(&replay->state);
    state_init(&replay->past);
}

void replay_free(struct replay *replay)
{
    trails_free(&replay->trails);
    view_free(&replay->view);
    state_free(&replay->state);
    state_free(&replay->past);
}

int replay_read_trace(struct replay *replay, const char *path)
{
    struct error *err = &replay->session->err;
    if (text_equal(path, "-"))
        return trace_read(&replay->trace, user_file_name(path), STDIN_FILENO, err);

    int fd = file_open(AT_FDCWD, path, O_RDONLY, 0, err);
    int result = fd < 0 ? -1 : trace_read(&replay->trace, path, fd, err);
    file_close(&fd);
    return result;
}

static struct true_run run_in_trace(void *context, const struct job *job)
{
    const struct trace_job *traced =
        &((const struct replay *)context)->trace.jobs.items[job->submission->id - 1];
    double cpu_ms = (double)max64(traced->cpu_time, 0) * (double)traced->slots * SECOND_MS;
    return (struct true_run){ traced->run_time, cpu_ms < 0x1p50 ? (int64_t)cpu_ms : 0 };
}

static const char *numbered(struct pool *pool, const char *prefix, int64_t number)
{
    return number < 0 ? NULL : pool_printf(pool, "%s%" PRId64, prefix, number);
}

void replay_from_trace(struct replay *replay)
{
    struct session *session = replay->session;
    struct pool *pool = &session->pool;
    const struct trace *trace = &replay->trace;
    const struct words *queues = &session->cluster.config.cluster.default_queues;
    const char *queue = pool_text(pool, queues->count ? queues->items[0] : "normal");
    int64_t start = trace->start_time ? trace->start_time : FIRST_MONDAY;

    for (size_t i = 0; i < trace->jobs.count; i++) {
        const struct trace_job *job = &trace->jobs.items[i];
        struct spec *spec = pool_alloc(pool, sizeof *spec);
        *spec = (struct spec){
            .shape = { max64(job->user, 0), numbered(pool, "user", max64(job->user, 0)),
                       numbered(pool, "group", job->group), queue, .slots = job->slots,
                       .run_limit = max64(job->requested_time, 0) },
            .name = "job",
            .submit_dir = "/",
        };
        pool_push(pool, &replay->simulation.arrivals,
                  (struct arrival){ start + job->submitted, (int64_t)i + 1, spec });
    }

    replay->skipped = trace->skipped;
    replay->simulation.now = replay->simulation.arrivals.items[0].at;
    replay->simulation.run_of = run_in_trace;
}

static struct true_run run_in_history(void *context, const struct job *job)
{
    const struct replay *replay = context;
    const struct job *real = state_job(&replay->past, job->submission->id, job->index);
    int32_t code = 0;
    if (real->status->state == JOB_EXIT)
        code = real->status->exit_code ? real->status->exit_code : 1;
    return (struct true_run){ job_run_time(real, replay->session->cluster.now),
                              real->status->cpu_ms, code };
}

static int submitted_first(const void *left, const void *right)
{
    const struct arrival *a = left;
    const struct arrival *b = right;
    return a->at != b->at ? compare64(a->at, b->at) : compare64(a->id, b->id);
}

static bool has_run(const struct submission *submission)
{
    for (size_t i = 0; i < submission->count; i++)
        if (submission->jobs[i].status->started)
            return true;
    return false;
}

/*
 * What was done to a job by hand, or by chance, is not replayed: only its request and its last run.
 */
static void add_past_submission(struct replay *replay, const struct submission *submission)
{
    struct pool *pool = &replay->session->pool;
    if (!has_run(submission)) {
        replay->skipped += (int64_t)submission->count;
        return;
    }

    struct spec *spec = pool_alloc(pool, sizeof *spec);
    *spec = *submission_spec(submission);
    spec->hold = false;
    spec->shape.reservation = NULL;
    spec->requeue_codes = "";

    struct idmap targets = { 0 };
    bool replayable = true;
    condition_targets(submission->admission.depends, &targets);
    for (size_t i = 0; i < targets.capacity; i++) {
        const struct submission *target = state_submission(&replay->past, targets.slots[i].key);
        replayable &= !targets.slots[i].value || (target && has_run(target));
    }

    idmap_free(&targets);
    if (!replayable)
        spec->dependency = NULL;
    pool_push(pool, &replay->simulation.arrivals,
              (struct arrival){ submission->admission.submitted, submission->id, spec,
                                replayable ? submission->admission.depends : NULL });
}

int replay_from_history(struct replay *replay)
{
    struct session *session = replay->session;
    struct arrivals *arrivals = &replay->simulation.arrivals;
    if (history_load_all(&session->cluster, &replay->past) < 0)
        return -1;

    for (size_t i = 0; i < replay->past.submissions.count; i++)
        add_past_submission(replay, replay->past.submissions.items[i]);

    if (!arrivals->count)
        return error_set(&session->err, "no job in the history has run");

    vec_sort(arrivals, submitted_first);
    replay->simulation.now = arrivals->items[0].at;
    replay->simulation.run_of = run_in_history;
    return 0;
}

static struct true_run run_as_expected(void *context, const struct job *job)
{
    const struct replay *replay = context;
    return expected_run(replay->simulation.config, job, replay->simulation.now);
}

int replay_from_queue(struct replay *replay)
{
    replay->simulation.state = &replay->view.state;
    replay->simulation.now = replay->session->cluster.now;
    replay->simulation.run_of = run_as_expected;
    return view_load(&replay->view, &replay->session->cluster, VIEW_ALL, NULL);
}

int replay_copy_hosts(struct replay *replay)
{
    struct state *known = &replay->view.state;
    if (view_load(&replay->view, &replay->session->cluster, VIEW_SOME, NULL) < 0)
        return -1;
    for (size_t i = 0; i < hosts_count(known); i++) {
        const struct host_status *real = &hosts_at(known, i)->status;
        struct event event = event_of(EVENT_HOST);
        event.as.host = (struct host_status){
            real->fact,         real->group,
            .cpus = real->cpus, .memory = real->memory,
            .node = real->node, .power.wake_seconds = real->power.wake_seconds
        };
        ledger_emit(&(struct ledger){ &replay->state }, &event);
    }
    return 0;
}

static const struct config *configure_at(void *context, int64_t now)
{
    struct replay *replay = context;
    struct session *session = replay->session;
    struct site_facts facts = session->cluster.config.spool;
    struct config config;

    facts.host = pool_intern(&session->pool, facts.host);
    if (config_build(&config, &session->cluster.source, &facts, now, &session->err) == 0) {
        config_free(&session->cluster.config);
        session->cluster.config = config;
    } else {
        session->cluster.config.next_change = config.next_change > now ? config.next_change : NEVER;
        config_free(&config);
    }

    const struct sections *queues = &session->cluster.config.sections[SECTION_QUEUE];
    for (size_t i = 0; replay->has_backfill && i < queues->all.count; i++)
        ((struct queue_conf *)queues->all.items[i])->backfill = replay->backfill;

    if (replay->first_fit)
        session->cluster.config.cluster.network.placement = PLACEMENT_FIRST_FIT;
    return &session->cluster.config;
}

static void note_event(void *context, struct event *event)
{
    struct replay *replay = context;
    trails_note(&replay->trails, replay->simulation.state, event);
}

void replay_run(struct replay *replay)
{
    struct simulation *simulation = &replay->simulation;
    replay->began = simulation->now;
    simulation->reconfigure = configure_at;
    simulation->config = configure_at(replay, simulation->now);
    if (replay->usage_report) {
        trails_begin(&replay->trails, simulation->state);
        simulation->record = note_event;
    }
    simulate(simulation);
    if (replay->usage_report)
        trails_tell(&replay->trails, simulation, replay->began, replay->usage_report);
}
