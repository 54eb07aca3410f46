/* What keeps a deep queue quick changes no decision: each is held to the slow and plain answer. */
#include "core/policy/admit/dependencies/verdict.h"
#include "core/policy/derived/bucket.h"
#include "core/policy/simulate/rough_start.h"
#include "tests/lib/cluster.h"

enum { TRIALS = 60, TARGETS = 6, ELEMENTS = 4, SLOTS = 8, MEGABYTES = 1000 };

static struct job *random_job_among(size_t submissions)
{
    struct submission *submission = cluster.state.submissions.items[random_below(submissions)];
    return &submission->jobs[random_below(submission->count)];
}

static void finish(struct job *job)
{
    const bool succeeds = random_below(3);
    struct event event = event_about(EVENT_END, job);
    event.as.status = (struct job_status){ .state = succeeds ? JOB_DONE : JOB_EXIT,
                                           .exited = true,
                                           .exit_code = !succeeds,
                                           .finished = cluster.ledger.now };
    ledger_emit(&cluster.ledger, &event);
}

static void put_back(struct job *job)
{
    struct event event = event_about(EVENT_REQUEUE, job);
    ledger_emit(&cluster.ledger, &event);
}

static const char *random_condition(void)
{
    static const char *const kinds[] = { "done", "ended", "exit", "started" };
    static const char *const parts[] = { "", "", "[*]", "[2]" };
    return pool_printf(&test_pool, "%s%s(%zu%s)", random_below(5) ? "" : "!",
                       kinds[random_below(COUNT_OF(kinds))], 1 + random_below(TARGETS),
                       parts[random_below(COUNT_OF(parts))]);
}

static const char *random_dependency(void)
{
    const char *text = random_condition();
    for (size_t more = random_below(4); more; more--)
        text = pool_printf(&test_pool, "(%s) %s %s", text, random_below(2) ? "&&" : "||",
                           random_condition());
    return text;
}

/* Its queue is inactive, so that a job whose dependency holds stays to be looked at. */
static void check_waiter(const struct submission *waiter)
{
    const struct dependency *dependency =
        dependency_parse(waiter->admission.depends, &test_pool, &test_error);
    bool any_holds = false;
    for (size_t i = 0; i < waiter->count; i++) {
        const struct job *job = &waiter->jobs[i];
        const struct verdict verdict = condition_judge(&cluster.state, dependency, pairing_of(job));
        const enum wait unmet = verdict.settled ? WAIT_ORPHANED : WAIT_DEPENDENCY;
        CHECK_INT(scheduler_pending_reason(cluster.scheduler, job, cluster.ledger.now).wait,
                  verdict.holds ? WAIT_NOT : unmet);
        any_holds |= verdict.holds;
    }
    CHECK_INT(waiter->waiting->ready_in != NULL, any_holds);
}

static void a_dependency_that_is_followed_is_as_one_judged_afresh(void)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        cluster_begin("a", SLOTS, "");
        control(VERB_QUEUE_INACTIVATE, "idle");
        for (int i = 0; i < TARGETS; i++)
            JOB(pool_printf(&test_pool, "-J t[1-%d]", ELEMENTS));
        for (int i = 0; i < 10; i++)
            JOB(pool_printf(&test_pool, "-q idle -J w[1-%d] -w '%s'", ELEMENTS,
                            random_dependency()));

        for (int step = 0; step < 80; step++) {
            struct job *job = random_job_among(TARGETS);
            if (job_is_active(job))
                finish(job);
            else if (job_is_finished(job) && !random_below(4))
                put_back(job);
            pass();
            for (size_t i = TARGETS; i < cluster.state.submissions.count; i++)
                check_waiter(cluster.state.submissions.items[i]);
        }
        cluster_end();
    }
}

static bool has_room_for(const struct host *host, const struct shape *shape)
{
    int64_t slots = shape->slots;
    int64_t memory = shape->memory;
    for (size_t i = 0; i < host->jobs.count; i++) {
        slots += job_spec(host->jobs.items[i])->shape.slots;
        memory += job_spec(host->jobs.items[i])->shape.memory;
    }
    return slots <= SLOTS && memory <= MEGABYTES * MIB;
}

static void check_that_nothing_pending_fits(void)
{
    for (size_t i = 0; i < cluster.state.submissions.count; i++) {
        const struct job *job = cluster.state.submissions.items[i]->jobs;
        for (size_t j = 0; job_is_pending(job) && j < hosts_count(&cluster.state); j++)
            CHECK(!has_room_for(hosts_at(&cluster.state, j), &job_spec(job)->shape));
    }
}

static void passing_over_larger_jobs_leaves_none_that_fits(void)
{
    static const struct identity *const owners[] = { &ann, &bob, &cy };
    for (int trial = 0; trial < TRIALS / 6; trial++) {
        cluster.is_shared = true;
        cluster_begin("a b c", SLOTS,
                      "system_users = ann\n[queue normal]\nbackfill = greedy\nfairshare = yes");
        for (int i = 0; i < 300; i++)
            JOB_OF(*owners[random_below(COUNT_OF(owners))],
                   pool_printf(&test_pool, "-R span[hosts=1] -n %zu -M %zuM -W %zu",
                               1 + random_below(3), 1 + random_below(MEGABYTES),
                               1 + random_below(500)));

        for (pass(); cluster.state.active.count; pass()) {
            check_that_nothing_pending_fits();
            finish(cluster.state.active.items[random_below(cluster.state.active.count)]);
        }
        CHECK_INT(cluster.state.unfinished, 0);
        cluster_end();
    }
}

static int64_t rough_hours_until(int64_t id)
{
    const int64_t now = cluster.ledger.now;
    const int64_t start = rough_start(cluster.scheduler, state_job(&cluster.state, id, 0), now);
    return start == NEVER ? -1 : (start - now + HOUR / 2) / HOUR;
}

static void a_rough_start_follows_the_work_ahead_and_the_shares(void)
{
    cluster.is_shared = true;
    cluster_begin("a", 2, "system_users = ann\n[queue normal]\nfairshare = yes");
    for (int i = 0; i < 41; i++)
        JOB("-W 60");
    JOB_OF(bob, "-W 60");
    JOB("-W 60");
    control(VERB_HOLD, "43");
    pass();

    /* Forty hours of ann's work are before her last job, but none of it is before bob's. */
    CHECK(rough_hours_until(41) >= 20 && rough_hours_until(41) <= 21);
    for (int i = 0; i < 2; i++)
        JOB_OF(bob, "-W 60");
    pass();
    CHECK(rough_hours_until(45) >= 1 && rough_hours_until(45) <= 3);
    CHECK_INT(rough_hours_until(43), -1);
    cluster_end();
}

RUN_TESTS(TEST(a_dependency_that_is_followed_is_as_one_judged_afresh),
          TEST(passing_over_larger_jobs_leaves_none_that_fits),
          TEST(a_rough_start_follows_the_work_ahead_and_the_shares))
