/* Keeps a host's directory from growing without bound. What cannot be removed now can later. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/host/claims/claims.h"
#include "core/host/confine/cgroup.h"
#include "core/host/staging/sandbox.h"

enum {
    TOMBSTONES_KEPT = 20000,
    TOMBSTONE_SECONDS = 14 * DAY,
    ABANDONED_SECONDS = 90 * DAY,
};

struct tombstone {
    const char *path;
    int64_t made;
};

static int64_t changed_at(int dir, const char *path)
{
    struct stat info;
    return fstatat(dir, path, &info, AT_SYMLINK_NOFOLLOW) < 0 ? 0 : info.st_mtime;
}

static int newest_first(const void *a, const void *b)
{
    return compare64(((const struct tombstone *)b)->made, ((const struct tombstone *)a)->made);
}

static void sweep_tombstones(const struct claims *claims, int64_t now, struct pool *pool)
{
    struct error ignored;
    struct words names = { 0 };
    VEC(struct tombstone) all = { 0 };
    file_list(claims->dir, CLAIMS_PAST, &names, pool, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(pool, CLAIMS_PAST, names.items[i]);
        pool_push(pool, &all,
                  (struct tombstone){ .path = path, .made = changed_at(claims->dir, path) });
    }

    vec_sort(&all, newest_first);
    for (size_t i = 0; i < all.count; i++)
        if (i >= TOMBSTONES_KEPT || all.items[i].made < now - TOMBSTONE_SECONDS)
            (void)unlinkat(claims->dir, all.items[i].path, 0);
}

/* A directory with a live claim stays: its spool may yet come back for the result. */
static void sweep_abandoned(const struct claims *claims, int64_t now, struct pool *pool)
{
    struct error ignored;
    struct words names = { 0 };
    file_list(AT_FDCWD, claims->root, &names, pool, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(pool, claims->root, names.items[i]);
        int64_t used = changed_at(AT_FDCWD, path);
        if (used && used < now - ABANDONED_SECONDS && !text_equal(path, claims->path) &&
            rmdir(path_join(pool, path, CLAIMS_LIVE)) == 0)
            file_remove_tree(path, &ignored);
    }
}

void claims_sweep(const struct claims *claims, bool crowded)
{
    int64_t now = clock_now();
    int64_t age = now - changed_at(claims->dir, "swept");
    if (!crowded && age >= 0 && age < HOUR)
        return;

    struct pool pool = { 0 };
    struct error ignored;
    file_replace(claims->dir, "swept", &(struct buf){ 0 }, 0600, UNSYNCED, &ignored);
    sweep_tombstones(claims, now, &pool);
    sweep_abandoned(claims, now, &pool);
    cgroups_sweep();
    sandboxes_sweep(claims);
    pool_free(&pool);
}
