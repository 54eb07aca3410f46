#include "core/kube/logs/output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/base/files/filelock.h"
#include "core/base/processes/process.h"
#include "core/kube/feed.h"
#include "core/kube/logs/log_follower.h"
#include "core/kube/logs/log_stream.h"

const struct field output_order_fields[] = {
    FIELD(struct output_order, command),     FIELD(struct output_order, pods),
    FIELD(struct output_order, ended),       FIELD(struct output_order, running),
    FIELD(struct output_order, is_urgent),   FIELD(struct output_order, are_deleted),
    FIELD(struct output_order, positions),   FIELD(struct output_order, spool_owner),
    FIELD(struct output_order, spool_group), FIELD(struct output_order, patience_ms),
    FIELD(struct output_order, uid),         FIELD(struct output_order, gids),
    FIELD(struct output_order, umask),       FIELD(struct output_order, path),
    FIELD(struct output_order, first),       { 0 },
};

/* The descriptors of a process that writes, or that follows. */
enum { POSITION_FD = 3, LOG_FD = 4 };
enum { LOCK_POLL_MS = 50 };

/* A container's file in the spool. It is of one size, and is written in place. */
struct progress {
    struct log_position position;
    int64_t pieces;   /* that have been read, so that reading a file again is seen to get on */
    int64_t is_whole; /* the last reading went on until the log ended */
    int64_t has_gap;  /* the kubelet may have dropped lines that nothing had read */
};

struct copying {
    const struct output_order *order;
    const char *source;
    int lock;
    struct log_follower *follower; /* NULL if only what the log has now is to be copied */
    int64_t next_stamp;            /* of the first line of the file that the follower goes on to */
    bool is_renewed;               /* the reading before it has only just stopped */
};

static struct progress read_progress(int fd)
{
    struct progress progress = { 0 };
    return pread(fd, &progress, sizeof progress, 0) == sizeof progress ? progress
                                                                       : (struct progress){ 0 };
}

static int write_progress(int fd, const struct progress *progress, struct error *err)
{
    return file_write_at(fd, progress, sizeof *progress, 0) < 0
               ? error_sys(err, "cannot note how far a log has been copied")
               : 0;
}

static int open_output(const struct output_order *order, int flags, struct error *err)
{
    umask((mode_t)order->umask);
    return file_open_output(order->path, flags, 0666, err);
}

static int empty_output(const void *context, struct error *err)
{
    const struct copying *copying = context;
    const int fd = open_output(copying->order, O_TRUNC, err);
    if (fd < 0)
        return -1;
    return close(fd) < 0 ? error_sys(err, "cannot write %s", copying->order->path)
                         : write_progress(POSITION_FD, &(struct progress){ .is_whole = true }, err);
}

static int write_log(const void *context, struct error *err)
{
    const struct copying *copying = context;
    const int fd = open_output(copying->order, O_APPEND, err);
    struct progress progress = read_progress(POSITION_FD);
    const bool was_cut_off = !progress.is_whole && !copying->is_renewed;
    struct log_stream stream = log_stream_from(progress.position);
    struct buf text = { 0 };
    char chunk[64 * KIB];
    ssize_t count = 0;
    int result = fd < 0 ? -1 : 0;

    while (!result && (count = read(LOG_FD, chunk, sizeof chunk)) > 0) {
        buf_clear(&text);
        log_stream_take(&stream, chunk, (size_t)count, &text);
        progress.pieces++;
        if (text.length) {
            progress.position = stream.passed;
            progress.is_whole = false;
            progress.has_gap |= was_cut_off && !stream.has_caught_up;
            stream.has_caught_up = true;
        }
        result = file_write_all(fd, text.data, text.length) < 0
                     ? error_sys(err, "cannot write %s", copying->order->path)
                     : write_progress(POSITION_FD, &progress, err);
    }

    buf_free(&text);
    return !result && (count || close(fd) < 0)
               ? error_sys(err, "cannot write %s", copying->order->path)
               : result;
}

/* kubectl needs our credentials and the file its owner's, so a second process writes. */
static pid_t start_writer(const struct copying *copying, process_function *work, int log,
                          int *report, struct error *err)
{
    const struct identity owner = identity_recorded(copying->order->uid, copying->order->gids);
    const struct process_plan plan = {
        .fds = (const int[]){ -1, -1, -1, copying->lock, log },
        .fd_count = LOG_FD + 1,
        .user = getuid() == 0 ? &owner : NULL,
        .work = work,
        .context = copying,
    };
    return process_fork(&plan, report, err);
}

static int await_writer(const struct copying *copying, pid_t writer, int *report, struct error *err)
{
    if (writer < 0)
        return -1;
    if (waitpid(writer, NULL, 0) < 0)
        return error_sys(err, "cannot wait");

    const struct process_report written = process_take_report(report);
    if (written.outcome == PROCESS_SILENT)
        return error_set(err, "the process that writes %s was killed", copying->order->path);
    if (written.outcome == PROCESS_SUCCEEDED)
        return 0;
    *err = written.err;
    return -1;
}

static const char *log_url(const struct copying *copying, struct pool *pool)
{
    return path_join(pool, copying->order->pods,
                     text_replace(copying->source, "/", "/log?timestamps=true&container=", pool));
}

static int fetch(struct copying *copying, int into, struct error *err)
{
    if (copying->follower)
        return log_follower_copy(copying->follower, into, &copying->next_stamp, err);

    struct pool pool = { 0 };
    const struct progress progress = read_progress(copying->lock);
    const int64_t since = log_since(&progress.position);
    struct words command = { 0 };
    words_extend(&command, &pool, &copying->order->command);
    words_add(&command, &pool,
              pool_printf(&pool, "%s%s%s", log_url(copying, &pool), since ? "&sinceTime=" : "",
                          since ? api_time_label(since).text : ""));
    const int result = kubectl_stream(&command, copying->order->patience_ms, into, err);
    pool_free(&pool);
    return result;
}

/* Copies one stream. Returns 1 if the follower has another. */
static int copy(struct copying *copying, struct error *err)
{
    int log[2];
    int report = -1;
    if (pipe2(log, O_CLOEXEC) < 0)
        return error_sys(err, "cannot start a writer");

    const pid_t writer = start_writer(copying, write_log, log[0], &report, err);
    file_close(&log[0]);
    const int fetched = writer < 0 ? -1 : fetch(copying, log[1], err);
    file_close(&log[1]);
    if (await_writer(copying, writer, &report, err) < 0)
        return -1;
    if (!copying->follower)
        return fetched;

    struct progress progress = read_progress(copying->lock);
    progress.is_whole = !fetched;
    progress.has_gap |= copying->follower->has_gap;
    if (fetched > 0 && copying->next_stamp)
        progress.position = (struct log_position){ .stamp = copying->next_stamp, .ordinal = 1 };
    return write_progress(copying->lock, &progress, err) < 0 ? -1 : fetched;
}

static int follow(const void *context, struct error *err)
{
    struct copying copying = *(const struct copying *)context;
    if (setsid() < 0 || chdir("/") < 0 || fcntl(POSITION_FD, F_SETFD, FD_CLOEXEC) < 0)
        return error_sys(err, "cannot leave the pass");

    struct pool pool = { 0 };
    struct log_follower follower = { .command = copying.order->command,
                                     .url = log_url(&copying, &pool) };
    copying.lock = POSITION_FD;
    copying.follower = &follower;
    int result = 1;
    for (; result > 0; copying.is_renewed = true)
        result = copy(&copying, err);
    log_follower_free(&follower);
    pool_free(&pool);
    return result;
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
    struct copying copying = { .order = order,
                               .lock = open_position(
                                   order, pool_printf(&pool, "%s/.emptied", order->first), err) };
    int report = -1;
    int result = copying.lock < 0 ? -1 : lock_until(copying.lock, NEVER, err);
    if (result > 0 && !read_progress(copying.lock).is_whole)
        result = await_writer(&copying, start_writer(&copying, empty_output, -1, &report, err),
                              &report, err);
    file_close(&copying.lock);
    pool_free(&pool);
    return result < 0 ? -1 : 0;
}

/* A follower may still have far to go, and is waited for as long as it gets on. */
static int finish(struct copying *copying, struct error *err)
{
    const struct output_order *order = copying->order;
    int locked = 0;
    for (struct progress last = { .position.stamp = -1 }; !locked;) {
        const struct progress now = read_progress(copying->lock);
        if (!memcmp(&now, &last, sizeof now))
            return error_set(err, "the copying of the log of %s is stuck", copying->source);
        last = now;
        locked = lock_until(copying->lock, clock_ms() + order->patience_ms / 2, err);
        if (file_write_text(STDOUT_FILENO, ".") < 0) /* The pass gives up on a silent call. */
            return error_sys(err, "the pass has gone");
    }
    if (locked < 0)
        return -1;

    const bool was_whole = read_progress(copying->lock).is_whole;
    if (copy(copying, err) < 0 && !(was_whole && order->are_deleted))
        return -1;
    return read_progress(copying->lock).has_gap
               ? error_set(err, "a part of the log of %s may have been rotated away unread",
                           copying->source)
               : 0;
}

static int start_following(struct copying *copying, struct error *err)
{
    const int locked = lock_until(copying->lock, 0, err);
    if (locked <= 0 || (copying->order->is_urgent && copy(copying, err) < 0))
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
