#include "spool/store/inbox/floor.h"

#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/codec/record.h"
#include "spool/store/coherence.h"
#include "spool/store/term/term.h"

/* The floor is rewritten in place, within a sector: that takes one sync, and a rename two. */
enum { FLOOR_BYTES = 256, READ_TRIES = 100, RETRY_MS = 10 };

static const struct field floor_fields[] = {
    FIELD(struct floor, id),        FIELD(struct floor, control),
    FIELD(struct floor, position),  FIELD(struct floor, oldest_epoch),
    FIELD(struct floor, oldest_id), { 0 },
};

static int read_once(struct floor_reader *reader, struct floor *floor, struct error *err)
{
    *floor = (struct floor){ 0 };
    if (reader->fd < 0)
        reader->fd = file_open(reader->spool->dir, SPOOL_FLOOR, O_RDONLY, 0, err);
    if (reader->fd < 0)
        return -1;

    struct buf text = { 0 };
    int result = 0;
    coherence_drop_pages(reader->spool, reader->fd);
    if (file_read_at(reader->fd, 0, FLOOR_BYTES, &text) < 0)
        result = error_sys(err, "cannot read " SPOOL_FLOOR);

    struct record_cursor cursor = record_cursor_of(&text);
    if (!result)
        result = record_expect(&cursor, "floor", floor_fields, floor, NULL, err);
    buf_free(&text);
    return result;
}

int floor_read_again(struct floor_reader *reader, struct floor *floor, struct error *err)
{
    /*
     * A read fails if it overlaps the write, or if a takeover has replaced the file. An NFS client
     * that looks the name up in that instant may find none, and keep that answer.
     */
    for (int tries = 0; tries < READ_TRIES; tries++) {
        if (read_once(reader, floor, err) == 0)
            return 0;
        file_close(&reader->fd);
        if (reader->spool->filesystem.is_cached)
            (void)poll(NULL, 0, RETRY_MS);
        coherence_revalidate(reader->spool, "");
    }
    return error_prefix(err, "%s/" SPOOL_FLOOR " is unusable; `weir dispatch` writes it again",
                        reader->spool->path);
}

int floor_read_for_certain(struct floor_reader *reader, struct floor *floor, struct error *err)
{
    struct statx held;
    struct statx named;
    coherence_revalidate(reader->spool, "");
    if (statx(reader->fd, "", AT_EMPTY_PATH, STATX_INO, &held) < 0 ||
        statx(reader->spool->dir, SPOOL_FLOOR, 0, STATX_INO, &named) < 0 ||
        held.stx_ino != named.stx_ino)
        file_close(&reader->fd);
    return floor_read_again(reader, floor, err);
}

int floor_read(const struct spool *spool, struct floor *floor, struct error *err)
{
    struct floor_reader reader = { .spool = spool, .fd = -1 };
    const int result = floor_read_again(&reader, floor, err);
    file_close(&reader.fd);
    return result;
}

static int write_in_place(const struct spool *spool, const struct floor *floor,
                          enum durability durability, struct error *err)
{
    int fd = term_open(spool, SPOOL_FLOOR, O_WRONLY | O_CREAT, MODE_PUBLIC, err);
    if (fd < 0)
        return -1;

    struct buf text = { 0 };
    record_write(&text, "floor", floor_fields, floor);
    buf_printf(&text, "%*s\n", (int)(FLOOR_BYTES - 1 - text.length), "");
    struct stat info;
    bool failed = fstat(fd, &info) < 0 || (!info.st_size && fchmod(fd, MODE_PUBLIC) < 0) ||
                  file_write_at(fd, text.data, text.length, 0) < 0 ||
                  (durability == SYNCED && fdatasync(fd) < 0);
    if (failed)
        error_sys(err, "cannot write " SPOOL_FLOOR);

    /* On NFS an unsynced write is sent, and may fail, only now. */
    if (close(fd) < 0 && !failed)
        failed = error_sys(err, "cannot write " SPOOL_FLOOR);
    buf_free(&text);
    return failed ? -1 : 0;
}

int floor_write(const struct spool *spool, const struct floor *floor, struct error *err)
{
    return write_in_place(spool, floor, SYNCED, err);
}

int floor_announce(const struct spool *spool, const struct floor *floor, struct error *err)
{
    return write_in_place(spool, floor, UNSYNCED, err);
}
