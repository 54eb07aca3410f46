#include "spool/dispatch/handover/restoration.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/model/cluster/host.h"
#include "spool/dispatch/intake.h"
#include "spool/store/backup/restore.h"
#include "spool/store/configuration.h"

enum {
    ID_LEAP = 1000000,
    MS_FOR_EACH_ID = 10,
    ID_CYCLE = 1000000000, /* keeps ids within the 31 bits that LSF's clients allow them */
};

struct restoration {
    struct cluster *cluster;
    const struct backup_reader *reader;
    const struct backup_about *about;
    struct restore place;
    struct store store;
    struct ledger ledger;
    struct transcript *transcript;
    struct map owners; /* of the inbox's files, by name */
    struct map warned; /* "UID NAME" */
};

/* Root restores for the account that had the spool: its jobs must never become root's. */
static const struct identity *choose_owner(struct cluster *cluster,
                                           const struct backup_about *about)
{
    if (geteuid()) {
        struct identity *self = pool_alloc(&cluster->pool, sizeof *self);
        *self = *identity_of(&cluster->identities, geteuid());
        self->gid = getegid();
        return self;
    }

    const struct passwd *entry = getpwnam(about->account);
    if (entry)
        return identity_of(&cluster->identities, entry->pw_uid);
    error_set(cluster->err,
              "its spool belonged to %s, who has no account here; make one, or restore it as the "
              "user who is to own it",
              about->account);
    return NULL;
}

static int move(struct cluster *cluster, const char *from, const char *to)
{
    if (renameat(cluster->spool.dir, from, cluster->spool.dir, to) < 0)
        return error_sys(cluster->err, "cannot create %s", to);
    return 0;
}

static int flatten_configuration(struct restoration *restoration, const struct buf *settings)
{
    struct cluster *cluster = restoration->cluster;
    int dir = cluster->spool.dir;
    bool has_included = file_exists(dir, BACKUP_INCLUDED);
    if (move(cluster, SPOOL_CONF, "original") < 0 ||
        file_make_dir(dir, SPOOL_CONF, 0755, cluster->err) < 0 ||
        move(cluster, "original", SPOOL_CONF "/original") < 0 ||
        (has_included && move(cluster, BACKUP_INCLUDED, SPOOL_CONF "/" BACKUP_INCLUDED) < 0))
        return -1;

    transcript_add(restoration->transcript,
                   "The configuration's files are missing, changed or invalid here, so "
                   "conf/weir.conf now spells out all that was in force.");
    transcript_add(restoration->transcript, "The files as they were are in conf/original%s.",
                   has_included ? " and conf/" BACKUP_INCLUDED : "");
    return file_create(dir, SPOOL_CONF "/weir.conf", settings, MODE_PUBLIC, UNSYNCED, cluster->err);
}

/* conf/ stays as it was only if, with all that it includes, it still means the same. */
static int settle_configuration(struct restoration *restoration)
{
    struct cluster *cluster = restoration->cluster;
    const struct spool *spool = &cluster->spool;
    struct buf then = { 0 };
    struct buf now = { 0 };
    struct error fault;
    int result = configuration_read_adopted(spool, &cluster->source, cluster->err);
    source_print(&cluster->source, &then);
    if (configuration_read(spool, &cluster->source, &cluster->config, cluster->now, &fault) == 0)
        source_print(&cluster->source, &now);
    if (!result && strcmp(buf_text(&then), buf_text(&now)) != 0)
        result = flatten_configuration(restoration, &then);
    else if (!result)
        result = file_remove_tree(spool_file(spool, BACKUP_INCLUDED, &cluster->pool), cluster->err);

    buf_free(&then);
    buf_free(&now);
    return result < 0 ? -1 : cluster_open(cluster);
}

/* Jobs belong to a uid, so one that means somebody else here would run them as that person. */
static void check_account(struct restoration *restoration, int64_t uid, const char *name)
{
    struct cluster *cluster = restoration->cluster;
    const struct identity *here = identity_of(&cluster->identities, uid);
    if (!restoration->about->shared || text_equal(here->name, name))
        return;

    const char *both = pool_printf(&cluster->pool, "%" PRId64 " %s", uid, name);
    if (!map_get(&restoration->warned, both))
        transcript_add(restoration->transcript,
                       "Warning: %s has jobs as uid %" PRId64 ", which is %s here. Put that right, "
                       "and restore again, before you resume.",
                       name, uid, here->known ? here->name : "unknown");
    map_put(&restoration->warned, both, restoration);
}

/* The restored files are all ours, so the manifest says whose requests they were. */
static int take_inbox(struct restoration *restoration)
{
    const struct backup_about *about = restoration->about;
    const struct map *files = &restoration->reader->files;
    struct cluster *cluster = restoration->cluster;
    for (size_t i = 0; i < files->capacity; i++) {
        struct backup_file *file = files->slots[i].value;
        const char *name = file ? text_after(files->slots[i].key, SPOOL_INBOX "/") : NULL;
        if (name && file->uid != about->owner) {
            check_account(restoration, file->uid, file->user ? file->user : "");
            map_put(&restoration->owners, name, &file->uid);
        }
    }

    restoration->store.next_control = max64(about->next_control, 1);
    hosts_bind(&restoration->store.state, &cluster->config);

    struct intake intake = {
        .cluster = cluster,
        .store = &restoration->store,
        .ledger = &restoration->ledger,
        .recorded_owners = &restoration->owners,
    };
    struct inbox_listing listing = { 0 };
    bool failed = inbox_list(&cluster->spool, &listing, cluster->err) < 0 ||
                  intake_run(&intake, &listing) < 0;
    inbox_listing_free(&listing);
    return failed ? -1 : 0;
}

/* The first id that a replaced spool has not given out; 0 if that is unknown. */
static int64_t replaced_next_id(const struct restore *place)
{
    struct spool old = { .dir = -1 };
    struct floor floor = { 0 };
    struct error unknown;
    bool known = place->aside && spool_open(&old, place->target, &unknown) == 0 &&
                 floor_read(&old, &floor, &unknown) == 0;
    spool_close(&old);
    return known ? floor.id : 0;
}

/*
 * Hosts remember every id that has run. The leap grows with the backup's age, so that a second
 * restore of one backup lands beyond the jobs of the first.
 */
static int64_t first_new_id(const struct restoration *restoration)
{
    int64_t age_ms =
        imaxabs(clock_now_ms() - min64(restoration->about->made, UINT32_MAX) * SECOND_MS);
    int64_t aged = restoration->store.state.next_id + age_ms / MS_FOR_EACH_ID % ID_CYCLE;
    return max64(aged, replaced_next_id(&restoration->place)) + ID_LEAP;
}

/* Pauses the cluster, and leaves a gap in its ids for the jobs that came after the backup. */
static void seal(struct restoration *restoration)
{
    struct cluster *cluster = restoration->cluster;
    struct state *state = &restoration->store.state;
    struct event event = state_restate(state, EVENT_CLUSTER, THE_CLUSTER);
    struct cluster_status *status = &event.as.cluster;

    /* A backup of a spool that was still sealed shares that spool's lost future. */
    if (!status->sealed)
        status->restored_after = state->next_id - 1;
    status->paused = status->sealed = true;
    status->next_id = status->restored_before = first_new_id(restoration);
    status->note = pool_printf(&cluster->pool, "restored from the backup of %s",
                               label_time(restoration->about->made).text);
    event.by = cluster_user(cluster)->name;
    ledger_emit(&restoration->ledger, &event);
}

static void hand_over_job(struct restoration *restoration, const struct submission *submission)
{
    const struct identity *owner = restoration->place.owner;
    struct event event = event_of(EVENT_MODIFY);
    struct shape *shape = &event.as.submit.spec.shape;
    event.id = submission->id;
    event.why = "the spool was restored under another account";
    event.as.submit = (struct submit_event){ submission->admission, *submission_spec(submission) };
    shape->uid = owner->uid;
    shape->user = owner->name;
    shape->unix_groups = owner->groups;
    ledger_emit(&restoration->ledger, &event);
}

static void hand_over_keys(struct restoration *restoration)
{
    struct pool *pool = &restoration->cluster->pool;
    struct state *state = &restoration->store.state;
    const char *prefix = pool_printf(pool, "%" PRId64 " ", restoration->about->owner);
    for (size_t i = 0, count = state->facts[EVENT_KEY].all.count; i < count; i++) {
        const char *name = state->facts[EVENT_KEY].all.items[i]->name;
        if (!text_after(name, prefix))
            continue;
        struct event event = state_restate(state, EVENT_KEY, name);
        event.as.fact.name = pool_printf(pool, "%" PRId64 " %s", restoration->place.owner->uid,
                                         text_after(name, prefix));
        ledger_emit(&restoration->ledger, &event);
    }
}

/* A personal spool runs only its owner's jobs, so they go with it. */
static void settle_owners(struct restoration *restoration)
{
    const struct backup_about *about = restoration->about;
    const struct identity *owner = restoration->place.owner;
    const struct state *state = &restoration->store.state;
    bool moved =
        !about->shared && (about->owner != owner->uid || !text_equal(about->account, owner->name));
    for (size_t i = 0; i < state->submissions.count; i++) {
        const struct submission *submission = state->submissions.items[i];
        const struct shape *shape = &submission_spec(submission)->shape;
        if (moved && shape->uid == about->owner)
            hand_over_job(restoration, submission);
        else if (submission_unfinished(submission) && !shape->kube_placement.cluster)
            check_account(restoration, shape->uid, shape->user);
    }
    if (!moved)
        return;

    hand_over_keys(restoration);
    transcript_add(restoration->transcript,
                   "The spool was %s's (uid %" PRId64 "); it and its jobs are now %s's.",
                   about->account, about->owner, owner->name);
}

/* The old `local` has left the configuration, but it may have started jobs like any other host. */
static void await_hosts(struct restoration *restoration)
{
    struct cluster *cluster = restoration->cluster;
    struct state *state = &restoration->store.state;
    const struct host_conf *local = config_find(&cluster->config, SECTION_HOSTS, "local");
    const struct host *old_local =
        local && local->via == VIA_LOCAL && words_have(&local->names, cluster->spool.facts.host)
            ? state_fact_or_blank(state, EVENT_HOST, restoration->about->host)
            : NULL;
    for (size_t i = 0; i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        const char *name = host_name(host);
        if (host->status.fact.gone ||
            !(host->conf || host->jobs.count || host->status.awaited || host == old_local))
            continue;
        struct event event = state_restate(state, EVENT_HOST, name);
        event.as.host.awaited = event.as.host.unreconciled = true;
        event.as.host.power = (struct power){ 0 }; /* it may have been woken since */
        ledger_emit(&restoration->ledger, &event);
        if (!host->conf)
            transcript_add(
                restoration->transcript,
                "%s is not among the hosts any more. Add it to weir.conf to hear what it "
                "has run, or go on without it: `weir admin host waive %s`.",
                name, name);
    }
}

static void report_jobs(struct restoration *restoration)
{
    const struct state *state = &restoration->store.state;
    int64_t running = (int64_t)state->active.count;
    transcript_add(restoration->transcript,
                   "It has %" PRId64 " pending job%s and %" PRId64
                   " that %s running. New ids start "
                   "at %" PRId64 ".",
                   state->unfinished - running, plural(state->unfinished - running), running,
                   running == 1 ? "was" : "were", state->next_id);
}

static int prepare_staged_spool(struct restoration *restoration)
{
    struct cluster *cluster = restoration->cluster;
    struct store *store = &restoration->store;
    if (cluster_open_existing(cluster, restoration->place.staging) < 0 ||
        settle_configuration(restoration) < 0)
        return -1;

    restoration->ledger = (struct ledger){ &store->state, cluster->now, store_record, store };

    /* The seal comes after the inbox, in which there may be a request to resume. */
    int result =
        store_open(store, &cluster->spool, cluster->err) < 0 ? -1 : take_inbox(restoration);
    if (!result) {
        seal(restoration);
        settle_owners(restoration);
        await_hosts(restoration);
        report_jobs(restoration);
        result = store_clear_inbox(store, cluster->now, cluster->err);
    }
    store_close(store);
    if (result < 0)
        return -1;

    /* Opening it again publishes the new floor, and proves that a pass can. */
    result = store_open(store, &cluster->spool, cluster->err);
    store_close(store);
    return result;
}

static int build_and_publish(struct restoration *restoration, struct backup_reader *reader)
{
    struct cluster *cluster = restoration->cluster;
    struct restore *place = &restoration->place;
    transcript_add(restoration->transcript, "Restored the backup of %s into %s.",
                   label_time(reader->about.made).text, place->target);
    if (place->aside)
        transcript_add(restoration->transcript, "The spool that was there is now %s.",
                       place->aside);
    if (restore_unpack(place, reader, cluster->err) < 0 || prepare_staged_spool(restoration) < 0)
        return -1;
    return restore_publish(place, reader->about.shared, cluster->err);
}

int restoration_run(struct cluster *cluster, struct backup_reader *reader, bool force,
                    struct transcript *transcript)
{
    const char *named = getenv("WEIR_SPOOL");
    const char *target = reader->about.shared && !(named && *named)
                             ? SYSTEM_SPOOL
                             : spool_locate(&cluster->pool, cluster->err);
    const struct identity *owner = target ? choose_owner(cluster, &reader->about) : NULL;
    if (!owner)
        return -1;

    struct restoration restoration = {
        .cluster = cluster, .reader = reader, .about = &reader->about, .transcript = transcript
    };
    int result = restore_begin(&restoration.place, target, owner, force, cluster->err) < 0
                     ? -1
                     : build_and_publish(&restoration, reader);

    restore_close(&restoration.place);
    map_free(&restoration.owners);
    map_free(&restoration.warned);
    return result;
}
