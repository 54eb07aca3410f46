#include "core/policy/rules/holds/reservations.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/model/hardware/hardware.h"
#include "core/policy/rules/rule.h"

struct period reservation_occurrence(const struct reservation *reservation, int64_t when)
{
    struct period period = {
        .from = max64(reservation->begin, when),
        .until = reservation->end ? reservation->end : NEVER,
    };
    struct pool pool = { 0 };
    struct windows windows = { 0 };

    if (reservation->window &&
        value_windows(&windows, reservation->window, &pool, &(struct error){ 0 }) == 0) {
        if (!windows_open(&windows, period.from))
            period.from = windows_next_change(&windows, period.from);
        if (period.from != NEVER)
            period.until = min64(period.until, windows_next_change(&windows, period.from));
    }
    pool_free(&pool);
    return period.from < period.until ? period : (struct period){ .from = NEVER, .until = NEVER };
}

int64_t reservation_slots(const struct reservation *reservation, const char *host)
{
    for (const char *at = reservation->hosts; at && *(at += strspn(at, " "));
         at += strcspn(at, " ")) {
        const char *rest = text_after(at, host);
        if (rest && *rest == ':')
            return strtoll(rest + 1, NULL, 10);
    }
    return 0;
}

/* The part of `total` that goes with these slots of the host, rounded down. */
static int64_t in_proportion(int64_t total, const struct host *host, int64_t slots)
{
    int64_t all = host_size(host);
    if (total <= 0 || slots >= all)
        return max64(total, 0);
    return total / all * slots + total % all * slots / all;
}

struct host_amounts reservation_secures(const struct reservation *reservation,
                                        const struct host *host, int64_t slots)
{
    struct host_amounts secured = { slots, reservation->memory, reservation->gpus };
    if (host_is_node(host)) {
        secured.slots = in_proportion(host_slots(host), host, slots);
        secured.milli_cpus = min64(slots * 1000, host_milli_size(host));
    }
    if (!secured.memory)
        secured.memory = in_proportion(host_memory(host), host, slots);
    if (!secured.gpus)
        secured.gpus = in_proportion(host_gpu_count(host), host, slots);
    return secured;
}

int64_t reservation_guarded_from(const struct reservation *reservation, int64_t begins)
{
    int64_t idle_since = begins - (int64_t)2 * DAY;
    for (struct period earlier = reservation_occurrence(reservation, idle_since);
         earlier.until <= begins; earlier = reservation_occurrence(reservation, idle_since))
        idle_since = earlier.until;
    return begins - (begins - idle_since) / 2;
}

const struct reservation *reservation_of(const struct scheduler *scheduler,
                                         const struct shape *shape)
{
    if (!shape->reservation)
        return NULL;

    const struct reservation *reservation =
        state_fact(scheduler->state, EVENT_RESERVATION, shape->reservation);
    return reservation && (!reservation->end || reservation->end > scheduler->now) ? reservation
                                                                                   : NULL;
}

/* Removes the reservations that are over, and asks for a pass when another begins or ends. */
static void begin_round(struct scheduler *scheduler)
{
    const struct fact_list *reservations = &scheduler->state->facts[EVENT_RESERVATION];
    for (size_t i = 0; i < reservations->all.count; i++) {
        const struct reservation *reservation =
            (const struct reservation *)reservations->all.items[i];
        if (reservation->fact.gone)
            continue;

        const struct period next = reservation_occurrence(reservation, scheduler->now);
        if (next.from == NEVER && scheduler->mode == MODE_DISPATCH) {
            struct event event = event_of(EVENT_RESERVATION);
            event.as.fact = (struct fact){ .name = reservation->fact.name, .gone = true };
            ledger_emit(scheduler->ledger, &event);
        }
        if (scheduler->state->unfinished)
            wake_by(scheduler, next.from > scheduler->now ? next.from : next.until);
    }
}

static struct obstacle find_obstacle(struct bucket *bucket)
{
    const struct scheduler *scheduler = bucket->scheduler;
    if (!bucket->shape->reservation)
        return (struct obstacle){ .kind = OBSTACLE_NONE };

    const struct reservation *reservation = reservation_of(scheduler, bucket->shape);
    int64_t begins = reservation ? reservation_occurrence(reservation, scheduler->now).from : NEVER;
    if (begins == NEVER)
        return (struct obstacle){ .kind = OBSTACLE_NO_RESERVATION };
    if (begins > scheduler->now)
        return (struct obstacle){ .kind = OBSTACLE_RESERVATION, .until = begins };
    return (struct obstacle){ .kind = OBSTACLE_NONE };
}

static void describe_obstacle(const struct bucket *bucket, const struct obstacle *obstacle,
                              struct buf *out)
{
    const char *name = bucket->shape->reservation;
    if (obstacle->kind == OBSTACLE_NO_RESERVATION)
        buf_printf(out, "its reservation %s is over; see `weir modify --unset reservation`", name);
    else
        buf_printf(out, "its reservation %s is not in force until %s", name,
                   label_time(obstacle->until).text);
}

const struct rule_kind reservations_rule = {
    .begin_round = begin_round,
    .obstacle = find_obstacle,
    .describe_obstacle = describe_obstacle,
};

/* Windows repeat every week, so two weeks from when both exist show every overlap. */
static bool overlap(const struct reservation *a, const struct reservation *b, int64_t now)
{
    int64_t at = max64(now, max64(a->begin, b->begin));
    for (int64_t until = at + (int64_t)15 * DAY; at < until;) {
        const struct period first = reservation_occurrence(a, at);
        const struct period second = reservation_occurrence(b, at);
        if (max64(first.from, second.from) < min64(first.until, second.until))
            return true;
        at = min64(first.until, second.until);
    }
    return false;
}

/* What the other reservations that overlap this one leave. Its slots are those of host_size. */
static struct host_amounts unreserved(const struct state *state, const struct host *host,
                                      const struct reservation *reservation, int64_t now)
{
    const struct fact_list *all = &state->facts[EVENT_RESERVATION];
    struct host_amounts left = { 0 };
    if (host->conf)
        left = (struct host_amounts){ host_size(host), host_memory(host), host_gpu_count(host) };

    for (size_t i = 0; i < all->all.count; i++) {
        const struct reservation *other = (const struct reservation *)all->all.items[i];
        int64_t slots = other->fact.gone ? 0 : reservation_slots(other, host_name(host));
        if (!slots || !overlap(reservation, other, now))
            continue;

        const struct host_amounts taken = reservation_secures(other, host, slots);
        left.slots -= slots;
        left.memory -= taken.memory;
        left.gpus -= taken.gpus;
    }
    return (struct host_amounts){ max64(left.slots, 0), max64(left.memory, 0),
                                  max64(left.gpus, 0) };
}

int64_t reservable_slots(const struct state *state, const struct host *host,
                         const struct reservation *reservation, int64_t now)
{
    return unreserved(state, host, reservation, now).slots;
}

int reservation_check_host(const struct state *state, const struct host *host,
                           const struct reservation *reservation, int64_t slots, int64_t now,
                           struct error *err)
{
    const struct host_status *status = &host->status;
    const char *name = host_name(host);
    if (!reservation->maintenance && (status->closed || status->node.barred))
        return error_set(err, "%s is closed", name);
    if (!reservation->maintenance && (status->unreachable || status->dir_trouble))
        return error_set(err, "%s can take no jobs: %s", name,
                         status->unreachable ? status->unreachable : status->dir_trouble);

    const struct host_amounts left = unreserved(state, host, reservation, now);
    const struct host_amounts wanted = reservation_secures(reservation, host, slots);
    if (slots > left.slots)
        return error_set(err, "%s has only %" PRId64 " unreserved slot%s then", name, left.slots,
                         plural(left.slots));
    if (wanted.memory > left.memory)
        return error_set(err, "%s has only %s of unreserved memory then, and not %s", name,
                         label_memory(left.memory).text, label_memory(wanted.memory).text);
    if (wanted.gpus > left.gpus)
        return error_set(err, "%s has only %" PRId64 " unreserved GPU%s then", name, left.gpus,
                         plural(left.gpus));
    return 0;
}

static int check_times(const struct reservation *reservation, int64_t now, struct pool *pool,
                       struct error *err)
{
    if (reservation->window &&
        value_windows(&(struct windows){ 0 }, reservation->window, pool, err) < 0)
        return -1;
    if (!reservation->window && !reservation->end)
        return error_set(err, "a reservation needs an end or a window");
    if (reservation->begin < 0 || max64(reservation->begin, reservation->end) > (int64_t)1 << 38 ||
        reservation_occurrence(reservation, now).from == NEVER)
        return error_set(err, "the reservation would never be in force");
    return 0;
}

int reservation_check(const struct state *state, const struct reservation *reservation, int64_t now,
                      struct pool *pool, struct error *err)
{
    const struct job_shares *shares = shares_parse(reservation->hosts, pool);
    if (check_times(reservation, now, pool, err) < 0)
        return -1;
    if (!shares || !reservation->users)
        return error_set(err, "a reservation needs users, hosts and slots");
    if (reservation->memory < 0 || reservation->gpus < 0)
        return error_set(err, "a reservation's memory and GPUs cannot be negative");

    for (size_t i = 0; i < shares->count; i++) {
        const struct job_share *share = &shares->items[i];
        if (share->slots < 1 || share->slots > MAX_SLOTS)
            return error_set(err, "a reservation needs 1 to %d slots on each host", MAX_SLOTS);

        const struct host *host = state_fact(state, EVENT_HOST, share->host);
        if (!host)
            return error_refuse(err, ERROR_NO_SUCH_HOST, share->host, "no such host '%.200s'",
                                share->host);
        if (reservation_check_host(state, host, reservation, share->slots, now, err) < 0)
            return -1;
    }
    return 0;
}
