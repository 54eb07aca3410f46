#include "spool/client/view.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/discovery/probe.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "core/policy/admit/request_context.h"
#include "core/policy/schedule/standing.h"
#include "spool/client/passes/kick.h"
#include "spool/store/cache/index.h"
#include "spool/store/cache/name_index.h"
#include "spool/store/cache/summary.h"
#include "spool/store/coherence.h"
#include "spool/store/inbox/inbox.h"

/* What a view is to hold. Each pointer may be NULL. */
struct contents {
    bool whole;
    const struct idmap *ids;
    const struct idmap *elements; /* see `only_elements` in struct state */
    const char *key;
    const struct words *names;
};

/* What `load` returns if the view would have to be whole. */
enum { TOO_LITTLE = 1 };

struct queued {
    struct request request;
    int64_t id, owner;
};

struct backlog {
    struct pool pool;
    VEC(struct queued) requests;
};

/* Payloads are dropped at once: a deep inbox would hold every job's environment. */
static void keep_request(struct backlog *backlog, const struct request *request, int64_t id,
                         int64_t owner)
{
    struct queued queued = { .id = id, .owner = owner };
    fields_copy(request_fields, &queued.request, request, &backlog->pool);
    queued.request.payload.script = "";
    vec_push(&backlog->requests, queued);
}

/*
 * The pass has just taken a later one, so these are in the journal. A view of some jobs has no
 * receipts to tell it so, and would undo the later one by repeating them.
 */
static void forget_controls(struct backlog *backlog)
{
    size_t kept = 0;
    for (size_t i = 0; i < backlog->requests.count; i++)
        if (backlog->requests.items[i].id)
            backlog->requests.items[kept++] = backlog->requests.items[i];
    backlog->requests.count = kept;
}

static int read_backlog(struct view *view, const struct contents *contents, struct backlog *backlog)
{
    struct cluster *cluster = view->cluster;
    struct inbox_listing listing = { 0 };
    const bool wants_all = view->whole || contents->names;
    int result = wants_all
                     ? inbox_list(&cluster->spool, &listing, cluster->err)
                     : inbox_list_some(&cluster->spool, contents->ids, &listing, cluster->err);
    view->has_backlog = listing.entries.count;
    for (size_t i = 0; i < listing.entries.count; i++) {
        const struct inbox_entry *entry = &listing.entries.items[i];
        struct pool scratch = { 0 };
        struct request request;
        struct error ignored;
        int64_t owner = 0;
        enum inbox_verdict verdict =
            inbox_read(&cluster->spool, entry, &request, &owner, &scratch, &ignored);
        if (verdict == INBOX_READ)
            keep_request(backlog, &request, entry->control ? 0 : entry->number,
                         inbox_maker(&cluster->spool, &request, owner));
        else if (verdict == INBOX_GONE && entry->control && !view->whole)
            forget_controls(backlog);
        pool_free(&scratch);
    }
    inbox_listing_free(&listing);
    return result;
}

static void apply_backlog(struct view *view, const struct backlog *backlog)
{
    struct cluster *cluster = view->cluster;
    const struct ledger ledger = { &view->state, cluster->now };
    int64_t reach = view->state.next_id + INBOX_REACH + (int64_t)backlog->requests.count;
    for (size_t i = 0; i < backlog->requests.count; i++) {
        const struct queued *queued = &backlog->requests.items[i];
        if (state_receipt(&view->state, queued->request.nonce) ||
            state_submission(&view->state, queued->id) || (view->whole && queued->id > reach))
            continue;
        struct pool scratch = { 0 };
        struct error ignored;
        const struct request_context request_context = { &ledger,
                                                         &cluster->config,
                                                         { identity_of, &cluster->identities },
                                                         identity_of(&cluster->identities,
                                                                     queued->owner),
                                                         &queued->request,
                                                         &scratch,
                                                         .provisional = true };
        if (queued->id)
            request_apply_submit(&request_context, queued->id, (struct payload_ref){ 0 }, &ignored);
        else
            request_apply_control(&request_context, &ignored);
        pool_free(&scratch);
    }
}

/* Only ids that the live state lacks, and that have been given out, can be in the history. */
static int recall(struct view *view, const struct idmap *ids)
{
    struct idmap missing = { 0 };
    for (size_t i = 0; ids && i < ids->capacity; i++) {
        int64_t id = ids->slots[i].key;
        if (ids->slots[i].value && !state_submission(&view->state, id) &&
            (!view->whole || id < view->state.next_id))
            idmap_put(&missing, id, &missing);
    }

    struct cluster *cluster = view->cluster;
    int result = missing.count
                     ? index_look_up(&cluster->spool, &missing, &view->state, NULL, cluster->err)
                     : 0;
    idmap_free(&missing);
    return result;
}

/* Adds the one job that has the name, if there is any. */
static int recall_by_name(struct view *view, enum name_kind kind, const char *text)
{
    const struct sought_name name = { kind, getuid(), text };
    struct idmap ids = { 0 };
    const bool is_told = name_index_find(&view->cluster->spool, name, &ids) && ids.count <= 1;
    int result = is_told ? recall(view, &ids) : TOO_LITTLE;

    for (size_t i = 0; !result && i < ids.capacity; i++) {
        if (!ids.slots[i].value)
            continue;
        const struct submission *submission = state_submission(&view->state, ids.slots[i].key);
        if (!submission)
            result = TOO_LITTLE;
        else if (kind == NAME_AS_KEY)
            state_remember_key(&view->state, submission);
    }
    idmap_free(&ids);
    return result;
}

static int recall_all(struct view *view, const struct contents *contents)
{
    int result = recall(view, contents->ids);
    for (size_t i = 0; !result && contents->names && i < contents->names->count; i++)
        result = recall_by_name(view, NAME_OF_JOB, contents->names->items[i]);
    return !result && contents->key ? recall_by_name(view, NAME_AS_KEY, contents->key) : result;
}

static int read_state(struct view *view)
{
    const struct spool *spool = &view->cluster->spool;
    struct error *err = view->cluster->err;
    if (view->whole)
        return journal_load(spool, &(struct journal_cursor){ 0 }, &view->state, err);

    /* The summary must be no older than the look at the inbox. */
    coherence_revalidate(spool, "");
    if (view->cluster->is_sample)
        return summary_read_sample(spool, &view->state, err);
    return summary_read(spool, &view->state, err);
}

void measure_own_host(struct cluster *cluster, struct state *state)
{
    hosts_bind(state, &cluster->config);
    for (size_t i = 0; i < hosts_count(state); i++) {
        struct host *host = hosts_at(state, i);
        if (host->conf && host->conf->via == VIA_LOCAL && !host->status.cpus &&
            text_equal(cluster->config.spool.host, own_host_name(&cluster->pool))) {
            host->status.cpus = probe_cpus();
            host->status.memory = probe_memory();
        }
    }
}

/* To a reader, a host is ready unless the pass has found otherwise. */
static void describe_hosts(struct view *view)
{
    struct cluster *cluster = view->cluster;
    measure_own_host(cluster, &view->state);
    status_file_read(&cluster->spool, &view->status_file, view->whole);
    for (size_t i = 0; i < view->status_file.hosts.count; i++) {
        struct host *host =
            state_fact(&view->state, EVENT_HOST, view->status_file.hosts.items[i].name);
        if (host && host_is_up(host))
            host->load = view->status_file.hosts.items[i].load;
    }

    for (size_t i = 0; i < hosts_count(&view->state); i++) {
        struct host *host = hosts_at(&view->state, i);
        host->ready = host_is_up(host);
    }
}

static int load_once(struct view *view, struct cluster *cluster, const struct contents *contents)
{
    *view = (struct view){ .cluster = cluster, .whole = contents->whole };
    state_init(&view->state);
    if (view->whole && cluster->is_sample && cluster_open(cluster) < 0)
        return -1;

    struct backlog backlog = { 0 };
    view->state.only_elements = view->whole ? NULL : contents->elements;
    const int result = read_backlog(view, contents, &backlog) < 0 || read_state(view) < 0
                           ? -1
                           : recall_all(view, contents);
    if (!result) {
        describe_hosts(view);
        apply_backlog(view, &backlog);
        state_sort(&view->state);
    }

    view->state.only_elements = NULL;
    vec_free(&backlog.requests);
    pool_free(&backlog.pool);
    return result;
}

/* NFS fails a read of a file that a takeover has replaced meanwhile. */
static int load(struct view *view, struct cluster *cluster, const struct contents *contents)
{
    const int result = load_once(view, cluster, contents);
    if (result >= 0 || cluster->err->code != ESTALE)
        return result;

    view_free(view);
    return load_once(view, cluster, contents);
}

static bool has_job_in(const struct state *state, enum job_state sought)
{
    for (size_t i = 0; i < state->submissions.count; i++)
        if (state->submissions.items[i]->in_state[sought])
            return true;
    return false;
}

/*
 * Adds to `ids` the jobs that a submission depends on. Returns false if only the whole queue could
 * tell which they are: a request that is still in the inbox may give their names.
 */
static bool add_targets(const struct submission *submission, struct idmap *ids)
{
    const bool is_in_journal = submission->last_record;
    return !condition_targets(is_in_journal ? submission->admission.depends
                                            : submission_spec(submission)->dependency,
                              ids);
}

/* Loads the view again if its pending jobs depend on others, this time with those. */
static int load_targets(struct view *view, struct contents contents)
{
    const struct idmap *ids = contents.ids;
    struct idmap wider = { 0 };
    for (size_t i = 0; i < view->state.submissions.count; i++)
        if (view->state.submissions.items[i]->in_state[JOB_PEND])
            (void)add_targets(view->state.submissions.items[i], &wider);
    if (!wider.count)
        return 0;

    for (size_t i = 0; ids && i < ids->capacity; i++)
        if (ids->slots[i].value)
            idmap_put(&wider, ids->slots[i].key, &wider);
    struct cluster *cluster = view->cluster;
    view_free(view);
    contents.ids = &wider;
    const int result = load(view, cluster, &contents);
    idmap_free(&wider);
    return result;
}

static int load_in_scope(struct view *view, struct cluster *cluster, enum view_scope scope,
                         struct contents contents)
{
    enum { DEEP = 10000 }; /* such a queue takes some 10 ms to load */
    contents.whole = scope == VIEW_ALL;
    if (load(view, cluster, &contents) < 0)
        return -1;
    if (scope == VIEW_WITH_TARGETS || (scope == VIEW_EXPLAINED && view->status_file.depth > DEEP))
        return load_targets(view, contents);
    if (scope == VIEW_ALL || scope == VIEW_SOME)
        return 0;
    if (!has_job_in(&view->state, JOB_PEND) &&
        (scope == VIEW_EXPLAINED || !has_job_in(&view->state, JOB_PSUSP)))
        return 0;

    view_free(view);
    contents.whole = true;
    return load(view, cluster, &contents);
}

int view_load(struct view *view, struct cluster *cluster, enum view_scope scope,
              const struct idmap *ids)
{
    return load_in_scope(view, cluster, scope, (struct contents){ .ids = ids });
}

int view_load_to_show(struct view *view, struct cluster *cluster, enum view_scope scope,
                      const struct selection *selection)
{
    enum { FEW_ELEMENTS = 100 };
    struct idmap elements = { 0 };
    const bool names_each_once = selection->refs.count == selection->ids.count;
    for (size_t i = 0; names_each_once && i < selection->refs.count; i++) {
        struct job_ref *ref = &selection->refs.items[i];
        if (ref->indices.count && ref->indices.count <= FEW_ELEMENTS)
            idmap_put(&elements, ref->id, &ref->indices);
    }

    const struct contents contents = { .ids = &selection->ids, .elements = &elements };
    const int result = load_in_scope(view, cluster, scope, contents);
    idmap_free(&elements);
    return result;
}

int view_load_by_name(struct view *view, struct cluster *cluster, const struct idmap *ids,
                      const char *key, const struct words *names)
{
    enum { FEW_NAMES = 16 };
    bool are_plain = names->count <= FEW_NAMES;
    for (size_t i = 0; i < names->count; i++)
        are_plain &= !strpbrk(names->items[i], "*/");
    if (!are_plain)
        return view_load(view, cluster, VIEW_ALL, ids);

    const int result =
        load(view, cluster, &(struct contents){ .ids = ids, .key = key, .names = names });
    if (result != TOO_LITTLE)
        return result;
    view_free(view);
    return view_load(view, cluster, VIEW_ALL, ids);
}

void view_free(struct view *view)
{
    map_free(&view->layouts.by_text);
    scheduler_free(view->scheduler);
    status_file_free(&view->status_file);
    status_file_free(&view->samples_file);
    map_free(&view->samples_by_host);
    idmap_free(&view->listed_starts);
    state_free(&view->state);
}

struct scheduler *view_scheduler(struct view *view)
{
    if (!view->scheduler) {
        view->scheduler = scheduler_new(&view->state, &view->cluster->config);
        scheduler_be_brief(view->scheduler);
    }
    scheduler_let_lapse(view->scheduler, view->cluster->now);
    return view->scheduler;
}

/* A job that only waits for the next pass is told if none is coming. */
static const char *pending_reason(struct view *view, const struct job *job, struct pool *pool)
{
    struct scheduler *scheduler = view_scheduler(view);
    const int64_t now = view->cluster->now;
    if (!view->has_looked_for_stall)
        view->stall = stall_find(view->cluster, &view->status_file.pool);
    view->has_looked_for_stall = true;

    if (view->stall.kind) {
        const struct pending_reason reason = scheduler_pending_reason(scheduler, job, now);
        if (!reason.wait && !reason.obstacle)
            return pool_printf(pool, "it waits for the next pass, but %s", view->stall.cause);
    }
    return scheduler_reason(scheduler, job, now, pool);
}

static bool has_targets_of(const struct view *view, const struct submission *submission)
{
    struct idmap targets = { 0 };
    bool has_all = add_targets(submission, &targets);
    for (size_t i = 0; has_all && i < targets.capacity; i++) {
        const struct submission *target = state_submission(&view->state, targets.slots[i].key);
        has_all = !targets.slots[i].value || (target && !target->is_partial);
    }
    idmap_free(&targets);
    return has_all;
}

/* Whether the job's reason holds whatever the jobs and hosts are that the view lacks. */
static bool knows_reason(struct view *view, const struct job *job)
{
    if (view->whole || job->status->state != JOB_PEND)
        return true;
    if (job->submission->is_partial || !has_targets_of(view, job->submission))
        return false;

    const struct pending_reason reason =
        scheduler_pending_reason(view_scheduler(view), job, view->cluster->now);
    return reason.wait || reason.obstacle == OBSTACLE_PAUSED ||
           reason.obstacle == OBSTACLE_NO_QUEUE || reason.obstacle == OBSTACLE_INACTIVE ||
           reason.obstacle == OBSTACLE_WINDOW;
}

const char *view_reason(struct view *view, const struct job *job, struct pool *pool)
{
    if (job_shown_state(job) == JOB_UNKWN) {
        const struct host *host = job->allocation->shares[0].host;
        return pool_printf(pool, "%s is unreachable: %s", host_name(host),
                           host->status.unreachable);
    }
    if (!job_is_pending(job))
        return job->status->reason;
    if (!knows_reason(view, job))
        return pool_printf(pool, "it waits; `weir why %" PRId64 "` says for what",
                           job->submission->id);

    const char *reason = pending_reason(view, job, pool);
    return job->status->reason ? pool_printf(pool, "%s (requeued: %s)", reason, job->status->reason)
                               : reason;
}

struct pending_reason view_pending_reason(struct view *view, const struct job *job)
{
    if (!knows_reason(view, job))
        return (struct pending_reason){ .obstacle = OBSTACLE_UNEXAMINED };
    return scheduler_pending_reason(view_scheduler(view), job, view->cluster->now);
}

void view_kick(struct view *view)
{
    const bool work = view->has_backlog || view->state.active.count ||
                      config_has_kubernetes(&view->cluster->config) ||
                      has_job_in(&view->state, JOB_PEND);

    if (work)
        kick(view->cluster);
    else
        warn_if_no_pass(view->cluster);
}
