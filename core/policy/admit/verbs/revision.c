/*
 * A change to what a job runs. The job gets a new payload, to which its `modify` event refers, so
 * nothing private reaches the journal.
 */
#include "core/model/job/spec_fields.h"
#include "core/policy/admit/admit.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/verbs/verbs.h"

static int check_revisable(const struct request_context *context,
                           const struct submission *submission, struct error *err)
{
    const struct spec *spec = submission_spec(submission);
    if (!is_owner(context->config, context->who, &spec->shape))
        return error_refuse(err, ERROR_PERMISSION_DENIED, NULL,
                            "permission denied: only %s can change what it runs", spec->shape.user);
    if (submission_active(submission) && context->request->verb != VERB_RETRY)
        return error_set(err, "it has started, so what it runs cannot change");

    /* Its elements, tasks or containers may each have a command and variables of their own. */
    if (spec->origin || spec->shape.tasks)
        return error_set(err, "it comes from a manifest or a submit file, so what it runs cannot "
                              "change");
    return 0;
}

int request_revise_payload(const struct request_context *context,
                           const struct submission *submission, struct submit_event *changed,
                           struct error *err)
{
    const struct payload_shelf *shelf = context->payloads;
    struct payload_ref *ref = &changed->admission.payload;
    struct payload payload;
    if (check_revisable(context, submission, err) < 0)
        return -1;
    if (!shelf)
        return 0;
    if (shelf->read(shelf->context, *ref, &payload, context->pool, err) < 0)
        return -1;

    const struct payload before = payload;
    const struct request *request = context->request;
    fields_copy_named(payload_fields, &payload, &request->payload, request->changes);
    if (fields_equal(payload_fields, &before, &payload))
        return 0;

    changed->spec.shape.needs_agent = job_needs_agent(&changed->spec, &payload);
    changed->admission.revised = true;
    if (payload_check(&payload, err) < 0 || items_check_use(&changed->spec, &payload, err) < 0)
        return -1;
    return shelf->replace(shelf->context, ref, &payload, err);
}
