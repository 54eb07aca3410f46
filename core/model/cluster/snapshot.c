#include "core/model/cluster/snapshot.h"

#include "core/model/language/dependency.h"

/* The waits inside a job matter only until it has finished. */
static bool is_spent(const struct state *state, const struct wait_answer *answer)
{
    const struct submission *submission = state_submission(state, answer->id);
    return answer->id && (!submission || !submission_unfinished(submission));
}

static bool is_stale(const struct state *state, enum event_type kind, const struct fact *fact,
                     const struct retention *retention)
{
    if (kind == EVENT_ANSWER)
        return retention->finished_before && is_spent(state, (const struct wait_answer *)fact);
    if (kind == EVENT_USAGE)
        return ((const struct usage *)fact)->as_of < retention->usage_before;
    if (kind == EVENT_KEY)
        return ((const struct job_key *)fact)->made < retention->keys_before;
    return fact->gone;
}

static void carry_facts(struct state *state, enum event_type kinds,
                        const struct retention *retention, event_sink *sink, void *context)
{
    for (enum event_type kind = 0; kind < kinds; kind++) {
        for (size_t i = 0; i < state->facts[kind].all.count; i++) {
            const struct fact *fact = state->facts[kind].all.items[i];
            if (is_stale(state, kind, fact, retention))
                continue;
            struct event event = state_restate(state, kind, fact->name);
            event.carried = true;
            sink(context, &event);
        }
    }
}

void snapshot_summary(struct state *state, event_sink *sink, void *context)
{
    carry_facts(state, SUMMARY_KINDS, &(struct retention){ 0 }, sink, context);
}

static bool is_as_submitted(const struct job *job)
{
    enum job_state first = job_status_at_first(job_common(job))->state;
    return job->status->state == first && !job->status->attempt && !job->status->reserving &&
           !job->status->reason && !job->status->restraint && !job->status->amendment.names;
}

void snapshot_submission(const struct submission *submission, event_sink *sink, void *context)
{
    struct event event = event_of(EVENT_SUBMIT);
    event.id = submission->id;
    event.carried = true;
    event.as.submit.admission = submission->admission;
    spec_unpack(&event.as.submit.spec,
                (struct packed_spec){ submission->common, submission->particulars });
    sink(context, &event);

    struct job_range alike = { 0 };
    for (size_t i = 0; i < submission->count; i += alike.count) {
        alike = jobs_alike((struct job *)&submission->jobs[i], SIZE_MAX);
        if (is_as_submitted(alike.first))
            continue;

        event = event_about_range(EVENT_STATUS, alike);
        event.carried = true;
        event.as.status = *alike.first->status;
        sink(context, &event);
    }
}

static int keep_target(struct dependency *condition, void *kept, struct error *err)
{
    idmap_put(kept, condition->id, kept);
    return 0;
}

static void choose_submissions(const struct state *state, int64_t finished_before,
                               struct idmap *kept)
{
    for (size_t i = 0; i < state->submissions.count; i++) {
        const struct submission *submission = state->submissions.items[i];
        if (submission_finished_at(submission) >= finished_before)
            idmap_put(kept, submission->id, kept);
        if (!submission->admission.depends || !submission_unfinished(submission))
            continue;

        struct pool scratch = { 0 };
        struct error ignored;
        struct dependency *tree =
            dependency_parse(submission->admission.depends, &scratch, &ignored);
        if (tree)
            dependency_walk(tree, keep_target, kept, &ignored);
        pool_free(&scratch);
    }
}

/* A NULL `kept` has every submission. */
static bool is_kept(const struct state *state, const struct idmap *kept, int64_t id)
{
    return kept ? idmap_get(kept, id) != NULL : state_submission(state, id) != NULL;
}

/* A submission that is carried brings its own nonce along. */
static void carry_receipts(struct state *state, const struct idmap *kept, event_sink *sink,
                           void *context)
{
    for (size_t i = 0; i < state->receipts.all.count; i++) {
        const struct nonce_use *use = &state->receipts.all.items[i];
        if (use->epoch < state->cluster->oldest_epoch || is_kept(state, kept, use->id) ||
            use != state_receipt(state, use->nonce))
            continue;
        struct event event = event_of(EVENT_RECEIPT);
        event.carried = true;
        event.as.receipt.nonce = use->nonce;
        event.as.receipt.epoch = use->epoch;
        sink(context, &event);
    }
}

static void carry(struct state *state, const struct retention *retention, const struct idmap *kept,
                  event_sink *sink, void *context)
{
    carry_facts(state, FACT_KINDS, retention, sink, context);
    carry_receipts(state, kept, sink, context);
    state_sort(state);
    for (size_t i = 0; i < state->submissions.count; i++)
        if (is_kept(state, kept, state->submissions.items[i]->id))
            snapshot_submission(state->submissions.items[i], sink, context);
}

void snapshot_everything(struct state *state, event_sink *sink, void *context)
{
    carry(state, &(struct retention){ 0 }, NULL, sink, context);
}

void snapshot_state(struct state *state, const struct retention *retention, event_sink *sink,
                    void *context)
{
    struct idmap kept = { 0 };
    choose_submissions(state, retention->finished_before, &kept);
    carry(state, retention, &kept, sink, context);
    idmap_free(&kept);
}
