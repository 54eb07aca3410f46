#include "core/host/supervisor/supervisor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/processes/child.h"
#include "core/host/around/prolog.h"
#include "core/host/claims/own_claim.h"
#include "core/host/claims/reserve.h"
#include "core/host/claims/room.h"
#include "core/host/claims/script_watch.h"
#include "core/host/container/runtime.h"
#include "core/host/srun/step_book.h"
#include "core/host/srun/step_signals.h"
#include "core/host/supervisor/event_log.h"
#include "core/host/supervisor/job_processes.h"
#include "core/host/supervisor/pod.h"
#include "core/host/supervisor/report.h"
#include "core/host/supervisor/run.h"
#include "core/host/supervisor/steps/owner.h"
#include "core/host/supervisor/steps/shells.h"
#include "core/host/supervisor/steps/start_failure.h"
#include "core/host/supervisor/steps/steps.h"
#include "core/host/supervisor/wakeups.h"
#include "core/host/supervisor/watch.h"
#include "core/model/job/shares.h"

enum { POST_EXEC_SECONDS = 10 * MINUTE };

/* The title tells it from its agent in ps. It overwrites arguments that end in "agent". */
static void retitle(struct run_key key)
{
    char *title = program_invocation_name;
    size_t room = strlen(title) + sizeof " agent";
    memset(title, 0, room);
    snprintf(title, room, "weir job %s", label_job(key.id, key.index).text);
    (void)prctl(PR_SET_NAME, SUPERVISOR_NAME);
}

/* Leaves the agent's session, and prepares to wait for signals and to adopt the job's orphans. */
static int detach(struct error *err)
{
    if (setsid() < 0 || chdir("/") < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
        wakeups_block() < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_sys(err, "cannot detach");
    return 0;
}

static int give_file(struct run *run, const char *kind, const char *variable,
                     const struct buf *content, struct error *err)
{
    const char *path = run_give_file(run, kind, content, err);
    if (path)
        words_add(&run->variables, &run->pool, pool_printf(&run->pool, "%s=%s", variable, path));
    return path ? 0 : -1;
}

/* A pre-execution command that exits with this code ends the job, which is not tried again. */
enum { PRE_EXEC_ABORT = 99 };

static int give_files(struct run *run, struct error *err)
{
    struct buf text = { 0 };
    const struct job_shares *shares = shares_parse(run->start->hosts, &run->pool);
    for (size_t i = 0; i < shares_count(shares); i++)
        for (int64_t slots = shares->items[i].slots; slots > 0; slots--)
            buf_printf(&text, "%s\n", shares->items[i].host);

    int result = give_file(run, "hosts", "LSB_DJOB_HOSTFILE", &text, err);
    words_add(&run->variables, &run->pool,
              pool_printf(&run->pool, "LSB_DJOB_RANKFILE=%s",
                          claim_file(run->claims, run->key, "hosts", &run->pool)));
    words_add(
        &run->variables, &run->pool,
        pool_printf(&run->pool, "LSF_BINDIR=%s", path_parent(&run->pool, own_program(&run->pool))));
    words_add(&run->variables, &run->pool,
              pool_printf(&run->pool, "LSB_EXIT_PRE_ABORT=%d", PRE_EXEC_ABORT));

    const char *script = run->start->payload.script;
    buf_clear(&text);
    buf_add_text(&text, script ? script : "");
    if (!result && script)
        result = give_file(run, "script", "LSB_JOBFILENAME", &text, err);

    const char *affinity = run->start->binding.affinity_file;
    buf_clear(&text);
    buf_add_text(&text, affinity ? affinity : "");
    if (!result && affinity)
        result = give_file(run, AFFINITY_FILE, "LSB_AFFINITY_HOSTFILE", &text, err);
    if (!result && run->start->has_steps)
        result = give_file(run, STEPS_FILE, STEPS_VARIABLE, &(struct buf){ 0 }, err);
    buf_free(&text);
    return result;
}

static int confine(struct run *run, struct error *err)
{
    return confinement_begin(&run->confinement, run->start, run->cgroup_homes,
                             claim_file(run->claims, run->key, CGROUPS_FILE, &run->pool),
                             &run->variables, &run->pool, err);
}

/* The job's words stay words: a starter gets them as "$@". */
static struct words with_starter(const char *starter, const struct words *command,
                                 struct pool *pool)
{
    const char *place = strstr(starter, "%USRCMD");
    const char *line = place ? pool_printf(pool, "%.*s\"$@\"%s", (int)(place - starter), starter,
                                           place + strlen("%USRCMD"))
                             : pool_printf(pool, "%s \"$@\"", starter);
    struct words words = step_shell_command(line, pool);
    words_add(&words, pool, "job_starter");
    words_extend(&words, pool, command);
    return words;
}

/* A login shell may set PATH afresh, and the job's command must still find srun. */
static struct payload with_tools_after_login(struct run *run, const char *script)
{
    struct payload payload = run->start->payload;
    if (!run->start->has_steps || !payload.login_shell)
        return payload;

    struct payload plain = payload;
    plain.login_shell = NULL;
    const struct words command = payload_command_here(&plain, script, &run->pool);
    struct words line = step_shell_command("PATH=$1:$PATH; shift; exec \"$@\"", &run->pool);
    words_add(&line, &run->pool, "sh");
    payload.script = NULL;
    payload.argv = shell_for_functions(&line, &run->pool);
    words_add(&payload.argv, &run->pool, run->runner_link.plan.tools);
    words_extend(&payload.argv, &run->pool, &command);
    return payload;
}

static struct words main_command(struct run *run)
{
    const struct start *start = run->start;
    const char *script = claim_file(run->claims, run->key, "script", &run->pool);
    struct words command = runtime_prefix(run, NULL);
    const struct payload here = with_tools_after_login(run, script);
    const struct words own = command.count ? payload_command(&start->payload, script, &run->pool)
                                           : payload_command_here(&here, script, &run->pool);
    words_extend(&command, &run->pool, &own);
    return start->starter ? with_starter(start->starter, &command, &run->pool) : command;
}

static struct step step_of(const struct run *run, struct words command)
{
    return (struct step){
        .start = run->start,
        .command = command,
        .variables = run->variables,
        .first = !run->group,
        .confinement = &run->confinement,
    };
}

static int run_command(struct run *run, struct words command)
{
    struct step step = step_of(run, command);
    return run_step(run, &step);
}

static int run_main(struct run *run)
{
    own_claim_restore_files(run);
    struct script_watch script = script_watch_begin(run);
    run->awaits_client = run->start->payload.client_key != NULL;
    struct step step = step_of(run, main_command(run));
    int code = run->start->payload.containers.count ? pod_run(run, step.command)
                                                    : run_job_step(run, &step);
    run->awaits_client = false;

    if (script_watch_end(run, &script) && code > 0 && !run->ending) {
        run->result.cause = CAUSE_HOST_DIR;
        run->result.reason = FALSE_START_BY_WIPE;
        return -1;
    }
    return code;
}

static bool run_pre_exec(struct run *run)
{
    const struct words *commands = &run->start->before;
    for (size_t i = 0; i < commands->count && !run->ending; i++) {
        int code = run_command(run, step_shell_command(commands->items[i], &run->pool));
        if (code > 0 && !run->ending) {
            run->result.cause = code == PRE_EXEC_ABORT ? CAUSE_BAD_COMMAND : CAUSE_PRE_EXEC;
            run->result.reason =
                pool_printf(&run->pool, "its pre-execution command exited with code %d", code);
        }
        if (code)
            return false;
    }
    return !run->ending;
}

/* They run however the job ended, under a limit of their own, and do not change its result. */
static void run_post_exec(struct run *run)
{
    const struct words *commands = &run->start->after;
    struct result outcome = run->result;
    job_signals_discard(run);
    words_add(&run->variables, &run->pool,
              pool_printf(&run->pool, "LSB_JOBEXIT_STAT=%d", outcome.exit_code << 8));
    for (size_t i = 0; i < commands->count; i++) {
        run->ending = false;
        run->began = clock_ms();
        run->deadline = run->suspended_at = run->suspended_for = run->spared_until = 0;
        run->excused_at = run->excused_for = run->others_prologs = 0;
        run->warned = run->after_job = true;
        run->limits = (struct run_limits){ .run = POST_EXEC_SECONDS };
        outcome.post_failed |=
            run_command(run, step_shell_command(commands->items[i], &run->pool)) != 0;
        run_clear(run);
    }
    run->result = outcome;
}

static bool fail_setup(struct run *run, enum cause cause, const struct error *err)
{
    run->result.cause = cause;
    run->result.reason = pool_text(&run->pool, err->text);
    return false;
}

/* An agent keeps watch only on its host_dir, so a scratch_dir that has no room is a fault. */
static bool give_scratch(struct run *run)
{
    struct error err;
    const struct start *start = run->start;
    if (scratch_make(&run->scratch, run->claims, run->key, start, &run->pool, &err) < 0)
        return fail_setup(
            run, start->around.scratch_dir ? CAUSE_BAD_HOST : cause_of_setup_failure(&err), &err);

    words_add(&run->variables, &run->pool,
              pool_printf(&run->pool, SCRATCH_VARIABLE "=%s", run->scratch.path));
    return true;
}

/* Returns whether the job can begin; if not, the run's result says why. */
static bool set_up(struct run *run)
{
    struct error err;
    if (owner_check(run->start, &err) < 0)
        return fail_setup(run, cause_of_setup_failure(&err), &err);
    if (!give_scratch(run) || !prolog_run(run))
        return false;

    if (give_files(run, &err) < 0 || confine(run, &err) < 0 || runner_link_prepare(run, &err) < 0 ||
        runtime_give_support(run, &err) < 0)
        return fail_setup(run, cause_of_setup_failure(&err), &err);
    return stage_in(run);
}

static void run_job(struct run *run)
{
    if (!set_up(run))
        return;

    runtime_prepare(run);
    run_take_order(run);
    run_enforce_lease(run); /* the start may have been held up, and the job be elsewhere by now */

    report_start(run);
    event_log_start(run);
    int code = run_pre_exec(run) ? run_main(run) : -1;
    run_clear(run);
    if (runtime_clear(run))
        run_clear(run);

    run->result.exited = code >= 0;
    run->result.exit_code = code >= 0 ? code : 0;
    if (run->start->has_steps)
        run->result.steps = step_book_records(
            claim_file(run->claims, run->key, STEPS_FILE, &run->pool), &run->pool);
    report_end(run);
    event_log_end(run);
    if (run->result.exited && run->result.cause != CAUSE_LEASE)
        run_post_exec(run);
}

/* A claim without this record has run nothing, and may be made again. */
static int record_running(const struct run *run, struct running running, struct error *err)
{
    struct message record = message_of(MESSAGE_RUNNING, run->key);
    record.as.running = running;
    record.as.running.incarnation = run->claims->incarnation;
    record.as.running.pid = getpid();
    record.as.running.mark = processes_mark();
    return claim_write(SUPERVISOR_CLAIM_FD, &record, err);
}

static struct running running_of(const struct start *start)
{
    return (struct running){
        .hosts = start->hosts,
        .uid = start->as_agent ? geteuid() : start->uid,
        .started = clock_now(),
        .grants = start->binding.grants,
        .spec = start->spec,
        .around = start->around,
    };
}

/*
 * Whatever kept a job from starting while its host's directory had no room, or was being cleared,
 * is put down to that.
 */
static void blame_directory(struct run *run)
{
    struct result *result = &run->result;
    const bool may_be = result->cause == CAUSE_BAD_HOST || result->cause == CAUSE_BAD_PATH ||
                        result->cause == CAUSE_GANG || result->cause == CAUSE_HOST_DIR;
    if (result->exited || !may_be)
        return;

    struct error lack;
    if (room_check(run->claims, &lack) < 0 && lack.code != ENOENT) {
        result->cause = CAUSE_HOST_DIR;
        result->reason = pool_text(&run->pool, lack.text);
    } else if (!own_claim_is_undisturbed(run)) {
        result->cause = CAUSE_HOST_DIR;
        result->reason = FALSE_START_BY_WIPE;
    }
}

static struct message result_record(const struct run *run)
{
    struct message record = message_of(MESSAGE_RESULT, run->key);
    record.as.result = run->result;
    record.as.result.hosts = run->start->hosts;
    return record;
}

/* What follows may take long, and the job's result must survive a kill meanwhile. */
static void record_early_result(struct run *run)
{
    struct message record = result_record(run);
    record.as.result.is_early = true;
    (void)own_claim_append(run, &record, &(struct error){ 0 });
}

/* The job keeps its slots until its result is recorded. */
static void clear_up_and_conclude(struct run *run)
{
    if (run->start->around.epilog.count)
        record_early_result(run);
    epilog_run(run);

    if (scratch_leave(&run->scratch)) {
        record_early_result(run);
        scratch_remove(&run->scratch);
    }

    const struct message record = result_record(run);
    own_claim_conclude(run, &record);
}

/* The whole life of a supervisor. Its context is the run, as the agent has filled it in. */
static int supervise(const void *context, struct error *err)
{
    struct run run = *(const struct run *)context;
    retitle(run.key);
    shelter_hold_owner(run.shelter, run.start->as_agent ? geteuid() : run.start->uid);
    run.began = clock_ms(); /* a wait for logind is no part of its run time */
    if (detach(err) < 0 || record_running(&run, running_of(run.start), err) < 0)
        return -1;

    /* An agent may have put back a copy that lacks that record, and said that nothing ran. */
    if (own_claim_is_undisturbed(&run))
        run_job(&run);
    else
        run.result = (struct result){ .cause = CAUSE_HOST_DIR, .reason = FALSE_START_BY_WIPE };
    blame_directory(&run);
    runner_link_clean(&run);
    stage_out(&run);
    claim_remove_files(run.claims, run.key);

    run.result.finished = clock_now();
    clear_up_and_conclude(&run);
    return 0;
}

/* It keeps only these descriptors, so that the agent's stream can end. */
static int fork_supervisor(const struct claims *claims, int claim, struct run_key key,
                           process_function *life, const void *context, struct error *err)
{
    int reserve = reserve_create(claims, key, err);
    if (reserve < 0)
        return -1;

    const struct process_plan plan = {
        .fds = (const int[]){ -1, -1, -1, claim, claims->dir, reserve },
        .fd_count = SUPERVISOR_RESERVE_FD + 1,
        .work = life,
        .context = context,
    };
    const pid_t pid = process_fork(&plan, NULL, err);
    file_close(&reserve);
    return pid < 0 ? -1 : 0;
}

static struct claims as_supervisor_has_them(const struct claims *claims)
{
    struct claims own = *claims;
    own.dir = SUPERVISOR_DIR_FD;
    own.lock = -1;
    return own;
}

int supervisor_start(const struct claims *claims, const struct hardware_scan *host, int claim,
                     const struct message *start, int64_t lease, struct error *err)
{
    struct claims own_claims = as_supervisor_has_them(claims);
    struct run run = {
        .claims = &own_claims,
        .cgroup_homes = &host->homes,
        .shelter = &host->shelter,
        .key = start->key,
        .start = &start->as.start,
        .limits = start->as.start.limits,
        .began = clock_ms(),
        .others_prologs = start->as.start.others_prologs * SECOND_MS,
        .lease_heard = lease,
    };
    if (run.limits.deadline_in)
        run.deadline = run.began + run.limits.deadline_in * SECOND_MS;
    return fork_supervisor(claims, claim, run.key, supervise, &run, err);
}

struct succession {
    struct claims claims;
    struct run_key key;
    const struct run_claim *left;
};

/* The whole life of a stand-in. */
static int stand_in(const void *context, struct error *err)
{
    struct succession succession = *(const struct succession *)context;
    const struct running *running = &succession.left->running;
    const struct start start = { .hosts = running->hosts, .around = running->around };
    struct run run = {
        .claims = &succession.claims,
        .key = succession.key,
        .start = &start,
        .result = succession.left->outcome,
        .notice = { .serial = succession.left->notice.serial },
    };
    retitle(run.key);
    if (detach(err) < 0 || record_running(&run, *running, err) < 0)
        return -1;

    /* The epilog is due even if the scratch directory has gone. */
    (void)scratch_inherit(&run.scratch, run.claims, run.key, start.around.scratch_dir, &run.pool,
                          err);
    clear_up_and_conclude(&run);
    return 0;
}

int supervisor_start_stand_in(const struct claims *claims, int claim, struct run_key key,
                              const struct run_claim *left, struct error *err)
{
    const struct succession succession = { as_supervisor_has_them(claims), key, left };
    return fork_supervisor(claims, claim, key, stand_in, &succession, err);
}
