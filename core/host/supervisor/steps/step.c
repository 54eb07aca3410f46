/* The user's paths and variables are touched only after the process has become that user. */
#include "core/host/supervisor/steps/step.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/files/revalidate.h"
#include "core/base/processes/ulimits.h"
#include "core/host/claims/host_root.h"
#include "core/host/confine/ceilings.h"
#include "core/host/supervisor/steps/login.h"
#include "core/host/supervisor/steps/login_variables.h"
#include "core/host/supervisor/steps/owner.h"
#include "core/host/supervisor/steps/shells.h"
#include "core/host/supervisor/steps/start_failure.h"

struct words step_script_command(const char *script, const char *path, struct pool *pool)
{
    struct words command = { 0 };
    const char *line = text_after(script, "#!");
    char *rest = line ? text_trim(pool_copy(pool, line, strcspn(line, "\n"))) : NULL;
    words_add(&command, pool, rest && *rest ? strsep(&rest, " \t") : "/bin/sh");
    if (rest && *rest)
        words_add(&command, pool, text_trim(rest));
    words_add(&command, pool, path);
    return command;
}

struct words step_shell_command(const char *line, struct pool *pool)
{
    struct words command = { 0 };
    words_split(&command, pool, "/bin/sh -c", " ");
    words_add(&command, pool, line);
    return command;
}

static _Noreturn void fail(enum cause cause, int code, const struct error *err)
{
    dprintf(STDERR_FILENO, "weir: %s\n", err->text);
    process_fail((int)cause, code, err);
}

/* On a host that has the submitter's files, the first step is what finds a directory missing. */
static void enter_directory(const struct step *step)
{
    const struct start *start = step->start;
    struct error err;
    if (owner_enter_directory(start, &err) < 0) {
        const bool is_missing = step->first && start->sharing == SHARING_YES;
        fail(is_missing ? CAUSE_NO_DIRECTORY : cause_of_path_failure(&err), 1, &err);
    }
    if (start->output_directory && file_make_path(start->output_directory, &err) < 0)
        fail(cause_of_path_failure(&err), 1, &err);
}

static int redirect(int target, int fd, const char *path, struct error *err)
{
    if (fd < 0)
        return -1;
    return dup2(fd, target) < 0 ? error_sys(err, "cannot redirect to %s", path) : 0;
}

static int redirect_output(const struct step *step, int target, const char *path, bool overwrite,
                           struct error *err)
{
    int flags = O_APPEND | (overwrite && step->first ? O_TRUNC : 0);
    mode_t mode = step->start->private_output ? 0600 : 0666;
    return redirect(target, file_open_output(path, flags, mode, err), path, err);
}

static int redirect_input_copy(const char *copy, struct error *err)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    if (fd < 0 || file_write_at(fd, copy, strlen(copy), 0) < 0)
        return error_sys(err, "cannot write the copy of its input");
    return redirect(STDIN_FILENO, fd, "the copy of its input", err);
}

static int open_streams(const struct step *step, struct error *err)
{
    const struct start *start = step->start;
    if (redirect_output(step, STDOUT_FILENO, start->output, start->overwrite_output, err) < 0)
        return -1;
    if (!start->error && dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
        return error_sys(err, "cannot redirect errors");
    if (start->error &&
        redirect_output(step, STDERR_FILENO, start->error, start->overwrite_error, err) < 0)
        return -1;
    if (!start->input)
        return start->payload.input_copy ? redirect_input_copy(start->payload.input_copy, err) : 0;

    revalidate_name(start->input);
    int input = file_open(AT_FDCWD, start->input, O_RDONLY, 0, err);
    return redirect(STDIN_FILENO, input, start->input, err);
}

static int set_environment(const struct step *step, const char *directory, struct pool *pool,
                           struct error *err)
{
    environ = words_argv(&step->start->payload.environment, pool);
    int failed = setenv("PWD", directory, 1) | setenv("LS_EXECCWD", directory, 1) |
                 setenv("LS_JOBPID", label_number(getpid()).text, 1);
    for (size_t i = 0; i < step->variables.count; i++)
        failed |= putenv(pool_text(pool, step->variables.items[i]));
    failed |= login_variables_supply(directory, pool);
    if (failed)
        return error_sys(err, "cannot set the job's environment");
    return login_forget_absent(pool, err);
}

/* A directory of PATH that cannot be searched turns execvp's ENOENT into EACCES. */
static const char *exec_remedy(const char *program, int code)
{
    struct stat info;
    bool exists = stat(program, &info) == 0;
    if (code != ENOENT && code != EACCES)
        return NULL;
    if (!exists && strpbrk(program, BLANKS))
        return "for a shell's command line, submit sh -c '...'";
    if (!strchr(program, '/'))
        return exists ? "for the one in the job's directory, put ./ before it"
                      : "check its name, and the job's PATH";
    if (exists && code == ENOENT)
        return "its interpreter is missing, or its #! line ends in a CR";
    if (exists && host_root_is_noexec(program))
        return "its file system is mounted noexec";

    return exists && S_ISREG(info.st_mode) && !(info.st_mode & 0111)
               ? "make it executable with chmod +x"
               : NULL;
}

static void explain_exec_failure(const char *program, struct error *err)
{
    error_sys(err, "cannot run %.200s", program);
    const struct error cause = *err;
    const char *remedy = exec_remedy(program, cause.code);
    if (remedy)
        error_format(err, cause.code, "%s; %s", cause.text, remedy);
}

static int exec_argv(char **argv, struct pool *pool, struct error *err)
{
    revalidate_name(argv[0]);
    shell_exec(argv, pool);
    explain_exec_failure(argv[0], err);
    return err->code == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
}

int step_exec(const struct words *command, struct pool *pool, struct error *err)
{
    return exec_argv(words_argv(command, pool), pool, err);
}

struct step_child {
    const struct step *step;
    pid_t supervisor;
};

/* Runs in the step's process, before that becomes the owner. */
static int prepare_child(const void *context, struct error *err)
{
    const struct step *step = ((const struct step_child *)context)->step;
    (void)setpgid(0, 0);
    process_reset_signals();
    if (step->confinement && confinement_enter(step->confinement, err) < 0)
        return -1;
    return owner_take_niceness(step->start, err);
}

/* Runs as the owner, and never returns. */
static int run_child(const void *context, struct error *err)
{
    const struct step_child *child = context;
    const struct step *step = child->step;
    const struct start *start = step->start;
    struct pool pool = { 0 };

    /* With no supervisor, nothing would hold the job to its limits and its lease. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != child->supervisor)
        _exit(CANNOT_EXECUTE);

    umask((mode_t)start->payload.umask & 0777);
    enter_directory(step);
    if (open_streams(step, err) < 0)
        fail(cause_of_path_failure(err), 1, err);
    if (set_environment(step, start->directory, &pool, err) < 0 ||
        ulimits_impose(start->payload.ulimits, &pool, err) < 0)
        fail(CAUSE_BAD_COMMAND, CANNOT_EXECUTE, err);

    if (step->action)
        _exit(signal(SIGPIPE, SIG_IGN) == SIG_ERR || step->action(step->context, &pool) < 0);

    /* The argv comes first: under a low limit on data, nothing more could be allocated. */
    char **argv = words_argv(&step->command, &pool);
    if (ceilings_impose(&start->ceilings, err) < 0)
        fail(CAUSE_BAD_COMMAND, CANNOT_EXECUTE, err);
    const int code = exec_argv(argv, &pool, err);
    fail(CAUSE_BAD_COMMAND, code, err);
}

int step_fork(struct step *step, struct error *err)
{
    int fds[] = { -1, -1, -1, -1, -1, -1 };
    if (step->action_fd)
        fds[STEP_ACTION_FD] = step->action_fd;
    if (step->line)
        fds[STEP_LINE_FD] = step->line;

    struct identity owner;
    const struct process_plan plan = {
        .fds = fds,
        .fd_count = COUNT_OF(fds),
        .prepare = prepare_child,
        .user = owner_identity(step->start, &owner),
        .work = run_child,
        .context = &(struct step_child){ .step = step, .supervisor = getpid() },
    };
    const pid_t pid = process_fork(&plan, &step->report, err);
    if (pid < 0)
        return -1;

    /* The child does this too, so that its group exists whichever of us runs first. */
    (void)setpgid(pid, pid);
    step->pid = pid;
    return 0;
}

enum cause step_finish(struct step *step, struct error *note)
{
    const struct process_report report = process_take_report(&step->report);
    *note = report.err;
    if (report.outcome == PROCESS_UNPREPARED)
        return cause_of_entry_failure(step->start, note);

    /* The process was the owner's, so only the causes that a step may give are believed. */
    switch (report.detail) {
    case CAUSE_BAD_COMMAND:
    case CAUSE_BAD_PATH:
    case CAUSE_BAD_HOST:
    case CAUSE_NO_DIRECTORY:
        return (enum cause)report.detail;
    default:
        return CAUSE_NONE;
    }
}
