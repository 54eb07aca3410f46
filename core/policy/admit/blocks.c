#include "core/policy/admit/blocks.h"

#include <signal.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/model/cluster/abilities.h"
#include "core/policy/admit/verbs/verbs.h"

const char *block_of(const struct state *state, const char *user)
{
    const struct user_block *block = state_fact(state, EVENT_BLOCK, user);
    if (!block)
        return NULL;
    return block->note ? block->note : "blocked";
}

int block_check(const struct state *state, const char *user, struct error *err)
{
    const char *block = block_of(state, user);
    return block ? error_set(err, "%s has been %s", user, block) : 0;
}

static bool only_stops(const struct request *request)
{
    return request->verb == VERB_CANCEL || request->verb == VERB_HOLD ||
           (request->verb == VERB_SIGNAL && request->signal != SIGCONT);
}

int block_check_request(const struct request_context *context, const struct shape *shape,
                        struct error *err)
{
    const struct request *request = context->request;
    if (only_stops(request) || (request->verb != VERB_RUN && request_administers(context, shape)))
        return 0;
    return block_check(context->ledger->state, shape->user, err);
}

/* Pending jobs need no hold, and a pod cannot be suspended. */
static void stop_jobs(const struct request_context *context, struct submission *submission)
{
    for (size_t i = 0; i < submission->count; i++) {
        struct job *job = &submission->jobs[i];
        if (context->request->and_cancel)
            (void)request_cancel(context, job);
        else if (job_is_active(job) && !job_is_ending(job) && !job_is_in_pods(job))
            (void)request_hold(context, job);
    }
}

int block_impose(const struct request_context *context, const char *user, struct error *err)
{
    const struct state *state = context->ledger->state;
    if (!*user || strlen(user) > MAX_NAME_BYTES)
        return error_set(err, "'%.80s' is no user's name", user);

    struct event event = event_of(EVENT_BLOCK);
    event.as.block =
        (struct user_block){ .fact.name = user, .note = request_deed(context, "blocked") };
    request_emit(context, &event);

    const bool stops_jobs = context->request->and_suspend || context->request->and_cancel;
    for (size_t i = 0; stops_jobs && i < state->submissions.count; i++)
        if (text_equal(state->submissions.items[i]->common->shape.user, user))
            stop_jobs(context, state->submissions.items[i]);
    return 0;
}

int block_lift(const struct request_context *context, const char *user, struct error *err)
{
    if (!block_of(context->ledger->state, user))
        return error_set(err, "%.200s is not blocked", user);

    struct event event = event_of(EVENT_BLOCK);
    event.as.fact = (struct fact){ .name = user, .gone = true };
    request_emit(context, &event);
    return 0;
}
