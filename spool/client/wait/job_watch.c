#include "spool/client/wait/job_watch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/files/revalidate.h"
#include "spool/client/passes/kick.h"
#include "spool/store/cache/index.h"
#include "spool/store/inbox/inbox.h"

/* inotify does not see what another host writes, so the journal is polled as well. */
struct pace {
    int64_t poll_ms, kick_ms;
};

static const struct pace ON_DISK = { .poll_ms = 250, .kick_ms = 2000 };
static const struct pace OVER_NETWORK = { .poll_ms = 1000, .kick_ms = 20000 };

/* Root's requests may be files of the service account. */
static bool is_own(struct cluster *cluster, const struct inbox_entry *entry)
{
    struct pool pool = { 0 };
    struct stat info;
    bool own = fstatat(cluster->spool.dir, path_join(&pool, SPOOL_INBOX, entry->name), &info,
                       AT_SYMLINK_NOFOLLOW) < 0 ||
               info.st_uid == getuid() || (!getuid() && info.st_uid == cluster->spool.facts.owner);
    pool_free(&pool);
    return own;
}

/* What an earlier wait answered changes no job, so nobody need wait for a pass to take it. */
static bool is_answer(struct cluster *cluster, const struct inbox_entry *entry)
{
    struct pool pool = { 0 };
    struct request request;
    bool answer = entry->control &&
                  inbox_read(&cluster->spool, entry, &request, &(int64_t){ 0 }, &pool,
                             &(struct error){ 0 }) == INBOX_READ &&
                  request.verb == VERB_ANSWER;
    pool_free(&pool);
    return answer;
}

static int look_in_inbox(struct job_watch *job_watch)
{
    struct cluster *cluster = job_watch->cluster;
    struct inbox_listing listing = { 0 };
    int result = job_watch->ids
                     ? inbox_list_some(&cluster->spool, job_watch->ids, &listing, cluster->err)
                     : inbox_list(&cluster->spool, &listing, cluster->err);
    job_watch->queued = false;

    for (size_t i = 0; !job_watch->queued && i < listing.entries.count; i++) {
        const struct inbox_entry *entry = &listing.entries.items[i];
        job_watch->queued = (job_watch->ids && !entry->control) ||
                            (is_own(cluster, entry) && !is_answer(cluster, entry));
    }
    inbox_listing_free(&listing);
    return result;
}

int job_watch_start(struct job_watch *job_watch, struct cluster *cluster, const struct idmap *ids)
{
    const struct spool *spool = &cluster->spool;
    *job_watch =
        (struct job_watch){ cluster, ids, .watch = inotify_init1(IN_CLOEXEC | IN_NONBLOCK) };
    state_init(&job_watch->state);
    /* Without these watches, polling alone does the job. */
    (void)inotify_add_watch(job_watch->watch, spool_file(spool, SPOOL_JOURNAL, &cluster->pool),
                            IN_MODIFY | IN_MOVED_TO);
    (void)inotify_add_watch(job_watch->watch, spool_file(spool, SPOOL_INBOX, &cluster->pool),
                            IN_DELETE);
    if (look_in_inbox(job_watch) < 0)
        return -1;

    int result =
        ids ? index_look_up(spool, ids, &job_watch->state, &job_watch->cursor, cluster->err)
            : journal_load(spool, &job_watch->cursor, &job_watch->state, cluster->err);
    job_watch->continuity = continuity_of(spool, &cluster->pool);
    continuity_note(&job_watch->continuity, job_watch->cursor.position);
    return result;
}

/* Takes a new mark, and returns whether it differs from the last. */
static bool has_changed(const struct spool *spool, const char *path, struct file_mark *last)
{
    struct statx info;
    if (revalidate_stat(spool->dir, path, 0, &info) < 0)
        return true;

    const struct file_mark mark = {
        .inode = info.stx_ino,
        .size = info.stx_size,
        .seconds = info.stx_ctime.tv_sec,
        .nanoseconds = info.stx_ctime.tv_nsec,
    };
    const bool changed = memcmp(&mark, last, sizeof mark) != 0;
    *last = mark;
    return changed;
}

/* Returns the position of the newest record about any job that is waited for. */
static int64_t last_record_of_interest(const struct job_watch *job_watch)
{
    int64_t last = 0;
    for (size_t i = 0; i < job_watch->state.submissions.count; i++) {
        const struct submission *submission = job_watch->state.submissions.items[i];
        if (job_watch->ids || submission->common->shape.uid == getuid())
            last = max64(last, submission->last_record);
    }
    return last;
}

static int follow_journal(struct job_watch *job_watch)
{
    struct cluster *cluster = job_watch->cluster;
    return index_follow(&cluster->spool, &job_watch->cursor, &job_watch->state, cluster->err);
}

/*
 * Over a network, a look costs one call while nothing happens, and only a reading of the journal
 * while the news is of other jobs. Returns whether a whole look is needed.
 */
static bool has_own_news(struct job_watch *job_watch)
{
    const struct spool *spool = &job_watch->cluster->spool;
    const struct label path =
        segment_path(SPOOL_JOURNAL, position_segment(job_watch->cursor.position));
    const bool journal_changed = has_changed(spool, path.text, &job_watch->segment);
    const bool is_due = journal_changed || job_watch->looks_again;
    job_watch->looks_again = journal_changed;

    if (job_watch->queued)
        return has_changed(spool, SPOOL_INBOX, &job_watch->inbox) || is_due;
    if (!is_due)
        return false;

    const int64_t before = last_record_of_interest(job_watch);
    return follow_journal(job_watch) < 0 || last_record_of_interest(job_watch) != before;
}

static int look_at_everything(struct job_watch *job_watch)
{
    struct error *err = job_watch->cluster->err;
    if (continuity_check(&job_watch->continuity, err) < 0)
        return -1;

    /* NFS fails a read of a file that a takeover has replaced meanwhile. */
    int result = look_in_inbox(job_watch) < 0 ? -1 : follow_journal(job_watch);
    if (result < 0 && err->code == ESTALE)
        result = look_in_inbox(job_watch) < 0 ? -1 : follow_journal(job_watch);

    /* If the spool went meanwhile, that is the better explanation. */
    if (result < 0)
        (void)continuity_check(&job_watch->continuity, err);
    else
        continuity_note(&job_watch->continuity, job_watch->cursor.position);
    return result;
}

static int kick_for_watch(struct job_watch *job_watch)
{
    struct cluster *cluster = job_watch->cluster;

    /* A follower that found no spool would make one. */
    if (continuity_check(&job_watch->continuity, cluster->err) < 0)
        return -1;
    (void)waitpid(-1, NULL, WNOHANG); /* a follower of ours that has left */

    /* The passes may have moved since the last kick. */
    if (spool_read_identity_anew(&cluster->spool, cluster->err) < 0)
        return -1;
    kick(cluster);
    return 0;
}

static void await_change(const struct job_watch *job_watch, int64_t deadline)
{
    char events[4096];
    struct pollfd news = { .fd = job_watch->watch, .events = POLLIN };
    if (poll(&news, 1, clock_timeout(deadline)) > 0)
        while (read(job_watch->watch, events, sizeof events) > 0)
            continue;
}

int job_watch_next(struct job_watch *job_watch, int64_t deadline)
{
    const bool is_cached = job_watch->cluster->spool.filesystem.is_cached;
    const struct pace *pace = is_cached ? &OVER_NETWORK : &ON_DISK;
    const bool kick_is_due = clock_ms() >= job_watch->next_kick;
    if (kick_is_due) {
        if (kick_for_watch(job_watch) < 0)
            return -1;
        job_watch->next_kick = clock_ms() + pace->kick_ms;
    }

    await_change(job_watch, min64(deadline, clock_ms() + pace->poll_ms));
    if (is_cached && !has_own_news(job_watch) && !kick_is_due)
        return 0;
    return look_at_everything(job_watch);
}

void job_watch_free(struct job_watch *job_watch)
{
    file_close(&job_watch->watch);
    state_free(&job_watch->state);
}

static bool has_unfinished(struct submission *submission, const struct indices *indices)
{
    for (size_t i = 0; i < indices->count; i++) {
        const struct job *job = submission_job(submission, indices->items[i]);
        if (job && !job_is_finished(job))
            return true;
    }
    return !indices->count && submission_unfinished(submission);
}

int job_watch_finished(struct job_watch *job_watch, const struct selection *selection,
                       struct job_list *jobs)
{
    bool finished = !job_watch->queued;
    for (size_t i = 0; i < selection->refs.count; i++) {
        const struct job_ref *ref = &selection->refs.items[i];
        struct submission *submission = state_submission(&job_watch->state, ref->id);
        if (!submission && !job_watch->queued)
            return jobs_named(job_watch->cluster, &job_watch->state, ref, jobs);
        finished = finished && !has_unfinished(submission, &ref->indices);
    }

    for (size_t i = 0; finished && i < selection->refs.count; i++)
        if (jobs_named(job_watch->cluster, &job_watch->state, &selection->refs.items[i], jobs) < 0)
            return -1;
    return finished;
}
