/*
 * Requests to run jobs again: a requeue takes any that has started, and a retry those that failed.
 */
#include "core/policy/admit/admit.h"
#include "core/policy/admit/privilege.h"
#include "core/policy/admit/verbs/restraints.h"
#include "core/policy/admit/verbs/verbs.h"

/* What tells a requeue from a retry. */
struct rerun {
    bool (*takes)(const struct job *job);
    const char *deed;
    enum error_kind refusal; /* when it takes none of the jobs */
    const char *refusal_text;
};

/* To run a job again that has finished is to submit it again, with the request's changes. */
static int check_readmission(const struct request_context *context, const struct chosen_jobs *jobs,
                             struct error *err)
{
    const struct submission *submission = jobs->items[0]->submission;
    const struct admission_context admission_context = {
        .config = context->config,
        .state = context->ledger->state,
        .owner = context->who,
        .pool = context->pool,
    };
    const struct spec *checked = NULL;
    int64_t finished = 0;

    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = jobs->items[i];
        finished += job_is_finished(job);
        if (!job_is_finished(job) || job_spec(job) == checked)
            continue;

        checked = job_spec(job);
        struct spec spec = *checked;
        fields_copy_named(spec_fields, &spec, &context->request->spec, context->request->changes);
        if (admit_change(&admission_context, &spec, NULL, err) < 0 ||
            privilege_check_change(context->config, &(struct shape){ 0 }, &spec.shape, false, err) <
                0)
            return -1;
    }
    return finished ? admit_pending(&admission_context, submission->user->pending, finished, err)
                    : 0;
}

/* Keeps the jobs that are to run again. Fails if there is none, or if they may not. */
static int narrow(const struct request_context *context, const struct rerun *rerun,
                  struct chosen_jobs *jobs, struct error *err)
{
    const struct submission *submission = jobs->items[0]->submission;
    const struct shape *shape = &submission_spec(submission)->shape;
    if (shape->kube_placement.cluster)
        return error_set(err, "it comes from Kubernetes, so it cannot be %s", rerun->deed);

    size_t kept = 0;
    error_refuse(err, rerun->refusal, NULL, "%s", rerun->refusal_text);
    for (size_t i = 0; i < jobs->count; i++)
        if (rerun->takes(jobs->items[i]) && restraint_check(context, jobs->items[i], err) == 0)
            jobs->items[kept++] = jobs->items[i];

    jobs->count = kept;
    if (!kept)
        return -1;
    if (!submission->admission.payload.length)
        return error_set(err, "the spool does not have its command; submit it again");
    return request_administers(context, shape) ? 0 : check_readmission(context, jobs, err);
}

/* How many of the jobs after the one at this position are its neighbours, and just like it. */
static size_t count_alike(const struct chosen_jobs *jobs, size_t position)
{
    struct job *const *first = &jobs->items[position];
    size_t count = 1;
    while (position + count < jobs->count && first[count] == *first + count &&
           first[count]->status == (*first)->status)
        count++;
    return count - 1;
}

static int send_back(const struct request_context *context, const struct rerun *rerun,
                     const struct chosen_jobs *jobs, struct error *err)
{
    struct submission *submission = jobs->items[0]->submission;
    const bool is_whole = jobs->count == submission->count;
    if (context->request->changes &&
        request_change(context, submission, is_whole ? NULL : jobs, err) < 0)
        return -1;

    struct job_status status = { .cause = CAUSE_REQUEUE,
                                 .reason = request_deed(context, rerun->deed) };
    struct request_context ranged = *context;
    for (size_t i = 0; i < jobs->count; i += 1 + ranged.more_jobs) {
        ranged.more_jobs = count_alike(jobs, i);
        status.requeue = job_is_active(jobs->items[i]);
        request_emit_about(&ranged, status.requeue ? EVENT_STOP : EVENT_REQUEUE, jobs->items[i],
                           status);
    }
    return 0;
}

static bool is_past_pending(const struct job *job)
{
    return !job_is_pending(job);
}

int request_requeue(const struct request_context *context, struct submission *submission,
                    const struct indices *indices, struct error *err)
{
    static const struct rerun requeue = { is_past_pending, "requeued", ERROR_OTHER,
                                          "it is pending" };
    struct chosen_jobs jobs = request_choose(context, submission, indices);
    return narrow(context, &requeue, &jobs, err) < 0 ? -1
                                                     : send_back(context, &requeue, &jobs, err);
}

static bool has_failed(const struct job *job)
{
    return job->status->state == JOB_EXIT;
}

int request_retry(const struct request_context *context, struct submission *submission,
                  const struct indices *indices, struct error *err)
{
    static const struct rerun retry = { has_failed, "retried", ERROR_JOB_NOT_FAILED,
                                        "it has not failed" };
    const struct request *request = context->request;
    struct chosen_jobs jobs = request_choose(context, submission, indices);
    if (narrow(context, &retry, &jobs, err) < 0)
        return -1;

    const int64_t deadline = submission_deadline(submission);
    if (deadline && deadline <= context->ledger->now && !text_lists(request->changes, "deadline"))
        return error_set(err, "its deadline has passed");
    return send_back(context, &retry, &jobs, err);
}
