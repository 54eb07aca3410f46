/* Changes to a job's request, and to its place in the queue. */
#include <string.h>

#include "core/model/cluster/abilities.h"
#include "core/model/job/spec_fields.h"
#include "core/model/job/terms.h"
#include "core/policy/admit/admit.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "core/policy/admit/privilege.h"
#include "core/policy/admit/verbs/restraints.h"
#include "core/policy/admit/verbs/verbs.h"

static void restate(const struct request_context *context, const struct submission *submission,
                    const struct submit_event *changed)
{
    struct event event = event_of(EVENT_MODIFY);
    event.id = submission->id;
    event.as.submit = *changed;
    request_emit(context, &event);
}

static bool lengthens(int64_t before, int64_t after)
{
    return before && (!after || after > before);
}

/* Other jobs have been planned around a running job's queue and limits. */
static int check_active_change(const struct request_context *context, const struct spec *present,
                               const struct spec *spec, struct error *err)
{
    struct buf changed = { 0 };
    struct words names = { 0 };
    fields_compare(spec_fields, present, spec, &changed);
    words_split(&names, context->pool, pool_take(context->pool, &changed), " ");

    for (size_t i = 0; i < names.count; i++)
        if (!(spec_field_named(names.items[i])->flags & SPEC_WHILE_RUNNING))
            return error_refuse(err, ERROR_FIXED_ONCE_STARTED, NULL,
                                "it has started, so its %s cannot change", names.items[i]);

    bool gains = !text_equal(present->shape.queue, spec->shape.queue) ||
                 lengthens(present->shape.deadline, spec->shape.deadline) ||
                 lengthens(terms_of(context->config, present).run_limit,
                           terms_of(context->config, spec).run_limit);

    if (request_administers(context, &present->shape))
        return 0;
    if (gains)
        return error_set(err,
                         "it has started: only an administrator can move it or give it more time");
    if (!text_equal(present->shape.project, spec->shape.project))
        return error_set(err,
                         "it has started: only an administrator can charge it to another project");
    return 0;
}

static bool runs_in_pods(const struct submission *submission)
{
    for (size_t i = 0; i < submission->count; i++) {
        const struct allocation *allocation = submission->jobs[i].allocation;
        if (allocation && !host_abilities(allocation->shares[0].host)->has_agent)
            return true;
    }
    return false;
}

/* A request is any user's file, so it may name fields that no option of `weir modify` would. */
static int check_changeable(const struct submission *submission, const char *name,
                            struct error *err)
{
    const struct field *field = spec_field_named(name);
    if (!field || !spec_field_can_change(field))
        return error_set(err, "a job's %.40s cannot change", name);

    if (submission->common->shape.kube_placement.cluster &&
        field->flags & (SPEC_POD_DECIDES | SPEC_NEEDS_AGENT))
        return error_set(err, "it comes from Kubernetes, so its %s cannot change", name);
    if (field->flags & SPEC_NEEDS_AGENT && runs_in_pods(submission))
        return error_set(err, "it runs in a pod, so its %s cannot change", name);
    return 0;
}

static int check_changes(const struct request_context *context, const struct submission *submission,
                         struct error *err)
{
    struct words names = { 0 };
    words_split(&names, context->pool, context->request->changes, " ");
    for (size_t i = 0; i < names.count; i++)
        if (check_changeable(submission, names.items[i], err) < 0)
            return -1;
    return 0;
}

/* A change to the spec may take a job off nodes, or let it on them if its payload allows that. */
static int revise_needs_agent(const struct request_context *context,
                              const struct submission *submission, const struct spec *present,
                              struct spec *spec, struct error *err)
{
    const struct payload_shelf *shelf = context->payloads;
    struct payload payload = { 0 };
    bool needs_agent = job_needs_agent(spec, &payload);
    if (needs_agent == job_needs_agent(present, &payload))
        return 0;

    if (!needs_agent && shelf &&
        shelf->read(shelf->context, submission->admission.payload, &payload, context->pool, err) <
            0)
        return -1;
    spec->shape.needs_agent = job_needs_agent(spec, &payload);
    return 0;
}

/* The site's defaults stand in for what a change drops, as they do at submission. */
static void restore_defaults(const struct cluster_conf *cluster, const struct shape *present,
                             struct shape *shape)
{
    if (present->project && !shape->project)
        shape->project = cluster->default_project;
    if (present->application && !shape->application)
        shape->application = cluster->default_application;
}

/* Checks that `spec` may take the place of `present`, and completes it. */
static int judge_change(const struct request_context *context, const struct submission *submission,
                        const struct spec *present, struct spec *spec, bool is_active,
                        struct error *err)
{
    const struct admission_context admission_context = {
        .config = context->config,
        .state = context->ledger->state,
        .owner = context->users.find(context->users.known, present->shape.uid),
        .pool = context->pool,
    };
    restore_defaults(&context->config->cluster, &present->shape, &spec->shape);
    if (request_check_owner_present(context, admission_context.owner, &present->shape, err) < 0 ||
        admit_change(&admission_context, spec, present->shape.queue, err) < 0 ||
        privilege_check_change(context->config, &present->shape, &spec->shape,
                               request_administers(context, &spec->shape), err) < 0 ||
        (is_active && check_active_change(context, present, spec, err) < 0))
        return -1;
    return revise_needs_agent(context, submission, present, spec, err);
}

struct amended_job {
    struct job *job;
    struct amendment amendment;
};

/* All that a request changes. It is worked out and checked before any of it is recorded. */
struct change {
    struct submission *submission;
    const char *whole_names, *own_names; /* of the fields; either may be NULL */
    struct submit_event whole;
    VEC(struct amended_job) amended;
};

static int plan_whole(const struct request_context *context, struct change *change,
                      struct error *err)
{
    const struct submission *submission = change->submission;
    struct spec *spec = &change->whole.spec;
    fields_copy_named(spec_fields, spec, &context->request->spec, change->whole_names);
    if (restraint_check_change(context, submission, spec, err) < 0 ||
        judge_change(context, submission, submission_spec(submission), spec,
                     submission_active(submission), err) < 0)
        return -1;
    if (text_equal(spec->dependency, submission_spec(submission)->dependency))
        return 0;

    change->whole.admission.depends =
        spec->dependency ? condition_resolve(context->config, context->ledger->state, spec,
                                             submission->id, context->pool, err)
                         : NULL;
    return spec->dependency && !change->whole.admission.depends ? -1 : 0;
}

/* A job keeps what it has had for itself, unless the request changes that for the whole. */
static int plan_amendment(const struct request_context *context, const struct change *change,
                          bool is_chosen, struct amended_job *amended, struct error *err)
{
    const struct job *job = amended->job;
    const struct spec *base = &change->whole.spec;
    struct spec spec = *base;
    fields_copy_named(spec_fields, &spec, job_spec(job), job->status->amendment.names);
    fields_copy_named(spec_fields, &spec, base, change->whole_names);
    if (is_chosen)
        fields_copy_named(spec_fields, &spec, &context->request->spec, change->own_names);

    if (judge_change(context, job->submission, job_spec(job), &spec, job_is_active(job), err) < 0)
        return -1;
    amended->amendment = amendment_between(base, &spec, context->pool);
    return 0;
}

static bool are_alike(const struct job *a, const struct job *b)
{
    return job_spec(a) == job_spec(b) && job_is_active(a) == job_is_active(b);
}

static int plan_amendments(const struct request_context *context, struct change *change,
                           const struct chosen_jobs *jobs, bool are_chosen, struct error *err)
{
    for (size_t i = 0; i < jobs->count; i++) {
        struct amended_job amended = { .job = jobs->items[i] };
        if (job_is_active(amended.job) && restraint_binds(context, amended.job))
            return error_set(err, "only an administrator can change it, since it was %s",
                             amended.job->status->restraint);

        if (i && are_alike(amended.job, jobs->items[i - 1]))
            amended.amendment = vec_last(&change->amended)->amendment;
        else if (plan_amendment(context, change, are_chosen, &amended, err) < 0)
            return -1;
        pool_push(context->pool, &change->amended, amended);
    }
    return 0;
}

/* The jobs that have amendments already and will run, apart from the chosen. */
static struct chosen_jobs others_amended(const struct request_context *context,
                                         struct submission *submission,
                                         const struct chosen_jobs *chosen)
{
    const bool all_will_run = !chosen && context->request->verb != VERB_MODIFY;
    struct chosen_jobs others = { 0 };
    for (size_t i = 0, next = 0; i < submission->count; i++) {
        struct job *job = &submission->jobs[i];
        if (chosen && next < chosen->count && chosen->items[next] == job)
            next++;
        else if (job->status->amendment.names && (all_will_run || !job_is_finished(job)))
            pool_push(context->pool, &others, job);
    }
    return others;
}

/* An order with no signal brings a running job its new limits. */
static void tell_host(const struct request_context *context, const struct job *job)
{
    if (job_is_active(job))
        request_emit_about(context, EVENT_SIGNAL, job, (struct job_status){ 0 });
}

static void record_change(const struct request_context *context, const struct change *change)
{
    const struct submission *submission = change->submission;
    if (change->whole_names)
        restate(context, submission, &change->whole);

    for (size_t i = 0; i < change->amended.count; i++) {
        const struct amended_job *amended = &change->amended.items[i];
        request_emit_about(context, EVENT_AMEND, amended->job,
                           (struct job_status){ .amendment = amended->amendment });
        if (!change->whole_names)
            tell_host(context, amended->job);
    }
    for (size_t i = 0; change->whole_names && i < submission->count; i++)
        tell_host(context, &submission->jobs[i]);
}

int request_change(const struct request_context *context, struct submission *submission,
                   const struct chosen_jobs *chosen, struct error *err)
{
    const char *names = context->request->changes;
    struct change change = {
        .submission = submission,
        .whole_names = names,
        .whole = { .admission = submission->admission, .spec = *submission_spec(submission) },
    };
    if (chosen) {
        change.whole_names = spec_names_with(names, SPEC_OF_ELEMENT, false, context->pool);
        change.own_names = spec_names_with(names, SPEC_OF_ELEMENT, true, context->pool);
    }
    if (check_changes(context, submission, err) < 0)
        return -1;

    if (change.whole_names) {
        const struct chosen_jobs others =
            others_amended(context, submission, change.own_names ? chosen : NULL);
        if (plan_whole(context, &change, err) < 0 ||
            plan_amendments(context, &change, &others, false, err) < 0)
            return -1;
    }
    if (chosen && change.own_names && plan_amendments(context, &change, chosen, true, err) < 0)
        return -1;
    if (request_has_payload(context->request) &&
        request_revise_payload(context, submission, &change.whole, err) < 0)
        return -1;

    record_change(context, &change);
    return 0;
}

int request_modify(const struct request_context *context, struct submission *submission,
                   const struct indices *indices, struct error *err)
{
    if (!indices->count || !submission->common->array)
        return request_change(context, submission, NULL, err);

    const char *shared =
        spec_names_with(context->request->changes, SPEC_OF_ELEMENT, false, context->pool);
    if (shared)
        return error_set(err, "its %.*s is that of the whole array; leave out the index",
                         (int)min64((int64_t)strcspn(shared, " "), 40), shared);

    struct chosen_jobs jobs = request_choose(context, submission, indices);
    size_t kept = 0;
    for (size_t i = 0; i < jobs.count; i++)
        if (!job_is_finished(jobs.items[i]))
            jobs.items[kept++] = jobs.items[i];
    jobs.count = kept;
    return request_change(context, submission, &jobs, err);
}

/* An administrator moves a job past everybody's; its owner, only past the owner's own. */
int request_move(const struct request_context *context, struct submission *submission,
                 const struct indices *indices, struct error *err)
{
    if (indices->count)
        return error_set(err, "this applies to a whole array; leave out the index");
    if (!submission->in_state[JOB_PEND] && !submission->in_state[JOB_PSUSP])
        return error_refuse(err, ERROR_JOB_NOT_PENDING, NULL, "it is not pending");

    const struct state *state = context->ledger->state;
    const struct shape *shape = &submission_spec(submission)->shape;
    int direction = context->request->verb == VERB_TOP ? -1 : 1;
    bool past_all = request_administers(context, &submission_spec(submission)->shape);
    const struct submission *furthest = submission;

    for (size_t i = 0; i < state->submissions.count; i++) {
        const struct submission *other = state->submissions.items[i];
        if ((other->in_state[JOB_PEND] || other->in_state[JOB_PSUSP]) &&
            other->common->shape.queue == shape->queue &&
            (past_all || other->common->shape.uid == shape->uid) &&
            submission_compare_places(other, furthest) == direction)
            furthest = other;
    }

    struct submit_event changed = { .admission = submission->admission,
                                    .spec = *submission_spec(submission) };
    changed.admission.rank = furthest->admission.rank ? furthest->admission.rank : furthest->id;
    changed.admission.nudge = furthest->admission.nudge + direction;
    changed.admission.moved_by_owner = !past_all;
    restate(context, submission, &changed);
    return 0;
}
