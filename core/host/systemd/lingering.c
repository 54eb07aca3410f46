#include "core/host/systemd/lingering.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/host/systemd/logind.h"

#define RESERVATION_PREFIX "lingering."
#define REFUSAL_FILE "lingering-refused"

static int64_t lingers_since(const struct presence *presence)
{
    struct identities identities = { 0 };
    const int64_t since = logind_lingers_since(identity_of(&identities, presence->uid)->name);
    identities_free(&identities);
    return since;
}

static bool is_reserved(struct presence *presence)
{
    struct words names = { 0 };
    (void)file_list(AT_FDCWD, presence->folder, &names, &presence->pool, &(struct error){ 0 });
    for (size_t i = 0; i < names.count; i++)
        if (text_after(names.items[i], RESERVATION_PREFIX))
            return true;
    return false;
}

/*
 * If the file has been removed, the holders of its successor are unknown, and lingering must stay.
 */
enum lingering lingering_of(struct presence *presence)
{
    const int64_t since = lingers_since(presence);
    if (!since)
        return LINGERING_OFF;

    struct buf note = { 0 };
    struct stat info;
    const bool is_ours = fstat(presence->fd, &info) == 0 && info.st_nlink &&
                         file_read_at(presence->fd, 0, sizeof(struct label), &note) == 0 &&
                         text_equal(buf_text(&note), label_number(since).text);
    buf_free(&note);
    return is_ours && !is_reserved(presence) ? LINGERING_BORROWED : LINGERING_LASTING;
}

static const char *refusal_path(struct presence *presence)
{
    return path_join(&presence->pool, presence->folder, REFUSAL_FILE);
}

bool lingering_was_refused(struct presence *presence)
{
    return access(refusal_path(presence), F_OK) == 0;
}

int lingering_borrow(struct presence *presence, int64_t deadline, struct error *err)
{
    if (lingers_since(presence))
        return 0;
    if (logind_set_lingering(presence->uid, true, deadline, err) < 0) {
        (void)file_replace(AT_FDCWD, refusal_path(presence), &(struct buf){ 0 }, MODE_PRESENCE,
                           UNSYNCED, &(struct error){ 0 });
        return -1;
    }
    (void)unlink(refusal_path(presence));

    /* Without the note lingering stays on for good, which harms no job. */
    const struct label note = label_number(lingers_since(presence));
    if (ftruncate(presence->fd, 0) == 0 &&
        file_write_at(presence->fd, note.text, strlen(note.text), 0) == 0)
        (void)fsync(presence->fd);
    return 0;
}

int lingering_return(struct presence *presence, int64_t deadline, struct error *err)
{
    if (lingering_of(presence) != LINGERING_BORROWED)
        return 0;
    return logind_set_lingering(presence->uid, false, deadline, err);
}

static const char *reservation_path(struct presence *presence, const char *name)
{
    return pool_printf(&presence->pool, "%s/" RESERVATION_PREFIX "%s", presence->folder, name);
}

static int reserve(struct presence *presence, const char *name, int64_t deadline, struct error *err)
{
    if (presence_hold(presence, err) < 0)
        return -1;
    if (presence_lock(presence, PRESENCE_GATE, true) < 0)
        return error_sys(err, "cannot lock %s", presence->path);
    if (lingering_borrow(presence, deadline, err) < 0)
        return -1;
    return file_replace(AT_FDCWD, reservation_path(presence, name), &(struct buf){ 0 },
                        MODE_PRESENCE, SYNCED, err);
}

/* If jobs still need it, a keeper switches it off after them. */
static int release(struct presence *presence, const char *name, int64_t deadline, struct error *err)
{
    const char *path = reservation_path(presence, name);
    if (unlink(path) < 0)
        return errno == ENOENT ? 0 : error_sys(err, "cannot remove %s", path);
    if (presence_lock(presence, PRESENCE_HOLDERS, false) == 0)
        return lingering_return(presence, deadline, err);
    return presence_hold(presence, err) < 0 ? -1 : presence_ensure(presence, deadline, err);
}

int lingering_reserve(const char *name, int64_t deadline, struct error *err)
{
    if (!logind_is_running())
        return error_set(err, "logind is not running");

    struct presence presence;
    const bool failed =
        presence_open(&presence, geteuid(), err) < 0 || reserve(&presence, name, deadline, err) < 0;
    presence_close(&presence);
    return failed ? -1 : 0;
}

int lingering_release(const char *name, int64_t deadline, struct error *err)
{
    if (!logind_is_running())
        return 0;

    struct presence presence;
    const bool failed =
        presence_open(&presence, geteuid(), err) < 0 || release(&presence, name, deadline, err) < 0;
    presence_close(&presence);
    return failed ? -1 : 0;
}
