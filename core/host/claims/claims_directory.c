/* Makes a host's directory, and makes it again when all or part of it has been removed. */
#include <errno.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/random.h"
#include "core/host/claims/claims.h"
#include "core/host/claims/host_root.h"
#include "core/host/claims/reserve.h"
#include "core/host/confine/procs.h"

enum { TOKEN_DIGITS = 8, MARK_OFFSET = 32, MOST_TRIES = 5 };

static const struct {
    const char *name;
    mode_t mode;
} folders[] = {
    { CLAIMS_LIVE, 0700 },
    { CLAIMS_PAST, 0700 },
    { CLAIMS_TWINS, 0700 },
    { CLAIMS_FILES, MODE_SEARCH_ONLY },
};

bool claims_file_is_at(int fd, int dir, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(fd, &held) == 0 && fstatat(dir, path, &named, 0) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static int open_directory(struct claims *claims, struct pool *pool, struct error *err)
{
    const char *root = NULL;
    if (host_root_make(claims->host_dir, &root, pool, err) < 0)
        return -1;
    claims->root = pool_intern(&claims->pool, root);
    claims->path = pool_intern(&claims->pool, path_join(pool, root, claims->name));
    if (file_make_dir(AT_FDCWD, claims->path, MODE_SEARCH_ONLY, err) < 0)
        return -1;

    int dir = file_open(AT_FDCWD, claims->path, O_RDONLY | O_DIRECTORY, 0, err);
    if (dir < 0)
        return -1;
    file_close(&claims->dir);
    claims->dir = dir;

    /* systemd-tmpfiles keeps out of a locked directory. Supervisors inherit the lock. */
    return flock(dir, LOCK_SH) < 0 ? error_sys(err, "cannot lock %s", claims->path) : 0;
}

static int make_folders(struct claims *claims, struct pool *pool, struct error *err)
{
    const bool is_open = claims->dir >= 0 && claims_file_is_at(claims->dir, AT_FDCWD, claims->path);
    if (!is_open && open_directory(claims, pool, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (file_make_dir(claims->dir, folders[i].name, folders[i].mode, err) < 0)
            return error_prefix(err, "in %s", claims->path);

    claims->annex = pool_intern(&claims->pool, host_root_annex(claims->root, pool));
    if (!claims->annex)
        return 0;
    return file_make_dir(AT_FDCWD, path_join(pool, claims->annex, CLAIMS_FILES), MODE_SEARCH_ONLY,
                         err);
}

typedef int repair(struct claims *claims, struct pool *pool, struct error *err);

/* Whoever is clearing the directory may still be at it. */
static int persist(repair *work, struct claims *claims, struct error *err)
{
    struct pool pool = { 0 };
    int result = work(claims, &pool, err);
    for (int tries = 1; result < 0 && err->code == ENOENT && tries < MOST_TRIES; tries++)
        result = work(claims, &pool, err);
    pool_free(&pool);
    return result;
}

int claims_mend(struct claims *claims, struct error *err)
{
    return persist(make_folders, claims, err);
}

/* On a disk that has turned read-only, there are still jobs to report and to stop. */
static int open_lock(struct claims *claims, struct error *err)
{
    if (claims->lock >= 0 && claims_file_is_at(claims->lock, claims->dir, "lock"))
        return 0;

    file_close(&claims->lock);
    claims->lock = file_open(claims->dir, "lock", O_RDWR | O_CREAT, CLAIMS_RECORD_MODE, err);
    if (claims->lock < 0)
        claims->lock = openat(claims->dir, "lock", O_RDONLY | O_CLOEXEC);
    return claims->lock < 0 ? error_prefix(err, "in %s", claims->path) : 0;
}

/*
 * The lock file begins with a random token, which is replaced if records may have been lost. So a
 * pass that finds the same token and no claim knows that its start never came. A byte at
 * MARK_OFFSET says that there has been a witness; the directories of protocol 1 have neither.
 */
static int find_token(const struct claims *claims, struct buf *token, struct error *err)
{
    if (file_read_at(claims->lock, 0, MARK_OFFSET + 1, token) < 0)
        return error_sys(err, "cannot read %s/lock", claims->path);
    const bool is_marked = token->length > MARK_OFFSET;
    if (is_marked && faccessat(claims->dir, CLAIMS_WITNESS, F_OK, 0) == 0)
        return 0;

    if (reserves_restore_claims(claims, err) < 0)
        return -1;
    if (is_marked || token->length < TOKEN_DIGITS) {
        buf_clear(token);
        buf_printf(token, "%08" PRIx32, (uint32_t)random_token());
    }
    if (file_write_at(claims->lock, token->data, TOKEN_DIGITS, 0) < 0 ||
        file_write_at(claims->lock, "\n", 1, MARK_OFFSET) < 0)
        return error_sys(err, "cannot write to %s", claims->path);

    int witness =
        file_open(claims->dir, CLAIMS_WITNESS, O_RDONLY | O_CREAT, CLAIMS_RECORD_MODE, err);
    const int result = witness < 0 ? error_prefix(err, "in %s", claims->path) : 0;
    file_close(&witness);
    return result;
}

static int recover(struct claims *claims, struct pool *pool, struct error *err)
{
    if (make_folders(claims, pool, err) < 0 || open_lock(claims, err) < 0 ||
        claims_lock(claims, err) < 0)
        return -1;

    struct buf token = { 0 };
    const int result = find_token(claims, &token, err);
    claims_unlock(claims);
    if (!claims->boot)
        claims->boot = pool_printf(&claims->pool, "%.8s.%" PRIx64, clock_boot_id().text,
                                   process_start_time(1));
    if (!result)
        claims->incarnation = pool_intern(
            &claims->pool, pool_printf(pool, "%s.%.*s", claims->boot, TOKEN_DIGITS, token.data));
    buf_free(&token);
    return result;
}

int claims_recover(struct claims *claims, struct error *err)
{
    return persist(recover, claims, err);
}

const char *claims_programs(const struct claims *claims)
{
    return claims->annex ? claims->annex : claims->path;
}
