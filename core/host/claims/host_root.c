#include "core/host/claims/host_root.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/text/value.h"

static bool is_own_directory(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid();
}

/* A directory that cannot be listed has none to find; make_first_free then meets ours. */
static const char *find_numbered(const char *base, const char *name, struct pool *pool)
{
    struct words names = { 0 };
    (void)file_list(AT_FDCWD, base, &names, pool, &(struct error){ 0 });
    words_sort_naturally(&names);

    const char *prefix = pool_printf(pool, "%s.", name);
    for (size_t i = 0; i < names.count; i++) {
        const char *number = text_after(names.items[i], prefix);
        const char *path = number ? path_join(pool, base, names.items[i]) : NULL;
        if (number &&
            parse_integer(number, 1, INT32_MAX, &(int64_t){ 0 }, &(struct error){ 0 }) == 0 &&
            is_own_directory(path))
            return path;
    }
    return NULL;
}

/* Agents that come at once try the same names in the same order, and so agree. */
static const char *make_first_free(const char *plain, struct pool *pool, struct error *err)
{
    const char *path = plain;
    for (int64_t number = 1; file_make_dir(AT_FDCWD, path, MODE_SEARCH_ONLY, err) == 0; number++) {
        if (is_own_directory(path))
            return path;
        path = pool_printf(pool, "%s.%" PRId64, plain, number);
    }
    return NULL;
}

const char *host_root_base(const char *host_dir)
{
    const char *base = host_dir ? host_dir : getenv("WEIR_HOST_DIR");
    return base ? base : "/var/tmp";
}

int host_root_make(const char *base, const char **root, struct pool *pool, struct error *err)
{
    /* A small image may lack even that. */
    if (file_make_path(base, err) < 0)
        return error_prefix(err, "its agent needs a host_dir that it can write in");

    const char *name = pool_printf(pool, "weir-%ju", (uintmax_t)geteuid());
    const char *plain = path_join(pool, base, name);
    *root = is_own_directory(plain) ? plain : find_numbered(base, name, pool);
    if (!*root)
        *root = make_first_free(plain, pool, err);
    if (!*root)
        return -1;

    struct stat info;
    if (lstat(*root, &info) < 0)
        return error_sys(err, "cannot examine %s", *root);
    if (info.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(err, "other users can write in %s; remove it, or set host_dir", *root);
    return 0;
}

bool host_root_is_noexec(const char *path)
{
    struct statvfs info;
    return statvfs(path, &info) == 0 && info.f_flag & ST_NOEXEC;
}

/* Disks come before memory. Other users could not reach their files in root's own places. */
const char *host_root_annex(const char *root, struct pool *pool)
{
    if (!host_root_is_noexec(root))
        return NULL;

    const char *home = geteuid() ? getenv("HOME") : NULL;
    const char *const places[] = {
        "/var/tmp",
        "/var/lib",
        "/tmp",
        home ? path_join(pool, home, ".cache") : NULL,
        geteuid() ? getenv("XDG_RUNTIME_DIR") : "/opt",
        "/dev/shm",
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *annex = NULL;
        if (places[i] && *places[i] == '/' && !host_root_is_noexec(places[i]) &&
            host_root_make(places[i], &annex, pool, &(struct error){ 0 }) == 0 &&
            !host_root_is_noexec(annex))
            return annex;
    }
    return NULL;
}
