#include "spool/dispatch/intake.h"

#include <inttypes.h>

#include "core/base/bounds.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "core/policy/admit/request_context.h"
#include "spool/dispatch/owners.h"

enum { MOST_UNCOMMITTED_BYTES = 16 * MIB };

struct arrival {
    const struct inbox_entry *entry;
    struct request request;
    int64_t owner;
    const struct identity *who;
    int64_t reach; /* how far above the floor its number may be */
    struct pool pool;
    struct error refusal;
};

static void refuse_file(struct intake *intake, struct arrival *arrival)
{
    struct event event = event_of(EVENT_RECEIPT);
    event.as.receipt = (struct receipt){ .uid = arrival->owner,
                                         .targets = arrival->entry->name,
                                         .refusal = arrival->refusal.text };
    ledger_emit(intake->ledger, &event);
    cluster_log(intake->cluster, "refused inbox/%s of uid %" PRId64 ": %s", arrival->entry->name,
                arrival->owner, arrival->refusal.text);
}

/* Returns 1 if the request's number, age and owner are in order, 0 if not. */
static int is_admissible(struct intake *intake, struct arrival *arrival)
{
    struct store *store = intake->store;
    const struct inbox_entry *entry = arrival->entry;
    int64_t floor = entry->control ? store->next_control : store->state.next_id;
    int used = entry->control ? 0 : store_id_is_used(store, entry->number, intake->cluster->err);
    if (used < 0)
        return -1;

    if (used)
        error_set(&arrival->refusal, "its id has been used");
    else if (entry->number > floor + arrival->reach)
        error_set(&arrival->refusal, "its id is absurdly far beyond the last");
    else if (arrival->request.epoch < store->state.cluster->oldest_epoch)
        error_set(&arrival->refusal, "it was made so long ago that it may be a replay");
    else
        arrival->who = owner_of_request(intake->cluster, &store->state, &arrival->request,
                                        arrival->owner, &arrival->pool, &arrival->refusal);
    return arrival->who != NULL;
}

/* Brings back from the history the jobs that a request depends on, or would run again. */
static int recall_jobs(struct intake *intake, const struct request *request)
{
    struct idmap ids = { 0 };
    int result = 0;
    condition_targets(request->spec.dependency, &ids);
    for (size_t i = 0; verb_reruns(request->verb) && i < request->targets.count; i++)
        idmap_put(&ids, max64(strtoll(request->targets.items[i], NULL, 10), 1), intake);

    for (size_t i = 0; !result && i < ids.capacity; i++)
        if (ids.slots[i].value)
            result =
                store_recall(intake->store, intake->ledger, ids.slots[i].key, intake->cluster->err);
    idmap_free(&ids);
    return result;
}

struct shelving {
    struct intake *intake;
    bool failed; /* to write, so nothing more may be committed */
};

static int read_payload(void *context, struct payload_ref ref, struct payload *payload,
                        struct pool *pool, struct error *err)
{
    const struct shelving *shelving = context;
    return payload_log_read(&shelving->intake->store->payloads, ref, payload, pool, err);
}

/* One request may change any number of jobs, so their payloads cannot all wait for the commit. */
static int replace_payload(void *context, struct payload_ref *ref, const struct payload *payload,
                           struct error *err)
{
    struct shelving *shelving = context;
    struct payload_log *log = &shelving->intake->store->payloads;
    if (!shelving->failed && log->batch.length > MOST_UNCOMMITTED_BYTES)
        shelving->failed =
            store_prepare_commit(shelving->intake->store, shelving->intake->cluster->err) < 0;
    if (shelving->failed)
        return error_set(err, "%s", shelving->intake->cluster->err->text);
    *ref = payload_log_add(log, payload);
    return 0;
}

/* Corrects what a request says of itself, where its maker could gain by lying. */
static void correct_claims(const struct intake *intake, struct arrival *arrival)
{
    struct request *request = &arrival->request;
    request->epoch = min64(request->epoch, position_segment(intake->store->journal.position));
    request->made = max64(request->made, intake->last_read);

    /* A submission that was copied with the inbox is the original spool's to run. */
    const char *original = intake->cluster->spool.copy_of;
    if (!arrival->entry->control && original && text_equal(request->place, original))
        request->spec.hold = true;
}

/* A refusal is recorded, and is no failure. */
static int apply(struct intake *intake, struct arrival *arrival)
{
    struct cluster *cluster = intake->cluster;
    struct request *request = &arrival->request;
    correct_claims(intake, arrival);
    if (recall_jobs(intake, request) < 0)
        return -1;

    struct shelving shelving = { .intake = intake };
    const struct payload_shelf shelf = { read_payload, replace_payload, &shelving };
    const struct request_context context = {
        .ledger = intake->ledger,
        .config = &cluster->config,
        .users = { identity_of, &cluster->identities },
        .who = arrival->who,
        .request = request,
        .pool = &arrival->pool,
        .payloads = &shelf,
    };
    int result = 0;
    if (arrival->entry->control) {
        result = request_apply_control(&context, &arrival->refusal);
        intake->took_control = true;
    } else {
        const struct payload_ref payload =
            payload_log_add(&intake->store->payloads, &request->payload);
        result = request_apply_submit(&context, arrival->entry->number, payload, &arrival->refusal);
        vec_last(&intake->store->dealt)->id = arrival->entry->number;
    }
    if (shelving.failed)
        return -1;

    if (result < 0)
        cluster_log(cluster, "refused %s of %s in inbox/%s: %s", verb_names[request->verb],
                    arrival->who->name, arrival->entry->name, arrival->refusal.text);
    else if (request->verb == VERB_HOST_OPEN || request->verb == VERB_RECONFIG)
        intake->wants_hosts_retried = true;
    return 0;
}

static int take(struct intake *intake, struct arrival *arrival)
{
    struct store *store = intake->store;
    const struct inbox_entry *entry = arrival->entry;
    enum inbox_verdict verdict = inbox_read(store->spool, entry, &arrival->request, &arrival->owner,
                                            &arrival->pool, &arrival->refusal);
    if (verdict == INBOX_GONE)
        return 0;
    if (verdict == INBOX_FAILED) {
        *intake->cluster->err = arrival->refusal;
        return -1;
    }

    /* In a restore the files are not their owners', so none may stay. */
    if (verdict == INBOX_READ && !intake->recorded_owners &&
        owner_is_awaited(intake->cluster, &arrival->request, arrival->owner))
        return 0;

    vec_push(&store->dealt, (struct dealt_file){ xstrdup(entry->name), arrival->owner });
    const int64_t *recorded =
        intake->recorded_owners ? map_get(intake->recorded_owners, entry->name) : NULL;
    if (recorded)
        arrival->owner = *recorded;
    else if (verdict == INBOX_READ)
        arrival->owner = inbox_maker(store->spool, &arrival->request, arrival->owner);

    bool replayed = verdict == INBOX_READ && state_receipt(&store->state, arrival->request.nonce);
    int admissible = verdict == INBOX_READ && !replayed ? is_admissible(intake, arrival) : 0;
    if (entry->control && entry->number <= store->next_control + arrival->reach)
        store->next_control = max64(store->next_control, entry->number + 1);

    if (replayed)
        cluster_log(intake->cluster,
                    "dropped inbox/%s, a replay of a request that has been dealt with",
                    entry->name);
    else if (!admissible)
        refuse_file(intake, arrival);
    return admissible > 0 ? apply(intake, arrival) : admissible;
}

int intake_run(struct intake *intake, const struct inbox_listing *listing)
{
    struct cluster *cluster = intake->cluster;
    struct store *store = intake->store;
    int result = store_claim_ids(store, listing, cluster->err);

    for (size_t i = 0; !result && i < listing->entries.count; i++) {
        struct arrival arrival = { .entry = &listing->entries.items[i],
                                   .owner = -1,
                                   .reach = INBOX_REACH + (int64_t)listing->entries.count };
        result = words_have(&store->immovable, arrival.entry->name) ? 0 : take(intake, &arrival);
        pool_free(&arrival.pool);
        if (!result &&
            store->payloads.batch.length + store->journal.batch.length > MOST_UNCOMMITTED_BYTES)
            result = store_commit(store, cluster->now, cluster->err);
    }
    return result;
}
