#include "core/policy/admit/verbs/restraints.h"

#include <signal.h>

#include "core/policy/admit/verbs/verbs.h"

bool restraint_binds(const struct request_context *context, const struct job *job)
{
    return job->status->restraint && !request_administers(context, &job_spec(job)->shape);
}

static int refuse(const struct job *job, struct error *err)
{
    return error_set(err, "only an administrator can undo that it was %s", job->status->restraint);
}

int restraint_check(const struct request_context *context, const struct job *job, struct error *err)
{
    const struct request *request = context->request;
    const bool is_signal = request->verb == VERB_SIGNAL && job_is_active(job);
    const bool lets_go = (request->verb == VERB_RELEASE && !job_is_finished(job)) ||
                         verb_reruns(request->verb) || (is_signal && request->signal != SIGKILL);
    if (lets_go && restraint_binds(context, job))
        return refuse(job, err);

    /* The job would run in slots that are another's, and with its run limit standing still. */
    if (is_signal && request->signal == SIGCONT && job->status->suspension & ~SUSPENDED_BY_USER &&
        !request_administers(context, &job_spec(job)->shape))
        return error_set(err, "the scheduler has suspended it, so it takes no CONT");
    return 0;
}

/*
 * A job that is held may be mended, but another queue may have other administrators. A new limit
 * could end a suspended job, which then runs for its grace time.
 */
int restraint_check_change(const struct request_context *context,
                           const struct submission *submission, const struct spec *spec,
                           struct error *err)
{
    const bool moves = !text_equal(submission->common->shape.queue, spec->shape.queue);
    for (size_t i = 0; i < submission->count; i++) {
        const struct job *job = &submission->jobs[i];
        if ((moves || job_is_active(job)) && !job_is_finished(job) && restraint_binds(context, job))
            return error_set(err, "only an administrator can %s it, since it was %s",
                             moves ? "move" : "change", job->status->restraint);
    }
    return 0;
}
