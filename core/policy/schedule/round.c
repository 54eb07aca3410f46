#include "core/policy/schedule/round.h"

#include "core/policy/order/fairshare.h"
#include "core/policy/order/lanes.h"
#include "core/policy/order/rank.h"
#include "core/policy/order/service.h"
#include "core/policy/order/waiting.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/schedule/running/overload.h"
#include "core/policy/schedule/running/resume.h"
#include "core/policy/schedule/running/suspension.h"
#include "core/policy/schedule/serve.h"
#include "core/policy/schedule/waking.h"

static struct obstacle cluster_obstacle(const struct scheduler *scheduler)
{
    if (scheduler->state->cluster->paused)
        return (struct obstacle){ .kind = OBSTACLE_PAUSED };

    for (size_t i = 0;
         scheduler->state->cluster->restored_before && i < scheduler->host_states.count; i++) {
        const struct host *host = scheduler->host_states.items[i]->host;
        if (host->status.awaited)
            return (struct obstacle){ .kind = OBSTACLE_RESTORE, .host = host };
    }
    return (struct obstacle){ .kind = OBSTACLE_NONE };
}

static struct obstacle queue_obstacle(struct scheduler *scheduler, const struct queue_conf *queue)
{
    if (scheduler->obstacle.kind)
        return scheduler->obstacle;
    if (!queue)
        return (struct obstacle){ .kind = OBSTACLE_NO_QUEUE };
    if (state_queue(scheduler->state, queue).inactive)
        return (struct obstacle){ .kind = OBSTACLE_INACTIVE };
    if (queue_in_window(queue, scheduler->now))
        return (struct obstacle){ .kind = OBSTACLE_NONE };

    return (struct obstacle){ .kind = OBSTACLE_WINDOW,
                              .until = queue_next_window_change(queue, scheduler->now) };
}

static void open_queue(struct scheduler *scheduler, struct queue_state *queue_state)
{
    queue_state->reserved = false;
    queue_state->plans = queue_state->failures = queue_state->passed = queue_state->worded = 0;
    if (!queue_state->lanes.count)
        return;

    queue_state->obstacle = queue_obstacle(scheduler, queue_state->conf);
    queue_state->run_window_closes =
        queue_state->conf ? windows_next_change(&queue_state->conf->run_window, scheduler->now)
                          : NEVER;
}

static void begin_round(struct scheduler *scheduler)
{
    const struct state *state = scheduler->state;
    scheduler->round++;
    scheduler->started = scheduler->wording_effort = 0;
    scheduler->preemptors.count = 0;
    note_change(scheduler, true);
    waitings_refresh(scheduler);
    rules_begin_round(scheduler);

    if (scheduler->mode == MODE_DISPATCH && !state->cluster->sealed) {
        windows_enforce(scheduler);
        load_enforce(scheduler);
        suspended_give_up_slots(scheduler);
        waitings_refresh(scheduler);
    }
    hold_for_suspended(scheduler);

    scheduler->obstacle = cluster_obstacle(scheduler);
    scheduler->outlook.awaits_reports |= scheduler->obstacle.kind == OBSTACLE_RESTORE;
    for (size_t i = 0; i < scheduler->queue_states.count; i++)
        open_queue(scheduler, scheduler->queue_states.items[i]);
    open_queue(scheduler, scheduler->no_queue);
    scheduler->newly_ready = false;
}

/* The class's best lane in the highest queue that has one; or NULL. */
static struct lane *first_of_class(const struct scheduler *scheduler, const struct class_use *class)
{
    struct lane *best = NULL;
    for (size_t i = 0; !best && i < scheduler->queue_states.count; i++) {
        const struct queue_state *queue_state = scheduler->queue_states.items[i];
        for (size_t j = 0; j < queue_state->lanes.count; j++) {
            struct lane *lane = queue_state->lanes.items[j];
            if (lane->sample->class != class || !lane_next(lane) || lane_is_too_deep(lane))
                continue;
            lane_rank(lane, lane_next(lane));
            if (!best || lane_before(lane, best))
                best = lane;
        }
    }
    return best;
}

static void serve_class(const struct scheduler *scheduler, const struct class_use *class)
{
    while (class->ready) {
        struct lane *lane = first_of_class(scheduler, class);
        if (!lane || !service_is_behind(pile_bucket(lane_next(lane))))
            return;
        bucket_serve(lane_next(lane)->bucket);
    }
}

static struct lane *best_of_level(const struct scheduler *scheduler,
                                  struct queue_state *const *queue_states, size_t count)
{
    struct lane *best = NULL;
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = fairshare_best(scheduler, queue_states[i]->root);
        if (lane && (!best || lane_before(lane, best)))
            best = lane;
    }
    return best;
}

/* Queues of one priority share one order. */
static void serve_level(struct scheduler *scheduler, struct queue_state *const *queue_states,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct queue_state *queue_state = queue_states[i];
        if (scheduler->mode == MODE_DISPATCH)
            suspended_resume(scheduler, queue_state);
        for (size_t j = 0; j < queue_state->lanes.count; j++)
            fairshare_enter(queue_state->lanes.items[j]);
        scheduler->work += 2 * (int64_t)queue_state->lanes.count;
    }

    /* Finding each spent lane in its turn costs far more than sifting them out now and then. */
    int64_t spent = 0;
    int64_t next_sifting = 8;
    for (struct lane *lane = NULL; (lane = best_of_level(scheduler, queue_states, count));) {
        struct share_node *root = lane->sample->queue_state->root;
        scheduler->work += 4 + (int64_t)root->children.count / 8;
        fairshare_leave(lane);
        if (!lane_is_spent(lane)) {
            lane_serve(lane);
            fairshare_enter(lane);
        } else if (++spent == next_sifting) {
            next_sifting += spent / 2;
            fairshare_sift(root, lane_is_spent);
        }
    }
}

/* The jobs that this round started need a pass when their run window closes. */
static void wake_for_run_windows(struct scheduler *scheduler)
{
    for (size_t i = 0; scheduler->started && i < scheduler->queue_states.count; i++) {
        const struct queue_state *queue_state = scheduler->queue_states.items[i];
        if (queue_state->active && queue_state->conf->run_window.text)
            wake_by(scheduler, windows_next_change(&queue_state->conf->run_window, scheduler->now));
    }
}

void round_run(struct scheduler *scheduler)
{
    begin_round(scheduler);

    for (size_t i = 0; i < scheduler->classes.count; i++)
        serve_class(scheduler, scheduler->classes.items[i]);

    struct queue_state *const *queue_states = scheduler->queue_states.items;
    size_t count = scheduler->queue_states.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               queue_states[end]->conf->priority == queue_states[first]->conf->priority)
            end++;
        serve_level(scheduler, queue_states + first, end - first);
    }
    serve_level(scheduler, &scheduler->no_queue, 1);

    waking_end_round(scheduler);
    wake_for_run_windows(scheduler);
}
