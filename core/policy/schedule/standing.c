#include "core/policy/schedule/standing.h"

#include "core/policy/derived/host_resources.h"
#include "core/policy/order/fairshare.h"
#include "core/policy/order/lanes.h"
#include "core/policy/order/service.h"
#include "core/policy/rules/holds/holds.h"
#include "core/policy/rules/load.h"

struct host_standing scheduler_host_standing(const struct host *host)
{
    static const struct queue_conf no_queue;
    const struct host_state *host_state = host->host_state;
    if (!host_state)
        return (struct host_standing){ 0 };

    return (struct host_standing){
        .used_slots = host_state->used_slots,
        .used_memory = host_state->used_memory,
        .exclusive = host_state->exclusive_jobs > 0,
        .overloaded = load_holds_back(host_state, &no_queue) != NULL,
    };
}

struct resource_value scheduler_host_resource(const void *host, const char *name)
{
    const struct host_state *host_state = ((const struct host *)host)->host_state;
    return host_state ? host_state_resource(host_state, name)
                      : (struct resource_value){ .type = RESOURCE_ABSENT };
}

void scheduler_kept_slots(struct scheduler *scheduler, int64_t now, struct kept_list *kept,
                          struct pool *pool)
{
    scheduler_find_reasons(scheduler, now);

    const struct held_hosts held = hosts_with_holds(scheduler);
    for (size_t i = 0; i < held.count; i++) {
        const struct host_state *host_state = held.items[i];
        const struct holds holds = holds_on(host_state);
        int64_t idle = host_state->slots - host_state->used_slots;
        for (size_t j = 0; idle > 0 && j < holds.count; j++) {
            const struct hold *hold = &holds.items[j];
            /* A hold from now only marks a job that the next pass will start. */
            if (!hold->job || !job_is_pending(hold->job) || hold->from <= now)
                continue;

            pool_push(pool, kept,
                      (struct kept_slots){ .job = hold->job,
                                           .host = host_state->host,
                                           .slots = min64(idle, hold->kept.slots) });
            idle -= hold->kept.slots;
        }
    }
}

bool scheduler_class_is_behind(struct scheduler *scheduler, const char *class, int64_t now)
{
    const struct class_use *use = service_class_named(scheduler, class);
    scheduler_find_reasons(scheduler, now);
    for (size_t i = 0; use && i < scheduler->lanes.count; i++) {
        const struct lane *lane = scheduler->lanes.items[i];
        if (lane->sample->class == use && lane->piles.count &&
            service_is_behind(pile_bucket(lane->piles.items[0])))
            return true;
    }
    return false;
}

static void report_children(const struct scheduler *scheduler, const struct share_node *node,
                            const char *queue, const char *path, struct share_reports *reports,
                            struct pool *pool)
{
    for (size_t i = 0; i < node->children.count; i++) {
        const struct share_node *child = node->children.items[i];
        const struct share_use use = fairshare_use(scheduler, child);
        const char *own = pool_printf(pool, "%s/%s", path, child->name);
        pool_push(pool, reports,
                  (struct share_report){
                      .queue = queue,
                      .path = own,
                      .shares = child->shares,
                      .priority = fairshare_priority(scheduler, child),
                      .slots = child->slots,
                      .cpu_seconds = (int64_t)use.cpu,
                      .run_seconds = (int64_t)use.run,
                      .gpus = child->gpus,
                      .gpu_seconds = (int64_t)use.gpu,
                  });
        report_children(scheduler, child, queue, own, reports, pool);
    }
}

void scheduler_shares(struct scheduler *scheduler, int64_t now, struct share_reports *reports,
                      struct pool *pool)
{
    scheduler->now = now;
    for (size_t i = 0; i < scheduler->queue_states.count; i++) {
        const struct queue_state *queue_state = scheduler->queue_states.items[i];
        if (queue_state->fairshare_queue == queue_state->conf)
            report_children(scheduler, queue_state->root, queue_state->conf->name, "", reports,
                            pool);
    }
}
