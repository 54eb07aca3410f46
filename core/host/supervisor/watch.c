#include "core/host/supervisor/watch.h"

#include <sys/stat.h>

#include "core/host/channel/console.h"
#include "core/host/claims/own_claim.h"
#include "core/host/supervisor/ending.h"
#include "core/host/supervisor/job_processes.h"
#include "core/host/supervisor/usage.h"
#include "core/host/supervisor/wakeups.h"

enum { STOP_AGAIN_MS = 2 * SECOND_MS };

static void set_excused(struct run *run, bool excused)
{
    if (excused == (run->excused_at != 0))
        return;

    run->excused_for += excused ? 0 : clock_ms() - run->excused_at;
    run->excused_at = excused ? clock_ms() : 0;
    run->next_stop = clock_ms() + STOP_AGAIN_MS;
    run->signals.continued = false;
}

/*
 * A job's owner can send it CONT on its host, and it would then run while its clock stands still.
 * A CONT that has come through the pass is an administrator's.
 */
static int64_t keep_stopped(struct run *run)
{
    if (!run->excused_at || run->ending || run->start->controls.suspend || run->signals.continued)
        return NEVER;

    if (clock_ms() >= run->next_stop) {
        run_signal_job(run, SIGSTOP);
        run->next_stop = clock_ms() + STOP_AGAIN_MS;
    }
    return run->next_stop;
}

static void set_suspended(struct run *run, bool suspended)
{
    if (suspended == (run->suspended_at != 0))
        return;
    const struct job_controls *controls = &run->start->controls;
    run->suspended_for += suspended ? 0 : clock_ms() - run->suspended_at;
    run->suspended_at = suspended ? clock_ms() : 0;
    run_tell_runner(run, (struct gang_message){ 0 });
    run_control(run, suspended ? controls->suspend : controls->resume,
                suspended ? SIGSTOP : SIGCONT);
}

/* A deadline is always given as at least a second away, so repeating it must not put it off. */
static void take_limits(struct run *run, struct run_limits limits, bool is_new)
{
    int64_t deadline = limits.deadline_in ? clock_ms() + limits.deadline_in * SECOND_MS : 0;
    run->limits = limits;
    run->deadline = is_new || !run->deadline ? deadline : min64(deadline, run->deadline);
}

void run_take_order(struct run *run)
{
    struct pool pool = { 0 };
    struct run_claim claim;
    own_claim_read(run, &claim, &pool);
    const struct order order = claim.order;
    console_admit(run, order.guest);
    bool must_wait = job_signals_pass_on(run, &claim.signals);
    pool_free(&pool);
    if (must_wait && !order.force && !(order.end && order.signal == SIGKILL))
        return;

    /* Each pass repeats the last order, and the one that ended the job must spare its clean-up. */
    bool is_new = claim.has_order && order.serial > run->serial;
    if (!claim.has_order || (run->after_job && !is_new))
        return;
    run->serial = order.serial;
    if (!run->after_job)
        take_limits(run, order.limits, is_new);
    run->ordered_cause = order.cause;
    if (order.end)
        run_end_as_ordered(run, &order, is_new);
    if (run->ending)
        return;

    set_excused(run, order.suspended && !order.by_owner);
    set_suspended(run, order.suspended);
}

static int64_t enforce_time(struct run *run)
{
    int64_t limit_at = run_limit_time(run);
    int64_t end_at = run_end_time(run);
    int64_t warn_at = NEVER;
    if (end_at != NEVER && run->start->warning_signal && !run->warned)
        warn_at = end_at - run->start->warning_time * SECOND_MS;
    if (clock_ms() >= warn_at) {
        run_warn(run, end_at);
    } else if (clock_ms() >= limit_at) {
        run_begin_ending(run, CAUSE_RUN_LIMIT,
                         pool_printf(&run->pool, "it reached its run limit of %s",
                                     label_duration(run->limits.run).text),
                         SIGUSR2);
    } else if (clock_ms() >= end_at) {
        run_begin_ending(run, CAUSE_DEADLINE, "it reached its deadline", SIGUSR2);
    }
    return min64(warn_at, end_at);
}

/* The job gets no grace, since the pass may be about to start the job elsewhere. */
int64_t run_enforce_lease(struct run *run)
{
    if (!run->start->lease)
        return NEVER;
    int64_t expires = own_claim_lease(run) + run->start->lease * SECOND_MS;
    if (clock_ms() < expires)
        return expires;
    run_begin_ending(run, CAUSE_LEASE, "its lease ran out while its host heard from no pass",
                     SIGKILL);
    return clock_ms() + SECOND_MS;
}

/* A run that has been given up is no longer heard, and the pass may start the job again. */
static int64_t guard_claim(struct run *run)
{
    /* A sandbox is kept for some days from when it was last in use, also if its run is lost. */
    if (run->stage.path && clock_ms() >= run->next_refresh)
        (void)futimens(run->stage.sandbox, NULL);

    if (!own_claim_tend(run))
        run_begin_ending(run, CAUSE_LOST, "its record on its host was removed", SIGTERM);
    return run->next_refresh;
}

/* Returns when to look at the claim again, though no new order may have come. */
static int64_t tend_signals(struct run *run)
{
    if (run->signals.next_look && clock_ms() >= run->signals.next_look)
        run_take_order(run);
    return run->signals.next_look ? run->signals.next_look : NEVER;
}

int run_watch(struct run *run, struct step *step)
{
    if (!step->pid)
        return step->status;
    run->group = step->pid;
    run->runner_link.pid = step->line && !step->action ? step->pid : 0;
    usage_begin(run);

    /* An order may have come before there was a process to act on. */
    if (run->suspended_at)
        run_control(run, run->start->controls.suspend, SIGSTOP);

    while (run_reap(step) && (step->pid || run_spares_leftovers(run))) {
        int64_t wake = min64(usage_sample(run), run_enforce_lease(run));
        wake = min64(wake, guard_claim(run));
        wake = min64(wake, runner_link_listen(run));
        wake = min64(wake, tend_signals(run));
        wake = min64(wake, keep_stopped(run));
        if (run->ending)
            wake = min64(wake, run_go_on_ending(run));
        else
            wake = min64(wake, step->pid ? enforce_time(run) : run->spared_until);

        int signal = wakeups_wait(wake);
        if (signal == SIGNAL_NEW_ORDER)
            run_take_order(run);
        else if (signal == SIGTERM)
            run_begin_ending(run, CAUSE_LOST, "its supervisor was told to stop, as in a shutdown",
                             SIGTERM);
    }
    run->runner_link.pid = 0;
    usage_end(run);

    /* A script may run on to its end after the kernel has killed one of its commands. */
    if (!step->status && !run->after_job && run->result.cause == CAUSE_MEMORY_LIMIT)
        return SIGKILL;
    return step->status;
}
