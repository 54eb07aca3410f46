#include "core/host/channel/console.h"

#include <inttypes.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/processes/child.h"
#include "core/host/channel/address.h"
#include "core/host/channel/remote_exec.h"
#include "core/host/claims/notice.h"
#include "core/host/container/runtime.h"
#include "core/host/supervisor/run.h"

struct console {
    const struct start *start;
    bool is_attached;
    struct remote_exec_server server;
    int signals;
    bool joined, deserted;
    int64_t deadline;     /* for the client to come; or, once it has gone, for the command to end */
    pid_t ended_group;    /* of a command that has ended, until what it left is killed; else 0 */
    int64_t spared_until; /* the job has been signalled, and has until then to act on that */
};

int contact_read(struct contact *contact, const char *text, const char *client, struct pool *pool,
                 struct error *err)
{
    char *rest = pool_text(pool, text ? text : "");
    if (strcmp(strsep(&rest, " "), client) != 0)
        return 0;

    const char *key = strsep(&rest, " ");
    const char *port = strsep(&rest, " ");
    contact->address = rest;
    if (!rest || !strcmp(key, "-"))
        return error_set(err, "%s", rest ? rest : "its host's answer makes no sense");
    if (channel_key_parse(&contact->server, key, err) < 0 ||
        parse_integer(port, 1, UINT16_MAX, &contact->port, err) < 0)
        return -1;
    return 1;
}

static void reap(struct console *console)
{
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        remote_exec_server_reaped(&console->server, pid, status);
        if (!console->is_attached)
            console->ended_group = pid;
    }
}

/* The extra second leaves the last word to the supervisor, whose next signal renews the time. */
static int64_t seconds_to_act(const struct start *start, int signal)
{
    const int64_t warning = signal == start->warning_signal ? start->warning_time : 0;
    return max64(start->grace, start->termination.grace) + warning + 1;
}

/*
 * The supervisor signals a console before the rest of the job, so this sees a signal by the time
 * that the command has died of it. Returns one that is to end the console itself, or 0.
 */
static int take_signals(struct console *console)
{
    for (int signal = 0; (signal = signals_next(console->signals));) {
        if (!console->joined && (signal == SIGINT || signal == SIGTERM))
            return signal;
        if (signal == SIGCHLD || signal == SIGCONT || signal == SIGPIPE)
            continue;

        const int64_t until = clock_ms() + seconds_to_act(console->start, signal) * SECOND_MS;
        console->spared_until = max64(console->spared_until, until);
    }
    return 0;
}

/*
 * What the command leaves behind does not keep the job going, unless it has a signal to act on.
 * Returns when to call again.
 */
static int64_t kill_leftovers(struct console *console)
{
    if (!console->ended_group)
        return NEVER;
    if (clock_ms() < console->spared_until)
        return console->spared_until;

    (void)kill(-console->ended_group, SIGKILL);
    console->ended_group = 0;
    return NEVER;
}

static void follow_client(struct console *console)
{
    for (size_t i = 0; i < console->server.execs.count; i++) {
        const struct remote_exec *exec = console->server.execs.items[i];
        if (exec->started && !console->joined) {
            console->joined = true;
            console->deadline = NEVER;
            file_close(&console->server.listener);
        }
        if (exec->started && !exec->channel && !console->deserted) {
            console->deserted = true;
            console->deadline = clock_ms() + console->start->grace * SECOND_MS;
        }
    }
}

static int give_up(struct console *console, struct error *err)
{
    for (size_t i = 0; i < console->server.execs.count; i++)
        if (console->server.execs.items[i]->pid)
            (void)kill(-console->server.execs.items[i]->pid, SIGKILL);
    if (console->joined)
        return error_set(err, "its client went away");
    return error_set(err, "its client did not connect within %s",
                     label_duration(console->start->console.patience).text);
}

/* Returns the exit code. The job's signals reach the command by themselves, once there is one. */
static int attend(struct console *console, struct watchlist *list, struct error *err)
{
    int64_t next_kill = NEVER;
    while (!console->server.served && clock_ms() < console->deadline) {
        remote_exec_server_watch(&console->server, list);
        watchlist_add(list, console->signals, POLLIN);
        if (watchlist_wait(list, min64(console->deadline, next_kill), err) < 0)
            return -1;

        /* Reading SIGCHLD must come before the reaping, and reading the job's signals after it. */
        int signal = take_signals(console);
        reap(console);
        if (!signal && console->ended_group)
            signal = take_signals(console);
        if (signal)
            return SIGNALLED + signal;
        next_kill = kill_leftovers(console);

        remote_exec_server_pump(&console->server, list);
        follow_client(console);
    }

    if (!console->server.served || console->deserted)
        return give_up(console, err);
    return console->server.last_code;
}

/* A console outlives every signal that is meant for the job, and only takes note of it. */
static int open_all_signals(struct error *err)
{
    int numbers[NSIG] = { 0 };
    for (int number = 1; number < NSIG; number++)
        numbers[number - 1] = number;
    return signals_open(numbers, err);
}

/* The step's action. It never returns. */
static int serve(const void *context, struct pool *pool)
{
    struct console console = *(const struct console *)context;
    struct watchlist list = { 0 };
    struct error err;
    console.deadline = clock_ms() + console.start->console.patience * SECOND_MS;
    console.signals = open_all_signals(&err);

    int code = -1;
    if (console.signals >= 0 && ceilings_impose(&console.start->ceilings, &err) == 0)
        code = attend(&console, &list, &err);
    if (code < 0)
        process_fail(CAUSE_NONE, SIGNALLED + SIGHUP, &err);
    _exit(code);
}

/* The socket is the owner's from the first, and only the console will ever read from it. */
static int listen_as_owner(struct run *run, struct contact *contact, struct error *err)
{
    const struct start *start = run->start;
    contact->address = address_own(start->console.address, &run->pool, err);
    if (!contact->address)
        return -1;
    (void)setfsuid(start->as_agent ? geteuid() : (uid_t)start->uid);
    int listener = address_listen(contact->address, start->ports, &contact->port, err);
    (void)setfsuid(geteuid());
    if (listener >= 0)
        address_keep_alive(listener);
    return listener;
}

static int open_console(struct run *run, struct step *step, const char *client, bool is_attached,
                        struct error *err)
{
    const struct console_terms *terms = &step->start->console;
    struct contact contact;
    struct console console = {
        .start = step->start,
        .is_attached = is_attached,
        .server = { .listener = STEP_ACTION_FD,
                    .keys.secret = channel_new_secret(),
                    .prefix = step->command,
                    .keeps = { step->start->input != NULL, terms->keeps_output,
                               terms->keeps_errors },
                    .keeps_line = step->line != 0 },
    };
    if (channel_key_parse(&console.server.keys.peer, client, err) < 0 ||
        (step->action_fd = listen_as_owner(run, &contact, err)) < 0)
        return -1;

    step->action = serve;
    step->context = &console;
    int result = step_fork(step, err);
    step->context = NULL;
    file_close(&step->action_fd);
    if (result < 0)
        return -1;

    contact.server = channel_public_key(&console.server.keys.secret);
    run->notice.contact =
        pool_printf(&run->pool, "%s %s %" PRId64 " %s", client,
                    channel_key_text(&contact.server, &run->pool), contact.port, contact.address);
    notice_post(run);
    return 0;
}

int console_fork(struct run *run, struct step *step, struct error *err)
{
    return open_console(run, step, run->start->payload.client_key, false, err);
}

void console_admit(struct run *run, const char *client_key)
{
    if (!client_key || text_equal(client_key, run->attached_key) || run->key.task)
        return;
    run->attached_key = pool_text(&run->pool, client_key);
    struct start start = *run->start;
    start.input = start.error = NULL;
    start.output = "/dev/null";
    start.console.keeps_output = start.console.keeps_errors = false;

    struct step step = { .start = &start,
                         .command = runtime_exec_prefix(run),
                         .variables = run->variables,
                         .confinement = &run->confinement };
    struct error err;
    error_set(&err, "it is ending");
    if (!run->ending && !run->after_job && open_console(run, &step, client_key, true, &err) == 0) {
        file_close(&step.report);
        pool_push(&run->pool, &run->attached_consoles, step.pid);
        return;
    }

    run->notice.contact = pool_printf(&run->pool, "%s - 0 %s", client_key, err.text);
    notice_post(run);
}
