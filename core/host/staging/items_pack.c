#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/codec/tar.h"
#include "core/host/staging/baseline.h"
#include "core/host/staging/items.h"

enum { CHUNK_BYTES = 256 * KIB };

struct packer {
    const struct transfer *transfer;
    size_t position;
    struct tar tar;
    struct buf chunk;
    bool broken;          /* nothing more can be added */
    struct error problem; /* the gravest so far */
};

const char *transfer_item_stamp(const struct stat *info, struct pool *pool)
{
    return pool_printf(pool, "%jx.%jx.%jx.%lx", (uintmax_t)info->st_ino, (uintmax_t)info->st_size,
                       (uintmax_t)info->st_mtim.tv_sec, (unsigned long)info->st_mtim.tv_nsec);
}

static void note(struct packer *packer, const struct error *err)
{
    if (!error_is_set(&packer->problem) || (packer->problem.code == ENOENT && err->code != ENOENT))
        packer->problem = *err;
}

static int add_entry(struct packer *packer, const char *inner, const struct stat *info,
                     struct error *err)
{
    struct pool pool = { 0 };
    bool is_directory = S_ISDIR(info->st_mode);
    const struct tar_entry entry = {
        .path =
            pool_printf(&pool, "%zu:%s%s", packer->position,
                        is_directory ? STAMP_DIRECTORY : transfer_item_stamp(info, &pool), inner),
        .size = is_directory ? 0 : info->st_size,
        .time = info->st_mtime,
        .mode = info->st_mode,
    };
    int result = tar_add(&packer->tar, &entry, err);
    pool_free(&pool);
    return result;
}

static int add_content(struct packer *packer, int fd, int64_t size, struct error *err)
{
    for (int64_t done = 0; done < size; done += (int64_t)packer->chunk.length) {
        buf_clear(&packer->chunk);
        if (file_read_at(fd, done, (size_t)min64(size - done, CHUNK_BYTES), &packer->chunk) < 0)
            return error_sys(err, "a read failed");
        if (!packer->chunk.length)
            return error_set(err, "it shrank meanwhile");
        if (tar_write(&packer->tar, packer->chunk.data, packer->chunk.length, err) < 0)
            return -1;
    }
    return 0;
}

static int add_file(struct packer *packer, const char *path, const char *inner, struct error *err)
{
    struct stat info;
    int fd = file_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0, err);
    if (fd < 0)
        return -1;

    int result = fstat(fd, &info) < 0 || !S_ISREG(info.st_mode)
                     ? error_set(err, "it is no longer a file")
                     : add_entry(packer, inner, &info, err);
    if (!result) {
        result = add_content(packer, fd, info.st_size, err);
        packer->broken = result < 0;
    }

    file_close(&fd);
    return result < 0 ? error_prefix(err, "cannot copy %s", path) : 0;
}

static void add_tree(struct packer *packer, const char *path, const char *inner);

static int add_directory(struct packer *packer, const char *path, const char *inner,
                         const struct stat *info, struct error *err)
{
    struct pool pool = { 0 };
    struct words names = { 0 };
    int result = file_list(AT_FDCWD, path, &names, &pool, err);
    if (!result && add_entry(packer, inner, info, err) < 0)
        result = error_prefix(err, "cannot copy %s", path);
    for (size_t i = 0; !result && !packer->broken && i < names.count; i++)
        add_tree(packer, path_join(&pool, path, names.items[i]),
                 pool_printf(&pool, "%s/%s", inner, names.items[i]));
    pool_free(&pool);
    return result;
}

static int report_missing(const char *path, struct error *err)
{
    errno = ENOENT;
    return error_sys(err, "cannot open %s", path);
}

/*
 * A link stands for its file. One to a directory is followed only where it was named: it may loop.
 */
static int add_path(struct packer *packer, const char *path, const char *inner, bool is_named,
                    struct error *err)
{
    struct stat info;
    struct stat link;
    if (stat(path, &info) < 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            return error_sys(err, "cannot open %s", path);
        bool excused =
            transfer_item_is(&packer->transfer->items, packer->position, TRANSFER_ITEM_OPTIONAL);
        return excused ? 0 : report_missing(path, err);
    }
    if (S_ISREG(info.st_mode))
        return add_file(packer, path, inner, err);
    if (!S_ISDIR(info.st_mode))
        return error_set(err, "cannot copy %s: it is neither a file nor a directory", path);
    if (!is_named && lstat(path, &link) == 0 && S_ISLNK(link.st_mode))
        return error_set(err, "cannot copy %s: it is a link to a directory", path);
    return add_directory(packer, path, inner, &info, err);
}

static void add_tree(struct packer *packer, const char *path, const char *inner)
{
    struct error err;
    if (add_path(packer, path, inner, false, &err) < 0)
        note(packer, &err);
}

/* The literal name has an item of its own, and a file of that very name leaves nothing to
 * match.
 */
static int list_matches(const struct transfer_items *items, size_t position, struct matches *files,
                        struct pool *pool, struct error *err)
{
    const char *source = items->from.items[position];
    if (access(source, F_OK) == 0)
        return 0;
    return wildcards_expand(source, files, pool, err);
}

int transfer_item_list(const struct transfer *transfer, size_t position, struct matches *files,
                       struct pool *pool, struct error *err)
{
    const struct transfer_items *items = &transfer->items;
    *files = (struct matches){ .directory = items->from.items[position] };
    if (transfer_item_is(items, position, TRANSFER_ITEM_PATTERN))
        return list_matches(items, position, files, pool, err);
    if (transfer_item_is(items, position, TRANSFER_ITEM_CHANGED))
        return baseline_list_changed(transfer, position, &files->paths, pool, err);
    if (!transfer_item_is(items, position, TRANSFER_ITEM_URL))
        words_add(&files->paths, pool, "");
    return 0;
}

const char *transfer_item_file(const struct matches *files, size_t position, struct pool *pool)
{
    const char *path = files->paths.items[position];
    return *path ? path_join(pool, files->directory, path) : files->directory;
}

static int add_transfer_item(struct packer *packer, struct pool *pool, struct error *err)
{
    const struct transfer_items *items = &packer->transfer->items;
    size_t at = packer->position;
    struct matches files;
    if (transfer_item_list(packer->transfer, at, &files, pool, err) < 0)
        return -1;

    const char *source = items->from.items[at];
    if (!files.paths.count && transfer_item_is(items, at, TRANSFER_ITEM_PATTERN) &&
        !transfer_item_is(items, at, TRANSFER_ITEM_OPTIONAL) && access(source, F_OK) < 0)
        return report_missing(text_replace(source, WILDCARD_MARK, "/", pool), err);

    for (size_t i = 0; !packer->broken && i < files.paths.count; i++) {
        const char *path = transfer_item_file(&files, i, pool);
        bool has_inner =
            *files.paths.items[i] && !transfer_item_is(items, at, TRANSFER_ITEM_JOINED);
        /* A changed file may have an item of its own, which takes it elsewhere. */
        if (transfer_item_is(items, at, TRANSFER_ITEM_CHANGED) && words_have(&items->from, path))
            continue;
        const char *inner = has_inner ? pool_printf(pool, "/%s", files.paths.items[i]) : "";
        if (add_path(packer, path, inner, true, err) < 0)
            note(packer, err);
    }
    return 0;
}

static int check_needed(const char *directory, struct error *err)
{
    struct pool pool = { 0 };
    int result = access(path_join(&pool, directory, "."), X_OK);
    if (result < 0) {
        error_sys(err, "cannot enter %s there or on the submission host", directory);
        err->code = ENOTDIR;
    }
    pool_free(&pool);
    return result;
}

int transfer_items_pack(const struct transfer *transfer, int fd, struct error *err)
{
    if (transfer->needed && check_needed(transfer->needed, err) < 0)
        return -1;

    struct packer packer = { .transfer = transfer };
    packer.broken = tar_create_plain(&packer.tar, fd, &packer.problem) < 0;
    for (; !packer.broken && packer.position < transfer->items.from.count; packer.position++) {
        struct pool pool = { 0 };
        if (add_transfer_item(&packer, &pool, err) < 0)
            note(&packer, err);
        pool_free(&pool);
    }
    if (!packer.broken &&
        (tar_add(&packer.tar, &(struct tar_entry){ .path = TRANSFER_ITEMS_END }, err) < 0 ||
         tar_finish(&packer.tar, err) < 0))
        note(&packer, err);
    tar_free(&packer.tar);
    buf_free(&packer.chunk);
    *err = packer.problem;
    return error_is_set(err) ? -1 : 0;
}
