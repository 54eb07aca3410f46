#include "cli/interactive.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "core/base/processes/child.h"
#include "spool/client/control/control.h"
#include "spool/client/wait/wait.h"

enum { LOOK_MS = 100, GRACE_MS = 2 * SECOND_MS };

struct client {
    struct cluster *cluster;
    const struct start_notices *notices;
    const struct job_draft *draft;
    int64_t id;
    struct idmap ids;
    struct job_watch job_watch;
    int signals;
    int32_t announced, joined; /* attempts */
    struct error failure;      /* of the connection */
    int64_t tell_at;           /* that it waits; NEVER once it has */
    int64_t cancel_at;         /* unless the job turns out to have ended by itself */
};

/* The job may have ended meanwhile, which is as good, so a refusal is ignored. */
static int cancel(struct client *client, const char *why)
{
    struct pool *pool = &client->cluster->pool;
    struct request request = { .verb = VERB_CANCEL, .note = why };
    words_add(&request.targets, pool, pool_number(pool, client->id));

    struct view view;
    const bool failed = view_load(&view, client->cluster, VIEW_SOME, &client->ids) < 0 ||
                        control_send(&view, &request, &(struct outcomes){ 0 }) < 0;
    view_free(&view);
    return failed ? -1 : 0;
}

static void tell_of_wait(struct client *client)
{
    if (client->announced || clock_ms() < client->tell_at)
        return;
    if (client->notices->waiting)
        client->notices->waiting(client->id);
    client->tell_at = NEVER;
}

static void announce(struct client *client, const struct job *job)
{
    if (!job->status->shares || job->status->attempt == client->announced)
        return;
    client->announced = job->status->attempt;
    client->cancel_at = NEVER;
    if (client->notices->starting)
        client->notices->starting(client->id, job_host_names(job, &client->cluster->pool).items[0],
                                  client->tell_at == NEVER);
}

static void join_if_open(struct client *client, const struct job *job)
{
    const struct job_draft *draft = client->draft;
    const struct remote_exec_request request = { .terminal = draft->spec.interaction != BY_PIPES };
    struct contact contact;
    struct channel_key secret;
    if (!job_is_active(job) || job->status->attempt == client->joined)
        return;

    int found = contact_read(&contact, job->status->contact, draft->payload.client_key,
                             &client->cluster->pool, &client->failure);
    if (!found)
        return;

    client->joined = job->status->attempt;
    if (found < 0 || channel_key_parse(&secret, draft->client_secret, &client->failure) < 0 ||
        (terminal_join(&contact, &secret, request, &client->failure) < 0 &&
         client->failure.code == ENOTCONN))
        client->cancel_at = clock_ms() + GRACE_MS;
}

static int exit_code_of(const struct job *job)
{
    const struct job_status *status = job->status;
    if (status->reason)
        complain("job %s: %s", job_label(job).text, status->reason);
    return wait_exit_code(job, EXIT_NEVER_STARTED);
}

/* A job that is ending cannot be reached either. */
static bool is_cut_off(const struct client *client, const struct job *job)
{
    return clock_ms() >= client->cancel_at && job_is_active(job) && !job_is_ending(job) &&
           job->status->contact;
}

static int follow(struct client *client)
{
    struct cluster *cluster = client->cluster;
    for (;;) {
        const struct submission *submission =
            state_submission(&client->job_watch.state, client->id);
        const struct job *job = submission ? submission->jobs : NULL;
        if (!job && !client->job_watch.queued)
            return error_set(cluster->err, "job %" PRId64 " has vanished", client->id);
        if (job) {
            announce(client, job);
            if (job_is_finished(job))
                return exit_code_of(job);
            join_if_open(client, job);
        }

        tell_of_wait(client);
        int signal = signals_next(client->signals);
        if (signal)
            return cancel(client, "its client was interrupted") < 0 ? -1 : SIGNALLED + signal;
        if (job && is_cut_off(client, job))
            return cancel(client, "its client could not reach it") < 0
                       ? -1
                       : error_set(cluster->err,
                                   "job %" PRId64 " is cancelled: it cannot be reached at %s",
                                   client->id, client->failure.text);
        if (job_watch_next(&client->job_watch, clock_ms() + LOOK_MS) < 0)
            return -1;
    }
}

int interactive_follow(struct cluster *cluster, const struct job_draft *draft, int64_t id,
                       const struct start_notices *notices)
{
    struct client client = {
        .cluster = cluster, .notices = notices, .draft = draft, .id = id, .cancel_at = NEVER
    };
    client.signals =
        signals_open((const int[]){ SIGINT, SIGTERM, SIGHUP, SIGQUIT, 0 }, cluster->err);
    if (client.signals < 0)
        return -1;

    client.tell_at = clock_ms() + notices->patience_ms;
    tell_of_wait(&client);
    idmap_put(&client.ids, id, &client);
    int code = job_watch_start(&client.job_watch, cluster, &client.ids) < 0 ? -1 : follow(&client);
    job_watch_free(&client.job_watch);
    idmap_free(&client.ids);
    file_close(&client.signals);
    return code;
}
