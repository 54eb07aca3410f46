#include "spool/dispatch/hooks/notifications.h"

#include <inttypes.h>

#include "core/codec/json.h"
#include "core/host/supervisor/steps/step.h"
#include "spool/dispatch/home.h"
#include "spool/dispatch/hooks/site_command.h"
#include "spool/dispatch/owners.h"

enum { NOTIFY_SECONDS = 10 * MINUTE, MOST_LISTED_FAILURES = 100 };

/* Its arguments are the command and a file, which is made only if there is something to tell. */
static const char WRAPPER[] = "said=$(/bin/sh -c \"$1\" 2>&1); code=$?; umask 077; "
                              "[ -z \"$said\" ] || printf '%s\\n' \"$said\" >>\"$2\"; "
                              "[ $code = 0 ] || echo \"weir: the notify command exited with code "
                              "$code\" >>\"$2\"; exit $code";

void notifications_note(struct notifications *notifications, const struct state *state,
                        const struct event *event)
{
    const struct submission *submission =
        event->type == EVENT_END ? state_submission(state, event->id) : NULL;
    if (submission && submission->common->notifies)
        idmap_put(&notifications->ended, event->id, notifications);
}

static json_t *failure_of(const struct job *job, const struct items *items, struct pool *pool)
{
    const struct job_status *status = job->status;
    const struct item item = item_at(items, job->index);
    json_t *failure = json_object();
    json_put(failure, "index", json_integer_if(job_is_element(job), job->index));
    json_put(failure, "item", json_text(item_text(&item, "\t", pool)));
    json_put(failure, "exit_code", json_integer_if(status->exited, status->exit_code));
    json_put(failure, "cause", json_text(status->cause ? cause_names[status->cause] : NULL));
    json_put(failure, "reason", json_text(status->reason));
    return failure;
}

static const char *outcome_of(const struct submission *submission, const struct items *items,
                              struct pool *pool)
{
    const int32_t failed = submission->in_state[JOB_EXIT];
    const struct job_status *only = submission->common->array ? NULL : submission->jobs[0].status;
    json_t *failures = json_array();
    for (size_t i = 0; i < submission->count && json_array_size(failures) < MOST_LISTED_FAILURES;
         i++)
        if (submission->jobs[i].status->state == JOB_EXIT)
            json_push(failures, failure_of(&submission->jobs[i], items, pool));

    json_t *outcome = json_object();
    json_put(outcome, "id", json_integer(submission->id));
    json_put(outcome, "name", json_text(submission_name(submission)));
    json_put(outcome, "state", json_text(job_state_names[failed ? JOB_EXIT : JOB_DONE]));
    json_put(outcome, "exit_code",
             json_integer_if(only && only->exited, only ? only->exit_code : 0));
    json_put(outcome, "finished", json_integer(submission_finished_at(submission)));
    json_put(outcome, "jobs", json_integer(submission->count));
    json_put(outcome, "done", json_integer(submission->in_state[JOB_DONE]));
    json_put(outcome, "failed", json_integer(failed));
    json_put(outcome, "failures", failures);

    struct buf line = { 0 };
    json_emit(outcome, &line);
    return pool_printf(pool, "%s\n", text_trim(pool_take(pool, &line)));
}

static int describe(const struct pass_context *pass, const struct submission *submission,
                    struct start *start, struct pool *pool, struct error *err)
{
    struct payload payload;
    if (payload_cache_read(&pass->store->payload_cache, &pass->cluster->spool,
                           submission->admission.payload, &payload, pool, err) < 0)
        return -1;
    if (!payload.notify_command)
        return error_set(err, "it has no command for that");

    struct words command = step_shell_command(WRAPPER, pool);
    words_add(&command, pool, "sh");
    words_add(&command, pool, payload.notify_command);
    words_add(&command, pool, pool_printf(pool, "weir-%" PRId64 ".notify", submission->id));

    start->directory = submission_spec(submission)->submit_dir;
    start->sharing = SHARING_YES;
    start->output = "/dev/null";
    start->limits.run = NOTIFY_SECONDS;
    start->payload = (struct payload){
        .argv = command,
        .input_copy = outcome_of(submission, &payload.items, pool),
        .environment = payload.environment,
        .umask = payload.umask,
        .ulimits = payload.ulimits,
    };

    struct words own = { 0 };
    words_add(&own, pool, pool_printf(pool, "WEIR_SPOOL=%s", pass->cluster->spool.path));
    variables_override(&start->payload.environment, &own, pool);
    return owner_describe(pass->cluster, &submission->common->shape, start, pool, err);
}

static int send_one(const struct pass_context *pass, const struct submission *submission,
                    struct pool *pool, struct error *err)
{
    const struct relay_end home = way_home(pass, submission_spec(submission), pool);
    struct message hello = message_of(MESSAGE_HELLO, (struct run_key){ 0 });
    struct message notify = message_of(MESSAGE_NOTIFY, (struct run_key){ .id = submission->id });
    hello.as.hello = (struct hello){ .spool = spool_name_on_hosts(&pass->cluster->spool),
                                     .host = home.host,
                                     .host_dir = home.host_dir,
                                     .for_transfer = true };
    notify.as.start.as_agent = home.as_agent;
    if (describe(pass, submission, &notify.as.start, pool, err) < 0)
        return -1;

    struct buf input = { 0 };
    message_write(&input, &hello);
    message_write(&input, &notify);

    struct site_command command = {
        .purpose = pool_printf(pool, "the notify command of job %" PRId64, submission->id),
        .words = home.command,
        .time_limit = NOTIFY_SECONDS + pass->cluster->config.cluster.connect_timeout,
    };
    words_add(&command.inputs, pool, pool_take(pool, &input));
    return site_command_start(pass->cluster, &command, err);
}

void notifications_send(struct notifications *notifications, const struct pass_context *pass)
{
    const struct idmap *ended = &notifications->ended;
    for (size_t i = 0; i < ended->capacity; i++) {
        const struct submission *submission =
            ended->slots[i].value ? state_submission(pass->state, ended->slots[i].key) : NULL;
        if (!submission || submission_unfinished(submission))
            continue;

        struct pool pool = { 0 };
        struct error err;
        if (send_one(pass, submission, &pool, &err) < 0)
            cluster_log(pass->cluster, "cannot run the notify command of job %" PRId64 ": %s",
                        submission->id, err.text);
        pool_free(&pool);
    }
    notifications_free(notifications);
}

void notifications_free(struct notifications *notifications)
{
    idmap_free(&notifications->ended);
}
