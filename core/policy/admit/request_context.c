#include "core/policy/admit/request_context.h"

#include <string.h>

#include "core/base/bounds.h"
#include "core/model/job/spec_fields.h"
#include "core/policy/admit/admit.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "core/policy/admit/ownership.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/stop.h"
#include "core/policy/admit/verbs/verbs.h"

enum { LONGEST_NOTE = 1024, LONGEST_TARGETS = 1024 };

static struct event receipt_for(const struct request_context *context, const char *refusal)
{
    const struct request *request = context->request;
    const char *targets = words_join(&request->targets, context->pool, " ");
    struct event event = event_of(EVENT_RECEIPT);
    event.as.receipt = (struct receipt){
        .nonce = request->nonce,
        .epoch = request->epoch,
        .uid = context->who->uid,
        .verb = verb_names[request->verb],
        .targets = *targets ? pool_printf(context->pool, "%.*s", LONGEST_TARGETS, targets) : NULL,
        .refusal = refusal,
    };
    event.by = context->who->name;
    return event;
}

/* A job that has been acknowledged is not refused because the user database has since failed. */
static const struct identity *submitter_of(const struct request_context *context)
{
    const struct identity *who = context->who;
    const struct identity *claimed =
        who->known ? NULL
                   : claimed_owner(context->config, context->request, who->uid, context->pool);
    return claimed ? claimed : who;
}

/* Makes a singleton wait for the end of its owner's unfinished jobs of the same name. */
static void add_singletons_dependency(const struct state *state, struct spec *spec,
                                      struct pool *pool)
{
    struct buf text = { 0 };
    const struct submission_list namesakes = job_names_find(state, spec->name, false, pool);
    for (size_t i = 0; i < namesakes.count; i++) {
        const struct submission *other = namesakes.items[i];
        if (other->common->shape.uid != spec->shape.uid || !submission_unfinished(other))
            continue;

        buf_separate(&text, " && ");
        buf_printf(&text, "ended(%s)", label_number(other->id).text);
    }

    if (text.length && spec->dependency)
        buf_printf(&text, " && (%s)", spec->dependency);
    if (text.length)
        spec->dependency = pool_take(pool, &text);
}

static int judge_submission(const struct request_context *context, int64_t id,
                            struct submit_event *submit, struct error *err)
{
    const struct state *state = context->ledger->state;
    const struct admission_context admission_context = {
        .config = context->config,
        .state = state,
        .owner = submitter_of(context),
        .pool = context->pool,
    };
    const struct user *user = state_user(state, context->who->uid);
    struct spec *spec = &submit->spec;

    if (admit_job(&admission_context, spec, err) < 0 ||
        payload_check(&context->request->payload, err) < 0 ||
        admit_pending(&admission_context, user ? user->pending : 0, spec_job_count(spec), err) < 0)
        return -1;

    const size_t items = items_count(&context->request->payload.items);
    const char *indices = items ? pool_printf(context->pool, "1-%zu", items) : NULL;
    if (!context->provisional && !text_equal(indices, spec->is_sweep ? spec->array : NULL))
        return error_set(err, "its array does not have one element for each item");

    spec->shape.needs_agent = job_needs_agent(spec, &context->request->payload);
    if (spec->is_singleton)
        add_singletons_dependency(state, spec, context->pool);
    if (!spec->dependency)
        return 0;

    submit->admission.depends =
        condition_resolve(context->config, state, spec, id, context->pool, err);
    return submit->admission.depends || context->provisional ? 0 : -1;
}

/* Keeps enough to show a refused job, whatever was wrong with the rest. */
static struct spec remains_of(const struct spec *spec, struct pool *pool)
{
    const struct shape *shape = &spec->shape;
    return (struct spec){
        .shape = { shape->uid, shape->user, shape->unix_groups,
                   .queue = pool_printf(pool, "%.64s", shape->queue ? shape->queue : "-"),
                   .slots = 1 },
        .name = pool_printf(pool, "%.*s", MAX_NAME_BYTES, spec->name ? spec->name : "-"),
        .submit_dir = "/",
    };
}

/* Finds the loser of a race between retries. The loser's id is used up, and stands for no job. */
static bool repeats_key(const struct request_context *context, int64_t id)
{
    const char *key = context->request->spec.key;
    const char *user = name_if_shared(context->config, submitter_of(context));
    int64_t first = key ? state_keyed_id(context->ledger->state, context->who->uid, user, key) : 0;
    if (first) {
        struct event event =
            receipt_for(context, pool_printf(context->pool, "it has the key of job %s",
                                             label_number(first).text));
        event.id = id;
        ledger_emit(context->ledger, &event);
    }
    return first != 0;
}

int request_apply_submit(const struct request_context *context, int64_t id,
                         struct payload_ref payload, struct error *err)
{
    const struct request *request = context->request;
    int64_t now = context->ledger->now;
    if (repeats_key(context, id))
        return 0;

    struct event event = event_of(EVENT_SUBMIT);
    struct submit_event *submit = &event.as.submit;
    event.id = id;
    submit->spec = request->spec;
    submit->admission = (struct admission){
        .submitted = request->made > 0 ? min64(request->made, now) : now,
        .nonce = request->nonce,
        .epoch = request->epoch,
        .payload = payload,
    };

    int result = judge_submission(context, id, submit, err);
    if (result < 0) {
        submit->spec = remains_of(&submit->spec, context->pool);
        submit->admission.payload = (struct payload_ref){ 0 };
    }

    ledger_emit(context->ledger, &event);
    if (result < 0)
        outcome_stop(context->ledger, state_job(context->ledger->state, id, 0),
                     (struct job_status){
                         .cause = CAUSE_REFUSED,
                         .reason = pool_printf(context->pool, "refused: %s", err->text),
                     });
    return result;
}

int request_check_owner_present(const struct request_context *context, const struct identity *owner,
                                const struct shape *shape, struct error *err)
{
    if (shape->kube_placement.cluster || is_owner(context->config, owner, shape))
        return 0;
    if (owner->failure)
        return identity_require(owner, err);
    return error_set(err, "%s", owner_departure(shape, owner->name, context->pool));
}

bool request_administers(const struct request_context *context, const struct shape *shape)
{
    return may_change(context->config, context->who,
                      (struct subject){ .owner = NOBODY, .queue = shape->queue });
}

const char *request_deed(const struct request_context *context, const char *deed)
{
    const char *note = context->request->note;
    return pool_printf(context->pool, "%s by %s%s%s", deed, context->who->name, note ? ": " : "",
                       note ? note : "");
}

void request_emit_about(const struct request_context *context, enum event_type type,
                        const struct job *job, struct job_status status)
{
    struct event event =
        event_about_range(type, (struct job_range){ (struct job *)job, 1 + context->more_jobs });
    event.as.status = status;
    event.decay =
        type == EVENT_END && job_is_active(job) ? context->config->cluster.usage_tenth_life : 0;
    request_emit(context, &event);
}

int request_apply_target(const struct request_context *context, const char *target,
                         struct error *err)
{
    const struct request *request = context->request;
    if (request->note && strlen(request->note) > LONGEST_NOTE)
        return error_set(err, "the reason is longer than the limit of %d bytes", LONGEST_NOTE);
    if (!is_identified(context->config, context->who))
        return identity_require(context->who, err);
    if (verb_is_about_jobs(request->verb))
        return request_apply_to_jobs(context, target, err);
    return request_apply_to_cluster(context, target, err);
}

int request_blame_target(const struct request *request, const char *target, struct error *err)
{
    if (verb_is_about_jobs(request->verb) && err->kind != ERROR_BAD_JOB_ID)
        error_prefix(err, "job %.80s", target);
    return -1;
}

int request_apply_control(const struct request_context *context, struct error *err)
{
    const struct words *targets = &context->request->targets;
    int result = 0;
    for (size_t i = 0; i < targets->count; i++) {
        struct pool scratch = { 0 };
        struct request_context one = *context;
        struct error later;
        one.pool = &scratch;
        struct error *refusal = result ? &later : err;
        if (request_apply_target(&one, targets->items[i], refusal) < 0)
            result = request_blame_target(context->request, targets->items[i], refusal);
        pool_free(&scratch);
    }

    struct event event = receipt_for(context, result ? err->text : NULL);
    if (context->request->note)
        event.why = pool_printf(context->pool, "%.*s", LONGEST_NOTE, context->request->note);
    ledger_emit(context->ledger, &event);
    return result;
}
