#include "core/host/staging/sandbox.h"

#include <errno.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/base/processes/process.h"
#include "core/host/claims/room.h"
#include "core/host/staging/stage_plan.h"
#include "core/host/supervisor/steps/owner_task.h"

/* Outside the spool's directory, whose sweep would remove users' files as root. */
static const char *folder_in(const char *root, struct pool *pool)
{
    return path_join(pool, root, "sandboxes");
}

static bool is_another(const struct start *owner)
{
    return !owner->as_agent && geteuid() != owner->uid;
}

static int check_room(const void *path, struct error *err)
{
    return room_check_folder(path, err);
}

/* Root has no quota, and may use blocks that are kept from others. */
static bool owner_lacks_room(const char *path, const struct start *owner, struct error *err)
{
    return is_another(owner) && owner_task_run(owner, check_room, path, err) < 0 &&
           room_is_lacking(err->code);
}

/* Gives a new directory to its owner, and returns a descriptor of it. */
static int set_up(const char *path, const struct start *owner, struct error *err)
{
    bool gives = is_another(owner);
    uid_t uid = (uid_t)owner->uid;
    gid_t gid = (gid_t)owner->gid;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_SH) == 0 && mkdirat(fd, SANDBOX_WORK, 0700) == 0 &&
        (!gives || (fchownat(fd, SANDBOX_WORK, uid, gid, 0) == 0 && fchown(fd, uid, gid) == 0)))
        return fd;

    error_sys(err, "cannot set up the sandbox %s", path);
    (void)unlinkat(fd, SANDBOX_WORK, AT_REMOVEDIR);
    (void)rmdir(path);
    file_close(&fd);
    return -1;
}

int sandbox_make(const struct claims *claims, struct run_key key, const struct start *owner,
                 const char **path, struct pool *pool, struct error *err)
{
    const char *folder = folder_in(claims->annex ? claims->annex : claims->root, pool);
    char *name = pool_printf(pool, "%s/%s.XXXXXX", folder, run_key_name(key).text);
    if (room_check(claims, err) < 0 || file_make_dir(AT_FDCWD, folder, 0711, err) < 0)
        return -1;
    if (!mkdtemp(name))
        return error_sys(err, "cannot make a sandbox in %s", folder);

    int fd = set_up(name, owner, err);
    if (fd >= 0 && owner_lacks_room(name, owner, err)) {
        sandbox_remove(name, owner);
        file_close(&fd);
    }
    if (fd >= 0)
        *path = name;
    return fd;
}

int sandbox_remake(const char *path, const struct start *owner, int *fd, struct error *err)
{
    struct pool pool = { 0 };
    const int result = file_make_dir(AT_FDCWD, path_parent(&pool, path), 0711, err);
    pool_free(&pool);
    if (result < 0)
        return -1;
    if (mkdir(path, 0700) < 0)
        return errno == EEXIST ? 0 : error_sys(err, "cannot create %s", path);

    file_close(fd);
    *fd = set_up(path, owner, err);
    return *fd < 0 ? -1 : 0;
}

static int open_up(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    if (type == FTW_D || type == FTW_DNR)
        (void)chmod(path, 0700);
    return 0;
}

/* Jobs leave read-only directories. The top is not its owner's to remove. */
static int empty(const void *path, struct error *err)
{
    (void)nftw(path, open_up, 16, FTW_PHYS);
    return file_remove_tree(path, err);
}

void sandbox_remove(const char *path, const struct start *owner)
{
    (void)owner_task_run(owner, empty, path, &(struct error){ 0 });
    (void)rmdir(path);
}

static void sweep_one(const char *path)
{
    struct stat info;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &info) == 0 &&
        info.st_mtime < clock_now() - (int64_t)SANDBOX_KEPT_DAYS * DAY)
        sandbox_remove(path, &(struct start){ .uid = info.st_uid, .gid = info.st_gid });
    file_close(&fd);
}

static int sweep_all(const void *context, struct error *err)
{
    const struct words *paths = context;
    for (size_t i = 0; i < paths->count; i++)
        sweep_one(paths->items[i]);
    return 0;
}

static void list_sandboxes(const char *root, struct words *paths, struct pool *pool)
{
    struct words names = { 0 };
    const char *folder = folder_in(root, pool);
    (void)file_list(AT_FDCWD, folder, &names, pool, &(struct error){ 0 });
    for (size_t i = 0; i < names.count; i++)
        words_add(paths, pool, path_join(pool, folder, names.items[i]));
}

/* What a failure leaves is found again by the next sweep. */
void sandboxes_sweep(const struct claims *claims)
{
    struct pool pool = { 0 };
    struct error ignored;
    struct words paths = { 0 };
    list_sandboxes(claims->root, &paths, &pool);
    if (claims->annex)
        list_sandboxes(claims->annex, &paths, &pool);

    const struct process_plan plan = {
        .fds = (const int[]){ -1, -1, -1 },
        .fd_count = 3,
        .work = sweep_all,
        .context = &paths,
    };
    if (paths.count)
        (void)process_fork(&plan, NULL, &ignored);
    pool_free(&pool);
}

const char *sandbox_phrase(const char *kept, struct pool *pool)
{
    return pool_printf(pool,
                       "Files that it made and that did not come back are kept for %d days in %s",
                       SANDBOX_KEPT_DAYS, kept);
}
