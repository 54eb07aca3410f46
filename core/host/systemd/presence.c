#include "core/host/systemd/presence.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/base/processes/child.h"
#include "core/host/claims/host_root.h"
#include "core/host/systemd/keeper.h"
#include "core/host/systemd/lingering.h"

/* All of a user's spools must meet in one place, whatever their host_dir. */
#define MEETING_PLACE "/var/tmp"

int presence_open(struct presence *presence, int64_t uid, struct error *err)
{
    *presence = (struct presence){ .uid = uid, .fd = -1 };
    if (host_root_make(MEETING_PLACE, &presence->folder, &presence->pool, err) < 0)
        return -1;

    presence->path = pool_printf(&presence->pool, "%s/presence.%" PRId64, presence->folder, uid);
    presence->fd = file_open(AT_FDCWD, presence->path, O_RDWR | O_CREAT, MODE_PRESENCE, err);
    return presence->fd < 0 ? -1 : 0;
}

void presence_close(struct presence *presence)
{
    file_close(&presence->fd);
    pool_free(&presence->pool);
}

static struct flock range_of(enum presence_lock lock, short type)
{
    return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1 };
}

static int set_lock(const struct presence *presence, struct flock range, bool wait)
{
    int result = 0;
    do
        result = fcntl(presence->fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range);
    while (result < 0 && errno == EINTR);
    return result;
}

int presence_lock(const struct presence *presence, enum presence_lock lock, bool wait)
{
    return set_lock(presence, range_of(lock, F_WRLCK), wait);
}

void presence_unlock(const struct presence *presence, enum presence_lock lock)
{
    (void)set_lock(presence, range_of(lock, F_UNLCK), false);
}

bool presence_is_locked(const struct presence *presence, enum presence_lock lock)
{
    struct flock range = range_of(lock, F_WRLCK);
    return fcntl(presence->fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* It waits only for a keeper that is on its way out. */
int presence_hold(const struct presence *presence, struct error *err)
{
    if (set_lock(presence, range_of(PRESENCE_HOLDERS, F_RDLCK), true) < 0)
        return error_sys(err, "cannot lock %s", presence->path);
    return 0;
}

int presence_ensure(struct presence *presence, int64_t deadline, struct error *err)
{
    if (presence_is_locked(presence, PRESENCE_KEPT) ||
        (geteuid() && lingering_of(presence) == LINGERING_LASTING))
        return 0;

    /* The keeper closes its output when it is in place, or prints why it cannot be. */
    struct buf complaint = { 0 };
    const char *words[] = { own_program(&presence->pool), KEEPER_COMMAND,
                            pool_number(&presence->pool, presence->uid) };
    int result = child_run(&(struct words){ words, COUNT_OF(words) }, NULL, deadline - clock_ms(),
                           &complaint, err);
    if (!result && !presence_is_locked(presence, PRESENCE_KEPT))
        result = error_set(err, "%s", complaint.length ? complaint.data : "its keeper has died");

    buf_free(&complaint);
    return result;
}
