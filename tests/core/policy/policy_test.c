/* Properties of the whole policy, over random clusters and workloads, checked after every round. */
#include "conf/build/build.h"
#include "conf/read/ini.h"
#include "core/model/cluster/accounts.h"
#include "core/model/cluster/snapshot.h"
#include "core/model/hardware/grant.h"
#include "core/policy/admit/feasible.h"
#include "core/policy/admit/outcome.h"
#include "core/policy/derived/demand.h"
#include "core/policy/rules/holds/releases.h"
#include "core/policy/simulate/simulation.h"
#include "tests/lib/check.h"

enum { CLUSTERS = 60, JOBS = 60, USERS = 3, START = 1900000000, GIB = 1 << 30 };

static const char *const users[USERS] = { "ann", "bob", "cy" };
static const char *const queues[] = { "high", "middle", "low" };

static struct world {
    struct buf text;
    struct source source;
    struct config config;
    struct state state;
    struct simulation simulation;
    int64_t total_slots, user_limit, queue_limit, host_limit, licences, owed;
    int64_t run_times[JOBS + 1], promised[JOBS + 1];
} world;

/* How often the cases that matter came up, so that no property holds for want of them. */
static int64_t preemptions, promises, overtakings, contested, overruns;

static int64_t between(int64_t least, int64_t most)
{
    return least + (int64_t)random_below((size_t)(most - least + 1));
}

static bool one_in(size_t cases)
{
    return !random_below(cases);
}

static void describe_hosts(void)
{
    world = (struct world){ 0 };
    for (int64_t host = between(1, 5); host > 0; host--) {
        int64_t slots = between(2, 8);
        world.total_slots += slots;
        buf_printf(&world.text,
                   "[hosts h%" PRId64 "]\nslots = %" PRId64 "\nmemory = %" PRId64
                   "G\nresources = rack=r%" PRId64 "\n",
                   host, slots, between(4, 16), host % 2);
    }
}

static void describe_everything(void)
{
    static const char *const modes[] = { "easy", "smart", "none", "greedy" };
    static const char *const controls[] = { "", "job_controls = SUSPEND[SIGTERM]",
                                            "terminate_when = PREEMPT\nrerunnable = yes" };
    world.user_limit = between(3, 20);
    world.queue_limit = between(3, 20);
    world.host_limit = between(2, 8);
    world.licences = between(1, 4);
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        buf_printf(
            &world.text,
            "[queue %s]\npriority = %zu\nexclusive = yes\nbackfill = %s\nfairshare = %s\n%s\n",
            queues[i], 9 - i, modes[random_below(COUNT_OF(modes))], one_in(2) ? "yes" : "no",
            controls[random_below(COUNT_OF(controls))]);
    buf_printf(&world.text,
               "[queue high]\npreemption = PREEMPTIVE\n[queue low]\nqjob_limit = %" PRId64
               "\n%s\n[queue middle]\nhjob_limit = %" PRId64 "\n"
               "[limit each]\nper_user = all\nslots = %" PRId64
               "\n[resource licence]\ntotal = %" PRId64 "\n",
               world.queue_limit, one_in(3) ? "run_window = 8:00-20:00" : "", world.host_limit,
               world.user_limit, world.licences);
}

static void build(void)
{
    const struct site_facts facts = { .host = "here", .shared = true };
    CHECK_OK(ini_read(&world.source, "random", world.text.data, &test_error));
    CHECK_OK(config_build(&world.config, &world.source, &facts, START, &test_error));
    state_init(&world.state);
    hosts_bind(&world.state, &world.config);
}

static struct spec plain_job(const char *queue)
{
    size_t user = random_below(USERS);
    return (struct spec){ .shape = { (int64_t)user, users[user], .queue = queue,
                                     .slots = one_in(2) ? 1 : between(1, 10),
                                     .run_limit = between(1, 300) * 10 },
                          .name = "job",
                          .submit_dir = "/" };
}

static void vary_placement(struct spec *spec)
{
    static const char *const spans[] = {
        NULL, NULL, "span[hosts=1]", "span[ptile=2]", "same[rack]", "span[stripe]"
    };
    spec->shape.memory = one_in(2) ? between(1, 6) * GIB : 0;
    spec->shape.resources = spans[random_below(COUNT_OF(spans))];
}

static void add_job(const struct spec *spec)
{
    struct arrivals *arrivals = &world.simulation.arrivals;
    if (check_feasible(&world.state, &world.config, spec, START, &(struct words){ 0 }, &test_pool,
                       &test_error) < 0)
        return;
    int64_t id = (int64_t)arrivals->count + 1;
    int64_t at = (arrivals->count ? vec_last(arrivals)->at : START) + between(0, 120);
    world.run_times[id] = between(1, spec->shape.run_limit ? spec->shape.run_limit : 3000);
    pool_push(&test_pool, arrivals, (struct arrival){ at, id, spec_intern(spec, &test_pool) });
}

static struct true_run run_of(void *context, const struct job *job)
{
    return (struct true_run){ world.run_times[job->submission->id] };
}

static void count_events(void *context, struct event *event)
{
    preemptions += event->type == EVENT_SUSPEND || event->type == EVENT_STOP;
}

/* Runs the workload, and sees that every job, having been found feasible, came to its end. */
static void play(bool (*after_each_round)(void *, const struct simulation *))
{
    world.simulation = (struct simulation){ &world.state,
                                            &world.config,
                                            START,
                                            world.simulation.arrivals,
                                            NEVER,
                                            .most_work = 1000000LL * JOBS,
                                            .run_of = run_of,
                                            .is_over = after_each_round,
                                            .record = count_events };
    simulate(&world.simulation);
    CHECK_INT(world.state.submissions.count, world.simulation.arrivals.count);
    for (size_t i = 0; i < world.state.submissions.count; i++)
        CHECK_INT(world.state.submissions.items[i]->in_state[JOB_DONE],
                  world.state.submissions.items[i]->count);
    state_free(&world.state);
    config_free(&world.config);
    source_free(&world.source);
    buf_free(&world.text);
}

/* These sums are made afresh from the jobs, with none of the scheduler's own. */
static void check_host(const struct host *host)
{
    int64_t slots = 0;
    int64_t memory = 0;
    int64_t middle = 0;
    int64_t holders = 0;
    bool exclusive = false;
    for (size_t i = 0; i < host->jobs.count; i++) {
        const struct job *job = host->jobs.items[i];
        const struct shape *shape = &submission_spec(job->submission)->shape;
        int64_t share = host_slots_of(host, job);
        slots += job_holds_slots(job) ? share : 0;
        holders += job_holds_slots(job);
        exclusive |= job_holds_slots(job) && shape->exclusive;
        memory += shape->memory;
        middle += text_equal(shape->queue, "middle") ? share : 0;
    }
    CHECK(slots <= host_slots(host));
    CHECK(host_is_up(host) || !host->jobs.count);
    CHECK(memory <= host_memory(host));
    CHECK(middle <= world.host_limit);
    CHECK(!exclusive || holders == 1);
}

static void check_limits(void)
{
    int64_t by_user[USERS] = { 0 };
    int64_t low = 0;
    int64_t licences = 0;
    for (size_t i = 0; i < world.state.active.count; i++) {
        const struct job *job = world.state.active.items[i];
        const struct shape *shape = &submission_spec(job->submission)->shape;
        by_user[shape->uid] += job_slots(job);
        low += text_equal(shape->queue, "low") ? job_slots(job) : 0;
        licences += shape->resources && strstr(shape->resources, "licence") &&
                    !(strstr(shape->resources, "duration") &&
                      job_run_time(job, world.simulation.now) >= 5 * MINUTE);
        CHECK(by_user[shape->uid] <= world.user_limit);
        CHECK(job_slots(job) == shape->slots);
    }
    CHECK(low <= world.queue_limit);
    CHECK(licences <= world.licences);
}

static struct scheduler *scheduler_of(const struct job *job)
{
    return job_pile(job)->key.lane->sample->scheduler;
}

static void check_reasons(int64_t now)
{
    struct pool pool = { 0 };
    for (size_t i = 0; i < world.state.submissions.count; i++) {
        const struct submission *submission = world.state.submissions.items[i];
        const struct job *last = &submission->jobs[submission->count - 1];
        const char *reason =
            job_is_pending(last) ? scheduler_reason(scheduler_of(last), last, now, &pool) : "none";
        CHECK(reason && *reason);
    }
    pool_free(&pool);
}

static bool check_all_bounds(void *context, const struct simulation *simulation)
{
    for (size_t i = 0; i < hosts_count(&world.state); i++)
        check_host(hosts_at(&world.state, i));
    check_limits();
    check_reasons(simulation->now);
    return false;
}

static void nothing_is_exceeded_and_every_job_has_a_reason_and_finally_runs(void)
{
    static const char *const licensed[] = { "rusage[licence=1]", "rusage[licence=1:duration=5]",
                                            "rusage[licence=1:duration=5:decay=1]" };
    preemptions = 0;
    for (int cluster = 0; cluster < CLUSTERS; cluster++) {
        describe_hosts();
        describe_everything();
        build();
        for (int job = 0; job < JOBS; job++) {
            struct spec spec = plain_job(queues[random_below(COUNT_OF(queues))]);
            vary_placement(&spec);
            if (one_in(5))
                spec.shape.resources = licensed[random_below(COUNT_OF(licensed))];
            spec.shape.exclusive = one_in(12);
            spec.shape.run_limit = one_in(4) ? 0 : spec.shape.run_limit;
            spec.array = one_in(8) ? "1-5" : NULL;
            spec.array_limit = spec.array && one_in(2) ? 2 : 0;
            add_job(&spec);
        }
        play(check_all_bounds);
    }
    CHECK(preemptions > CLUSTERS);
}

/* In this sequence a requeued victim once took its place back at once, again and again. */
static void preemption_does_not_go_round_in_circles(void)
{
    random_state = 17;
    nothing_is_exceeded_and_every_job_has_a_reason_and_finally_runs();
}

static bool check_releases(void *context, const struct simulation *simulation)
{
    if (!world.state.active.count)
        return false;
    struct scheduler *scheduler = job_bucket(world.state.active.items[0])->scheduler;
    size_t jobs = 0;
    releases_begin(scheduler);
    for (int64_t last = 0; releases_next(scheduler);) {
        const struct release *release = releases_take(scheduler);
        CHECK(release->when >= last);
        last = release->when;
        if (!release->job)
            continue;
        CHECK_INT(release->when, expected_end(release->job, scheduler->now));
        overruns += release->when >= UNKNOWN_END && !release->job->status->suspension;
        jobs++;
    }
    CHECK_INT(jobs, world.state.active.count);
    CHECK_INT(scheduler->free_slots, world.total_slots);
    releases_undo(scheduler);
    return false;
}

static void ends_stay_in_order_as_jobs_overrun_and_are_preempted(void)
{
    preemptions = overruns = 0;
    for (int cluster = 0; cluster < CLUSTERS; cluster++) {
        describe_hosts();
        describe_everything();
        build();
        for (int job = 0; job < JOBS; job++) {
            struct spec spec = plain_job(queues[random_below(COUNT_OF(queues))]);
            if (one_in(2)) {
                spec.shape.estimate = spec.shape.run_limit;
                spec.shape.run_limit = 0;
            }
            add_job(&spec);
        }
        play(check_releases);
    }
    CHECK(preemptions > CLUSTERS && overruns > CLUSTERS);
}

static bool check_promises(void *context, const struct simulation *simulation)
{
    bool older_waits = false;
    for (size_t i = 0; i < world.state.submissions.count; i++) {
        const struct submission *submission = world.state.submissions.items[i];
        const struct job *job = submission->jobs;
        int64_t *promised = &world.promised[submission->id];
        const struct pile *pile = submission->waiting->ready_in;
        const struct bucket *bucket = pile ? pile->bucket : NULL;
        CHECK(!*promised || (job_is_pending(job) ? simulation->now < *promised
                                                 : job->status->started <= *promised));
        if (bucket && !older_waits && CHECK(bucket->planned_start > simulation->now)) {
            promises += !*promised;
            *promised = *promised ? min64(*promised, bucket->planned_start) : bucket->planned_start;
        }
        overtakings += older_waits && job->status->started == simulation->now;
        older_waits |= job_is_pending(job);
    }
    return false;
}

static void backfill_never_delays_the_reserved_start(void)
{
    for (int cluster = 0; cluster < CLUSTERS; cluster++) {
        describe_hosts();
        buf_add_text(&world.text, "[queue only]\nexclusive = yes\n");
        build();
        for (int job = 0; job < JOBS; job++) {
            struct spec spec = plain_job("only");
            vary_placement(&spec);
            spec.shape.exclusive = one_in(12);
            add_job(&spec);
        }
        play(check_promises);
    }
    CHECK(promises > CLUSTERS && overtakings > CLUSTERS);
}

static bool check_guarantee(void *context, const struct simulation *simulation)
{
    int64_t running = 0;
    int64_t wanting = 0;
    int64_t others_waiting = 0;
    for (size_t i = 0; i < world.state.submissions.count; i++) {
        const struct submission *submission = world.state.submissions.items[i];
        bool owner = submission->common->shape.service_class;
        running += owner ? submission->in_state[JOB_RUN] : 0;
        wanting += owner ? submission_unfinished(submission) : 0;
        others_waiting += owner ? 0 : submission->in_state[JOB_PEND];
    }
    CHECK(running >= min64(wanting, world.owed));
    contested += wanting && others_waiting;
    return false;
}

static void a_guarantee_is_met_whether_it_is_kept_idle_or_lent(void)
{
    for (int cluster = 0; cluster < CLUSTERS; cluster++) {
        describe_hosts();
        world.owed = between(1, world.total_slots - 1);
        buf_printf(
            &world.text,
            "[queue high]\npriority = 9\n[queue low]\n[service_class owners]\ngoals = GUARANTEE\n"
            "[guarantee pool]\ndistribution = [owners,%" PRId64 "]\n%s\n",
            world.owed, one_in(2) ? "loan_policies = QUEUES[all] RECLAIM" : "");
        build();
        for (int job = 0; job < JOBS; job++) {
            bool owner = one_in(3);
            struct spec spec = plain_job(owner ? "low" : "high");
            spec.shape.service_class = owner ? "owners" : NULL;
            spec.shape.slots = owner ? 1 : min64(spec.shape.slots, world.total_slots - world.owed);
            add_job(&spec);
        }
        play(check_guarantee);
    }
    CHECK(contested > CLUSTERS);
}

static void describe_hardware(void)
{
    for (int host = 1; host <= 3; host++)
        buf_printf(&world.text,
                   "[hosts h%d]\nslots = 8\nmemory = 16G\nsockets = 2\ncores_per_socket = 3\n"
                   "threads_per_core = 2\n"
                   "gpus = 2 memory=4G nvlink=1 cores=0-2 + %" PRId64
                   " memory=4G nvlink=1 cores=3-5\n",
                   host, between(0, 3));
}

static struct spec job_with_devices(const char *queue)
{
    static const char *const gpus[] = {
        NULL,
        NULL,
        "-",
        "num=2:gmem=2G",
        "num=1/task:j_exclusive=yes",
        "num=2:glink=yes:j_exclusive=yes",
        "num=2:gtile=!",
        "aff=yes:j_exclusive=yes",
    };
    static const char *const affinities[] = {
        NULL,
        NULL,
        "affinity[thread(1)]",
        "affinity[core(2,same=socket)]",
        "affinity[core(1,exclusive=(socket,alljobs))]",
        "1*{affinity[socket(1)]} + {affinity[core(1)]}",
    };
    struct spec spec = plain_job(queue);
    spec.shape.slots = between(1, 4);
    spec.shape.gpu = gpus[random_below(COUNT_OF(gpus))];
    spec.shape.resources = affinities[random_below(COUNT_OF(affinities) - (spec.shape.slots == 1))];
    return spec;
}

struct devices_seen {
    struct bits cpus;
    gpu_set gpus, exclusive;
    int64_t gpu_memory[MAX_HOST_GPUS];
};

static void check_share(const struct job *job, size_t share, struct devices_seen *seen)
{
    struct pool pool = { 0 };
    const struct grant grant = job_grant(job, share, &pool);
    const struct requirement_part *part = job_part(job, share);
    int64_t slots = job->allocation->shares[share].slots;
    CHECK_INT(grant.tasks.count, part->affinity ? slots : 0);
    CHECK_INT(gpu_set_count(grant.gpus),
              demand_for(demand_of(job_bucket(job), part, GPU_RESOURCE, !share), slots));
    if (job_holds_slots(job)) {
        CHECK(!bits_meet(&grant.cpus, &seen->cpus));
        bits_join(&seen->cpus, &grant.cpus);
    }
    CHECK(!(grant.gpus & (grant.shared ? seen->exclusive : seen->gpus)));
    seen->gpus |= grant.gpus;
    seen->exclusive |= grant.shared ? 0 : grant.gpus;
    for (int i = 0; i < MAX_HOST_GPUS; i++)
        if (grant.gpus & GPU_BIT(i))
            CHECK((seen->gpu_memory[i] += grant.gpu_memory) <= 4LL * GIB);
    pool_free(&pool);
}

static bool check_devices(void *context, const struct simulation *simulation)
{
    for (size_t i = 0; i < hosts_count(&world.state); i++) {
        struct devices_seen seen = { 0 };
        for (size_t j = 0; j < world.state.active.count; j++) {
            const struct job *job = world.state.active.items[j];
            for (size_t share = 0; share < job->allocation->count; share++)
                if (job->allocation->shares[share].host == hosts_at(&world.state, i))
                    check_share(job, share, &seen);
        }
    }
    check_reasons(simulation->now);
    return false;
}

static void no_core_or_exclusive_gpu_is_ever_shared(void)
{
    preemptions = 0;
    for (int cluster = 0; cluster < CLUSTERS / 3; cluster++) {
        world = (struct world){ 0 };
        describe_hardware();
        describe_everything();
        build();
        for (int job = 0; job < JOBS; job++) {
            const struct spec spec = job_with_devices(queues[random_below(COUNT_OF(queues))]);
            add_job(&spec);
        }
        play(check_devices);
    }
    CHECK(preemptions > CLUSTERS);
}

static void backfill_never_takes_the_devices_of_a_reserved_start(void)
{
    promises = overtakings = 0;
    for (int cluster = 0; cluster < CLUSTERS / 3; cluster++) {
        world = (struct world){ 0 };
        describe_hardware();
        buf_add_text(&world.text, "[queue only]\n");
        build();
        for (int job = 0; job < JOBS; job++) {
            const struct spec spec = job_with_devices("only");
            add_job(&spec);
        }
        play(check_promises);
    }
    CHECK(promises > CLUSTERS && overtakings > CLUSTERS);
}

enum { MAINTENANCE_BEGINS = START + 3 * HOUR, BUDGET_HOURS = 30 };

static int64_t loans, clearings, overdrafts_prevented, wakes, foretold_starts, foretold_waits;

static void describe_every_rule(void)
{
    describe_hardware();
    describe_everything();
    buf_printf(&world.text,
               "[cluster]\npriority_users = ann\nlend_after = %" PRId64 "\n"
               "[service_class owners]\ngoals = GUARANTEE\n[guarantee pool]\n"
               "distribution = [owners,2]\nloan_policies = QUEUES[all] RECLAIM\n"
               "[project paid]\nbudget = %d\nperiod = day\n",
               between(0, 600), BUDGET_HOURS);
    if (one_in(2))
        buf_printf(&world.text,
                   "[hosts some]\nnames = h2 h3\npower_up = up\npower_down = down\n"
                   "idle_time = %" PRId64 "\n",
                   between(1, 100));
}

static void add_reservation(const char *name, struct reservation reservation)
{
    struct event event = event_of(EVENT_RESERVATION);
    event.as.reservation = reservation;
    event.as.reservation.fact.name = name;
    event.as.reservation.end = reservation.begin + HOUR;
    ledger_emit(&(struct ledger){ &world.state, START }, &event);
}

static struct spec job_under_every_rule(void)
{
    const char *queue = queues[random_below(COUNT_OF(queues))];
    struct spec spec = one_in(3) ? job_with_devices(queue) : plain_job(queue);
    struct shape *shape = &spec.shape;
    if (!shape->resources)
        vary_placement(&spec);
    if (!shape->resources && one_in(4))
        shape->resources = "rusage[licence=1]";
    shape->exclusive = one_in(12);
    shape->priority = one_in(4) ? (int32_t)between(1, 100) : 0;
    shape->service_class = one_in(8) ? "owners" : NULL;
    spec.array = one_in(8) ? "1-5" : NULL;

    if (one_in(3)) {
        shape->project = "paid";
    } else if (one_in(2)) {
        shape->estimate = one_in(2) ? between(1, 600) : 0;
        shape->run_limit = 0;
    }
    return spec;
}

/* What `why` would say now must not be that the job can start, since the pass has left it. */
static void check_nothing_is_left_idle(int64_t now)
{
    struct pool pool = { 0 };
    for (size_t i = 0; i < world.state.submissions.count; i++) {
        const struct submission *submission = world.state.submissions.items[i];
        const struct job *last = &submission->jobs[submission->count - 1];
        if (!job_is_pending(last))
            continue;

        const char *reason = scheduler_reason(scheduler_of(last), last, now, &pool);
        CHECK(reason && *reason && !strstr(reason, "waits for the next pass"));
        overdrafts_prevented += reason && strstr(reason, "overdraw");
    }
    pool_free(&pool);
}

static void apply_to(void *state, struct event *event)
{
    CHECK_OK(state_apply(state, event, &test_error));
}

/* What has happened in one pass over a copy. */
struct doings {
    int64_t starts, others;
};

static void count_doings(void *context, struct event *event)
{
    struct doings *doings = context;
    doings->starts += event->type == EVENT_START;
    doings->others +=
        event->type >= EVENT_RESERVE && event->type != EVENT_START && event->type != EVENT_BILL;
}

/* Counts the jobs that, by `why`, wait for nothing but a pass. */
static int64_t count_promised_starts(struct scheduler *scheduler, const struct state *state,
                                     int64_t now)
{
    int64_t promised = 0;
    for (size_t i = 0; i < state->submissions.count; i++) {
        const struct submission *submission = state->submissions.items[i];
        for (size_t j = 0; j < submission->count; j++) {
            const struct job *job = &submission->jobs[j];
            promised +=
                job_is_pending(job) && text_equal(scheduler_reason(scheduler, job, now, &test_pool),
                                                  "it waits for the next pass");
        }
    }
    return promised;
}

/*
 * Copies the state as a command would load it, ends one job there, and asks `why` of the rest.
 * Unless the next pass first reserves, suspends, resumes or stops something, it starts jobs just if
 * one was said to wait for nothing else.
 */
static void check_why_foretells_the_next_pass(int64_t now)
{
    struct state copy;
    state_init(&copy);
    snapshot_state(&world.state, &(struct retention){ 0 }, apply_to, &copy);
    struct scheduler *scheduler = scheduler_new(&copy, &world.config);
    for (size_t i = 0; i < hosts_count(&copy); i++) {
        hosts_at(&copy, i)->ready = host_is_up(hosts_at(&copy, i));
        host_note_change(hosts_at(&copy, i));
    }
    outcome_conclude(&(struct ledger){ &copy, now }, &world.config,
                     copy.active.items[random_below(copy.active.count)],
                     (struct job_status){ .exited = true, .finished = now }, false);

    struct doings doings = { 0 };
    const int64_t promised = count_promised_starts(scheduler, &copy, now);
    scheduler_pass(scheduler, &(struct ledger){ &copy, now, count_doings, &doings });
    if (!doings.others) {
        CHECK((promised > 0) == (doings.starts > 0));
        foretold_starts += promised > 0;
        foretold_waits += !promised && copy.unfinished > (int64_t)copy.active.count;
    }

    scheduler_free(scheduler);
    state_free(&copy);
}

static bool check_every_rule(void *context, const struct simulation *simulation)
{
    const int64_t now = simulation->now;
    for (size_t i = 0; i < hosts_count(&world.state); i++)
        check_host(hosts_at(&world.state, i));
    check_limits();
    check_devices(context, simulation);
    check_nothing_is_left_idle(now);
    if (world.state.active.count && one_in(4))
        check_why_foretells_the_next_pass(now);

    const struct host *serviced = state_fact(&world.state, EVENT_HOST, "h1");
    CHECK(now < MAINTENANCE_BEGINS || now >= MAINTENANCE_BEGINS + HOUR || !serviced->jobs.count);
    clearings += now >= MAINTENANCE_BEGINS && now < MAINTENANCE_BEGINS + HOUR;

    const struct project_account *account = state_fact(&world.state, EVENT_ACCOUNT, "paid");
    CHECK(account_used(&world.state, account, now).of[BUDGET_SLOTS] <= BUDGET_HOURS * HOUR + 1);
    for (size_t i = 0; i < world.state.active.count; i++)
        loans += world.state.active.items[i]->status->lenders != NULL;
    return false;
}

static void play_every_rule(void)
{
    world = (struct world){ 0 };
    describe_every_rule();
    build();
    add_reservation("patch", (struct reservation){ .users = "root",
                                                   .hosts = "h1:8",
                                                   .begin = MAINTENANCE_BEGINS,
                                                   .maintenance = true });
    add_reservation(
        "class",
        (struct reservation){ .users = "ann", .hosts = "h2:4", .begin = START + between(0, HOUR) });
    for (int job = 0; job < JOBS; job++) {
        const struct spec spec = job_under_every_rule();
        add_job(&spec);
    }
    play(check_every_rule);
    wakes += world.simulation.wakes;
}

static void all_rules_together_oversubscribe_nothing_idle_for_a_reason_and_run_every_job(void)
{
    for (int cluster = 0; cluster < CLUSTERS; cluster++)
        play_every_rule();
    CHECK(wakes > CLUSTERS / 4 && foretold_starts > CLUSTERS && foretold_waits > CLUSTERS);
    CHECK(loans > CLUSTERS && clearings > CLUSTERS / 4 && overdrafts_prevented > CLUSTERS / 4);
}

/* In this sequence a job's first part took a host that its second needed. */
static void a_compound_job_starts_when_it_was_promised(void)
{
    random_state = 22;
    backfill_never_takes_the_devices_of_a_reserved_start();
}

RUN_TESTS(TEST(all_rules_together_oversubscribe_nothing_idle_for_a_reason_and_run_every_job),
          TEST(nothing_is_exceeded_and_every_job_has_a_reason_and_finally_runs),
          TEST(preemption_does_not_go_round_in_circles),
          TEST(ends_stay_in_order_as_jobs_overrun_and_are_preempted),
          TEST(backfill_never_delays_the_reserved_start),
          TEST(a_guarantee_is_met_whether_it_is_kept_idle_or_lent),
          TEST(no_core_or_exclusive_gpu_is_ever_shared),
          TEST(backfill_never_takes_the_devices_of_a_reserved_start),
          TEST(a_compound_job_starts_when_it_was_promised))
