#include "core/host/claims/script_watch.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/host/supervisor/run.h"

struct script_watch script_watch_begin(struct run *run)
{
    /* These have other processes, or a client, that may have begun without it. */
    const struct payload *payload = &run->start->payload;
    if (!payload->script || run->start->gang || payload->containers.count || payload->client_key)
        return (struct script_watch){ .fd = -1 };

    const struct timespec never_read[] = { { 0 }, { .tv_nsec = UTIME_OMIT } };
    int fd = open(claim_file(run->claims, run->key, "script", &run->pool), O_RDONLY | O_CLOEXEC);
    const bool works = fd < 0 ? errno == ENOENT : futimens(fd, never_read) == 0;
    return (struct script_watch){ .fd = fd, .is_on = works, .restorations = run->restorations };
}

/* A read of our own shows that the file system does note them. */
static bool was_removed_unread(int fd)
{
    struct stat before;
    struct stat after;
    char first = 0;
    return fstat(fd, &before) == 0 && !before.st_nlink && !before.st_atime &&
           read(fd, &first, 1) == 1 && fstat(fd, &after) == 0 && after.st_atime;
}

bool script_watch_end(const struct run *run, struct script_watch *watch)
{
    const bool unread = watch->is_on && watch->restorations == run->restorations &&
                        (watch->fd < 0 || was_removed_unread(watch->fd));
    file_close(&watch->fd);
    return unread;
}
