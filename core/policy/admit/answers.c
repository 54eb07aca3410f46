#include "core/policy/admit/answers.h"

#include <inttypes.h>

#include "core/policy/admit/dependencies/verdict.h"
#include "core/policy/admit/verbs/verbs.h"

static const char *answer_name(int64_t uid, const char *target, struct pool *pool)
{
    if (text_equal(target, OUTSIDE_JOBS))
        return pool_printf(pool, "%" PRId64, uid);
    return pool_printf(pool, "%" PRId64 " %s", uid, target);
}

const struct wait_answer *answer_last(const struct state *state, int64_t uid, const char *target)
{
    struct pool pool = { 0 };
    const struct wait_answer *answer =
        state_fact(state, EVENT_ANSWER, answer_name(uid, target, &pool));
    pool_free(&pool);
    return answer;
}

bool answer_covers(const struct wait_answer *answer, const struct job *job)
{
    int64_t ending = job->status->ending;
    return job_is_finished(job) && ending >= answer->first && ending < answer->next;
}

/* Whether its dependency is unmet, and names one of the submissions in `ids`. */
static bool is_held_by(const struct state *state, const struct submission *submission,
                       const struct idmap *ids)
{
    const char *depends = submission->admission.depends;
    if (!depends || (!submission->in_state[JOB_PEND] && !submission->in_state[JOB_PSUSP]))
        return false;

    struct idmap targets = { 0 };
    bool named = false;
    condition_targets(depends, &targets);
    for (size_t i = 0; !named && i < targets.capacity; i++)
        named = targets.slots[i].value && idmap_get(ids, targets.slots[i].key);
    idmap_free(&targets);
    if (!named)
        return false;

    struct pool pool = { 0 };
    const struct dependency *dependency = dependency_parse(depends, &pool, &(struct error){ 0 });
    bool held = false;
    for (size_t i = 0; dependency && !held && i < submission->count; i++)
        held = job_is_pending(&submission->jobs[i]) &&
               !condition_judge(state, dependency, pairing_of(&submission->jobs[i])).holds;
    pool_free(&pool);
    return held;
}

/* Of two jobs that both wait, the later gives way, so there is never a circle. */
static void find_waiters(const struct state *state, int64_t uid, int64_t own_id, struct idmap *ids)
{
    const struct fact_list *answers = &state->facts[EVENT_ANSWER];
    idmap_put(ids, own_id, ids);
    for (size_t i = 0; i < answers->all.count; i++) {
        const struct wait_answer *answer = (const struct wait_answer *)answers->all.items[i];
        const struct submission *waiter = state_submission(state, answer->id);
        if (waiter && waiter->id < own_id && waiter->common->shape.uid == uid &&
            submission_unfinished(waiter))
            idmap_put(ids, waiter->id, ids);
    }
}

static void add_dependents(const struct state *state, struct idmap *ids)
{
    size_t before = 0;
    while (ids->count > before) {
        before = ids->count;
        for (size_t i = 0; i < state->submissions.count; i++) {
            const struct submission *submission = state->submissions.items[i];
            if (!idmap_get(ids, submission->id) && is_held_by(state, submission, ids))
                idmap_put(ids, submission->id, ids);
        }
    }
}

int64_t answer_awaited(const struct state *state, int64_t uid, int64_t own_id)
{
    const struct user *user = state_user(state, uid);
    int64_t count = user ? user->unfinished : 0;
    if (!own_id)
        return count;

    struct idmap passed_over = { 0 };
    find_waiters(state, uid, own_id, &passed_over);
    add_dependents(state, &passed_over);

    for (size_t i = 0; i < passed_over.capacity; i++) {
        const struct idmap_slot *slot = &passed_over.slots[i];
        const struct submission *submission =
            slot->value ? state_submission(state, slot->key) : NULL;
        if (submission && submission->user == user)
            count -= submission_unfinished(submission);
    }
    idmap_free(&passed_over);
    return count;
}

/* The job that a target names, if it is spelled as weir spells it and is the sender's. */
static const struct job *senders_job(const struct request_context *context, const char *target)
{
    struct job_ref ref;
    if (job_ref_parse(&ref, target, context->pool, &(struct error){ 0 }) < 0)
        return NULL;

    int32_t index = ref.indices.count ? ref.indices.items[0] : 0;
    const struct job *job = state_job(context->ledger->state, ref.id, index);
    if (!job || job_spec(job)->shape.uid != context->who->uid ||
        !text_equal(job_label(job).text, target))
        return NULL;
    return job;
}

int answer_record(const struct request_context *context, const char *target, struct error *err)
{
    const struct state *state = context->ledger->state;
    const struct wait_answer *given = &context->request->answer;
    int64_t uid = context->who->uid;
    const struct user *user = state_user(state, uid);
    const struct job *job = senders_job(context, target);
    if (!user || (!job && !text_equal(target, OUTSIDE_JOBS)))
        return error_set(err, "%s has no such job", context->who->name);
    if (given->first < 0 || given->first > given->next || given->next > user->status.endings + 1)
        return error_set(err, "it answers for jobs that have not ended");

    const struct wait_answer *last = answer_last(state, uid, target);
    if (last && given->next <= last->next)
        return 0;

    struct event event = event_of(EVENT_ANSWER);
    event.as.answer = (struct wait_answer){
        .fact.name = answer_name(uid, target, context->pool),
        .id = job ? job->submission->id : 0,
        .first = given->first,
        .next = given->next,
    };
    request_emit(context, &event);
    return 0;
}
