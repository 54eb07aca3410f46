/*
 * Nothing in a backup is trusted. Only folders and regular files are made, so none leads outside.
 */
#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/codec/record.h"
#include "spool/store/backup/backup.h"

/* A file's content goes to these places, either of which may be left out. */
struct destination {
    int fd;
    struct buf *text;
};

/* Returns 1 with the next file, whose path is relative to the backup's folder; 0 at the end. */
static int next_file(struct backup_reader *reader, struct tar_entry *entry, struct error *err)
{
    int found = tar_next(&reader->tar, entry, err);
    if (found <= 0)
        return found;

    const char *path = text_after(entry->path, BACKUP_FOLDER);
    int64_t limit = path ? backup_file_limit(path) : -1;
    if (limit < 0)
        return error_set(err, "it holds '%s', which is no part of a weir backup", entry->path);
    if (entry->size > limit)
        return error_set(err, "%s is larger than the limit of %s", path, label_memory(limit).text);
    if (map_get(&reader->files, path))
        return error_set(err, "it holds %s twice", path);
    entry->path = pool_text(&reader->pool, path);
    return 1;
}

static void show_progress(const struct backup_reader *reader)
{
    struct stat info;
    if (fstat(reader->tar.fd, &info) == 0 && S_ISREG(info.st_mode))
        reader->progress.show(reader->progress.context, lseek(reader->tar.fd, 0, SEEK_CUR),
                              info.st_size);
}

static int read_content(struct backup_reader *reader, const char *path, struct destination to,
                        struct error *err)
{
    struct backup_file *file = pool_alloc(&reader->pool, sizeof *file);
    struct buf chunk = { 0 };
    uint32_t sum = 0;
    int more = 0;
    while ((more = tar_read(&reader->tar, &chunk, err)) > 0) {
        sum = libdeflate_crc32(sum, chunk.data, chunk.length);
        file->size += (int64_t)chunk.length;
        show_progress(reader);
        if (to.text)
            buf_add(to.text, chunk.data, chunk.length);
        if (to.fd >= 0 && file_write_all(to.fd, chunk.data, chunk.length) < 0) {
            more = error_sys(err, "cannot write %s", path);
            break;
        }
    }

    buf_free(&chunk);
    file->crc32 = pool_text(&reader->pool, backup_checksum_label(sum).text);
    map_put(&reader->files, path, file);
    return more;
}

static int decode_about(struct backup_reader *reader, struct buf *text, struct error *err)
{
    struct backup_about *about = &reader->about;
    size_t length = text->length;
    char *kept = pool_take(&reader->pool, text);
    struct record_cursor cursor = { kept, kept + length };
    int result = record_expect(&cursor, "backup", backup_about_fields, about, NULL, err);

    /* The format comes first, so it is known even if a later version has added fields. */
    if (about->format > SPOOL_FORMAT)
        return error_set(err,
                         "it has format %" PRId64 " and this weir reads up to %d; upgrade weir",
                         about->format, SPOOL_FORMAT);
    if (result < 0)
        return error_prefix(err, "its file '" BACKUP_ABOUT "' is damaged");
    if (about->format < 1 || about->made < 0 || !about->uuid || !text_is_name(about->uuid) ||
        !about->path || !about->host || !about->account)
        return error_set(err, "its file '" BACKUP_ABOUT "' is incomplete");
    return 0;
}

int backup_open(struct backup_reader *reader, int fd, struct error *err)
{
    struct tar_entry entry;
    struct buf text = { 0 };
    int found = tar_open(&reader->tar, fd, err) < 0 ? -1 : next_file(reader, &entry, err);
    if (found < 0)
        return -1;
    if (!found || strcmp(entry.path, BACKUP_ABOUT) != 0)
        return error_set(err, "it does not begin with " BACKUP_FOLDER BACKUP_ABOUT);

    int result = read_content(reader, entry.path, (struct destination){ -1, &text }, err);
    if (!result)
        result = decode_about(reader, &text, err);
    buf_free(&text);
    return result;
}

static int make_parents(int dir, const char *path, struct pool *pool, struct error *err)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (file_make_dir(dir, pool_copy(pool, path, (size_t)(slash - path)), 0755, err) < 0)
            return -1;
    return 0;
}

/* Only files of configuration have their mode from the archive. */
static mode_t mode_for(const struct tar_entry *entry)
{
    if (text_after(entry->path, SPOOL_INBOX "/"))
        return MODE_REQUEST;
    if (text_after(entry->path, SPOOL_PAYLOAD "/"))
        return MODE_PRIVATE;
    if (text_after(entry->path, SPOOL_CONF "/") || text_after(entry->path, BACKUP_INCLUDED "/"))
        return (entry->mode & 0755) | MODE_PRIVATE;
    return MODE_PUBLIC;
}

static int unpack(struct backup_reader *reader, const struct tar_entry *entry, int dir,
                  struct error *err)
{
    if (make_parents(dir, entry->path, &reader->pool, err) < 0)
        return -1;
    int fd = file_open(dir, entry->path, O_WRONLY | O_CREAT | O_EXCL, MODE_PRIVATE, err);
    if (fd < 0)
        return -1;

    int result = read_content(reader, entry->path, (struct destination){ fd }, err);
    if (!result && fchmod(fd, mode_for(entry)) < 0)
        result = error_sys(err, "cannot set the mode of %s", entry->path);
    if (close(fd) < 0 && !result)
        result = error_sys(err, "cannot write %s", entry->path);
    return result;
}

/* A file gets its path, and its owner, once the manifest has vouched for it. */
static int check_listed(struct backup_reader *reader, const struct backup_file *listed,
                        struct error *err)
{
    struct backup_file *file = listed->path ? map_get(&reader->files, listed->path) : NULL;
    if (!file)
        return error_set(err, "%s is missing from it", listed->path ? listed->path : "a file");
    if (file->size != listed->size || !text_equal(file->crc32, listed->crc32))
        return error_set(err, "%s is damaged: its checksum is not the manifest's", listed->path);
    *file = *listed;
    return 0;
}

static int check_complete(const struct backup_reader *reader, struct error *err)
{
    bool has_journal = false;
    for (size_t i = 0; i < reader->files.capacity; i++) {
        const struct backup_file *file = reader->files.slots[i].value;
        const char *path = reader->files.slots[i].key;
        if (file && !file->path && strcmp(path, BACKUP_MANIFEST) != 0)
            return error_set(err, "%s is not in its manifest", path);
        has_journal |= file && text_after(path, SPOOL_JOURNAL "/");
    }

    if (!has_journal || !map_get(&reader->files, SPOOL_ADOPTED))
        return error_set(err, "it lacks a journal or a configuration");
    return 0;
}

static int check_manifest(struct backup_reader *reader, struct error *err)
{
    if (!reader->manifest.length)
        return error_set(err, "it has no manifest, so it may have been cut short");
    for (struct record_cursor cursor = record_cursor_of(&reader->manifest);
         cursor.at != cursor.end;) {
        struct backup_file listed = { 0 };
        if (record_expect(&cursor, "file", backup_file_fields, &listed, NULL, err) < 0)
            return error_prefix(err, "its manifest is damaged");
        if (check_listed(reader, &listed, err) < 0)
            return -1;
    }
    return check_complete(reader, err);
}

static int take_file(struct backup_reader *reader, const struct tar_entry *entry, int dir,
                     struct error *err)
{
    if (!strcmp(entry->path, BACKUP_MANIFEST))
        return read_content(reader, entry->path, (struct destination){ -1, &reader->manifest },
                            err);
    return dir < 0 ? read_content(reader, entry->path, (struct destination){ -1 }, err)
                   : unpack(reader, entry, dir, err);
}

int backup_read(struct backup_reader *reader, int dir, struct error *err)
{
    struct tar_entry entry;
    int found = 0;
    while ((found = next_file(reader, &entry, err)) > 0)
        if (take_file(reader, &entry, dir, err) < 0)
            return -1;
    return found < 0 ? -1 : check_manifest(reader, err);
}

void backup_close(struct backup_reader *reader)
{
    tar_free(&reader->tar);
    map_free(&reader->files);
    buf_free(&reader->manifest);
    pool_free(&reader->pool);
}
