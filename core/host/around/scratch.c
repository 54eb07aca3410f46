#include "core/host/around/scratch.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/processes/process.h"
#include "core/host/around/removal.h"
#include "core/host/claims/host_root.h"

#define LOCK_PATH "../scratch.lock" /* from the folder */

struct run_name scratch_name(struct run_key key)
{
    key.task = 0;
    return run_key_name(key);
}

/* Jobs build and run programs in it, so by default it is where programs can run. */
static const char *find_folder(const struct claims *claims, const char *base, struct pool *pool,
                               struct error *err)
{
    const char *root = claims->annex ? claims->annex : claims->root;
    if (base && host_root_make(base, &root, pool, err) < 0)
        return NULL;
    return path_join(pool, root, "scratch");
}

static struct scratch scratch_in(const char *folder, const char *name, struct pool *pool)
{
    return (struct scratch){
        .path = path_join(pool, folder, name),
        .name = pool_text(pool, name),
        .folder = -1,
        .lock = -1,
    };
}

static int locate(struct scratch *scratch, const struct claims *claims, const char *base,
                  struct run_key key, struct pool *pool, struct error *err)
{
    const char *folder = find_folder(claims, base, pool, err);
    if (!folder)
        return -1;
    *scratch = scratch_in(folder, scratch_name(key).text, pool);
    return 0;
}

static void let_go(struct scratch *scratch)
{
    file_close(&scratch->lock);
    file_close(&scratch->folder);
    scratch->is_held = false;
}

/* systemd-tmpfiles keeps out of a locked directory. */
static int open_folder(struct scratch *scratch, struct error *err)
{
    struct pool pool = { 0 };
    const char *path = path_parent(&pool, scratch->path);
    if (file_make_dir(AT_FDCWD, path, MODE_SEARCH_ONLY, err) == 0)
        scratch->folder = file_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0, err);
    pool_free(&pool);

    if (scratch->folder < 0)
        return -1;
    (void)flock(scratch->folder, LOCK_SH | LOCK_NB);
    return 0;
}

/* It is touched, since cleaners of temporary files go by age. */
static int open_lock(struct scratch *scratch, struct error *err)
{
    scratch->lock =
        file_open(scratch->folder, LOCK_PATH, O_RDWR | O_CREAT, CLAIMS_RECORD_MODE, err);
    if (scratch->lock < 0)
        return -1;
    return futimens(scratch->lock, NULL) < 0 ? error_sys(err, "cannot touch its lock") : 0;
}

/* If two names have the same byte, the removal of one is only left to a sweep. */
static struct flock byte_of(const char *name, short type)
{
    return (struct flock){ .l_type = type,
                           .l_start = libdeflate_crc32(0, name, strlen(name)),
                           .l_len = 1 };
}

static int lock_byte(const struct scratch *scratch, int command, short type)
{
    const struct flock byte = byte_of(scratch->name, type);
    return fcntl(scratch->lock, command, &byte);
}

/* Whoever removes the directory holds the lock alone meanwhile. */
static int hold(struct scratch *scratch, struct error *err)
{
    if (open_lock(scratch, err) < 0)
        return -1;
    return lock_byte(scratch, F_OFD_SETLKW, F_RDLCK) < 0 ? error_sys(err, "cannot lock it") : 0;
}

static int make_directory(const struct scratch *scratch, const struct start *owner,
                          struct error *err)
{
    if (file_make_dir(scratch->folder, scratch->name, S_IRWXU, err) < 0)
        return -1;

    const bool is_anothers = !owner->as_agent && geteuid() != owner->uid;
    if (is_anothers && fchownat(scratch->folder, scratch->name, (uid_t)owner->uid,
                                (gid_t)owner->gid, AT_SYMLINK_NOFOLLOW) < 0)
        return error_sys(err, "cannot give it to the job's owner");
    return 0;
}

static int establish(struct scratch *scratch, const struct start *owner, struct error *err)
{
    if (open_folder(scratch, err) < 0 || hold(scratch, err) < 0 ||
        make_directory(scratch, owner, err) < 0)
        return error_prefix(err, "cannot make the scratch directory %s", scratch->path);
    return 0;
}

int scratch_make(struct scratch *scratch, const struct claims *claims, struct run_key key,
                 const struct start *start, struct pool *pool, struct error *err)
{
    if (locate(scratch, claims, start->around.scratch_dir, key, pool, err) < 0)
        return error_prefix(err, "its scratch_dir cannot be used");

    const int result = establish(scratch, start, err);
    scratch->is_held = scratch->lock >= 0;
    return result;
}

int scratch_inherit(struct scratch *scratch, const struct claims *claims, struct run_key key,
                    const char *base, struct pool *pool, struct error *err)
{
    if (locate(scratch, claims, base, key, pool, err) < 0 || open_folder(scratch, err) < 0 ||
        hold(scratch, err) < 0)
        return -1;
    scratch->is_held = true;
    return 0;
}

void scratch_mend(struct scratch *scratch, const struct start *start)
{
    if (!scratch->is_held || (file_exists(AT_FDCWD, scratch->path) &&
                              claims_file_is_at(scratch->lock, scratch->folder, LOCK_PATH)))
        return;

    /*
     * A scratch_dir may be open to all, so the name of a root that has gone may be another's now.
     */
    struct pool pool = { 0 };
    struct stat root;
    const bool has_root =
        lstat(path_parent(&pool, path_parent(&pool, scratch->path)), &root) == 0 &&
        S_ISDIR(root.st_mode) && root.st_uid == geteuid();
    pool_free(&pool);

    struct scratch fresh = *scratch;
    fresh.folder = fresh.lock = -1;
    if (has_root && establish(&fresh, start, &(struct error){ 0 }) == 0) {
        let_go(scratch);
        *scratch = fresh;
    } else {
        let_go(&fresh);
    }
}

/* Of several that leave at once, each unlocks first, so that one is sure to find itself alone. */
static bool take_alone(const struct scratch *scratch)
{
    return lock_byte(scratch, F_OFD_SETLK, F_UNLCK) == 0 &&
           lock_byte(scratch, F_OFD_SETLK, F_WRLCK) == 0 &&
           claims_file_is_at(scratch->lock, scratch->folder, LOCK_PATH);
}

bool scratch_leave(struct scratch *scratch)
{
    if (!scratch->is_held)
        return false;
    if (take_alone(scratch) && unlinkat(scratch->folder, scratch->name, AT_REMOVEDIR) < 0 &&
        errno != ENOENT)
        return true;
    let_go(scratch);
    return false;
}

void scratch_remove(struct scratch *scratch)
{
    removal_run(scratch->folder, scratch->name);
    let_go(scratch);
}

struct leftovers {
    const char *folder;
    struct words names;
};

static int remove_leftovers(const void *context, struct error *err)
{
    const struct leftovers *leftovers = context;
    struct pool pool = { 0 };
    for (size_t i = 0; i < leftovers->names.count; i++) {
        struct scratch scratch = scratch_in(leftovers->folder, leftovers->names.items[i], &pool);
        if (open_folder(&scratch, err) == 0 && open_lock(&scratch, err) == 0 &&
            take_alone(&scratch))
            scratch_remove(&scratch);
        let_go(&scratch);
    }
    pool_free(&pool);
    return 0;
}

static bool is_in_use(int lock, const char *name)
{
    struct flock byte = byte_of(name, F_WRLCK);
    return fcntl(lock, F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

static void find_leftovers(struct leftovers *leftovers, const struct words *spared,
                           struct pool *pool)
{
    struct words names = { 0 };
    (void)file_list(AT_FDCWD, leftovers->folder, &names, pool, &(struct error){ 0 });

    int lock = open(path_join(pool, leftovers->folder, LOCK_PATH), O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (run_key_parse(&(struct run_key){ 0 }, name) && !words_have(spared, name) &&
            !(lock >= 0 && is_in_use(lock, name)))
            words_add(&leftovers->names, pool, name);
    }
    file_close(&lock);
}

/* What a failure leaves is found again by the next sweep. */
void scratch_sweep(const struct claims *claims, const char *base, const struct words *spared)
{
    struct pool pool = { 0 };
    struct error ignored;
    struct leftovers leftovers = { .folder = find_folder(claims, base, &pool, &ignored) };
    if (leftovers.folder)
        find_leftovers(&leftovers, spared, &pool);

    const struct process_plan plan = {
        .fds = (const int[]){ -1, -1, -1 },
        .fd_count = 3,
        .work = remove_leftovers,
        .context = &leftovers,
    };
    if (leftovers.names.count)
        (void)process_fork(&plan, NULL, &ignored);
    pool_free(&pool);
}
