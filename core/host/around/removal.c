#include "core/host/around/removal.h"

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/random.h"
#include "core/base/text/value.h"

/* Each level holds a descriptor, so what lies deeper is moved to the top for another round. */
enum { MOST_LEVELS = 64 };

struct removal {
    dev_t device;
    int top;
    bool has_moved; /* something, in this round */
};

static bool remove_entry(struct removal *removal, int parent, const char *name, int level);

/* This may follow a link, so it is only for one whose rights are no more than the owner's. */
static bool open_up(int parent, const char *name)
{
    return !geteuid() || fchmodat(parent, name, S_IRWXU, 0) == 0;
}

static void move_to_top(struct removal *removal, int parent, const char *name)
{
    removal->has_moved |=
        renameat(parent, name, removal->top, label_number(random_token()).text) == 0;
}

static DIR *enter(const struct removal *removal, int parent, const char *name)
{
    struct stat info;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    const bool is_ours = fd >= 0 && fstat(fd, &info) == 0 && info.st_dev == removal->device;

    DIR *folder = is_ours ? fdopendir(fd) : NULL;
    if (!folder)
        file_close(&fd);
    return folder;
}

static void empty(struct removal *removal, int parent, const char *name, int level)
{
    DIR *folder = enter(removal, parent, name);
    if (!folder)
        return;
    if (!level)
        removal->top = dirfd(folder);

    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            (void)remove_entry(removal, dirfd(folder), entry->d_name, level + 1);
    (void)closedir(folder);
}

/* A mount point answers EBUSY, even if it is bound from the same device, and so is not entered. */
static bool remove_entry(struct removal *removal, int parent, const char *name, int level)
{
    if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0 ||
        errno == ENOENT)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return false;

    (void)open_up(parent, name); /* Another user's directory may be open to us as it is. */
    if (level < MOST_LEVELS)
        empty(removal, parent, name, level);
    else
        move_to_top(removal, parent, name);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

void removal_run(int parent, const char *name)
{
    struct stat info;
    if (fstat(parent, &info) < 0)
        return;

    struct removal removal = { .device = info.st_dev, .top = -1 };
    do
        removal.has_moved = false;
    while (!remove_entry(&removal, parent, name, 0) && removal.has_moved);
}
