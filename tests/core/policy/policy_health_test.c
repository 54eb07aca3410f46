/* Telling a sick host from a user's mistake, and trying again what has been closed. */
#include "core/policy/admit/outcome.h"
#include "tests/lib/cluster.h"

static const struct host_status *host_called(const char *name)
{
    return state_fact(&cluster.state, EVENT_HOST, name);
}

/* Ends all the runs on a host with this cause and exit code. */
static void conclude_on(const char *name, enum cause cause, int32_t code)
{
    const struct host *host = state_fact(&cluster.state, EVENT_HOST, name);
    const struct job_status result = {
        .cause = cause, .exited = true, .exit_code = code, .finished = cluster.ledger.now
    };
    while (host->jobs.count)
        outcome_conclude(&cluster.ledger, &cluster.config, host->jobs.items[0], result, false);
}

/* In each of so many passes, all that has started on these hosts fails at once. */
static void fail_on(const char *names, int passes)
{
    struct words hosts = { 0 };
    words_split(&hosts, &test_pool, names, " ");
    while (passes-- > 0) {
        pass();
        for (size_t i = 0; i < hosts.count; i++)
            conclude_on(hosts.items[i], CAUSE_NONE, 1);
    }
    pass();
}

static int64_t count_in(int64_t id, enum job_state state)
{
    return state_submission(&cluster.state, id)->in_state[state];
}

static void a_host_is_spared_jobs_until_their_siblings_show_that_it_is_sick(void)
{
    cluster_begin("good sick", 1, "");
    JOB("-J j[1-20]");
    fail_on("sick", 10);
    CHECK_INT(count_in(1, JOB_EXIT), 5);
    CHECK(!host_called("sick")->closed);
    CHECK(reason_has(1, 20, "suspected of being sick"));

    advance_clock(cluster.outlook.wake - cluster.ledger.now);
    pass();
    CHECK_INT(cluster.ledger.now, CLUSTER_START + 10);
    CHECK(host_called("sick")->closed && !host_called("good")->closed);
    cluster_end();
}

static void a_run_that_fails_just_after_its_host_is_convicted_is_made_up_for_too(void)
{
    cluster_begin("good sick", 2, "");
    JOB("-r -J j[1-20]");
    state_submission(&cluster.state, 1)->admission.payload.length = 1; /* It can be run again. */
    fail_on("sick", 2);
    conclude_on("good", CAUSE_NONE, 0);

    const struct host *sick = state_fact(&cluster.state, EVENT_HOST, "sick");
    const struct job_status failure = { .exited = true, .exit_code = 1, .finished = CLUSTER_START };
    outcome_conclude(&cluster.ledger, &cluster.config, sick->jobs.items[0], failure, false);
    pass();
    CHECK(sick->status.closed && sick->jobs.count == 1);
    fail_on("sick", 1);
    CHECK_INT(count_in(1, JOB_EXIT), 0);
    cluster_end();
}

static void two_sick_hosts_are_found_beside_one_good_one(void)
{
    cluster_begin("a b good", 1, "");
    JOB("-J j[1-40]");
    fail_on("a b", 10);
    CHECK_INT(count_in(1, JOB_EXIT), 10);
    advance_clock(10);
    pass();
    CHECK(host_called("a")->closed && host_called("b")->closed);
    cluster_end();
}

static void jobs_that_fail_everywhere_or_have_no_siblings_close_nothing(void)
{
    cluster_begin("a b", 1, "");
    JOB("-J j[1-30]");
    fail_on("a b", 15);
    CHECK_INT(count_in(1, JOB_EXIT), 30);

    JOB("-m a -J other");
    JOB("-m b -J typo[1-10]");
    pass();
    advance_clock(20);
    fail_on("b", 10);
    CHECK_INT(count_in(3, JOB_EXIT), 10);
    CHECK(!host_called("a")->closed && !host_called("b")->closed);
    cluster_end();
}

static void siblings_from_before_the_trouble_convict_nobody_and_bar_only_their_owner(void)
{
    cluster.is_shared = true;
    cluster_begin("a b", 1, "");
    JOB_OF(bob, "-J j[1-20]");
    pass();
    advance_clock(HOUR);
    conclude_on("b", CAUSE_NONE, 0);
    fail_on("b", 10);
    CHECK_INT(count_in(1, JOB_EXIT), 5);
    CHECK(!host_called("b")->closed);

    JOB_OF(cy, "");
    pass();
    CHECK_INT(count_in(2, JOB_RUN), 1);
    cluster_end();
}

static void what_weir_closed_is_tried_again_with_one_job_and_ever_more_rarely(void)
{
    cluster_begin("a", 4, "");
    JOB("-J j[1-3]");
    pass();
    conclude_on("a", CAUSE_BAD_HOST, 0);
    JOB("");
    PASS_GIVES("PEND PEND PEND PEND");
    CHECK_INT(cluster.outlook.wake, cluster.ledger.now + MINUTE);

    advance_clock(MINUTE);
    pass();
    CHECK_INT(cluster.state.active.count, 1);
    CHECK(reason_has(2, 0, "on probation"));
    conclude_on("a", CAUSE_BAD_HOST, 0);
    advance_clock(MINUTE);
    PASS_GIVES("PEND PEND PEND PEND");

    advance_clock(MINUTE);
    pass();
    advance_clock(MINUTE);
    PASS_GIVES("RUN RUN RUN RUN");
    cluster_end();
}

static void what_an_administrator_closed_stays_closed(void)
{
    cluster_begin("a", 4, "[hosts lab]\nexit_rate = 2");
    JOB("-J j[1-2]");
    fail_on("a", 1);
    CHECK(!host_called("a")->closed);
    JOB("");
    fail_on("a", 1);
    CHECK(host_called("a")->closure == CLOSED_FOR_EXIT_RATE);

    control(VERB_HOST_CLOSE, "a");
    advance_clock(DAY);
    pass();
    CHECK(host_called("a")->closed);
    cluster_end();
}

static void a_failed_pre_execution_command_sends_a_job_to_the_others_while_they_are_open(void)
{
    cluster_begin("a b", 1, "");
    JOB("-m b");
    JOB("");
    PASS_PLACES("b:1 a:1");
    conclude_on("a", CAUSE_PRE_EXEC, 1);
    advance_clock(MINUTE);
    PASS_PLACES("b:1 -");

    control(VERB_HOST_CLOSE, "b");
    advance_clock(MINUTE);
    PASS_PLACES("b:1 a:1");
    cluster_end();
}

RUN_TESTS(TEST(a_host_is_spared_jobs_until_their_siblings_show_that_it_is_sick),
          TEST(a_run_that_fails_just_after_its_host_is_convicted_is_made_up_for_too),
          TEST(two_sick_hosts_are_found_beside_one_good_one),
          TEST(jobs_that_fail_everywhere_or_have_no_siblings_close_nothing),
          TEST(siblings_from_before_the_trouble_convict_nobody_and_bar_only_their_owner),
          TEST(what_weir_closed_is_tried_again_with_one_job_and_ever_more_rarely),
          TEST(what_an_administrator_closed_stays_closed),
          TEST(a_failed_pre_execution_command_sends_a_job_to_the_others_while_they_are_open))
