#include "core/kube/logs/log_follower.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/kube/feed.h"
#include "core/kube/logs/log_stream.h"

enum {
    LISTING_MS = 3 * SECOND_MS, /* a kubelet rotates a log at most every ten seconds */
    LISTING_TRIES = 2,
    FLUSH_MS = 1 * SECOND_MS,     /* for the runtime to finish a file, once it has made the next */
    SMALL_BYTES = 512 * KIB,      /* a file of this size is not rotated */
    MOST_WAITING_BYTES = 8 * MIB, /* for a listing */
    MOST_HELD = 20,               /* each takes a kubectl here, and room on the node's disk */
    FILE_TRIES = 3,
};

#define YEAR_MS ((int64_t)365 * DAY * SECOND_MS)

static struct words command_for(const struct log_follower *follower, const char *url,
                                struct pool *pool)
{
    struct words command = { 0 };
    words_extend(&command, pool, &follower->command);
    words_add(&command, pool, url);
    return command;
}

/* Returns whether it has answered. */
static bool ask_kubelet(const struct log_follower *follower, const char *path, struct buf *answer)
{
    struct pool pool = { 0 };
    struct error ignored;
    const struct words command =
        command_for(follower, pool_printf(&pool, "%s%s", follower->node, path), &pool);
    buf_clear(answer);
    const int result = kubectl_run(&command, NULL, follower->patience_ms / 2, answer, &ignored);
    pool_free(&pool);
    return result == 0;
}

/* Returns how many closed files of a log the kubelet keeps; 0 if it does not say. */
static int64_t files_kept(const struct log_follower *follower)
{
    struct buf answer = { 0 };
    json_t *settings =
        ask_kubelet(follower, "/configz", &answer) ? json_loads(buf_text(&answer), 0, NULL) : NULL;
    const int64_t all =
        json_integer_value(json_path(settings, "kubeletconfig.containerLogMaxFiles"));
    json_decref(settings);
    buf_free(&answer);
    return max64(all - 1, 0);
}

static int hold(struct log_follower *follower, const struct log_file *file, bool may_follow_gap,
                struct pool *pool, struct error *err)
{
    const struct words command = command_for(
        follower, pool_printf(pool, "%s%s%s", follower->node, follower->folder, file->name), pool);
    struct held_file held = { .key = file->key, .may_follow_gap = may_follow_gap };
    if (kubectl_start(&held.call, &command, NULL, follower->patience_ms, err) < 0)
        return -1;
    vec_push(&follower->held, held);
    return 0;
}

static int hold_new(struct log_follower *follower, const struct log_files *closed,
                    struct pool *pool, struct error *err)
{
    const struct log_file_key known =
        follower->held.count ? vec_last(&follower->held)->key : follower->copied;
    size_t first = 0;
    while (first < closed->count && log_file_compare(closed->items[first].key, known) <= 0)
        first++;
    follower->lacks_run |= first == closed->count && log_file_skips_run(known, closed->current);
    if (first == closed->count || follower->held.count == MOST_HELD)
        return 0;

    (void)poll(NULL, 0, FLUSH_MS);
    const bool may_follow_gap =
        !first && (int64_t)closed->count + closed->is_rotating >= files_kept(follower);
    for (size_t i = first; i < closed->count && follower->held.count < MOST_HELD; i++) {
        const struct log_file *file = &closed->items[i];
        const bool is_doubted =
            i == first && (may_follow_gap || log_file_skips_run(known, file->key));
        if (hold(follower, file, is_doubted, pool, err) < 0)
            return -1;
    }
    return 0;
}

/* Holds the files that have been closed. If the kubelet does not list them, that is only noted. */
static int list_files(struct log_follower *follower, struct error *err)
{
    struct pool pool = { 0 };
    struct buf listing = { 0 };
    int result = 0;
    follower->next_listing = clock_ms() + LISTING_MS;
    follower->is_blind = true;
    for (int tries = 0; !result && follower->is_blind && tries < LISTING_TRIES; tries++) {
        follower->is_blind = !ask_kubelet(follower, follower->folder, &listing);
        if (!follower->follows && file_write_text(STDOUT_FILENO, ".") < 0)
            result = error_sys(err, "the pass has gone");
    }

    const struct log_files closed = log_files_closed(buf_text(&listing), &pool);
    if (!result && !follower->is_blind)
        result = hold_new(follower, &closed, &pool, err);
    buf_free(&listing);
    pool_free(&pool);
    return result;
}

/* Reads until there are `bytes`, or until the deadline. Returns as kubectl_pump does. */
static int gather(struct kubectl_call *call, size_t bytes, int64_t deadline, struct error *err)
{
    int state = 1;
    while (state > 0 && call->child.output.length < bytes && clock_ms() < deadline)
        state = child_await(&call->child, min64(deadline, call->last_heard + call->patience_ms),
                            err) < 0
                    ? -1
                    : kubectl_pump(call, err);
    return state;
}

static int pass_on(struct buf *text, size_t length, int fd, struct error *err)
{
    if (file_write_all(fd, buf_text(text), length) < 0)
        return error_sys(err, "cannot pass on what kubectl prints");
    buf_drop_front(text, length);
    return 0;
}

static int open_current(const struct log_follower *follower, int64_t since,
                        struct kubectl_call *call, struct error *err)
{
    struct pool pool = { 0 };
    const char *choice =
        since ? pool_printf(&pool, "&sinceTime=%s", api_time_label(since).text) : "";
    const struct words command = command_for(
        follower,
        pool_printf(&pool, "%s%s", follower->url, follower->follows ? "&follow=true" : choice),
        &pool);
    const int result = kubectl_start(call, &command, NULL,
                                     follower->follows ? YEAR_MS : follower->patience_ms, err);
    pool_free(&pool);
    return result;
}

/*
 * A stream that is followed begins at the start of a file. Once a listing has shown which file that
 * is, no more are needed while it is small.
 */
static int copy_current(struct log_follower *follower, struct kubectl_call *call, int fd,
                        struct error *err)
{
    struct buf *text = &call->child.output;
    size_t passed = 0;
    int state = 1;
    follower->next_listing = clock_ms() + (follower->follows ? 0 : LISTING_MS);
    for (int64_t deadline = clock_ms() + LISTING_MS; state > 0; deadline = NEVER) {
        state = gather(call, text->length + 1, deadline, err);
        if (!follower->follows || !passed || passed + text->length > SMALL_BYTES) {
            if (state > 0 && (passed || !follower->follows))
                state = gather(call, MOST_WAITING_BYTES, follower->next_listing, err);
            if (list_files(follower, err) < 0)
                return -1;
            if (follower->held.count)
                return 1;
        }

        const size_t length = state ? log_whole_lines(buf_text(text), text->length) : text->length;
        passed += length;
        if (pass_on(text, length, fd, err) < 0)
            return -1;
    }
    return state;
}

static void drop_oldest(struct log_follower *follower)
{
    kubectl_stop(&follower->held.items->call);
    follower->held.count--;
    memmove(follower->held.items, follower->held.items + 1,
            follower->held.count * sizeof *follower->held.items);
}

/* A file that cannot be read may have been compressed meanwhile, so all are looked for again. */
static int copy_oldest(struct log_follower *follower, int fd, struct error *err)
{
    int state = 1;
    while (state > 0) {
        struct kubectl_call *call = &follower->held.items->call;
        state = gather(call, 1, follower->next_listing, err);
        if (pass_on(&call->child.output, call->child.output.length, fd, err) < 0 ||
            (clock_ms() >= follower->next_listing && list_files(follower, err) < 0))
            return -1;
    }

    follower->failures = state ? follower->failures + 1 : 0;
    if (!state)
        follower->copied = follower->held.items->key;
    do
        drop_oldest(follower);
    while (state && follower->held.count);
    return follower->failures < FILE_TRIES ? 1 : -1;
}

const struct held_file *log_follower_file(const struct log_follower *follower)
{
    return follower->held.count ? follower->held.items : NULL;
}

int log_follower_copy(struct log_follower *follower, int64_t since, int fd, struct error *err)
{
    if (follower->held.count)
        return copy_oldest(follower, fd, err);

    struct kubectl_call call = { 0 };
    const int result =
        open_current(follower, since, &call, err) < 0 ? -1 : copy_current(follower, &call, fd, err);
    kubectl_stop(&call);
    return result;
}

void log_follower_free(struct log_follower *follower)
{
    while (follower->held.count)
        drop_oldest(follower);
    vec_free(&follower->held);
}
