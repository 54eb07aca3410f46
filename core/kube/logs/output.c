#include "core/kube/logs/output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/base/files/filelock.h"
#include "core/base/processes/process.h"
#include "core/kube/logs/log_follower.h"
#include "core/kube/logs/log_writer.h"

const struct field output_order_fields[] = {
    FIELD(struct output_order, command),
    FIELD(struct output_order, namespace),
    FIELD(struct output_order, pod_names),
    FIELD(struct output_order, pod_uids),
    FIELD(struct output_order, pod_nodes),
    FIELD(struct output_order, ended),
    FIELD(struct output_order, running),
    FIELD(struct output_order, is_urgent),
    FIELD(struct output_order, are_deleted),
    FIELD(struct output_order, positions),
    FIELD(struct output_order, spool_owner),
    FIELD(struct output_order, spool_group),
    FIELD(struct output_order, patience_ms),
    FIELD(struct output_order, uid),
    FIELD(struct output_order, gids),
    FIELD(struct output_order, umask),
    FIELD(struct output_order, path),
    FIELD(struct output_order, first),
    { 0 },
};

enum { POSITION_FD = 3 }; /* of a process that follows */
enum { LOCK_POLL_MS = 50 };

/* A file of 10 MiB, at which a kubelet rotates by default, is served as no less than this. */
enum { ROTATED_BYTES = 7 * MIB };

struct copying {
    const struct output_order *order;
    const char *source;
    int lock;
};

/* Copies one stream. Returns 1 if the follower has another. */
static int copy_stream(const struct copying *copying, struct log_follower *follower,
                       struct error *err)
{
    const struct held_file *file = log_follower_file(follower);
    struct log_progress progress = log_progress_read(copying->lock);
    struct log_writer writer = { .order = copying->order,
                                 .progress = copying->lock,
                                 .form = file ? LOG_FILE : LOG_SERVED };
    const bool is_between_files = log_is_between_files(&progress.position);
    progress.has_gap |= is_between_files && file && file->may_follow_gap;
    if (log_progress_write(copying->lock, &progress, err) < 0 || log_writer_start(&writer, err) < 0)
        return -1;

    const int more = log_follower_copy(follower, log_since(&progress.position), writer.input, err);
    if (log_writer_finish(&writer, err) < 0)
        return -1;

    progress = log_progress_read(copying->lock);
    if (log_file_compare(follower->copied, progress.copied)) {
        progress.copied = follower->copied;
        progress.position = progress.at_end.position;
        progress.has_gap = progress.at_end.has_gap;
    }
    progress.has_gap |= is_between_files && follower->lacks_run;

    /* The files of a pod that is being deleted may go before a last listing, which adds nothing. */
    if (!more && (follower->follows || !copying->order->are_deleted || !progress.is_whole))
        progress.is_unchecked = follower->is_blind;
    if (follower->follows)
        progress.is_whole = !more;
    return log_progress_write(copying->lock, &progress, err) < 0 ? -1 : more;
}

static const char *pod_member(const struct words *members, const char *source,
                              const struct output_order *order)
{
    for (size_t i = 0; i < order->pod_names.count && i < members->count; i++) {
        const char *rest = text_after(source, order->pod_names.items[i]);
        if (rest && *rest == '/')
            return members->items[i];
    }
    return "";
}

static int copy(const struct copying *copying, bool follows, struct error *err)
{
    const struct output_order *order = copying->order;
    struct pool pool = { 0 };
    const char *container = strchr(copying->source, '/') + 1;
    const char *pod = pool_copy(&pool, copying->source, strcspn(copying->source, "/"));
    struct log_follower follower = {
        .command = order->command,
        .url = pool_printf(&pool, "/api/v1/namespaces/%s/pods/%s/log?timestamps=true&container=%s",
                           order->namespace, pod, container),
        .node = pool_printf(&pool, "/api/v1/nodes/%s/proxy",
                            pod_member(&order->pod_nodes, copying->source, order)),
        .folder = pool_printf(&pool, "/logs/pods/%s_%s_%s/%s/", order->namespace, pod,
                              pod_member(&order->pod_uids, copying->source, order), container),
        .copied = log_progress_read(copying->lock).copied,
        .patience_ms = order->patience_ms,
        .follows = follows,
    };

    int result = 1;
    while (result > 0)
        result = copy_stream(copying, &follower, err);
    log_follower_free(&follower);
    pool_free(&pool);
    return result;
}

static int follow(const void *context, struct error *err)
{
    struct copying copying = *(const struct copying *)context;
    if (setsid() < 0 || chdir("/") < 0 || fcntl(POSITION_FD, F_SETFD, FD_CLOEXEC) < 0)
        return error_sys(err, "cannot leave the pass");
    copying.lock = POSITION_FD;
    return copy(&copying, true, err);
}

static int open_position(const struct output_order *order, const char *source, struct error *err)
{
    const bool is_root = geteuid() == 0;
    if (is_root &&
        (setegid((gid_t)order->spool_group) < 0 || seteuid((uid_t)order->spool_owner) < 0))
        return error_sys(err, "cannot become the spool's owner");

    struct pool pool = { 0 };
    const char *path = path_join(&pool, order->positions, source);
    int fd = file_make_path(path_parent(&pool, path), err) < 0
                 ? -1
                 : file_open(AT_FDCWD, path, O_RDWR | O_CREAT, 0600, err);
    pool_free(&pool);
    if (is_root && (seteuid(0) < 0 || setegid(getgid()) < 0)) {
        file_close(&fd);
        return error_sys(err, "cannot become root again");
    }
    return fd;
}

/* Returns 0 if another has the lock until the deadline. */
static int lock_until(int fd, int64_t deadline, struct error *err)
{
    while (file_lock(fd, BY_FLOCK, false) < 0) {
        if (errno != EWOULDBLOCK)
            return error_sys(err, "cannot lock the position of a log");
        if (clock_ms() >= deadline)
            return 0;
        (void)poll(NULL, 0, LOCK_POLL_MS);
    }
    return 1;
}

static int empty_once(const struct output_order *order, struct error *err)
{
    struct pool pool = { 0 };
    int lock = open_position(order, pool_printf(&pool, "%s/.emptied", order->first), err);
    int result = lock < 0 ? -1 : lock_until(lock, NEVER, err);
    if (result > 0 && !log_progress_read(lock).is_whole)
        result = log_writer_empty(order, lock, err);
    file_close(&lock);
    pool_free(&pool);
    return result < 0 ? -1 : 0;
}

/* A follower may still have far to go, and is waited for as long as it gets on. */
static int finish(struct copying *copying, struct error *err)
{
    const struct output_order *order = copying->order;
    int locked = 0;
    for (struct log_progress last = { .position.stamp = -1 }; !locked;) {
        const struct log_progress now = log_progress_read(copying->lock);
        if (!memcmp(&now, &last, sizeof now))
            return error_set(err, "the copying of the log of %s is stuck", copying->source);
        last = now;
        locked = lock_until(copying->lock, clock_ms() + order->patience_ms / 2, err);
        if (file_write_text(STDOUT_FILENO, ".") < 0) /* The pass gives up on a silent call. */
            return error_sys(err, "the pass has gone");
    }
    if (locked < 0)
        return -1;

    const bool was_whole = log_progress_read(copying->lock).is_whole;
    if (copy(copying, false, err) < 0 && !(was_whole && order->are_deleted))
        return -1;

    const struct log_progress progress = log_progress_read(copying->lock);
    if (progress.has_gap)
        return error_set(err, "a part of the log of %s may have been rotated away unread",
                         copying->source);
    if (progress.is_unchecked && progress.longest_stream >= ROTATED_BYTES)
        return error_set(err,
                         "a part of the log of %s may have been rotated away, and its kubelet does "
                         "not list its files",
                         copying->source);
    return 0;
}

static int start_following(struct copying *copying, struct error *err)
{
    const int locked = lock_until(copying->lock, 0, err);
    if (locked <= 0 || (copying->order->is_urgent && copy(copying, false, err) < 0))
        return locked ? -1 : 0;

    const struct process_plan plan = {
        .fds = (const int[]){ -1, -1, -1, copying->lock },
        .fd_count = POSITION_FD + 1,
        .work = follow,
        .context = copying,
    };
    return process_fork(&plan, NULL, err) < 0 ? -1 : 0;
}

/* One container whose log is lost should not cost the others theirs. */
static int for_each(const struct output_order *order, const struct words *sources,
                    int (*act)(struct copying *, struct error *), struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < sources->count; i++) {
        struct error own;
        struct copying copying = { .order = order,
                                   .source = sources->items[i],
                                   .lock = open_position(order, sources->items[i], &own) };
        if (copying.lock < 0 || act(&copying, &own) < 0) {
            *err = own;
            result = -1;
        }
        file_close(&copying.lock);
    }
    return result;
}

int output_copy(const struct output_order *order, struct error *err)
{
    if (getuid() != 0 && getuid() != order->uid)
        return error_set(err, "only a pass that root runs can write another user's file");
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return error_sys(err, "cannot ignore SIGPIPE");
    if (order->first && empty_once(order, err) < 0)
        return -1;

    const int finished = for_each(order, &order->ended, finish, err);
    return for_each(order, &order->running, start_following, err) | finished;
}
