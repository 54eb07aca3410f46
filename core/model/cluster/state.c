#include "core/model/cluster/state.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/model/cluster/accounts.h"
#include "core/model/cluster/config.h"
#include "core/model/job/transition.h"

static const size_t fact_sizes[FACT_KINDS] = {
    [EVENT_CLUSTER] = sizeof(struct cluster_status),
    [EVENT_QUEUE] = sizeof(struct queue_status),
    [EVENT_HOST] = sizeof(struct host),
    [EVENT_RESERVATION] = sizeof(struct reservation),
    [EVENT_JOB_GROUP] = sizeof(struct job_group),
    [EVENT_BLOCK] = sizeof(struct user_block),
    [EVENT_USER] = sizeof(struct user),
    [EVENT_USAGE] = sizeof(struct usage),
    [EVENT_KEY] = sizeof(struct job_key),
    [EVENT_ANSWER] = sizeof(struct wait_answer),
    [EVENT_ACCOUNT] = sizeof(struct project_account),
};

void state_init(struct state *state)
{
    *state = (struct state){ .next_id = 1 };
    state->names = pool_alloc(&state->pool, sizeof *state->names);
    state->cluster = state_fact_or_blank(state, EVENT_CLUSTER, THE_CLUSTER);
}

void state_free(struct state *state)
{
    for (size_t i = 0; i < state->active.count; i++)
        free(state->active.items[i]->allocation);
    for (size_t i = 0; i < state->facts[EVENT_HOST].all.count; i++)
        vec_free(&((struct host *)state->facts[EVENT_HOST].all.items[i])->jobs);

    for (int kind = 0; kind < FACT_KINDS; kind++) {
        vec_free(&state->facts[kind].all);
        map_free(&state->facts[kind].by_name);
    }

    vec_free(&state->submissions);
    vec_free(&state->active);
    idmap_free(&state->id_pages);
    idmap_free(&state->users_by_uid);
    vec_free(&state->receipts.all);
    idmap_free(&state->receipts.by_nonce);
    if (state->names)
        map_free(&state->names->newest);
    pool_free(&state->pool);
    *state = (struct state){ 0 };
}

/* Ids are mostly consecutive, so a table of pages is far smaller than one of submissions. */
enum { IDS_IN_A_PAGE = 32 };
struct id_page {
    struct submission *submissions[IDS_IN_A_PAGE];
};

struct submission *state_submission(const struct state *state, int64_t id)
{
    const struct id_page *page = id > 0 ? idmap_get(&state->id_pages, id / IDS_IN_A_PAGE) : NULL;
    return page ? page->submissions[id % IDS_IN_A_PAGE] : NULL;
}

static void add_submission(struct state *state, struct submission *submission)
{
    struct id_page *page = idmap_get(&state->id_pages, submission->id / IDS_IN_A_PAGE);
    if (!page) {
        page = pool_alloc(&state->pool, sizeof *page);
        idmap_put(&state->id_pages, submission->id / IDS_IN_A_PAGE, page);
    }
    page->submissions[submission->id % IDS_IN_A_PAGE] = submission;
    vec_push(&state->submissions, submission);
}

struct job *state_job(const struct state *state, int64_t id, int32_t index)
{
    struct submission *submission = state_submission(state, id);
    return submission ? submission_job(submission, index) : NULL;
}

struct job_range state_jobs_of(const struct state *state, const struct event *event)
{
    struct submission *submission =
        event->type >= EVENT_STATUS ? state_submission(state, event->id) : NULL;
    if (!submission)
        return (struct job_range){ 0 };
    return submission_jobs(submission, event->index, event_last_index(event));
}

const struct indices *state_only_elements(const struct state *state, int64_t id,
                                          const struct spec *spec)
{
    enum { LARGE_ARRAY = 10000 };
    const struct indices *wanted =
        state->only_elements ? idmap_get(state->only_elements, id) : NULL;
    if (!wanted || !spec->array || array_extent_of(spec->array).count <= LARGE_ARRAY)
        return NULL;

    /* No submission may be empty. */
    struct pool scratch = { 0 };
    const bool has_any = array_pick(spec->array, wanted, &scratch).count;
    pool_free(&scratch);
    return has_any ? wanted : NULL;
}

static int compare_ids(const void *a, const void *b)
{
    return compare64((*(struct submission *const *)a)->id, (*(struct submission *const *)b)->id);
}

void state_sort(struct state *state)
{
    struct submission *const *all = state->submissions.items;
    size_t sorted = 1;
    while (sorted < state->submissions.count && all[sorted - 1]->id < all[sorted]->id)
        sorted++;
    if (sorted < state->submissions.count)
        vec_sort(&state->submissions, compare_ids);
}

const struct nonce_use *state_receipt(struct state *state, int64_t nonce)
{
    enum { FEW_QUESTIONS = 16 }; /* a search costs about that much less than an index */
    struct receipts *receipts = &state->receipts;
    if (++receipts->questions <= FEW_QUESTIONS) {
        for (size_t i = receipts->all.count; i-- > 0;)
            if (receipts->all.items[i].nonce == nonce)
                return &receipts->all.items[i];
        return NULL;
    }

    for (; receipts->indexed < receipts->all.count; receipts->indexed++)
        idmap_put(&receipts->by_nonce, receipts->all.items[receipts->indexed].nonce,
                  (void *)(receipts->indexed + 1)); // NOLINT(performance-no-int-to-ptr)

    uintptr_t position = (uintptr_t)idmap_get(&receipts->by_nonce, nonce);
    return position ? &receipts->all.items[position - 1] : NULL;
}

void *state_fact(const struct state *state, enum event_type kind, const char *name)
{
    struct fact *fact = name ? map_get(&state->facts[kind].by_name, name) : NULL;
    return fact && !fact->gone ? fact : NULL;
}

void *state_fact_or_blank(struct state *state, enum event_type kind, const char *name)
{
    struct fact_list *facts = &state->facts[kind];
    struct fact *fact = map_get(&facts->by_name, name);
    if (!fact) {
        fact = pool_alloc(&state->pool, fact_sizes[kind]);
        fact->name = pool_intern(&state->pool, name);
        vec_push(&facts->all, fact);
        map_put(&facts->by_name, fact->name, fact);
    }
    return fact;
}

struct event state_restate(struct state *state, enum event_type kind, const char *name)
{
    struct event event = event_of(kind);
    const void *fact = state_fact(state, kind, name);
    if (fact)
        fields_copy(event_body(kind), &event.as, fact, &state->pool);
    event.as.fact.name = name;
    return event;
}

struct queue_status state_queue(const struct state *state, const struct queue_conf *conf)
{
    const struct queue_status *switched = state_fact(state, EVENT_QUEUE, conf->name);
    struct queue_status status = switched ? *switched : (struct queue_status){ 0 };
    if (conf->state && !status.note)
        status.note = "the configuration says so";
    status.inactive |= conf->state != QUEUE_ACTIVE;
    return status;
}

struct user *state_user(const struct state *state, int64_t uid)
{
    return state_fact(state, EVENT_USER, label_number(uid).text);
}

static const char *key_name(int64_t uid, const char *key, struct buf *name)
{
    buf_printf(name, "%" PRId64 " %s", uid, key);
    return buf_text(name);
}

const char *job_key_split(const struct job_key *key, int64_t *uid)
{
    char *rest = NULL;
    *uid = strtoll(key->fact.name, &rest, 10);
    return rest + (*rest == ' ');
}

int64_t state_keyed_id(const struct state *state, int64_t uid, const char *user, const char *key)
{
    struct buf name = { 0 };
    const struct job_key *known = state_fact(state, EVENT_KEY, key_name(uid, key, &name));
    buf_free(&name);
    if (!known || (user && known->user && !text_equal(user, known->user)))
        return 0;
    return known->id;
}

enum job_state job_shown_state(const struct job *job)
{
    bool silent = job->allocation && job->allocation->shares[0].host->status.unreachable;
    return silent ? JOB_UNKWN : job->status->state;
}

static int apply_fact(struct state *state, const struct event *event, struct error *err)
{
    if (!event->as.fact.name)
        return error_set(err, "it has no name");
    struct fact *fact = state_fact_or_blank(state, event->type, event->as.fact.name);
    fields_copy(event_body(event->type), fact, &event->as, &state->pool);
    state->next_id = max64(state->next_id, state->cluster->next_id);
    if (state->observer.fact_changed)
        state->observer.fact_changed(state->observer.context, event->type, fact);
    return 0;
}

static void note_request(struct state *state, int64_t nonce, int64_t epoch, int64_t id)
{
    state->next_id = max64(state->next_id, id + 1);
    if (nonce && epoch >= state->cluster->oldest_epoch)
        vec_push(&state->receipts.all,
                 (struct nonce_use){ .nonce = nonce, .epoch = epoch, .id = id });
}

/* Adds a job to every sum that it belongs in, or with `sign` -1 takes it out of them. */
static void tally(struct state *state, struct job *job, int32_t sign)
{
    const struct state_observer *observer = &state->observer;
    if (sign < 0 && observer->leaving)
        observer->leaving(observer->context, job);
    job->submission->in_state[job->status->state] += sign;
    job->submission->user->pending += job_is_pending(job) ? sign : 0;
    job->submission->user->unfinished += job_is_finished(job) ? 0 : sign;
    state->unfinished += job_is_finished(job) ? 0 : sign;
    if (job->status->ending > job->submission->user->status.endings)
        job->submission->user->status.endings = job->status->ending;
    if (sign > 0 && observer->entered)
        observer->entered(observer->context, job);
}

static void tally_all(struct state *state, struct submission *submission, int32_t sign)
{
    for (size_t i = 0; i < submission->count; i++)
        tally(state, &submission->jobs[i], sign);
}

/* Looks up the host of each of an active job's shares, and lists the job on it. */
static void allocate(struct state *state, struct job *job)
{
    const struct job_shares *shares = job->status->shares;
    size_t count = shares->count;
    job->allocation = xcalloc(1, sizeof *job->allocation + count * sizeof(struct host_share));
    *job->allocation = (struct allocation){ .position = state->active.count, .count = count };
    vec_push(&state->active, job);

    for (size_t i = 0; i < count; i++) {
        const struct job_share *share = &shares->items[i];
        struct host *host = state_fact_or_blank(state, EVENT_HOST, share->host);
        job->allocation->shares[i] = (struct host_share){
            .host = host,
            .slots = share->slots,
            .task = share->task,
            .part = share->part,
            .rank = share->rank,
            .incarnation = share->incarnation,
            .grant = share->grant,
        };
        if (!host->jobs.count || *vec_last(&host->jobs) != job)
            vec_push(&host->jobs, job);
    }
}

static void deallocate(struct state *state, struct job *job)
{
    struct allocation *allocation = job->allocation;
    for (size_t i = 0; i < allocation->count; i++) {
        struct host *host = allocation->shares[i].host;
        size_t at = 0;
        while (at < host->jobs.count && host->jobs.items[at] != job)
            at++;
        if (at < host->jobs.count)
            host->jobs.items[at] = host->jobs.items[--host->jobs.count];
    }

    struct job *moved = state->active.items[--state->active.count];
    state->active.items[allocation->position] = moved;
    moved->allocation->position = allocation->position;
    free(allocation);
    job->allocation = NULL;
}

static void tally_runs(struct submission *submission, const struct job_status *before,
                       const struct job_status *after)
{
    int64_t began = after->first_started ? after->first_started : after->started;
    submission->failed_runs += (int64_t)after->failed_runs - before->failed_runs;
    if (began && (!submission->first_started || began < submission->first_started))
        submission->first_started = began;
}

/* A job's first change gives it a status of its own. */
static struct job_status *own_status(struct state *state, struct job *job)
{
    if (!job->has_own_status)
        job->status =
            memcpy(pool_alloc(&state->pool, sizeof *job->status), job->status, sizeof *job->status);
    job->has_own_status = true;
    return (struct job_status *)job->status;
}

static void set_status(struct state *state, struct job *job, const struct job_status *status)
{
    tally(state, job, -1);
    tally_runs(job->submission, job->status, status);

    const struct job_shares *shares_before = job->status->shares;
    const struct amendment before = job->status->amendment;
    struct job_status *own = own_status(state, job);
    job_status_copy(own, status, &state->pool);
    if (own->amendment.names != before.names || own->amendment.values != before.values)
        amendment_resolve(&own->amendment, submission_spec(job->submission), &state->pool);

    if (job->allocation && (!job_is_active(job) || job->status->shares != shares_before))
        deallocate(state, job);
    if (!job->allocation && job_is_active(job))
        allocate(state, job);
    if (job->allocation && !job_is_gang(job))
        job->allocation->shares[0].incarnation = job->status->incarnation;

    tally(state, job, +1);
}

static void set_request(struct state *state, struct submission *submission,
                        const struct submit_event *submit)
{
    const struct packed_spec packed =
        submit->known.common ? submit->known : spec_pack(&submit->spec, &state->pool);
    const bool is_renamed =
        !submission->particulars || strcmp(submission_name(submission), packed.particulars) != 0;
    submission->common = packed.common;
    submission->particulars = packed.particulars;
    submission->unpacked = NULL;
    submission->pool = &state->pool;
    if (is_renamed)
        job_names_note(state, submission);
    fields_copy(admission_fields, &submission->admission, &submit->admission, &state->pool);
}

static struct submission *new_submission(struct state *state, const struct event *event,
                                         const struct spec *spec, struct error *err)
{
    struct pool scratch = { 0 };
    struct indices indices = { 0 };
    struct submission *submission = NULL;
    const struct indices *only = state_only_elements(state, event->id, spec);
    if (only)
        indices = array_pick(spec->array, only, &scratch);

    const bool is_partial = only != NULL;
    if (!spec->array || is_partial || array_expand(spec->array, &indices, &scratch, err) == 0) {
        size_t count = spec->array ? indices.count : 1;
        submission = pool_alloc(&state->pool, sizeof *submission + count * sizeof(struct job));
        submission->id = event->id;
        submission->count = (uint32_t)count;
        submission->is_partial = is_partial;
        submission->last_index = spec->array ? array_extent_of(spec->array).last : 0;
        for (size_t i = 0; i < count; i++) {
            submission->jobs[i].submission = submission;
            submission->jobs[i].index = spec->array ? indices.items[i] : 0;
            submission->jobs[i].status = job_status_at_first(spec);
        }
    }

    pool_free(&scratch);
    return submission;
}

static void remember_key(struct state *state, const struct submission *submission,
                         const struct spec *spec)
{
    struct buf name = { 0 };
    struct job_key *key =
        state_fact_or_blank(state, EVENT_KEY, key_name(spec->shape.uid, spec->key, &name));
    key->id = submission->id;
    key->user = submission->common->shape.user;
    key->made = submission->admission.submitted;
    buf_free(&name);
}

void state_remember_key(struct state *state, const struct submission *submission)
{
    if (submission_spec(submission)->key)
        remember_key(state, submission, submission_spec(submission));
}

static struct user *owner_of(struct state *state, const struct spec *spec)
{
    struct user *owner = idmap_get(&state->users_by_uid, spec->shape.uid);
    if (!owner) {
        owner = state_fact_or_blank(state, EVENT_USER, label_number(spec->shape.uid).text);
        idmap_put(&state->users_by_uid, spec->shape.uid, owner);
    }
    return owner;
}

static int apply_submit(struct state *state, const struct event *event, struct error *err)
{
    const struct submit_event *submit = &event->as.submit;
    const struct spec *spec = submit->known.common ? submit->known.common : &submit->spec;
    struct submission *submission = state_submission(state, event->id);
    if (submission && event->carried) {
        submission->last_record = event->position;
        return 0; /* to a reader that follows the journal into a new segment, this is no news */
    }
    if (submission || event->id <= 0)
        return error_set(err, "its id is not a new one");
    const bool has_particulars = submit->known.common || (spec->name && spec->submit_dir);
    if (!has_particulars || !spec->shape.user || !spec->shape.queue)
        return error_set(err, "it lacks a name, directory, user or queue");

    submission = new_submission(state, event, spec, err);
    if (!submission)
        return -1;

    set_request(state, submission, submit);
    submission->last_record = event->position;
    submission->user = owner_of(state, spec);
    if (!event->carried && spec->key)
        remember_key(state, submission, spec);
    note_request(state, submit->admission.nonce, submit->admission.epoch, event->id);
    add_submission(state, submission);
    tally_all(state, submission, +1);
    return 0;
}

static void follow_all(struct state *state, const struct submission *submission, int64_t at,
                       int64_t sign)
{
    for (size_t i = 0; i < submission->count; i++)
        account_follow(state, &submission->jobs[i], at, sign);
}

static int apply_modify(struct state *state, struct submission *submission,
                        const struct event *event, struct error *err)
{
    const struct submit_event *submit = &event->as.submit;
    const struct spec *spec = &submit->spec;
    /* The owner can change, since a restore may give the spool to another. */
    if (!text_equal(spec->array, submission->common->array) || !spec->name || !spec->submit_dir ||
        !spec->shape.queue || !spec->shape.user)
        return error_set(err, "it changes what cannot change");

    follow_all(state, submission, event->at, -1);
    tally_all(state, submission, -1);
    set_request(state, submission, submit);
    for (size_t i = 0; i < submission->count; i++)
        if (submission->jobs[i].status->amendment.names)
            amendment_resolve(&own_status(state, &submission->jobs[i])->amendment,
                              submission_spec(submission), &state->pool);
    submission->user = owner_of(state, spec);
    tally_all(state, submission, +1);
    follow_all(state, submission, event->at, +1);
    return 0;
}

static struct usage *usage_of(struct state *state, const struct shape *shape)
{
    const char *const parts[] = { shape->user,    shape->queue,     shape->group,
                                  shape->project, shape->namespace, shape->service_class };
    struct buf name = { 0 };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buf_add_text(&name, parts[i] ? parts[i] : "");
        buf_add_char(&name, '/');
    }

    struct usage *usage = state_fact_or_blank(state, EVENT_USAGE, buf_text(&name));
    buf_free(&name);
    usage->user = shape->user;
    usage->unix_groups = shape->unix_groups;
    usage->queue = shape->queue;
    usage->group = shape->group;
    usage->project = shape->project;
    usage->namespace = shape->namespace;
    usage->service_class = shape->service_class;
    return usage;
}

/* Charges the run that `event` ends to its account, and remembers its length. */
static void charge(struct state *state, const struct job *job, const struct event *event)
{
    const struct job_status *result = &event->as.status;
    int64_t run = min64(job_counted_time(job, result->finished), INT32_MAX);
    if (result->exited && result->cause == CAUSE_NONE) {
        struct user_status *user = &job->submission->user->status;
        user->previous_run = user->last_run;
        user->last_run = max64(run, 1);
    }
    if (!event->decay)
        return;

    struct usage *usage = usage_of(state, &job_spec(job)->shape);
    double left = usage_decay(event->at - usage->as_of, event->decay);
    int64_t billed_ms = min64(min64(job_billing(job), INT32_MAX) * run, 1LL << 50);
    usage->cpu_ms = (int64_t)((double)usage->cpu_ms * left) + min64(result->cpu_ms, 1LL << 50);
    usage->run_ms = (int64_t)((double)usage->run_ms * left) + billed_ms;
    usage->gpu_ms =
        (int64_t)((double)usage->gpu_ms * left) + min64(run * job->status->gpus, 1LL << 40) * 1000;
    usage->as_of = event->at;
    if (state->observer.fact_changed)
        state->observer.fact_changed(state->observer.context, EVENT_USAGE, &usage->fact);
}

static int apply_to_job(struct state *state, struct submission *submission,
                        const struct event *event, struct error *err)
{
    struct job *job = submission_job(submission, event->index);
    if (!job)
        return submission->is_partial ? 0 : error_set(err, "the job has no such element");
    struct job_status status = *job->status;
    if (job_transition(&status, event, err) < 0)
        return -1;
    if (job_is_active(job) && (event->type == EVENT_END || event->type == EVENT_REQUEUE))
        charge(state, job, event);

    /* A status that is carried over has been accounted for already. */
    const bool is_news = event->type != EVENT_STATUS;
    const int64_t at = event->type == EVENT_END ? status.finished : event->at;
    if (is_news)
        account_follow(state, job, at, -1);
    set_status(state, job, &status);
    if (is_news)
        account_follow(state, job, at, +1);
    return 0;
}

/* Gives jobs that share a status the same new one. None of them is active, or becomes so. */
static void share_status(struct state *state, struct job_range jobs,
                         const struct job_status *status)
{
    struct job_status *shared = pool_alloc(&state->pool, sizeof *shared);
    job_status_copy(shared, status, &state->pool);
    if (shared->amendment.names)
        amendment_resolve(&shared->amendment, submission_spec(jobs.first->submission),
                          &state->pool);

    for (struct job *job = jobs.first; job < jobs.first + jobs.count; job++) {
        tally(state, job, -1);
        tally_runs(job->submission, job->status, shared);
        job->status = shared;
        job->has_own_status = false;
        tally(state, job, +1);
    }
}

/* Unless it is `in_earnest`, this only checks. Such jobs count in no account. */
static int apply_to_range(struct state *state, const struct event *event, bool in_earnest,
                          struct error *err)
{
    for (struct job_range left = state_jobs_of(state, event); left.count;) {
        const struct job_range alike = jobs_alike(left.first, left.count);
        struct job_status status = *alike.first->status;
        if (job_transition(&status, event, err) < 0)
            return -1;
        if (job_is_active(alike.first) || job_is_active(&(struct job){ .status = &status }))
            return error_set(err, "an active job needs an event of its own");

        if (in_earnest)
            share_status(state, alike, &status);
        left = (struct job_range){ left.first + alike.count, left.count - alike.count };
    }
    return 0;
}

static int apply_to_submission(struct state *state, struct submission *submission,
                               const struct event *event, struct error *err)
{
    if (event->type == EVENT_MODIFY)
        return apply_modify(state, submission, event, err);
    if (!event->through)
        return apply_to_job(state, submission, event, err);
    if (!submission->is_partial && !state_jobs_of(state, event).count)
        return error_set(err, "the job has no such element");
    return apply_to_range(state, event, false, err) < 0 ? -1
                                                        : apply_to_range(state, event, true, err);
}

static int apply(struct state *state, const struct event *event, struct error *err)
{
    if (event->type < FACT_KINDS)
        return apply_fact(state, event, err);
    if (event->type == EVENT_RECEIPT) {
        note_request(state, event->as.receipt.nonce, event->as.receipt.epoch, event->id);
        return 0;
    }
    if (event->type == EVENT_SUBMIT)
        return apply_submit(state, event, err);

    struct submission *submission = state_submission(state, event->id);
    if (!submission)
        return error_set(err, "there is no such job");

    const int result = apply_to_submission(state, submission, event, err);
    if (!result)
        submission->last_record = event->position;
    return result;
}

int state_apply(struct state *state, const struct event *event, struct error *err)
{
    if (apply(state, event, err) < 0)
        return error_prefix(err, "cannot apply '%s' to job %s", event_name(event->type),
                            label_job(event->id, event->index).text);
    return 0;
}

void state_number_ending(const struct state *state, struct event *event)
{
    const struct submission *submission =
        event->type == EVENT_END ? state_submission(state, event->id) : NULL;
    if (submission)
        event->as.status.ending = submission->user->status.endings + 1;
}

void ledger_emit(const struct ledger *ledger, struct event *event)
{
    event->at = ledger->now;
    state_number_ending(ledger->state, event);
    if (ledger->record)
        ledger->record(ledger->context, event);
    struct error err;
    if (state_apply(ledger->state, event, &err) < 0)
        panic("%s", err.text);
}
