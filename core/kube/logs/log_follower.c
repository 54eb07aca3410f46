#include "core/kube/logs/log_follower.h"

#include <string.h>

#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/kube/logs/log_crossing.h"
#include "core/kube/logs/log_stream.h"

enum {
    ROTATION_MS = 10 * SECOND_MS,
    LOOK_MS = 3 * SECOND_MS,
    AFTER_OUTPUT_MS = ROTATION_MS + 2 * LOOK_MS, /* by when any rotation that it causes is seen */
    SMALL_BYTES = 512 * KIB,                     /* a log of this size is not rotated */
    LOOK_BYTES = 8 * MIB,                        /* the most that waits for a look */
    MOST_HELD = 20, /* each takes a kubectl here, and room on the node's disk */
};

#define YEAR_MS ((int64_t)365 * DAY * SECOND_MS)

static struct buf *gathered(struct log_reading *reading)
{
    return &reading->call.child.output;
}

static struct words command_with(const struct log_follower *follower, const char *parameter,
                                 struct pool *pool)
{
    struct words command = { 0 };
    words_extend(&command, pool, &follower->command);
    words_add(&command, pool, pool_printf(pool, "%s&%s", follower->url, parameter));
    return command;
}

static int open_reading(const struct log_follower *follower, struct log_reading *reading,
                        struct error *err)
{
    struct pool pool = { 0 };
    const struct words command = command_with(follower, "follow=true", &pool);
    *reading = (struct log_reading){ .opened = clock_ms() };
    const int result = kubectl_start(&reading->call, &command, NULL, YEAR_MS, err);
    pool_free(&pool);
    return result;
}

static int hold_current(struct log_follower *follower, struct error *err)
{
    struct log_reading reading;
    if (open_reading(follower, &reading, err) < 0)
        return -1;
    vec_push(&follower->held, reading);
    return 0;
}

static void drop_oldest(struct log_follower *follower)
{
    kubectl_stop(&follower->held.items->call);
    follower->held.count--;
    memmove(follower->held.items, follower->held.items + 1,
            follower->held.count * sizeof *follower->held.items);
}

/* Reads what a stream has, once it has something or the deadline has come. */
static void gather(struct log_reading *reading, int64_t deadline)
{
    if (!reading->call.running)
        return;
    reading->has_failed = child_await(&reading->call.child, deadline, &reading->failure) < 0 ||
                          kubectl_pump(&reading->call, &reading->failure) < 0;
    reading->call.running &= !reading->has_failed;
    if (!reading->first_stamp)
        reading->first_stamp =
            log_first_stamp(buf_text(gathered(reading)), gathered(reading)->length);
}

static void await_opening(struct log_reading *reading, size_t length)
{
    const int64_t deadline = clock_ms() + ROTATION_MS;
    while (reading->call.running && gathered(reading)->length < length && clock_ms() < deadline)
        gather(reading, deadline);
}

/* Holds the current file if it is new, and then returns 1. Each later file gets its opening. */
static int hold_if_new(struct log_follower *follower, const struct buf *opening, struct error *err)
{
    struct log_reading *newest = vec_last(&follower->held);
    const int64_t first_stamp = log_first_stamp(buf_text(opening), opening->length);
    if (first_stamp && !newest->first_stamp)
        await_opening(newest, opening->length);

    const bool is_new = first_stamp != newest->first_stamp;
    if (is_new && hold_current(follower, err) < 0)
        return -1;
    for (size_t i = 1; i < follower->held.count; i++)
        await_opening(&follower->held.items[i],
                      i + 1 == follower->held.count ? opening->length : LOG_OPENING_BYTES);
    return is_new;
}

/* Asks which file is current. Returns 1 if the kubelet has said, and 0 if not. */
static int look(struct log_follower *follower, struct error *err)
{
    struct pool pool = { 0 };
    struct buf opening = { 0 };
    const int64_t began = clock_ms();
    if (!vec_last(&follower->held)->first_stamp)
        gather(vec_last(&follower->held), 0);

    const struct words command =
        command_with(follower, pool_printf(&pool, "limitBytes=%d", LOG_OPENING_BYTES), &pool);
    const bool has_seen = kubectl_run(&command, NULL, ROTATION_MS, &opening, err) == 0;
    const int is_new = has_seen ? hold_if_new(follower, &opening, err) : 0;
    buf_free(&opening);
    pool_free(&pool);

    const bool is_late = clock_ms() - follower->last_look > ROTATION_MS;
    follower->has_gap |= is_late && (has_seen ? is_new > 0 : follower->held.count > 1);
    follower->next_look = began + LOOK_MS;
    if (has_seen)
        follower->last_look = began;
    return is_new < 0 ? -1 : has_seen;
}

/* The file was current when the first line that has come after `from` was written. */
static void note_output(struct log_follower *follower, const struct buf *text, size_t from)
{
    const char *end = text->data + text->length;
    const char *newline = memchr(text->data + from, '\n', text->length - from);
    const int64_t stamp = newline ? log_first_stamp(newline + 1, (size_t)(end - newline - 1)) : 0;
    const int64_t age_ms = stamp ? (clock_now() - stamp / STAMPS_PER_SECOND) * SECOND_MS : 0;
    const bool was_quiet = clock_ms() - follower->last_output > AFTER_OUTPUT_MS;
    if (!follower->is_large || was_quiet)
        follower->last_look = max64(follower->last_look, clock_ms() - max64(age_ms, 0));
    follower->last_output = clock_ms();
}

static void read_some(struct log_follower *follower, struct log_reading *reading, int64_t deadline)
{
    const size_t before = gathered(reading)->length;
    gather(reading, deadline);
    if (gathered(reading)->length > before)
        note_output(follower, gathered(reading), before);
}

static int64_t when_to_look(const struct log_follower *follower, struct log_reading *reading)
{
    const bool is_needed = gathered(reading)->length || follower->held.count > 1 ||
                           follower->next_look < follower->last_output + AFTER_OUTPUT_MS;
    return is_needed ? follower->next_look : NEVER;
}

static void read_until_look(struct log_follower *follower, struct log_reading *reading)
{
    do
        read_some(follower, reading, when_to_look(follower, reading));
    while (reading->call.running && gathered(reading)->length < LOOK_BYTES &&
           clock_ms() < when_to_look(follower, reading));
}

static int write_out(int fd, const char *text, size_t length, struct error *err)
{
    return file_write_all(fd, text, length) < 0
               ? error_sys(err, "cannot pass on what kubectl prints")
               : 0;
}

static int pass_on(struct log_reading *reading, size_t length, int fd, struct error *err)
{
    const int result = write_out(fd, buf_text(gathered(reading)), length, err);
    buf_drop_front(gathered(reading), length);
    return result;
}

static int outcome_of(const struct log_reading *reading, struct error *err)
{
    if (!reading->has_failed)
        return 0;
    *err = reading->failure;
    return -1;
}

/*
 * The first stream is passed on as it comes. What it has given is kept, for when it is read again.
 */
static int copy_small(struct log_follower *follower, int fd, struct error *err)
{
    follower->last_look = clock_ms();
    if (hold_current(follower, err) < 0)
        return -1;

    struct log_reading *reading = follower->held.items;
    const struct buf *text = gathered(reading);
    for (size_t passed = 0; reading->call.running; passed = text->length) {
        read_some(follower, reading, NEVER);
        follower->is_large = text->length > SMALL_BYTES;
        if (follower->is_large)
            return 1;
        if (write_out(fd, buf_text(text) + passed, text->length - passed, err) < 0)
            return -1;
    }
    return outcome_of(reading, err);
}

/* Copies the current file until it is replaced. A log that has ended may be gone before a look. */
static int copy_live(struct log_follower *follower, int fd, struct error *err)
{
    struct log_reading live;
    int result = open_reading(follower, &live, err);
    while (!result && live.call.running && follower->held.count == 1) {
        read_until_look(follower, &live);
        const int seen = look(follower, err);
        const bool is_sure = seen ? follower->held.count == 1 : !live.call.running;
        result = seen < 0 ? -1 : pass_on(&live, is_sure ? gathered(&live)->length : 0, fd, err);
        if (!seen && gathered(&live)->length >= LOOK_BYTES)
            break;
    }

    follower->has_lost_live = live.has_failed || live.call.running;
    kubectl_stop(&live.call);
    return result < 0 ? -1 : follower->has_lost_live || follower->held.count > 1;
}

static bool find_crossing(struct log_follower *follower, struct log_crossing *earliest)
{
    bool is_found = false;
    for (size_t i = 1; i < follower->held.count; i++) {
        struct log_crossing crossing;
        if (log_crossing_find(gathered(follower->held.items), gathered(&follower->held.items[i]),
                              &crossing) &&
            (!is_found || crossing.offset < earliest->offset)) {
            *earliest = crossing;
            is_found = true;
        }
    }
    return is_found;
}

/* Leaves the oldest file. With too many to hold, it leaves all but the newest. */
static void turn(struct log_follower *follower)
{
    const bool is_overrun = follower->held.count > MOST_HELD;
    follower->has_gap |= is_overrun;
    follower->has_lost_live = false;
    do
        drop_oldest(follower);
    while (is_overrun && follower->held.count > 1);
}

/* Copies the oldest file. At its end the stream crosses into a later one, ends, or falls silent. */
static int copy_held(struct log_follower *follower, int fd, int64_t *next_stamp, struct error *err)
{
    for (;;) {
        struct log_reading *reading = follower->held.items;
        read_until_look(follower, reading);
        const bool is_silent =
            follower->held.count > 1 &&
            clock_ms() - max64(reading->call.last_heard, reading[1].opened) > ROTATION_MS;
        if (look(follower, err) < 0)
            return -1;

        reading = follower->held.items;
        const size_t length = gathered(reading)->length;
        struct log_crossing end = { .offset = length, .is_doubtful = reading->has_failed };
        const bool is_over = find_crossing(follower, &end) || is_silent || !reading->call.running ||
                             follower->held.count > MOST_HELD;

        /* The last bytes may be the beginning of a crossing. */
        const bool may_cross = follower->held.count > 1 && reading[1].first_stamp;
        const size_t kept = may_cross ? (size_t)min64((int64_t)length, LOG_OPENING_BYTES) : 0;
        if (pass_on(reading, is_over ? end.offset : length - kept, fd, err) < 0)
            return -1;
        if (is_over && follower->held.count == 1)
            return outcome_of(reading, err);
        if (is_over) {
            follower->has_gap |= end.is_doubtful;
            turn(follower);
            *next_stamp = follower->held.items->first_stamp;
            return 1;
        }
    }
}

int log_follower_copy(struct log_follower *follower, int fd, int64_t *next_stamp, struct error *err)
{
    *next_stamp = 0;
    if (!follower->is_large)
        return copy_small(follower, fd, err);
    return follower->held.count == 1 && !follower->has_lost_live
               ? copy_live(follower, fd, err)
               : copy_held(follower, fd, next_stamp, err);
}

void log_follower_free(struct log_follower *follower)
{
    while (follower->held.count)
        drop_oldest(follower);
    vec_free(&follower->held);
}
