/* Builds the scheduler's state, keeps it in step with the cluster's, and runs its rounds. */
#include "core/policy/schedule/scheduler.h"

#include "core/policy/derived/billing.h"
#include "core/policy/derived/vacancies.h"
#include "core/policy/health/closure.h"
#include "core/policy/health/power.h"
#include "core/policy/health/sickness.h"
#include "core/policy/order/fairshare.h"
#include "core/policy/order/lanes.h"
#include "core/policy/order/service.h"
#include "core/policy/order/waiting.h"
#include "core/policy/rules/holds/releases.h"
#include "core/policy/rules/preemption.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/schedule/round.h"
#include "core/policy/schedule/running/budgets.h"
#include "core/policy/schedule/running/elastic.h"
#include "core/policy/schedule/running/maintenance.h"
#include "core/policy/schedule/waking.h"

void host_note_change(const struct host *host)
{
    if (!host->host_state)
        return;
    const char *run_queue = host_reported(host, "r15s");
    host->host_state->run_queue = run_queue ? strtod(run_queue, NULL) : 0;
    vacancies_note(host->host_state);
}

/* Adds a job to all the sums, or with `sign` -1 takes it off them. */
static void tally(struct scheduler *scheduler, const struct job *job, int64_t sign)
{
    note_change(scheduler, sign < 0 && job_is_active(job));
    if (job_is_finished(job))
        return;

    if (!job_is_active(job)) {
        struct class_use *class = job_pile(job)->key.lane->sample->class;
        if (class)
            class->pending += sign;
        return;
    }

    const struct bucket *bucket = job_bucket(job);
    bucket->queue_state->active += sign;
    if (bucket->class)
        bucket->class->active += sign;
    if (bucket->shape->resizable)
        scheduler->resizable += sign;
    if (bucket->lapses)
        scheduler->lapsing += sign;
    if (job->status->suspension)
        scheduler->suspended += sign;
    if (job->status->lenders)
        scheduler->borrowers += sign;

    if (sign > 0)
        billing_assess(job);
    charge_job(job, holding_of(job), sign);
    fairshare_charge(job, sign);
    releases_tally(job, sign);
}

static void add_host(struct scheduler *scheduler, struct host *host)
{
    struct host_state *host_state = pool_alloc(&scheduler->pool, sizeof *host_state);
    *host_state = (struct host_state){
        .scheduler = scheduler,
        .host = host,
        .position = scheduler->host_states.count,
        .slots = host_slots(host),
        .memory = host_memory(host),
        .milli_size = host_milli_size(host),
        .hardware = host->status.hardware,
    };
    host->host_state = host_state;

    pool_push(&scheduler->pool, &scheduler->host_states, host_state);
    scheduler->free_slots += host_state->slots;
    if (host->conf && host_state->slots &&
        (!scheduler->least_host_slots || host_state->slots < scheduler->least_host_slots))
        scheduler->least_host_slots = host_state->slots;
    if (least_billing_on(host_state) < scheduler->least_billing)
        scheduler->least_billing = least_billing_on(host_state);
    scheduler->hosts_have_thresholds |= host->conf && host->conf->thresholds.count;
    scheduler->has_hosts_on_demand |= host_is_on_demand(host) || power_has_record(host);
    scheduler->has_unmet_hosts |= host_is_on_demand(host) && !host->status.incarnation;
    host_note_change(host);
}

/* Hosts go in the configuration's order, which breaks ties. The state's order is one of chance. */
static void add_hosts(struct scheduler *scheduler)
{
    struct state *state = scheduler->state;
    const struct sections *configured = &scheduler->config->hosts;
    for (size_t i = 0; i < configured->all.count; i++) {
        const struct host_conf *conf = configured->all.items[i];
        add_host(scheduler, state_fact_or_blank(state, EVENT_HOST, conf->name));
    }

    for (size_t i = 0; i < hosts_count(state); i++)
        if (!map_get(&configured->by_name, host_name(hosts_at(state, i))))
            add_host(scheduler, hosts_at(state, i));
}

static void on_leaving(void *context, struct job *job)
{
    struct scheduler *scheduler = context;
    scheduler->job_changes++;
    tally(scheduler, job, -1);
    if (job->submission->waiting)
        waiting_withdraw(job->submission->waiting);
}

static void on_entered(void *scheduler, struct job *job)
{
    for (size_t i = 0; job->allocation && i < job->allocation->count; i++)
        if (!job->allocation->shares[i].host->host_state)
            add_host(scheduler, job->allocation->shares[i].host);
    waiting_follow(scheduler, job);
    tally(scheduler, job, +1);
}

static bool has_changed(const struct host *host)
{
    const struct host_state *host_state = host->host_state;
    return !host_state || host_state->slots != host_slots(host) ||
           host_state->memory != host_memory(host) ||
           host_state->milli_size != host_milli_size(host) ||
           !text_equal(host_state->hardware.layout, host->status.hardware.layout) ||
           !text_equal(host_state->hardware.gpus, host->status.hardware.gpus);
}

/* A host's size, who is limited and who is in doubt are built into many sums. All change rarely. */
static void on_fact(void *context, enum event_type kind, struct fact *fact)
{
    struct scheduler *scheduler = context;
    const struct host *host = kind == EVENT_HOST ? (const struct host *)fact : NULL;
    if (kind == EVENT_USAGE)
        fairshare_note_usage(scheduler, (const struct usage *)fact);
    if (host)
        host_note_change(host);
    scheduler->outdated |= kind == EVENT_JOB_GROUP || kind == EVENT_BLOCK || kind == EVENT_USER ||
                           (host && has_changed(host));
}

static void add_queues(struct scheduler *scheduler)
{
    const struct sections *queues = &scheduler->config->sections[SECTION_QUEUE];
    for (size_t i = 0; i < queues->all.count; i++) {
        struct queue_state *added = pool_alloc(&scheduler->pool, sizeof *added);
        added->conf = queues->all.items[i];
        for (size_t j = 0; j < queues->all.count; j++)
            added->preempts |= queue_may_preempt(added->conf, queues->all.items[j]);

        /* An insertion sort keeps queues of one priority in the configuration's order. */
        pool_push(&scheduler->pool, &scheduler->queue_states, added);
        struct queue_state **sorted = scheduler->queue_states.items;
        for (size_t at = i; at && sorted[at - 1]->conf->priority < added->conf->priority; at--) {
            sorted[at] = sorted[at - 1];
            sorted[at - 1] = added;
        }
    }

    scheduler->no_queue = pool_alloc(&scheduler->pool, sizeof *scheduler->no_queue);
}

static void set_up(struct scheduler *scheduler, struct state *state, const struct config *config)
{
    *scheduler = (struct scheduler){
        .state = state,
        .config = config,
        .mode = MODE_EXPLAIN,
        .least_billing = 1,
        .next_timer = NEVER,
        .is_brief = scheduler->is_brief,
        .work = scheduler->work + (int64_t)state->submissions.count * WORK_OF_A_SUBMISSION,
        .now = scheduler->now,
        .lapsed_at = scheduler->lapsed_at,
    };

    hosts_bind(state, config);
    add_hosts(scheduler);
    add_queues(scheduler);
    fairshare_set_up(scheduler);
    services_set_up(scheduler);
    releases_set_up(scheduler);
    rules_set_up(scheduler, rule_kinds);

    for (size_t i = 0; i < state->submissions.count; i++) {
        struct submission *submission = state->submissions.items[i];
        for (size_t j = 0; submission_unfinished(submission) && j < submission->count; j++)
            on_entered(scheduler, &submission->jobs[j]);
    }

    state->observer = (struct state_observer){
        .leaving = on_leaving,
        .entered = on_entered,
        .fact_changed = on_fact,
        .context = scheduler,
    };
}

static void take_down(struct scheduler *scheduler)
{
    scheduler->state->observer = (struct state_observer){ 0 };
    for (size_t i = 0; i < scheduler->host_states.count; i++)
        scheduler->host_states.items[i]->host->host_state = NULL;

    rules_free(scheduler);
    waitings_free(scheduler);
    lanes_free(scheduler);
    fairshare_free(scheduler);
    vacancies_free(scheduler);
    releases_free(scheduler);
    map_free(&scheduler->layouts.by_text);
    map_free(&scheduler->grants);
    pool_free(&scheduler->pool);
}

struct scheduler *scheduler_new(struct state *state, const struct config *config)
{
    struct scheduler *scheduler = xcalloc(1, sizeof *scheduler);
    set_up(scheduler, state, config);
    return scheduler;
}

void scheduler_be_brief(struct scheduler *scheduler)
{
    scheduler->is_brief = true;
}

int64_t scheduler_work(const struct scheduler *scheduler)
{
    return scheduler->work;
}

void scheduler_free(struct scheduler *scheduler)
{
    if (scheduler)
        take_down(scheduler);
    free(scheduler);
}

static void charge_lapsing(const struct scheduler *scheduler, int64_t sign)
{
    for (size_t i = 0; scheduler->lapsing && i < scheduler->state->active.count; i++) {
        const struct job *job = scheduler->state->active.items[i];
        if (job_bucket(job)->lapses)
            charge_job(job, holding_of(job), sign);
    }
}

void scheduler_let_lapse(struct scheduler *scheduler, int64_t now)
{
    if (now == scheduler->lapsed_at)
        return;
    charge_lapsing(scheduler, -1);
    scheduler->lapsed_at = now;
    charge_lapsing(scheduler, +1);
}

static void advance_to(struct scheduler *scheduler, int64_t now)
{
    /* After the clock has stepped back, jobs that were ready may have to wait again. */
    if (scheduler->outdated || now < scheduler->now) {
        take_down(scheduler);
        set_up(scheduler, scheduler->state, scheduler->config);
    }

    scheduler_let_lapse(scheduler, now);
    scheduler->now = now;
    scheduler->outlook = (struct outlook){ .wake = NEVER };
}

/* A host that is closed keeps no follower waiting while there is no work for it. */
static void review_health(struct scheduler *scheduler)
{
    const struct state *state = scheduler->state;
    for (size_t i = 0; !state->cluster->sealed && i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        const int64_t next_verdict = sickness_review(scheduler->ledger, scheduler->config, host);
        const int64_t next_opening = closure_review(scheduler->ledger, scheduler->config, host);
        if (state->unfinished)
            wake_by(scheduler, min64(next_verdict, next_opening));
    }
}

/*
 * A start can meet a dependency, or bring up an element that needs a bucket of its own. And
 * whatever a round has done may change the plans for which it has left slots idle.
 */
static void run_rounds(struct scheduler *scheduler)
{
    enum { MOST_RECONSIDERINGS = 16 };
    const struct state *state = scheduler->state;
    for (int reconsiderings = 0; reconsiderings < MOST_RECONSIDERINGS;) {
        const int64_t job_changes = scheduler->job_changes;
        round_run(scheduler);
        waitings_refresh(scheduler);
        if (scheduler->started && scheduler->newly_ready)
            continue;

        const bool some_wait =
            state->unfinished > (int64_t)state->active.count || scheduler->suspended;
        if (scheduler->job_changes == job_changes || !scheduler->free_slots || !some_wait)
            return;
        reconsiderings++;
    }
}

struct outlook scheduler_pass(struct scheduler *scheduler, const struct ledger *ledger)
{
    advance_to(scheduler, ledger->now);
    scheduler->mode = MODE_DISPATCH;
    scheduler->ledger = ledger;
    review_health(scheduler);

    run_rounds(scheduler);
    const int64_t job_changes = scheduler->job_changes;
    budgets_enforce(scheduler);
    maintenance_enforce(scheduler);
    if (scheduler->job_changes != job_changes)
        run_rounds(scheduler); /* The slots that those will free belong in the plans. */
    elastic_grow(scheduler);
    waking_review_hosts(scheduler);
    billing_record(scheduler);
    waitings_refresh(scheduler);

    wake_by(scheduler, scheduler->next_timer);
    wake_for_lapses(scheduler);
    if (scheduler->state->unfinished)
        wake_by(scheduler, scheduler->config->next_change);

    scheduler->mode = MODE_EXPLAIN;
    scheduler->ledger = NULL;
    scheduler->explained = false;
    return scheduler->outlook;
}

void scheduler_find_reasons(struct scheduler *scheduler, int64_t now)
{
    if (scheduler->explained && scheduler->now == now && !scheduler->stale.count)
        return;

    advance_to(scheduler, now);
    round_run(scheduler);
    scheduler->explained = true;
    scheduler->wording_effort = 0;
    scheduler->turns_in_order = scheduler->turns;
}
