/*
 * The work is an owner task, which may wait for a disk for as long as it likes. This process frames
 * the archive and keeps talking meanwhile, so that silence can only mean a broken link.
 */
#include "core/host/staging/endpoint.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/base/processes/child.h"
#include "core/base/processes/watchlist.h"
#include "core/host/claims/room.h"
#include "core/host/staging/baseline.h"
#include "core/host/staging/items.h"
#include "core/host/supervisor/steps/owner_task.h"
#include "core/host/supervisor/supervisor.h"
#include "core/host/supervisor/wakeups.h"

enum { CHUNK_BYTES = 64 * KIB, HELD_BYTES = 4 * CHUNK_BYTES, BEAT_MS = 200 };
enum { SPARE_BLOCKS = 16 }; /* for the records and streams beside the inputs */

struct endpoint {
    const struct claims *claims;
    struct run_key key;
    const struct transfer *transfer;
    struct pool pool;
    bool sends, begun;
    int lock; /* at the run's host */
    struct owner_task task;
    int stream; /* to or from the owner task */
    struct buf in, out;
    int64_t owed;                      /* bytes of the archive that follow the last head */
    int64_t received;                  /* and all that have been announced */
    struct transfer_chunk own, others; /* the last word of each end */
    int64_t heard_at, next_beat;
    struct watchlist watchlist;
};

static int pack(const void *transfer, struct error *err)
{
    return transfer_items_pack(transfer, OWNER_TASK_STREAM, err);
}

static int unpack(const void *context, struct error *err)
{
    const struct transfer *transfer = context;
    if (transfer_items_unpack(transfer, OWNER_TASK_STREAM, OWNER_TASK_EXTRA, err) < 0)
        return -1;
    return transfer->at_run && transfer->baseline ? baseline_write(transfer, err) : 0;
}

static void say(struct endpoint *endpoint, struct transfer_chunk chunk)
{
    struct message message = message_of(MESSAGE_TRANSFER_CHUNK, (struct run_key){ 0 });
    message.as.chunk = chunk;
    message_write(&endpoint->out, &message);
    endpoint->next_beat = clock_ms() + BEAT_MS;
}

/* Whether the inputs would fit into the sandbox, if its disk had nothing else. */
static bool could_fit(const struct endpoint *endpoint)
{
    struct statvfs info;
    const char *sandbox = endpoint->transfer->watched;
    return sandbox && statvfs(sandbox, &info) == 0 &&
           (uint64_t)endpoint->received / info.f_frsize + SPARE_BLOCKS < info.f_blocks;
}

static void say_last(struct endpoint *endpoint, const struct error *problem)
{
    endpoint->own = (struct transfer_chunk){ .last = true };
    endpoint->own.problem = problem ? pool_text(&endpoint->pool, problem->text) : NULL;
    endpoint->own.only_missing = problem && endpoint->sends && problem->code == ENOENT;
    endpoint->own.no_directory = problem && endpoint->sends && problem->code == ENOTDIR;
    endpoint->own.no_room = problem && !endpoint->sends && endpoint->transfer->at_run &&
                            room_is_lacking(problem->code) && could_fit(endpoint);
    say(endpoint, endpoint->own);
}

/* Outputs wait while the submission host's own directory has no room for their receipts. */
static void say_unable(struct endpoint *endpoint, const struct error *problem)
{
    if (endpoint->transfer->at_run || !room_is_lacking(problem->code)) {
        say_last(endpoint, problem);
        return;
    }

    endpoint->own = (struct transfer_chunk){
        .last = true,
        .again = true,
        .problem = pool_printf(&endpoint->pool, "in %s, %s", endpoint->claims->path, problem->text),
    };
    say(endpoint, endpoint->own);
}

/* One for all the tasks of an attempt. It ages out with the tombstones. */
static int open_receipts(struct endpoint *endpoint, struct error *err)
{
    struct run_key whole = endpoint->key;
    whole.task = 0;
    return file_open(endpoint->claims->dir,
                     pool_printf(&endpoint->pool, CLAIMS_PAST "/%s.back", run_key_name(whole).text),
                     O_RDWR | O_CREAT | O_APPEND, 0600, err);
}

static int start_task(struct endpoint *endpoint, struct error *err)
{
    const struct transfer *transfer = endpoint->transfer;
    const struct start owner = { .uid = transfer->uid,
                                 .gid = transfer->gid,
                                 .gids = transfer->gids,
                                 .as_agent = transfer->as_agent,
                                 .payload.umask = transfer->umask };
    struct owner_task *task = &endpoint->task;

    *task = (struct owner_task){ .work = endpoint->sends ? pack : unpack,
                                 .context = transfer,
                                 .fds = { -1, -1 } };
    int result = child_pipe(&endpoint->stream, &task->fds[0], !endpoint->sends, err);
    if (!result && !endpoint->sends && !transfer->at_run)
        result = (task->fds[1] = open_receipts(endpoint, err)) < 0 ? -1 : 0;
    if (!result)
        result = owner_task_start(task, &owner, err);
    file_close(&task->fds[0]);
    file_close(&task->fds[1]);
    return result;
}

static int read_head(struct endpoint *endpoint, struct error *err)
{
    struct record_cursor cursor = record_cursor_of(&endpoint->in);
    struct record record;
    struct message message;
    int found = record_next(&cursor, &record, err);
    if (!found && endpoint->in.length < HELD_BYTES)
        return 0;
    if (found <= 0 || message_read(&message, &record, &endpoint->pool, err) < 0 ||
        message.type != MESSAGE_TRANSFER_CHUNK || message.as.chunk.length < 0 ||
        (message.as.chunk.length && (endpoint->sends || endpoint->others.last)))
        return error_set(err, "the other end of the transfer is garbled");

    const struct transfer_chunk *chunk = &message.as.chunk;
    endpoint->owed = chunk->length;
    endpoint->received += min64(chunk->length, INT32_MAX);
    if (chunk->last && !endpoint->others.last) {
        endpoint->others = *chunk;
        endpoint->others.problem =
            chunk->problem ? pool_text(&endpoint->pool, chunk->problem) : NULL;
    }

    buf_drop_front(&endpoint->in, (size_t)(cursor.at - endpoint->in.data));
    struct error failure;
    if (!endpoint->begun && !endpoint->others.again && start_task(endpoint, &failure) < 0)
        say_unable(endpoint, &failure);
    endpoint->begun = true;
    return 1;
}

/* What comes after the owner task has stopped reading is dropped. */
static int feed_owner_task(struct endpoint *endpoint)
{
    ssize_t count = min64(endpoint->owed, (int64_t)endpoint->in.length);
    ssize_t taken =
        endpoint->stream < 0 ? count : write(endpoint->stream, endpoint->in.data, (size_t)count);
    if (taken < 0 && errno != EAGAIN && errno != EINTR)
        file_close(&endpoint->stream);
    if (taken < 0)
        return endpoint->stream < 0;
    buf_drop_front(&endpoint->in, (size_t)taken);
    endpoint->owed -= taken;
    return 1;
}

static int take_input(struct endpoint *endpoint, struct error *err)
{
    int progress = 1;
    while (progress > 0 && endpoint->in.length)
        progress = endpoint->owed ? feed_owner_task(endpoint) : read_head(endpoint, err);
    if (!endpoint->sends && endpoint->others.last)
        file_close(&endpoint->stream);
    return progress < 0 ? -1 : 0;
}

static void drain_task(struct endpoint *endpoint)
{
    char chunk[CHUNK_BYTES];
    ssize_t count = read(endpoint->stream, chunk, sizeof chunk);
    if (count > 0) {
        say(endpoint, (struct transfer_chunk){ .length = count });
        buf_add(&endpoint->out, chunk, (size_t)count);
    } else if (!count || (errno != EAGAIN && errno != EINTR)) {
        file_close(&endpoint->stream);
    }
}

static int listen_to_link(struct endpoint *endpoint, struct error *err)
{
    ssize_t count = read(STDIN_FILENO, buf_reserve(&endpoint->in, CHUNK_BYTES), CHUNK_BYTES);
    if (!count || (count < 0 && errno != EAGAIN && errno != EINTR))
        return error_set(err, "the other end of the transfer has gone");
    buf_resize(&endpoint->in, endpoint->in.length + (size_t)max64(count, 0));
    endpoint->heard_at = clock_ms();
    return 0;
}

/* An end that has stopped listening may still have sent its last word. */
static void talk_to_link(struct endpoint *endpoint)
{
    ssize_t count = write(STDOUT_FILENO, endpoint->out.data, endpoint->out.length);
    if (count >= 0)
        buf_drop_front(&endpoint->out, (size_t)count);
    else if (errno != EAGAIN && errno != EINTR)
        buf_clear(&endpoint->out);
}

static int check_wanted(struct endpoint *endpoint, struct error *err)
{
    struct stat info;
    if (endpoint->in.length >= HELD_BYTES)
        endpoint->heard_at = clock_ms(); /* it is we who are not listening */
    if (clock_ms() > endpoint->heard_at + endpoint->transfer->silence_ms)
        return error_set(err, "the other end of the transfer has fallen silent");
    if (endpoint->lock >= 0 && (fstat(endpoint->lock, &info) < 0 || !info.st_nlink))
        return error_set(err, "the job no longer waits for the transfer");
    return 0;
}

static int turn(struct endpoint *endpoint, struct error *err)
{
    struct watchlist *list = &endpoint->watchlist;
    const bool drains = endpoint->sends && endpoint->out.length < HELD_BYTES;
    const bool feeds = endpoint->owed && endpoint->in.length;
    const bool awaits_outcome = endpoint->task.pid > 0 && endpoint->stream < 0;
    if (endpoint->in.length < HELD_BYTES)
        watchlist_add(list, STDIN_FILENO, POLLIN);
    if (endpoint->out.length)
        watchlist_add(list, STDOUT_FILENO, POLLOUT);
    if (drains || feeds)
        watchlist_add(list, endpoint->stream, drains ? POLLIN : POLLOUT);
    if (awaits_outcome)
        watchlist_add(list, endpoint->task.outcome, POLLIN);
    if (watchlist_wait(list, clock_ms() + BEAT_MS, err) < 0)
        return -1;

    if (watchlist_is_ready(list, STDOUT_FILENO))
        talk_to_link(endpoint);
    if (drains && watchlist_is_ready(list, endpoint->stream))
        drain_task(endpoint);
    if (awaits_outcome && watchlist_is_ready(list, endpoint->task.outcome)) {
        struct error problem;
        const bool failed = owner_task_finish(&endpoint->task, NEVER, &problem) < 0;
        say_last(endpoint, failed ? &problem : NULL);
    }
    if (endpoint->begun && !endpoint->out.length && clock_ms() >= endpoint->next_beat)
        say(endpoint, (struct transfer_chunk){ 0 });

    if (watchlist_is_ready(list, STDIN_FILENO) && listen_to_link(endpoint, err) < 0)
        return -1;
    return take_input(endpoint, err) < 0 ? -1 : check_wanted(endpoint, err);
}

static int read_claim(struct endpoint *endpoint, struct run_claim *claim, struct error *err)
{
    return claim_read(endpoint->claims, CLAIMS_LIVE, endpoint->key, claim, &endpoint->pool, err);
}

/* Another relay may be at it, or have been. */
static bool is_awaited(struct endpoint *endpoint)
{
    struct run_claim claim;
    struct error ignored;
    endpoint->lock =
        open(claim_file(endpoint->claims, endpoint->key, ENDPOINT_LOCK, &endpoint->pool),
             O_RDONLY | O_CLOEXEC);
    return endpoint->lock >= 0 && flock(endpoint->lock, LOCK_EX | LOCK_NB) == 0 &&
           read_claim(endpoint, &claim, &ignored) == 0 && claim.supervised &&
           claim.notice.wants == endpoint->transfer->direction &&
           (!claim.verdict.last || claim.verdict.again);
}

static int tell_supervisor(struct endpoint *endpoint, struct error *err)
{
    const struct transfer_chunk *sender = endpoint->sends ? &endpoint->own : &endpoint->others;
    const struct transfer_chunk *receiver = endpoint->sends ? &endpoint->others : &endpoint->own;
    bool senders = sender->problem && !(sender->only_missing && receiver->problem);
    struct message verdict = message_of(MESSAGE_TRANSFER_CHUNK, endpoint->key);
    if (endpoint->others.again)
        verdict.as.chunk = endpoint->others;
    else
        verdict.as.chunk = senders ? *sender : *receiver;

    struct run_claim claim;
    if (claims_lock(endpoint->claims, err) < 0)
        return -1;

    int result = read_claim(endpoint, &claim, err);
    if (!result && claim.supervised && claim.running.pid > 1) {
        result = claim_append(endpoint->claims, &claim, &verdict, err);
        (void)kill((pid_t)claim.running.pid, SIGNAL_NEW_ORDER);
    }

    claims_unlock(endpoint->claims);
    return result;
}

/* The run's host ends it, by hanging up, once it has heard all. */
static int carry(struct endpoint *endpoint, struct error *err)
{
    if (endpoint->transfer->at_run && !is_awaited(endpoint)) {
        say(endpoint, (struct transfer_chunk){ .last = true });
        return file_write_all(STDOUT_FILENO, endpoint->out.data, endpoint->out.length) < 0
                   ? error_sys(err, "cannot answer the relay")
                   : 0;
    }

    say(endpoint, (struct transfer_chunk){ 0 });
    if (fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK) < 0)
        return error_sys(err, "cannot set up the stream");

    while (!endpoint->transfer->at_run ||
           !(endpoint->others.again || (endpoint->own.last && endpoint->others.last)))
        if (turn(endpoint, err) < 0)
            return endpoint->own.last && !endpoint->transfer->at_run ? 0 : -1;
    return tell_supervisor(endpoint, err);
}

static bool is_complete(const struct transfer *transfer)
{
    const struct transfer_items *items = &transfer->items;
    for (size_t i = 0; i < items->to.count; i++)
        if (*items->to.items[i] != '/')
            return false;
    return transfer->direction && items->from.count == items->to.count &&
           items->how.count == items->to.count && !transfer->baseline == !transfer->watched;
}

int endpoint_serve(const struct claims *claims, const struct message *message, struct error *err)
{
    const struct transfer *transfer = &message->as.transfer;
    struct endpoint endpoint = {
        .claims = claims,
        .key = message->key,
        .transfer = transfer,
        .lock = -1,
        .stream = -1,
        .sends = transfer->at_run == (transfer->direction == STAGE_OUT),
        .heard_at = clock_ms(),
    };
    int result = is_complete(transfer) ? carry(&endpoint, err)
                                       : error_set(err, "the transfer is incomplete");

    /* The owner task now finds its stream cut, and tidies up. One that may be appending is left to
     * it.
     */
    file_close(&endpoint.stream);
    if (endpoint.task.pid > 0 && transfer->at_run)
        (void)owner_task_finish(&endpoint.task, clock_ms() + SECOND_MS, &(struct error){ 0 });
    file_close(&endpoint.lock);
    buf_free(&endpoint.in);
    buf_free(&endpoint.out);
    watchlist_free(&endpoint.watchlist);
    pool_free(&endpoint.pool);
    return result;
}
