#include "spool/client/control/modify.h"

#include "core/model/job/spec_fields.h"
#include "core/policy/admit/admit.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/request_context.h"
#include "core/request/option_fields.h"
#include "spool/client/select.h"
#include "spool/client/submit/dependency_warnings.h"
#include "spool/client/submit/draft.h"
#include "spool/client/submit/hooks.h"
#include "spool/client/submit/submit.h"

static int value_new_command(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct payload *payload = target;
    payload->command_line = true;
    return value_text(&payload->script, *text_skip_blanks(text) ? text : "", pool, err);
}

int value_unset(void *target, const char *text, struct pool *pool, struct error *err)
{
    words_split(target, pool, text, BLANKS ",");
    return 0;
}

const struct option_def new_command_option[] = {
    { "-Z", "--command", "COMMAND", value_new_command, offsetof(struct job_draft, payload),
      "run this with /bin/sh, in place of its command or script",
      "script arg command_line entrypoint" },
    { 0 },
};

int modify_settle(struct cluster *cluster, struct job_draft *draft)
{
    struct job_draft origin = { 0 };
    if (draft->environment.count && draft_inherit(cluster, &origin) < 0)
        return -1;
    draft->payload.environment = origin.payload.environment;

    if (cluster_open(cluster) < 0 || draft_settle(cluster, draft) < 0)
        return -1;
    draft_tell_warnings(cluster, draft);
    return 0;
}

/* The name "%N" is an array's new limit. */
static int take_array_limit(struct spec *spec, struct error *err)
{
    const char *limit = spec->name ? text_after(spec->name, "%") : NULL;
    if (spec->array)
        return error_set(err, "an array's indices cannot change");
    if (!limit)
        return 0;
    spec->name = NULL;
    return parse_integer(limit, 1, INT32_MAX, &spec->array_limit, err) < 0
               ? error_prefix(err, "the limit after %%")
               : 0;
}

/* The rest of the payload was checked when the job was submitted. */
static int check_payload(const struct job_draft *draft, struct error *err)
{
    struct payload whole = draft->payload;
    whole.entrypoint = true;
    return payload_check(&whole, err);
}

static void list_given(const struct option_list *given, const struct spec *spec,
                       struct words *changes, struct pool *pool)
{
    for (size_t i = 0; i < given->count; i++) {
        const char *fields = given->items[i]->fields;
        if (!fields)
            fields = option_changeable_fields(given->items[i]);
        /* -J gives a name or a limit, and leaves the other as it is. */
        if (text_lists(fields, "name"))
            fields = spec->name ? "name" : "array_limit";
        words_split(changes, pool, fields, " ");
    }
}

static int list_unset(const struct words *unset, struct words *changes, struct pool *pool,
                      struct error *err)
{
    const struct words set = *changes;
    for (size_t i = 0; i < unset->count; i++) {
        const char *fields = option_fields_dropped(unset->items[i], err);
        if (!fields)
            return -1;
        if (words_have(&set, unset->items[i]))
            return error_set(err, "the job's %s cannot be both set and unset", unset->items[i]);
        words_split(changes, pool, fields, " ");
    }
    return 0;
}

int modify_describe(struct cluster *cluster, const struct job_draft *draft,
                    const struct option_list *given, const struct words *unset,
                    struct request *request)
{
    struct pool *pool = &cluster->pool;
    struct error *err = cluster->err;
    request->verb = VERB_MODIFY;
    request->spec = draft->spec;
    request->payload = draft->payload;
    if (take_array_limit(&request->spec, err) < 0 || check_payload(draft, err) < 0)
        return -1;

    struct words changes = { 0 };
    list_given(given, &request->spec, &changes, pool);
    if (list_unset(unset, &changes, pool, err) < 0)
        return -1;

    request->changes = changes.count ? words_join(&changes, pool, " ") : NULL;
    return 0;
}

/* One of the target's jobs that the request would change; or NULL, and its own trial says why. */
static const struct job *job_to_change(struct view *view, const struct request *request,
                                       const char *target)
{
    struct cluster *cluster = view->cluster;
    struct job_ref ref;
    struct job_list jobs = { 0 };
    if (job_ref_parse(&ref, target, &cluster->pool, cluster->err) == 0)
        (void)jobs_named(cluster, &view->state, &ref, &jobs);

    const unsigned states = request->verb == VERB_REQUEUE ? STATES_ALL & ~STATES_PENDING
                                                          : states_for_verb(request->verb);
    for (size_t i = 0; i < jobs.count; i++)
        if (states & IN_STATE(jobs.items[i]->status->state))
            return jobs.items[i];
    return NULL;
}

static int modify_check(struct view *view, const struct request *request, const char *target)
{
    struct cluster *cluster = view->cluster;
    const struct job *job = job_to_change(view, request, target);
    if (!job)
        return 0;

    const struct submission *submission = job->submission;
    struct spec spec = *job_spec(job);
    fields_copy_named(spec_fields, &spec, &request->spec, request->changes);
    spec.shape.needs_agent |= job_needs_agent(&spec, &request->payload);
    if (spec.array_limit && !spec.array)
        return error_set(cluster->err, "it is no array, so it has no limit to change");

    const struct admission_context context = {
        .config = &cluster->config,
        .state = &view->state,
        .owner = identity_of(&cluster->identities, spec.shape.uid),
        .pool = &cluster->pool,
    };
    /* What admission refuses is left for the request's own trial to say. */
    if (admit_change(&context, &spec, submission->common->shape.queue, cluster->err) < 0)
        return 0;
    if (submit_check_feasible(view, &spec) < 0)
        return -1;

    if (!text_equal(spec.dependency, submission_spec(submission)->dependency))
        dependency_warn(view, &spec, submission->id);
    return 0;
}

/* A job that has started can change so little that only what its owner asks for is corrected. */
static void take_hooks_changes(struct request *request, const struct spec *asked,
                               const struct job_draft *judged, bool has_started, struct pool *pool)
{
    struct buf changed = { 0 };
    struct words names = { 0 };
    fields_compare(spec_fields, asked, &judged->spec, &changed);
    words_split(&names, pool, pool_take(pool, &changed), " ");

    for (size_t i = 0; !has_started && i < names.count; i++)
        if (!text_lists(request->changes, names.items[i]) &&
            spec_field_can_change(spec_field_named(names.items[i])))
            request->changes = pool_printf(pool, "%s %s", request->changes, names.items[i]);

    request->spec = judged->spec;
    request->payload = judged->payload;
}

/* The site's hooks judge a job as its owner's change would leave it, and may change it further. */
static int pass_hooks(struct view *view, struct request *request, const char *target)
{
    struct cluster *cluster = view->cluster;
    const struct job *job = job_to_change(view, request, target);
    if (!job || !is_owner(&cluster->config, cluster_user(cluster), &job_spec(job)->shape))
        return 0;

    struct spec asked = *job_spec(job);
    fields_copy_named(spec_fields, &asked, &request->spec, request->changes);
    struct job_draft draft = { .spec = asked, .payload = request->payload };
    const struct size_units units = cluster_units(cluster);
    if (hooks_run_for_change(cluster, &draft, &units) < 0)
        return -1;

    draft_tell_warnings(cluster, &draft);
    take_hooks_changes(request, &asked, &draft, submission_active(job->submission) > 0,
                       &cluster->pool);
    return 0;
}

/* Hooks may change each job differently, so each has a request of its own. */
static int send_through_hooks(struct view *view, const struct request *request, size_t position,
                              struct outcomes *outcomes)
{
    struct cluster *cluster = view->cluster;
    const char *target = request->targets.items[position];
    struct request own = *request;
    own.targets = (struct words){ 0 };
    words_add(&own.targets, &cluster->pool, target);

    if (pass_hooks(view, &own, target) == 0 && modify_check(view, &own, target) == 0)
        return control_send(view, &own, outcomes);
    outcomes_add(outcomes, &cluster->pool, target, cluster->err);
    return 0;
}

int modify_send(struct view *view, const struct request *request, struct outcomes *outcomes)
{
    struct cluster *cluster = view->cluster;
    if (!request->changes)
        return control_send(view, request, outcomes);
    if (cluster->config.cluster.hook_directory) {
        for (size_t i = 0; i < request->targets.count; i++)
            if (send_through_hooks(view, request, i, outcomes) < 0)
                return -1;
        return 0;
    }

    struct request feasible = *request;
    feasible.targets = (struct words){ 0 };
    for (size_t i = 0; i < request->targets.count; i++) {
        const char *target = request->targets.items[i];
        if (modify_check(view, request, target) < 0)
            outcomes_add(outcomes, &cluster->pool, target, cluster->err);
        else
            words_add(&feasible.targets, &cluster->pool, target);
    }
    return control_send(view, &feasible, outcomes);
}
