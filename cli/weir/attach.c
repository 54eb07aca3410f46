#include <unistd.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/base/random.h"
#include "core/host/supervisor/steps/step.h"
#include "spool/client/control/control.h"
#include "spool/client/wait/job_watch.h"

enum { ASK_AGAIN_MS = 2 * SECOND_MS };

struct guest {
    struct session *session;
    const char *target;
    struct selection selection;
    struct job_watch job_watch;
    struct channel_key secret;
    const char *key;
    int64_t ask_again_at;
};

/* Each request has a new key, since a supervisor opens one console for each. */
static int ask(struct guest *guest)
{
    struct session *session = guest->session;
    guest->key = terminal_new_key(&guest->secret, &session->pool);
    guest->ask_again_at = clock_ms() + ASK_AGAIN_MS + random_token() % ASK_AGAIN_MS;
    struct request request = { .verb = VERB_ATTACH, .guest = guest->key };
    words_add(&request.targets, &session->pool, guest->target);
    return control_send_or_fail(&session->cluster, &request, &guest->selection.ids);
}

/* Only a job's last order counts, so another guest's may take the place of ours. */
static int await_contact(struct guest *guest, struct contact *contact)
{
    struct session *session = guest->session;
    for (;;) {
        struct job_list jobs = { 0 };
        if (jobs_named(&session->cluster, &guest->job_watch.state, guest->selection.refs.items,
                       &jobs) < 0)
            return -1;
        const struct job *job = jobs.items[0];
        if (jobs.count > 1)
            return error_set(&session->err, "job %s is an array: name one element, as in '%s'",
                             guest->target, job_label(job).text);
        int found = guest->key ? contact_read(contact, job->status->contact, guest->key,
                                              &session->pool, &session->err)
                               : 0;
        if (found)
            return found < 0 ? error_prefix(&session->err, "job %s", guest->target) : 0;
        bool overlooked = !guest->job_watch.queued && clock_ms() >= guest->ask_again_at &&
                          !text_equal(job->status->guest, guest->key);
        if ((!guest->key || overlooked) && ask(guest) < 0)
            return -1;
        if (job_watch_next(&guest->job_watch, NEVER) < 0)
            return -1;
    }
}

static struct remote_exec_request request_for(struct words command, struct pool *pool)
{
    struct remote_exec_request request = { command, .terminal = isatty(STDIN_FILENO) &&
                                                                isatty(STDOUT_FILENO) };
    /* A container may lack the owner's shell. */
    if (!command.count)
        request.argv =
            step_shell_command("[ -x \"$SHELL\" ] && exec \"$SHELL\"; exec /bin/sh", pool);
    if (request.terminal && getenv("TERM"))
        words_add(&request.environment, pool, pool_printf(pool, "TERM=%s", getenv("TERM")));
    return request;
}

static int visit(struct guest *guest, struct words command)
{
    struct session *session = guest->session;
    struct contact contact;
    if (cluster_open(&session->cluster) < 0 ||
        job_watch_start(&guest->job_watch, &session->cluster, &guest->selection.ids) < 0)
        return -1;
    if (!state_submission(&guest->job_watch.state, guest->selection.refs.items[0].id) &&
        guest->job_watch.queued)
        return error_refuse(&session->err, ERROR_JOB_NOT_RUNNING, NULL,
                            "cannot attach: job %s: it is not running", guest->target);
    if (await_contact(guest, &contact) < 0)
        return error_prefix(&session->err, "cannot attach");

    int code = terminal_join(&contact, &guest->secret, request_for(command, &session->pool),
                             &session->err);
    return code < 0 ? error_prefix(&session->err, "job %s has ended, or cannot be reached",
                                   guest->target)
                    : code;
}

static int run(struct session *session, void *settings, const struct words *operands)
{
    if (!operands->count)
        return usage_error(session, "name a job");
    struct guest guest = { session, operands->items[0], .job_watch.watch = -1 };
    size_t skipped = operands->count > 1 && text_equal(operands->items[1], "--") ? 2 : 1;
    int code =
        selection_parse(&guest.selection, &session->cluster,
                        &(struct words){ operands->items, 1 }) < 0
            ? usage_failure(session)
            : visit(&guest, (struct words){ operands->items + skipped, operands->count - skipped });

    job_watch_free(&guest.job_watch);
    selection_free(&guest.selection);
    return code;
}

const struct command attach_command = {
    .name = "attach",
    .operands = "ID [COMMAND [ARG...]]",
    .summary = "Open a shell, or run a command, inside a running job of yours.",
    .details =
        "It has the job's directory, environment, cores, GPUs and limits, on the job's first\n"
        "host, and ends with the job. The exit code is the command's.",
    .example = "weir attach 12 nvidia-smi",
    .run = run,
    .rule = OPERANDS_END_OPTIONS,
};
