#include "core/host/claims/room.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"

/* About what a run keeps there, besides what is staged. */
enum { LEAST_BYTES = 32 * KIB, LEAST_INODES = 8 };

/* Only a write meets a quota. The file has no name by then, so nothing can be left. Sets errno. */
static int try_write(const char *path)
{
    static const char zeros[LEAST_BYTES];
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    (void)unlink(path);

    const int result = file_write_all(fd, zeros, sizeof zeros);
    const int code = errno;
    file_close(&fd);
    errno = code;
    return result;
}

static int check_folder(const char *folder, const char *whole, struct pool *pool, struct error *err)
{
    /* Some file systems do not count inodes, and give 0 for both. */
    struct statvfs info;
    if (statvfs(folder, &info) == 0 && info.f_files && info.f_favail < LEAST_INODES) {
        errno = ENOSPC;
        return error_sys(err, "%s is out of inodes", whole);
    }

    if (try_write(pool_printf(pool, "%s/probe.%d", folder, getpid())) < 0)
        return error_sys(err, "%s cannot be written to", whole);
    return 0;
}

int room_check(const struct claims *claims, struct error *err)
{
    struct pool pool = { 0 };
    int result = check_folder(claims->path, pool_printf(&pool, "its host_dir %s", claims->host_dir),
                              &pool, err);
    if (!result && claims->annex)
        result = check_folder(claims->annex,
                              pool_printf(&pool, "its folder for programs %s", claims->annex),
                              &pool, err);
    pool_free(&pool);
    return result;
}

int room_check_folder(const char *folder, struct error *err)
{
    struct pool pool = { 0 };
    const int result = check_folder(folder, folder, &pool, err);
    pool_free(&pool);
    return result;
}

bool room_is_lacking(int code)
{
    return code == ENOSPC || code == EDQUOT || code == EROFS;
}
