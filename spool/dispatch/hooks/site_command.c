#include "spool/dispatch/hooks/site_command.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/clock.h"
#include "core/base/processes/child.h"
#include "core/base/processes/process.h"
#include "core/codec/record.h"
#include "spool/client/control/control.h"

enum { EXIT_CHECK_MS = 20 };

#define ORDER_RECORD "command"

/* What a runner reads on its standard input. */
struct runner_order {
    const char *spool_path;
    struct site_command command;
};

static const struct field order_fields[] = {
    FIELD(struct runner_order, spool_path),
    FIELD_AS("purpose", struct runner_order, command.purpose),
    FIELD_AS("words", struct runner_order, command.words),
    FIELD_AS("input", struct runner_order, command.inputs),
    FIELD_AS("time_limit", struct runner_order, command.time_limit),
    FIELD_AS("host", struct runner_order, command.report.host),
    FIELD_FLAGGED_CHOICE("verb", struct runner_order, command.report.verb, verb_names, 0),
    FIELD_AS("power_since", struct runner_order, command.report.power_since),
    { 0 },
};

/* Returns a descriptor from which the order can be read. Unlike a pipe, it is never full. */
static int write_order(const struct runner_order *order, struct error *err)
{
    struct buf text = { 0 };
    record_write(&text, ORDER_RECORD, order_fields, order);

    int fd = memfd_create("order", MFD_CLOEXEC);
    if (fd < 0 || file_write_at(fd, text.data, text.length, 0) < 0) {
        error_sys(err, "cannot pass on the command");
        file_close(&fd);
    }
    buf_free(&text);
    return fd;
}

static int become_runner(const void *context, struct error *err)
{
    struct pool pool = { 0 };
    const char *program = own_program(&pool);
    process_reset_signals();
    if (spool_act_as_self(err) < 0)
        return -1;

    if (setsid() >= 0)
        execl(program, program, SITE_COMMAND_RUNNER, (char *)NULL);
    return error_sys(err, "cannot run %s", program);
}

/* This process then exits, so that the runner is not the pass's to reap. */
static int fork_runner(const void *context, struct error *err)
{
    const struct process_plan plan = {
        .fds = (const int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO },
        .fd_count = CHILD_FDS,
        .work = become_runner,
    };
    int report = -1;
    if (process_fork(&plan, &report, err) < 0)
        return -1;

    (void)watchlist_await_input(report, clock_ms() + SECOND_MS);
    const struct process_report told = process_take_report(&report);
    *err = told.err;
    return told.outcome == PROCESS_SILENT ? 0 : -1;
}

int site_command_start(const struct cluster *cluster, const struct site_command *command,
                       struct error *err)
{
    const struct runner_order order = { .spool_path = cluster->spool.path, .command = *command };
    int input = write_order(&order, err);
    if (input < 0)
        return -1;

    const struct process_plan plan = {
        .fds = (const int[]){ input, -1, -1 },
        .fd_count = CHILD_FDS,
        .work = fork_runner,
    };
    int report = -1;
    const pid_t pid = process_fork(&plan, &report, err);
    file_close(&input);
    if (pid < 0)
        return -1;

    /* The report says whether it has succeeded. */
    (void)waitpid(pid, NULL, 0);
    const struct process_report told = process_take_report(&report);
    return error_is_set(&told.err) ? error_set(err, "%s", told.err.text) : 0;
}

/* It leaves the process to be reaped. */
static bool has_exited(const struct child *child)
{
    siginfo_t info = { 0 };
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

/* The end of its output would not do, since it may leave a daemon behind, such as an emulator. */
static int await_exit(struct child *child, int64_t time_limit, struct error *err)
{
    const int64_t deadline = clock_ms() + time_limit * SECOND_MS;
    while (!has_exited(child)) {
        if (clock_ms() >= deadline)
            return error_set(err, "it did not finish within %s", label_duration(time_limit).text);
        if (!child->to_send.length)
            file_close(&child->in);
        if (child_await(child, min64(deadline, clock_ms() + EXIT_CHECK_MS), err) < 0)
            return -1;

        (void)child_pump(child);
        buf_clear(&child->output);
    }
    return 0;
}

static int run_to_end(const struct site_command *command, const char *input, struct pool *pool,
                      struct error *err)
{
    struct child child;
    if (child_start(&child, &command->words, err) < 0)
        return -1;

    buf_add_text(&child.to_send, input);
    int result = await_exit(&child, command->time_limit, err);
    const int code = child_stop(&child, 0);
    const char *complaint = child_complaint(&child, pool);
    if (!result && code)
        result = error_set(err, "exit code %d%s%s", code, *complaint ? ": " : "", complaint);

    child_free(&child);
    return result;
}

static int send_report(struct cluster *cluster, const struct site_report *report,
                       const char *failure)
{
    struct request request = { .verb = report->verb,
                               .note = failure,
                               .power_since = report->power_since };
    words_add(&request.targets, &cluster->pool, report->host);
    return cluster_open(cluster) < 0 ? -1 : control_send_or_fail(cluster, &request, NULL);
}

/* The spool is opened only if there is something to tell, and may have gone meanwhile. */
static void tell(struct cluster *cluster, const struct runner_order *order, const char *failure)
{
    const struct site_report *report = &order->command.report;
    if ((!failure && !report->host) ||
        (cluster->spool.dir < 0 && cluster_open_existing(cluster, order->spool_path) < 0))
        return;

    if (failure)
        cluster_log(cluster, "%s%s%s", report->host ? report->host : "", report->host ? ": " : "",
                    failure);
    if (report->host && send_report(cluster, report, failure) < 0)
        cluster_log(cluster, "cannot report the end of %s: %s", order->command.purpose,
                    cluster->err->text);
}

static void carry_out(struct cluster *cluster, const struct runner_order *order)
{
    const struct site_command *command = &order->command;
    for (size_t i = 0; i < command->inputs.count; i++) {
        struct error err;
        const bool failed = run_to_end(command, command->inputs.items[i], &cluster->pool, &err) < 0;
        tell(cluster, order,
             failed ? pool_printf(&cluster->pool, "%s failed: %s", command->purpose, err.text)
                    : NULL);
    }
}

static int read_order(struct buf *text, struct runner_order *order, struct pool *pool,
                      struct error *err)
{
    if (file_read_fd(STDIN_FILENO, "standard input", MAX_RECORD_BYTES, text, err) < 0)
        return -1;

    struct record_cursor cursor = record_cursor_of(text);
    if (record_expect(&cursor, ORDER_RECORD, order_fields, order, pool, err) < 0)
        return -1;
    return order->command.words.count ? 0 : error_set(err, "the command is empty");
}

int site_command_run(struct cluster *cluster)
{
    struct buf text = { 0 };
    struct runner_order order = { 0 };
    const int result = read_order(&text, &order, &cluster->pool, cluster->err);
    if (!result)
        carry_out(cluster, &order);
    buf_free(&text);
    return result;
}
