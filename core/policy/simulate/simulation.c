#include "core/policy/simulate/simulation.h"

#include "core/base/memory/heap.h"
#include "core/model/job/terms.h"
#include "core/policy/admit/outcome.h"
#include "core/policy/health/power.h"

enum { USUAL_WAKE_SECONDS = 60 };
enum { WORK_OF_AN_EVENT = 40, WORK_OF_A_ROUND = 40 }; /* beside what the scheduler counts */

/* When a run will end, unless it is given an order first. */
struct ending {
    int64_t at;
    struct job *job;
    int32_t attempt, orders;
    struct job_status result;
};

/* What stands in for the pass and the hosts. */
struct engine {
    struct simulation *simulation;
    struct ledger ledger;
    struct scheduler *scheduler;
    struct heap endings;
    VEC(struct job *) touched; /* the jobs whose endings must be foreseen anew */
    size_t arrived;            /* how many of the arrivals have been submitted */
    int64_t next_awake;        /* when the next host on demand will have woken */
    int64_t work_counted;      /* of the scheduler's */
    int64_t sleepers;          /* how many of them are off */
};

static bool ends_sooner(const void *left, const void *right)
{
    const struct ending *a = left;
    const struct ending *b = right;
    if (a->at != b->at)
        return a->at < b->at;
    if (a->job->submission != b->job->submission)
        return a->job->submission->id < b->job->submission->id;
    return a->job < b->job;
}

static void record(void *context, struct event *event)
{
    struct engine *engine = context;
    struct simulation *simulation = engine->simulation;
    simulation->work += WORK_OF_AN_EVENT;
    if (event->type >= EVENT_START && event->type <= EVENT_STOP)
        vec_push(&engine->touched, state_job(simulation->state, event->id, event->index));
    if (simulation->record)
        simulation->record(simulation->context, event);
}

/* Does what the job's supervisor would. */
static struct ending foresee(const struct simulation *simulation, struct job *job)
{
    const struct spec *spec = job_spec(job);
    const struct true_run run = simulation->run_of(simulation->context, job);
    int64_t limit = terms_of(simulation->config, spec).run_limit;
    struct ending ending = {
        .at = NEVER,
        .job = job,
        .attempt = job->status->attempt,
        .orders = job->status->orders,
        .result = { .exited = true, .exit_code = run.exit_code, .cpu_ms = run.cpu_ms },
    };
    int64_t seconds = limit ? min64(run.seconds, limit) : run.seconds;

    ending.result.cause = seconds < run.seconds ? CAUSE_RUN_LIMIT : CAUSE_NONE;
    if (seconds != NEVER && !job->status->suspension)
        ending.at = simulation->now + max64(seconds - job_run_time(job, simulation->now), 0);
    if (spec->shape.deadline && spec->shape.deadline < ending.at) {
        ending.at = max64(spec->shape.deadline, simulation->now);
        ending.result.cause = CAUSE_DEADLINE;
    }

    if (job_is_ending(job))
        ending.at = simulation->now;
    return ending;
}

static void foresee_touched(struct engine *engine)
{
    for (size_t i = 0; i < engine->touched.count; i++) {
        if (!job_is_active(engine->touched.items[i]))
            continue;
        struct ending *ending = xcalloc(1, sizeof *ending);
        *ending = foresee(engine->simulation, engine->touched.items[i]);
        heap_push(&engine->endings, ending);
    }
    engine->touched.count = 0;
}

/* Returns the next ending that no later order has overtaken; NULL if there is none. */
static const struct ending *next_ending(struct engine *engine)
{
    for (const struct ending *ending = NULL; (ending = heap_first(&engine->endings));) {
        const struct job_status *status = ending->job->status;
        if (job_is_active(ending->job) && status->attempt == ending->attempt &&
            status->orders == ending->orders)
            return ending;
        free(heap_remove(&engine->endings, 0));
    }
    return NULL;
}

static void end_due(struct engine *engine)
{
    const struct simulation *simulation = engine->simulation;
    for (const struct ending *ending = NULL;
         (ending = next_ending(engine)) && ending->at <= simulation->now;) {
        struct job_status result = ending->result;
        result.finished = simulation->now;
        outcome_conclude(&engine->ledger, simulation->config, ending->job, result,
                         job_is_ending(ending->job));
    }
}

static void admit_due(struct engine *engine)
{
    const struct arrivals *arrivals = &engine->simulation->arrivals;
    for (; engine->arrived < arrivals->count &&
           arrivals->items[engine->arrived].at <= engine->ledger.now;
         engine->arrived++) {
        const struct arrival *arrival = &arrivals->items[engine->arrived];
        struct event event = event_of(EVENT_SUBMIT);
        event.id = arrival->id;
        event.as.submit =
            (struct submit_event){ .admission = { arrival->at, .depends = arrival->depends },
                                   .spec = *arrival->spec };
        ledger_emit(&engine->ledger, &event);
    }
}

/* Makes the first scheduler, or a new one for a configuration that has changed with the time. */
static void attach_scheduler(struct engine *engine)
{
    struct simulation *simulation = engine->simulation;

    engine->work_counted = 0;
    scheduler_free(engine->scheduler);
    if (engine->scheduler)
        simulation->config = simulation->reconfigure(simulation->context, simulation->now);
    engine->scheduler = scheduler_new(simulation->state, simulation->config);
    for (size_t i = 0; i < hosts_count(simulation->state); i++)
        hosts_at(simulation->state, i)->ready = host_is_up(hosts_at(simulation->state, i));
}

/* Does what a host's commands and agent would. A wake takes as long as its last real one. */
static void switch_host(struct engine *engine, struct host *host)
{
    const struct power *power = &host->status.power;
    if (power_has_command(host)) {
        engine->simulation->wakes += host_is_waking(host);
        power_take_outcome(&engine->ledger, host, NULL);
    }

    const int64_t awake_at =
        power->since + (power->wake_seconds ? power->wake_seconds : USUAL_WAKE_SECONDS);
    if (host_is_waking(host) && awake_at <= engine->ledger.now)
        power_take_answer(&engine->ledger, host);
    if (host_is_waking(host))
        engine->next_awake = min64(engine->next_awake, awake_at);

    engine->sleepers += power->state == POWER_OFF;
    if (host->ready != host_is_up(host)) {
        host->ready = host_is_up(host);
        host_note_change(host);
    }
}

static void switch_hosts(struct engine *engine)
{
    const struct state *state = engine->simulation->state;
    engine->next_awake = NEVER;
    engine->sleepers = 0;
    for (size_t i = 0; i < hosts_count(state); i++)
        if (host_is_on_demand(hosts_at(state, i)))
            switch_host(engine, hosts_at(state, i));
}

/* The end of a host's power command brings another pass. */
static struct outlook run_passes(struct engine *engine)
{
    struct outlook outlook;
    int64_t sleepers = 0;
    do {
        sleepers = engine->sleepers;
        outlook = scheduler_pass(engine->scheduler, &engine->ledger);
        foresee_touched(engine);
        switch_hosts(engine);
    } while (engine->sleepers > sleepers);
    return outlook;
}

/* Windows open and close for ever, so two weeks in which only they did means that nothing will. */
static int64_t next_instant(struct engine *engine, struct outlook outlook, int64_t *last_progress)
{
    const struct simulation *simulation = engine->simulation;
    const struct ending *ending = next_ending(engine);
    int64_t next = min64(ending ? ending->at : NEVER, engine->next_awake);
    if (engine->arrived < simulation->arrivals.count)
        next = min64(next, simulation->arrivals.items[engine->arrived].at);
    if (next != NEVER || outlook.wake - simulation->now > (int64_t)7 * DAY)
        *last_progress = min64(next, outlook.wake);

    bool wakes_first = outlook.wake < next && outlook.wake - *last_progress < (int64_t)15 * DAY;
    return wakes_first ? outlook.wake : next;
}

static bool has_run_out(struct engine *engine)
{
    struct simulation *simulation = engine->simulation;
    const int64_t of_scheduler = scheduler_work(engine->scheduler);
    simulation->work += of_scheduler - engine->work_counted + WORK_OF_A_ROUND +
                        (int64_t)hosts_count(simulation->state);
    engine->work_counted = of_scheduler;
    return simulation->most_work && simulation->work >= simulation->most_work;
}

void simulate(struct simulation *simulation)
{
    struct engine engine = {
        .simulation = simulation,
        .ledger = { simulation->state, simulation->now, record, &engine, .is_simulated = true },
        .endings.before = ends_sooner,
    };

    attach_scheduler(&engine);
    for (size_t i = 0; i < simulation->state->active.count; i++)
        vec_push(&engine.touched, simulation->state->active.items[i]);
    foresee_touched(&engine);

    int64_t last_progress = simulation->now;
    for (;;) {
        engine.ledger.now = simulation->now;
        if (simulation->reconfigure && simulation->now >= simulation->config->next_change)
            attach_scheduler(&engine);
        end_due(&engine);
        admit_due(&engine);
        switch_hosts(&engine);

        const struct outlook outlook = run_passes(&engine);
        const bool is_out_of_work = has_run_out(&engine);
        int64_t next = next_instant(&engine, outlook, &last_progress);
        if (next == NEVER || next > simulation->horizon ||
            (simulation->is_over && simulation->is_over(simulation->context, simulation)))
            break;
        simulation->ran_out = is_out_of_work;
        if (is_out_of_work)
            break;
        if (simulation->state->unfinished || engine.arrived < simulation->arrivals.count)
            simulation->slept_seconds += engine.sleepers * (next - simulation->now);
        simulation->now = next;
    }

    scheduler_free(engine.scheduler);
    for (size_t i = 0; i < engine.endings.all.count; i++)
        free(engine.endings.all.items[i]);
    vec_free(&engine.endings.all);
    vec_free(&engine.touched);
}

struct true_run expected_run(const struct config *config, const struct job *job, int64_t now)
{
    const struct terms terms = terms_of(config, job_spec(job));
    const struct user_status *history = &job->submission->user->status;
    const int64_t guesses[] = { terms.estimate, terms.run_limit,
                                max64(history->last_run, history->previous_run) };

    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        /* A guess that the job has outrun says nothing, but its limit will still end it. */
        bool may_be_outrun = job_is_active(job) && guesses[i] != terms.run_limit;
        if (guesses[i] > (may_be_outrun ? job_run_time(job, now) : 0))
            return (struct true_run){ .seconds = guesses[i] };
    }
    return (struct true_run){ .seconds = NEVER };
}
