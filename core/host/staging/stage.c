#include "core/host/staging/stage.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/processes/watchlist.h"
#include "core/base/random.h"
#include "core/host/claims/notice.h"
#include "core/host/claims/own_claim.h"
#include "core/host/staging/baseline.h"
#include "core/host/staging/endpoint.h"
#include "core/host/staging/sandbox.h"
#include "core/host/staging/stage_plan.h"
#include "core/host/supervisor/run.h"
#include "core/host/supervisor/steps/condor_variables.h"
#include "core/host/supervisor/steps/owner.h"
#include "core/host/supervisor/steps/owner_task.h"
#include "core/host/supervisor/steps/start_failure.h"
#include "core/host/supervisor/wakeups.h"

enum { LOOK_MS = 5 * SECOND_MS };

enum wait_outcome { WAIT_PENDING, WAIT_OVER, WAIT_CALLED_OFF, WAIT_INTERRUPTED };

/* Outputs are given up only by force: an ordinary order to end finds the job over already. */
static enum wait_outcome look(struct run *run, struct transfer_chunk *verdict)
{
    struct pool pool = { 0 };
    struct run_claim claim;
    struct notice *notice = &run->notice;
    enum wait_outcome outcome = WAIT_PENDING;
    own_claim_read(run, &claim, &pool);

    const char *problem = claim.verdict.problem;
    if (claim.order.force || (claim.order.end && notice->wants == STAGE_IN)) {
        outcome = WAIT_CALLED_OFF;
    } else if (claim.notice.serial != notice->serial) {
        notice_post(run); /* again, if the disk was full */
    } else if (claim.verdict.again && !text_equal(problem, notice->trouble)) {
        notice->trouble = pool_intern(&run->pool, problem);
        notice_post(run);
    } else if (claim.verdict.last && !claim.verdict.again) {
        *verdict = claim.verdict;
        verdict->problem = pool_intern(&run->pool, problem);
        outcome = WAIT_OVER;
    }

    pool_free(&pool);
    return outcome;
}

/* No endpoint works without it, so the job's reason says if it cannot be made. */
static void renew_lock(struct run *run, const char *path, int *lock)
{
    struct error err;
    if (*lock >= 0 && claims_file_is_at(*lock, AT_FDCWD, path))
        return;

    file_close(lock);
    if (claims_mend(run->claims, &err) == 0)
        *lock = file_open(AT_FDCWD, path, O_RDONLY | O_CREAT, 0600, &err);
    const char *trouble = *lock < 0 ? pool_intern(&run->pool, err.text) : NULL;
    if (trouble != run->notice.trouble) {
        run->notice.trouble = trouble;
        run->notice.serial++;
    }
}

static enum wait_outcome await_verdict(struct run *run, struct transfer_chunk *verdict)
{
    const char *path = claim_file(run->claims, run->key, ENDPOINT_LOCK, &run->pool);
    enum wait_outcome outcome = WAIT_PENDING;
    int lock = -1;
    for (run->notice.serial++; !outcome;) {
        renew_lock(run, path, &lock);
        outcome = look(run, verdict);
        if (!outcome && wakeups_wait(clock_ms() + LOOK_MS) == SIGTERM)
            outcome = WAIT_INTERRUPTED;
    }

    /* An endpoint that is still at work sees that, and stops. */
    (void)unlink(path);
    if (outcome != WAIT_OVER)
        (void)flock(lock, LOCK_EX);
    file_close(&lock);
    return outcome;
}

static enum wait_outcome transfer(struct run *run, enum direction direction,
                                  struct transfer_chunk *verdict)
{
    struct transfer plan = { 0 };
    run->notice.wants = direction;
    run->notice.trouble = NULL;
    stage_plan(&plan, run->stage.asked, run->key, &run->notice, &run->pool);
    enum wait_outcome outcome = WAIT_OVER;
    if (plan.items.to.count || plan.needed)
        outcome = await_verdict(run, verdict);
    run->notice.wants = STAGE_NOTHING;
    run->notice.trouble = NULL;
    return outcome;
}

static bool fail(struct run *run, enum cause cause, const char *reason)
{
    run->result.cause = cause;
    run->result.reason = pool_text(&run->pool, reason);
    return false;
}

/* Whether the job may go on after this; if not, the run's result says why. */
static bool passed(struct run *run, enum wait_outcome outcome)
{
    if (outcome == WAIT_INTERRUPTED)
        return fail(run, CAUSE_LOST, "its supervisor was told to stop, as in a shutdown");
    run->result.ordered = outcome == WAIT_CALLED_OFF;
    return outcome == WAIT_OVER;
}

/* The failure has the code ENOENT, whatever keeps the owner out. */
static int try_directory(const void *start, struct error *err)
{
    const int result = owner_enter_directory(start, err);
    err->code = ENOENT;
    return result;
}

static bool is_told_to_end(struct run *run)
{
    struct pool pool = { 0 };
    struct run_claim claim;
    own_claim_read(run, &claim, &pool);
    pool_free(&pool);
    return claim.order.end || claim.order.force;
}

/* A file server may never answer, so the wait gives way to an order. */
static enum wait_outcome await_owner_task(struct run *run, const struct owner_task *task)
{
    int64_t overdue = clock_ms() + SECOND_MS;
    for (;;) {
        if (wakeups_wait(clock_ms() + SECOND_MS) == SIGTERM)
            return WAIT_INTERRUPTED;
        if (watchlist_await_input(task->outcome, 0))
            return WAIT_OVER;
        if (clock_ms() >= overdue && is_told_to_end(run))
            return WAIT_CALLED_OFF;
    }
}

/*
 * Whether the job's first process may be left to find its directory missing, which saves a fork.
 * That is so where no sandbox could stand in, unless something else would come first: a transfer,
 * an entry in an event log, or a call to the job's client or to the other hosts of its gang.
 */
static bool first_step_checks_directory(const struct start *start)
{
    const struct payload *payload = &start->payload;
    return start->sharing == SHARING_YES && !payload->stage.count && !start->event_log &&
           !payload->client_key && !start->gang && !stage_has_wish(start);
}

/* Sets `moves` if the job is to run in a sandbox. False if it is not to run here at all. */
static bool choose_directory(struct run *run, bool *moves)
{
    const struct start *start = run->start;
    enum transfer_rule rule = start->payload.transfer.rule;
    /* A directory that was named for the job is used if the host has it, shared or not. */
    bool movable = stage_has_wish(start) || (start->directory_is_default && !rule);
    *moves = rule == TRANSFER_ALWAYS || (start->sharing == SHARING_NO && movable);
    if (*moves || first_step_checks_directory(start))
        return true;

    struct error err;
    struct owner_task task = { .work = try_directory, .context = start, .fds = { -1, -1 } };
    if (owner_task_start(&task, start, &err) < 0)
        return fail(run, cause_of_setup_failure(&err), err.text);
    enum wait_outcome outcome = await_owner_task(run, &task);
    *moves = owner_task_finish(&task, 0, &err) < 0;
    if (!passed(run, outcome))
        return false;
    if (*moves && err.code != ENOENT)
        return fail(run, CAUSE_BAD_HOST, err.text);
    if (*moves && start->sharing == SHARING_YES)
        return fail(run, CAUSE_NO_DIRECTORY, err.text);
    return true;
}

/* An HTCondor job has a sandbox even where nothing is staged, as its scratch directory. */
static int settle_in(struct run *run, bool moves, struct error *err)
{
    struct notice *notice = &run->notice;
    bool is_staged = moves || run->start->sharing == SHARING_NO;
    bool is_condor = run->start->payload.transfer.rule != TRANSFER_UNASKED;
    if (!is_staged && !is_condor)
        return 0;
    run->stage.sandbox =
        sandbox_make(run->claims, run->key, run->start, &run->stage.path, &run->pool, err);
    if (run->stage.sandbox < 0)
        return -1;

    if (is_staged) {
        notice->sandbox = run->stage.path;
        notice->directory = moves ? path_join(&run->pool, notice->sandbox, SANDBOX_WORK) : NULL;
        struct start *moved = pool_alloc(&run->pool, sizeof *moved);
        *moved = stage_relocate(run->start, run->key, notice, &run->pool);
        run->start = moved;
    }
    return is_condor ? condor_variables_give(run, err) : 0;
}

static bool sandbox_is_gone(const struct run *run)
{
    return run->notice.sandbox && !claims_file_is_at(run->stage.sandbox, AT_FDCWD, run->stage.path);
}

bool stage_in(struct run *run)
{
    const struct start *start = run->start;
    bool moves = false;
    if (!choose_directory(run, &moves))
        return false;
    if (!moves && start->sharing != SHARING_NO && !start->payload.stage.count &&
        !start->payload.transfer.rule)
        return true;

    struct error err;
    run->stage = (struct stage){ .asked = start, .sandbox = -1 };
    run->notice.token = random_token();
    if (settle_in(run, moves, &err) < 0)
        return fail(run, cause_of_setup_failure(&err), err.text);

    struct transfer_chunk verdict = { 0 };
    if (!passed(run, transfer(run, STAGE_IN, &verdict)))
        return false;
    if (verdict.no_directory)
        return fail(run, CAUSE_NO_DIRECTORY, verdict.problem);
    if (sandbox_is_gone(run))
        return fail(run, CAUSE_HOST_DIR, FALSE_START_BY_WIPE);
    if (verdict.problem)
        return fail(run, verdict.no_room ? CAUSE_HOST_DIR : CAUSE_STAGING,
                    pool_printf(&run->pool, "an input was not staged: %s", verdict.problem));
    if (run->notice.serial || run->notice.sandbox)
        notice_post(run);
    run->began = clock_ms(); /* the run limit is for the job's own time */
    return true;
}

static enum run_end end_of(const struct run *run)
{
    const struct result *result = &run->result;
    if (!result->exited)
        return RUN_UNSTARTED;
    if (result->ordered || (result->cause && result->cause != CAUSE_BAD_COMMAND))
        return RUN_EVICTED;
    return result->exit_code ? RUN_FAILED : RUN_SUCCEEDED;
}

/* A job that has failed keeps its own reason, and outputs that it never made are no loss. */
static void report_loss(struct run *run, const struct transfer_chunk *verdict)
{
    struct result *result = &run->result;
    const char *kept = verdict->only_missing ? NULL : run->notice.sandbox;
    if (run->notice.end != RUN_SUCCEEDED && verdict->only_missing)
        return;
    if (run->notice.end == RUN_SUCCEEDED)
        result->cause = CAUSE_STAGING;
    result->reason = pool_printf(
        &run->pool, "%s%san output did not come back: %s%s%s", result->reason ? result->reason : "",
        result->reason ? "; " : "", verdict->problem,
        kept ? "; its host keeps the job's files in " : "", kept ? kept : "");
}

/* A cleaner may take the files and leave the folders. The streams lie beside the job's own. */
static bool output_is_gone(struct run *run)
{
    const char *output = run->start->output;
    return run->result.exited && text_equal(path_parent(&run->pool, output), run->notice.sandbox) &&
           access(output, F_OK) < 0 && errno == ENOENT;
}

/* Its files went from under it, so how its command ended says nothing about the job. */
static void report_removal(struct run *run)
{
    if (run->result.ordered)
        return;
    if (!run->result.exited)
        (void)fail(run, CAUSE_HOST_DIR, FALSE_START_BY_WIPE);
    else
        (void)fail(run, CAUSE_LOST, "its sandbox was removed from its host's directory");
}

static int check_disposable(const void *plan, struct error *err)
{
    return baseline_check_disposable(plan, err);
}

/* Whether nothing would be lost with the sandbox. A check that fails has not shown that. */
static bool is_disposable(struct run *run, bool delivered)
{
    struct transfer plan = { 0 };
    struct notice notice = run->notice;
    notice.wants = STAGE_OUT;
    stage_plan(&plan, run->stage.asked, run->key, &notice, &run->pool);
    plan.watched = run->stage.path;
    if (!delivered)
        plan.items = (struct transfer_items){ 0 };
    return owner_task_run(run->start, check_disposable, &plan, &(struct error){ 0 }) == 0;
}

void stage_out(struct run *run)
{
    struct transfer_chunk verdict = { 0 };
    if (!run->stage.asked)
        return;
    run->notice.end = end_of(run);
    run->notice.contact = NULL;

    /* After a lease, the job may be running elsewhere; in a shutdown, there is no time. */
    const bool was_cleared = sandbox_is_gone(run) || output_is_gone(run);
    enum wait_outcome outcome = WAIT_CALLED_OFF;
    if (run->group && run->result.cause == CAUSE_LOST)
        outcome = WAIT_INTERRUPTED;
    else if (run->group && run->result.cause != CAUSE_LEASE)
        outcome = transfer(run, STAGE_OUT, &verdict);
    if (outcome == WAIT_INTERRUPTED && (run->notice.sandbox || run->start->payload.stage.count))
        verdict.problem = "its supervisor could not wait";
    if (was_cleared || (verdict.problem && sandbox_is_gone(run))) {
        report_removal(run);
        verdict.problem = NULL;
    }
    if (verdict.problem)
        report_loss(run, &verdict);
    if (!run->stage.path)
        return;

    bool failed = verdict.problem && !verdict.only_missing;
    if (run->group && !sandbox_is_gone(run) &&
        (failed || !is_disposable(run, outcome == WAIT_OVER))) {
        run->result.kept = run->stage.path;
        (void)futimens(run->stage.sandbox, NULL); /* from which the sweep counts */
    } else {
        sandbox_remove(run->stage.path, run->start);
    }
    file_close(&run->stage.sandbox);
}
