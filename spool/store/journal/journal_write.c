/* The writing half of journal.h. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "spool/store/journal/journal.h"
#include "spool/store/term/term.h"

enum { PAGE_BYTES = 4 * KIB };

void event_write(struct buf *out, const struct event *event)
{
    record_write(out, event_name(event->type), event_layout(event->type).rows, event);
}

static struct label path_of(const struct journal *journal)
{
    return segment_path(SPOOL_JOURNAL, position_segment(journal->position));
}

int journal_open(struct journal *journal, const struct spool *spool, int64_t position,
                 int64_t *torn_bytes, struct error *err)
{
    *journal = (struct journal){ .spool = spool, .position = position };
    journal->fd = term_open(spool, path_of(journal).text, O_WRONLY, 0, err);
    if (journal->fd < 0)
        return -1;

    struct stat info;
    if (fstat(journal->fd, &info) < 0)
        return error_sys(err, "cannot examine %s", path_of(journal).text);
    *torn_bytes = info.st_size - position_offset(position);
    /* The cut is synced at once, or a crash could leave the old tail mixed into the next batch. */
    if (*torn_bytes &&
        (ftruncate(journal->fd, position_offset(position)) < 0 || fdatasync(journal->fd) < 0))
        return error_sys(err, "cannot cut the torn tail of %s", path_of(journal).text);
    return 0;
}

void journal_close(struct journal *journal)
{
    file_close(&journal->fd);
    buf_free(&journal->batch);
    shortcuts_free(&journal->shortcuts);
}

void journal_add(struct journal *journal, struct event *event)
{
    event->position = journal->position + (int64_t)journal->batch.length;
    shortcuts_lay(&journal->shortcuts, event);
    event_write(&journal->batch, event);
    journal->records++;
}

static int write_batch(struct journal *journal)
{
    struct buf *batch = &journal->batch;
    if (file_write_at(journal->fd, batch->data, batch->length, position_offset(journal->position)))
        return -1;
    journal->position += (int64_t)batch->length;
    buf_clear(batch);
    return 0;
}

static int write_commit(struct journal *journal, int64_t now)
{
    record_write(&journal->batch, "commit", commit_fields,
                 &(struct commit){ now, journal->records });
    journal->records = 0;
    return write_batch(journal);
}

/*
 * NFS sends a file's pages in any order. A commit that came ahead of its records would look like
 * damage to another machine, and would be damage if this one then died.
 */
static int send_records_ahead(struct journal *journal)
{
    const int64_t end =
        position_offset(journal->position) % PAGE_BYTES + (int64_t)journal->batch.length;
    if (!journal->spool->filesystem.is_cached || end <= PAGE_BYTES - LONGEST_COMMIT)
        return 0;
    return write_batch(journal) < 0 ? -1 : fdatasync(journal->fd);
}

int journal_commit(struct journal *journal, int64_t now, struct error *err)
{
    if (!journal->records && journal->synced)
        return 0;
    int64_t committed = position_offset(journal->position);
    const bool written =
        !journal->records || (send_records_ahead(journal) == 0 && write_commit(journal, now) == 0);
    if (!written || fdatasync(journal->fd) < 0) {
        error_sys(err, "cannot write %s", path_of(journal).text);
        /* A later sync would succeed without saving these pages, so nobody may trust them. */
        if (ftruncate(journal->fd, committed) < 0)
            error_prefix(err, "cannot take back a failed commit");
        return -1;
    }
    journal->synced = true;
    return 0;
}

/* A new segment is written as it is made, so that a deep queue is not held twice in memory. */
struct opening {
    struct journal journal;
    int64_t now;
    int64_t last_id, last_position;
    int failure;
};

static void carry(void *context, struct event *event)
{
    struct opening *opening = context;
    event->at = opening->now;
    event->previous = event->id && event->id == opening->last_id ? opening->last_position : 0;
    journal_add(&opening->journal, event);
    opening->last_id = event->id;
    opening->last_position = event->position;
    if (opening->journal.batch.length > MIB && write_batch(&opening->journal) < 0) {
        opening->failure = errno;
        buf_clear(&opening->journal.batch);
    }
}

static int write_opening(struct opening *opening, struct state *state,
                         const struct retention *retention)
{
    struct journal *journal = &opening->journal;
    const struct segment_head head = { SPOOL_FORMAT, journal->spool->uuid,
                                       position_segment(journal->position), opening->now,
                                       state->next_id };
    record_write(&journal->batch, "segment", segment_head_fields, &head);
    snapshot_state(state, retention, carry, opening);
    errno = opening->failure;
    if (errno || write_commit(journal, opening->now) < 0)
        return -1;
    return fsync(journal->fd);
}

static int write_segment(struct opening *opening, struct state *state,
                         const struct retention *retention, struct error *err)
{
    struct journal *journal = &opening->journal;
    const struct spool *spool = journal->spool;
    const struct label path = path_of(journal);
    journal->fd = term_open_draft(spool, path.text, MODE_PUBLIC, err);
    if (journal->fd < 0)
        return -1;

    int result = 0;
    if (write_opening(opening, state, retention) < 0) {
        result = error_sys(err, "cannot write %s", path.text);
        term_discard_draft(spool, path.text);
    }
    journal_close(journal);
    if (result < 0 || term_publish_draft(spool, path.text, err) < 0)
        return -1;
    return file_sync_dir(spool->dir, SPOOL_JOURNAL, err);
}

int journal_rotate(const struct journal *journal, struct state *state,
                   const struct retention *retention, int64_t now, struct error *err)
{
    struct opening opening = { .journal.spool = journal->spool, .now = now };
    opening.journal.position = position_at(position_segment(journal->position) + 1, 0);
    if (write_segment(&opening, state, retention, err) < 0)
        return -1;

    /*
     * Waiters on other machines watch only the old segment. They look further in any case, later.
     */
    (void)futimens(journal->fd, NULL);
    return 0;
}

int journal_create(const struct spool *spool, int64_t *position, struct error *err)
{
    /* Only the empty journal of an interrupted creation may be overwritten. */
    struct stat first;
    if (segment_exists(spool, SPOOL_JOURNAL, 2) ||
        (fstatat(spool->dir, segment_path(SPOOL_JOURNAL, 1).text, &first, 0) == 0 &&
         first.st_size > KIB / 4))
        return error_set(err, "it holds a journal, but no file '" SPOOL_IDENTITY "'");

    struct state empty;
    state_init(&empty);
    struct opening opening = { .journal = { .spool = spool, .position = position_at(1, 0) },
                               .now = clock_now() };
    int result = write_segment(&opening, &empty, &(struct retention){ 0 }, err);
    *position = opening.journal.position;
    state_free(&empty);
    return result;
}
