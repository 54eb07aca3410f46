/* Among strangers: nobody is favoured unasked, no slot idles without bound, and no job starves. */
#include "tests/lib/cluster.h"

static void shared_cluster(const char *hosts, int slots, const char *lines)
{
    cluster.is_shared = true;
    cluster_begin(hosts, slots, lines);
}

static void control_as(const struct identity *who, enum verb verb, const char *targets)
{
    cluster.sender = who;
    control(verb, targets);
    cluster.sender = NULL;
}

static void priority_orders_only_ones_own_jobs_unless_it_is_granted(void)
{
    shared_cluster("a", 1, "priority_users = none\n[queue plain]");
    JOB_OF(cy, "");
    JOB_OF(bob, "");
    JOB_OF(bob, "-sp 100");
    JOB_OF(cy, "");
    PASS_GIVES("RUN PEND PEND PEND");
    end("1");
    PASS_GIVES("EXIT PEND RUN PEND");

    configure("[cluster]\npriority_users = cy");
    JOB_OF(cy, "-sp 100");
    end("3");
    PASS_GIVES("EXIT PEND EXIT PEND RUN");
    cluster_end();
}

static void an_old_held_job_is_no_way_to_the_front(void)
{
    shared_cluster("a", 1, "priority_users = none\n[queue plain]");
    JOB_OF(bob, "");
    control_as(&bob, VERB_HOLD, "1");
    JOB_OF(cy, "");
    JOB_OF(bob, "");
    control_as(&bob, VERB_TOP, "3");
    PASS_GIVES("PSUSP RUN PEND");
    cluster_end();
}

static void a_class_preempts_other_users_only_if_it_is_granted(void)
{
    shared_cluster("a", 1,
                   "priority_users = none\n[queue plain]\npreempt_within = lower\n"
                   "[priority_class high]\nvalue = 10");
    JOB_OF(cy, "");
    pass();
    JOB_OF(bob, "--priority-class high");
    PASS_GIVES("RUN PEND");
    configure("[cluster]\npriority_users = bob");
    PASS_GIVES("SSUSP RUN");
    cluster_end();
}

static void shares_go_by_the_dominant_resource(void)
{
    shared_cluster("a", 20, "");
    JOB_OF(bob, "-M 250 -J j[1-20]");
    JOB_OF(cy, "-J j[1-20]");
    PASS_SHARES_OUT("4 16");
    CHECK_INT(job_billing(state_job(&cluster.state, 1, 1)), 5 * BILLING_UNIT);
    cluster_end();
}

static void an_exclusive_job_counts_as_its_host_in_limits(void)
{
    shared_cluster("a b c", 4, "[user default]\nmax_jobs = 6");
    JOB_OF(bob, "-x -J j[1-3]");
    PASS_GIVES("RUN PEND PEND");
    CHECK(reason_has(1, 2, "whole host"));
    CHECK_INT(job_billing(state_job(&cluster.state, 1, 1)), 4 * BILLING_UNIT);
    cluster_end();
}

static void a_limit_below_any_host_lets_one_exclusive_job_run_alone(void)
{
    shared_cluster("a b c", 4, "[user default]\nmax_jobs = 2\n[queue plain]\nexclusive = yes");
    JOB_OF(bob, "-x -J j[1-2]");
    JOB_OF(bob, "");
    JOB_OF(cy, "");
    JOB_OF(cy, "-x");
    PASS_GIVES("RUN PEND PEND RUN PEND");
    CHECK(try_job_of(&bob, "-x -n 3") < 0);
    CHECK(try_job_of(&bob, "-x -n 2 -R span[ptile=1]") < 0);
    end("1 3");
    PASS_GIVES("EXIT EXIT RUN EXIT RUN");
    cluster_end();
}

/* Job 3 needs the slots of job 1, which is suspended, and of job 2, which is ended. */
static void begin_with_two_victims(void)
{
    shared_cluster("a", 4,
                   "[queue high]\npriority = 9\npreemption = PREEMPTIVE\n[queue paused]\n"
                   "[queue ended]\nterminate_when = PREEMPT");
    JOB_OF(bob, "-q paused -n 2");
    JOB_OF(bob, "-q ended -n 2");
    PASS_GIVES("RUN RUN");
    JOB_OF(cy, "-q high -n 4");
}

static void a_victim_stays_suspended_while_its_preemptor_waits_for_another_to_end(void)
{
    begin_with_two_victims();
    JOB_OF(cy, "-q paused");
    PASS_GIVES("SSUSP RUN PEND PEND");
    PASS_GIVES("SSUSP RUN PEND PEND");
    CHECK_INT(state_job(&cluster.state, 1, 0)->status->orders, 1);
    CHECK(!strstr(scheduler_reason(cluster.scheduler, state_job(&cluster.state, 4, 0),
                                   cluster.ledger.now, &test_pool),
                  "next pass"));

    end("2");
    PASS_GIVES("SSUSP EXIT RUN PEND");
    end("3");
    PASS_GIVES("RUN EXIT EXIT RUN");
    cluster_end();
}

static void a_fresh_victim_waits_up_to_a_minute_for_others_that_are_ending(void)
{
    begin_with_two_victims();
    JOB_OF(cy, "-q paused -n 4");
    PASS_GIVES("SSUSP RUN PEND PEND");
    end("3");
    PASS_GIVES("SSUSP RUN EXIT PEND");
    advance_clock(MINUTE);
    PASS_GIVES("RUN RUN EXIT PEND");
    cluster_end();
}

static void strangers_share_a_gpu_only_if_both_say_so(void)
{
    shared_cluster(
        "a", 8,
        "lsb_gpu_req = mode=shared\n[hosts lab]\ngpus = 1\n[queue plain]\nbackfill = greedy");
    JOB_OF(bob, "-gpu num=1");
    JOB_OF(cy, "-gpu num=1:mode=shared");
    JOB_OF(bob, "-gpu num=1:j_exclusive=no");
    PASS_GIVES("RUN PEND RUN");
    end("1");
    JOB_OF(cy, "-gpu num=1");
    PASS_GIVES("EXIT RUN RUN PEND");
    cluster_end();
}

static void slots_kept_for_a_start_out_of_sight_are_lent_and_taken_back(void)
{
    shared_cluster("a", 4, "[queue plain]");
    JOB_OF(cy, "");
    JOB_OF(cy, "-n 4");
    JOB_OF(bob, "-W 10");
    JOB_OF(bob, "-J j[1-2]");
    PASS_GIVES("RUN PEND RUN PEND PEND");
    CHECK_INT(cluster.outlook.wake, CLUSTER_START + MINUTE);

    advance_clock(MINUTE);
    PASS_GIVES("RUN PEND RUN RUN RUN");
    end("1");
    JOB_OF(bob, "-W 10");
    PASS_GIVES("EXIT PEND RUN RUN RUN PEND");
    end("3");
    PASS_GIVES("EXIT RUN EXIT SSUSP SSUSP PEND");
    end("2");
    PASS_GIVES("EXIT EXIT EXIT RUN RUN RUN");
    cluster_end();
}

static void a_false_estimate_gives_way(void)
{
    shared_cluster("a", 4, "");
    JOB_OF(cy, "-W 10");
    JOB_OF(cy, "-n 4 -W 1");
    pass();
    JOB_OF(bob, "-We 2 -J j[1-3]");
    PASS_GIVES("RUN PEND RUN RUN RUN");
    advance_clock(10 * MINUTE);
    end("1");
    PASS_GIVES("EXIT RUN SSUSP SSUSP SSUSP");
    cluster_end();
}

static void a_suspended_job_gives_up_its_slots_and_waits_to_have_them_back(void)
{
    shared_cluster("a", 1, "");
    JOB_OF(bob, "");
    pass();
    control_as(&bob, VERB_HOLD, "1");
    JOB_OF(cy, "-J j[1-2]");
    PASS_GIVES("USUSP PEND PEND");
    advance_clock(10 * MINUTE);
    PASS_GIVES("USUSP RUN PEND");

    control_as(&bob, VERB_RELEASE, "1");
    PASS_GIVES("SSUSP RUN PEND");
    end("2[1]");
    PASS_GIVES("RUN EXIT PEND");
    cluster_end();
}

static int reserve(struct reservation reservation)
{
    struct request request = { .verb = VERB_RESERVE, .reservation = reservation };
    request.reservation.begin += CLUSTER_START;
    request.reservation.end = request.reservation.begin + HOUR;
    words_add(&request.targets, &test_pool, "r");
    return apply_request(&request);
}

static const struct job_status *status_of(int64_t id)
{
    return state_job(&cluster.state, id, 0)->status;
}

static void a_reservation_secures_memory_and_gpus_on_open_hosts(void)
{
    shared_cluster("a b", 4, "[hosts lab]\ngpus = 2\n[queue plain]\nbackfill = greedy");
    control(VERB_HOST_CLOSE, "b");
    CHECK_FAILS(reserve((struct reservation){ .users = "cy", .hosts = "b:2" }), "b is closed");
    CHECK_OK(reserve((struct reservation){ .users = "cy", .hosts = "a:2", .begin = HOUR }));
    JOB_OF(bob, "-M 600");
    JOB_OF(bob, "--gpus 2");
    JOB_OF(bob, "-M 500 --gpus 1");
    JOB_OF(cy, "-U r -M 500 --gpus 1");
    PASS_GIVES("PEND PEND RUN PEND");
    advance_clock(HOUR);
    PASS_GIVES("PEND PEND RUN RUN");
    cluster_end();
}

static void the_parts_of_one_job_add_up_against_what_is_held(void)
{
    shared_cluster("a", 4, "[queue plain]");
    CHECK_OK(reserve((struct reservation){ .users = "cy", .hosts = "a:2" }));
    JOB_OF(bob, "-n 3 -R '1*{select[mem>0]} + 2*{select[mem>1]}'");
    JOB_OF(bob, "-n 2 -R '1*{rusage[mem=300]} + 1*{rusage[mem=301]}'");
    PASS_GIVES("PEND PEND");
    CHECK(reason_has(1, 0, "1 can be had; 1 host kept for the reservation r"));

    end("1 2");
    (void)try_job_of(&cy, "-U r -n 3 -R '1*{select[mem>0]} + 2*{select[mem>1]}'");
    pass();
    CHECK_INT(cluster.state.active.count, 0);
    cluster_end();
}

#define PREEMPTING_QUEUES                                                                          \
    "[queue high]\npriority = 9\npreemption = PREEMPTIVE\n[queue low]\npriority = 1\n"

static void no_job_is_preempted_for_one_that_must_leave_its_limit_to_another(void)
{
    shared_cluster("a", 9,
                   PREEMPTING_QUEUES "terminate_when = PREEMPT\n[resource lic]\ntotal = 1\n"
                                     "[limit each]\nper_user = all\nslots = 4");
    JOB_OF(bob, "-q low -R rusage[lic=1]");
    JOB_OF(cy, "-q high -W 10");
    PASS_GIVES("RUN RUN");
    JOB_OF(cy, "-q high -n 4");
    JOB_OF(cy, "-q high -R rusage[lic=1]");
    PASS_GIVES("RUN RUN PEND PEND");
    CHECK(!job_is_ending(state_job(&cluster.state, 1, 0)));
    CHECK(reason_has(4, 0, "reserved for job 3"));
    cluster_end();
}

static void no_job_is_preempted_for_one_that_its_budget_stops(void)
{
    shared_cluster("a", 9,
                   PREEMPTING_QUEUES "terminate_when = PREEMPT\n[resource lic]\ntotal = 1\n"
                                     "[project paid]\nbudget = 3\nperiod = month");
    cluster.ledger.is_simulated = true; /* There is no history to open the account from. */
    JOB_OF(bob, "-q low -R rusage[lic=1]");
    JOB_OF(cy, "-q high -P paid -W 120");
    PASS_GIVES("RUN RUN");
    JOB_OF(cy, "-q high -P paid -W 120 -R rusage[lic=1]");
    PASS_GIVES("RUN RUN PEND");
    CHECK(!job_is_ending(state_job(&cluster.state, 1, 0)));
    cluster_end();
}

static void no_job_is_suspended_where_the_memory_that_it_keeps_is_held(void)
{
    shared_cluster("a", 4, PREEMPTING_QUEUES);
    CHECK_OK(reserve((struct reservation){ .users = "ann", .hosts = "a:2" }));
    JOB_OF(bob, "-q low -n 2 -M 300");
    PASS_GIVES("RUN");
    JOB_OF(cy, "-q high -n 2 -M 300");
    PASS_GIVES("RUN PEND");
    CHECK_INT(status_of(1)->orders, 0);
    cluster_end();
}

static void maintenance_ends_the_jobs_in_its_way_in_good_time(void)
{
    shared_cluster("a", 4, "[queue plain]");
    JOB_OF(bob, "");
    JOB_OF(bob, "-W 30");
    pass();
    CHECK_OK(reserve((struct reservation){
        .users = "root", .hosts = "a:4", .begin = HOUR, .maintenance = true }));
    JOB_OF(cy, "");
    JOB_OF(cy, "-W 20");
    PASS_GIVES("RUN RUN PEND RUN");
    CHECK(cluster.outlook.wake < CLUSTER_START + HOUR);

    end("2 4");
    advance_clock(cluster.outlook.wake - CLUSTER_START);
    pass();
    CHECK(status_of(1)->cause == CAUSE_PREEMPT && status_of(1)->requeue);
    cluster_end();
}

static void a_preempted_job_resumes_if_the_rest_of_its_time_fits(void)
{
    shared_cluster("a", 1, "[queue high]\npriority = 9\npreemption = PREEMPTIVE\n[queue low]");
    CHECK_OK(reserve((struct reservation){ .users = "cy", .hosts = "a:1", .begin = HOUR }));
    JOB_OF(bob, "-q low -W 50");
    pass();
    advance_clock(30 * MINUTE);
    JOB_OF(cy, "-q high -W 5");
    PASS_GIVES("SSUSP RUN");
    advance_clock(5 * MINUTE);
    end("2");
    PASS_GIVES("RUN EXIT");
    cluster_end();
}

RUN_TESTS(TEST(priority_orders_only_ones_own_jobs_unless_it_is_granted),
          TEST(an_old_held_job_is_no_way_to_the_front),
          TEST(a_class_preempts_other_users_only_if_it_is_granted),
          TEST(shares_go_by_the_dominant_resource),
          TEST(an_exclusive_job_counts_as_its_host_in_limits),
          TEST(a_limit_below_any_host_lets_one_exclusive_job_run_alone),
          TEST(a_victim_stays_suspended_while_its_preemptor_waits_for_another_to_end),
          TEST(a_fresh_victim_waits_up_to_a_minute_for_others_that_are_ending),
          TEST(strangers_share_a_gpu_only_if_both_say_so),
          TEST(slots_kept_for_a_start_out_of_sight_are_lent_and_taken_back),
          TEST(a_false_estimate_gives_way),
          TEST(a_suspended_job_gives_up_its_slots_and_waits_to_have_them_back),
          TEST(a_reservation_secures_memory_and_gpus_on_open_hosts),
          TEST(the_parts_of_one_job_add_up_against_what_is_held),
          TEST(no_job_is_preempted_for_one_that_must_leave_its_limit_to_another),
          TEST(no_job_is_preempted_for_one_that_its_budget_stops),
          TEST(no_job_is_suspended_where_the_memory_that_it_keeps_is_held),
          TEST(maintenance_ends_the_jobs_in_its_way_in_good_time),
          TEST(a_preempted_job_resumes_if_the_rest_of_its_time_fits))
