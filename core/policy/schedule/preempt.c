#include "core/policy/schedule/preempt.h"

#include "core/policy/rules/pods/disruptions.h"
#include "core/policy/rules/preemption.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/schedule/backfill.h"
#include "core/policy/schedule/placement.h"
#include "core/policy/schedule/running/elastic.h"
#include "core/policy/schedule/running/suspension.h"

/* A job that may be preempted, with what decides how cheap that is. */
struct victim {
    struct job *job;
    double preference; /* of the preemptor's queue for this one's */
    int64_t priority;  /* of its queue */
    int64_t slots, run_time;
    bool ends; /* it would end, rather than be suspended */
    int64_t class_priority;
    bool evicted; /* it ends only because its GPUs or its memory are wanted */
    bool chosen;  /* the sums are as they would be with it preempted */
};

struct victims {
    struct victim *items;
    size_t count, capacity;
};

/* Suspending loses nothing; ending loses the work done. */
static int cheaper_first(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;
    if (a->preference != b->preference)
        return a->preference > b->preference ? -1 : 1;

    int order = compare64(a->priority, b->priority);
    order = order ? order : compare64(a->class_priority, b->class_priority);
    order = order ? order : compare64(a->ends, b->ends);
    order = order ? order : compare64(a->slots, b->slots);
    order = order ? order : compare64(a->run_time, b->run_time);
    order = order ? order : compare64(b->job->submission->id, a->job->submission->id);
    return order ? order : compare64(b->job->index, a->job->index);
}

static int wider_first(const void *left, const void *right)
{
    int order =
        compare64(((const struct victim *)right)->slots, ((const struct victim *)left)->slots);
    return order ? order : cheaper_first(left, right);
}

/* Whether the job is to be ended for something that suspending it would not free. */
static bool is_evictable(const struct trial *trial, const struct job *job)
{
    bool has_gpus = trial->bucket->uses_gpus && job->status->gpus;
    bool has_memory = trial->evicts && least_need(job_bucket(job), 0, "mem") > 0;
    return (has_gpus || has_memory) && outranks(trial->bucket, job);
}

/* Lists the jobs that may be preempted, and that hold something which the bucket wants. */
static void list_victims(const struct trial *trial, struct victims *victims)
{
    const struct bucket *bucket = trial->bucket;
    const struct scheduler *scheduler = bucket->scheduler;
    for (size_t i = 0; i < scheduler->state->active.count; i++) {
        struct job *job = scheduler->state->active.items[i];
        const struct queue_conf *queue = job_bucket(job)->terms.queue;
        bool evictable = is_evictable(trial, job);
        if (job_is_ending(job) || (!job_holds_slots(job) && !evictable) ||
            !job->allocation->shares[0].host->ready || !may_preempt(bucket, job))
            continue;

        const struct weight *named =
            weights_find(&bucket->terms.queue->preemption.victims, queue->name);
        double preference = named ? named->amount : 0;
        bool ends = suspension_ends_job(job, SUSPENDED_BY_PREEMPTION);

        const struct victim victim = {
            .job = job,
            .preference = queue == bucket->terms.queue ? -1 : preference,
            .priority = queue->priority,
            .slots = job_slots(job),
            .run_time = job_run_time(job, scheduler->now),
            .ends = ends || evictable,
            .class_priority = job_bucket(job)->class_priority,
            .evicted = evictable && !ends,
        };
        vec_push(victims, victim);
    }
}

/* Puts the sums as they would be with the victim preempted, or puts them back. */
static void choose(struct victim *victim, bool chosen)
{
    if (victim->chosen == chosen)
        return;
    victim->chosen = chosen;
    if (victim->ends)
        lift_job(victim->job, chosen);
    else
        yield_job(victim->job, chosen);
}

/* Adds victims in order until the job fits, then spares each that proves needless. */
static void find_set(const struct trial *trial, struct victims *victims, const struct host *only,
                     struct victims *set)
{
    const struct bucket *bucket = trial->bucket;
    size_t end = 0;
    bool fits = false;
    for (; !fits && end < victims->count; end++) {
        struct victim *victim = &victims->items[end];
        /* Those already chosen may have brought its class down to its guarantee. */
        if ((only && !host_share_of(only, victim->job)) || !may_preempt(bucket, victim->job) ||
            disruption_is_forbidden(victim->job))
            continue;

        choose(victim, true);
        fits = place_if_slots_suffice(trial);
    }

    for (size_t i = end; fits && i-- > 0;) {
        if (!victims->items[i].chosen)
            continue;
        choose(&victims->items[i], false);
        choose(&victims->items[i], !place_if_slots_suffice(trial));
    }

    set->count = 0;
    for (size_t i = 0; i < end; i++) {
        if (fits && victims->items[i].chosen)
            vec_push(set, victims->items[i]);
        choose(&victims->items[i], false);
    }
}

/* Taking from the preferred queue, or from a lower one, matters more than taking fewer jobs. */
static bool is_better(struct victims *a, const struct victims *b)
{
    if (!a->count || !b->count)
        return a->count;

    vec_sort(a, cheaper_first);
    const struct victim *dearest_a = vec_last(a);
    const struct victim *dearest_b = vec_last(b);
    if (dearest_a->preference != dearest_b->preference ||
        dearest_a->priority != dearest_b->priority || a->count == b->count)
        return cheaper_first(dearest_a, dearest_b) < 0;
    return a->count < b->count;
}

/* Takes victims in their present order, and keeps the set if it beats `best`. */
static void try_order(const struct trial *trial, struct victims *victims, const struct host *only,
                      struct victims *best)
{
    struct victims set = { 0 };
    find_set(trial, victims, only, &set);
    if (is_better(&set, best)) {
        vec_free(best);
        *best = set;
        vec_sort(best, cheaper_first);
    } else {
        vec_free(&set);
    }
}

/* An exact search is a knapsack. These orders, on all hosts and on each of a few, come close. */
static void find_best_set(const struct trial *trial, struct victims *victims, struct victims *best)
{
    enum { MOST_HOSTS_TRIED = 32 };
    vec_sort(victims, cheaper_first);
    try_order(trial, victims, NULL, best);
    if (best->count <= 1)
        return;

    vec_sort(victims, wider_first);
    try_order(trial, victims, NULL, best);

    struct idmap tried = { 0 };
    for (size_t i = 0; best->count > 1 && tried.count < MOST_HOSTS_TRIED && i < victims->count;
         i++) {
        struct host *host = victims->items[i].job->allocation->shares[0].host;
        if (!idmap_get(&tried, (intptr_t)host))
            try_order(trial, victims, host, best);
        idmap_put(&tried, (intptr_t)host, host);
    }
    idmap_free(&tried);
}

static void suppose_evicted(struct victim *victim, bool is_evicted)
{
    choose(victim, false);
    victim->ends = victim->evicted = is_evicted;
    choose(victim, true);
}

/* An evictable victim may be wanted only for its slots, and then need lose no work. */
static void spare_evictions(const struct trial *trial, struct victims *set)
{
    for (size_t i = 0; i < set->count; i++) {
        set->items[i].chosen = false;
        choose(&set->items[i], true);
    }

    for (size_t i = set->count; i-- > 0;) {
        struct victim *victim = &set->items[i];
        if (!victim->evicted || !job_holds_slots(victim->job))
            continue;

        suppose_evicted(victim, false);
        suppose_evicted(victim, !place(trial));
    }

    for (size_t i = 0; i < set->count; i++)
        choose(&set->items[i], false);
}

static void displace(struct scheduler *scheduler, const struct victim *victim,
                     const struct job *preemptor)
{
    struct pool pool = { 0 };
    const char *reason = preemption_reason(preemptor, victim->job, &pool);
    if (victim->evicted)
        evict_job(scheduler, victim->job, reason);
    else
        suspend_job(scheduler, victim->job, SUSPENDED_BY_PREEMPTION, reason);
    pool_free(&pool);
}

/* Jobs that have been told to end count as gone already. */
static void lift_ending(const struct scheduler *scheduler, bool lifted)
{
    for (size_t i = 0; i < scheduler->state->active.count; i++) {
        struct job *job = scheduler->state->active.items[i];
        if (job_is_ending(job) && job->allocation->shares[0].host->ready)
            lift_job(job, lifted);
    }
}

/* Preempts either the victims that are resizable, or those that are not. */
static void displace_those(const struct bucket *bucket, const struct victims *victims,
                           bool resizable, const struct job *preemptor)
{
    if (bucket->scheduler->mode != MODE_DISPATCH)
        return;

    for (size_t i = 0; i < victims->count; i++)
        if (job_bucket(victims->items[i].job)->shape->resizable == resizable)
            displace(bucket->scheduler, &victims->items[i], preemptor);
}

/* Whether the job fits once those that are ending have gone, if need be by shrinking others. */
static bool fits_without_victims(const struct trial *trial, const char *reason)
{
    lift_ending(trial->bucket->scheduler, true);
    bool enough = place(trial) || elastic_shrink_for(trial, reason);
    lift_ending(trial->bucket->scheduler, false);
    return enough;
}

static void choose_victims(const struct trial *trial, struct victims *best)
{
    struct victims victims = { 0 };
    lift_ending(trial->bucket->scheduler, true);
    list_victims(trial, &victims);
    find_best_set(trial, &victims, best);
    if (trial->bucket->uses_gpus || trial->evicts)
        spare_evictions(trial, best);
    lift_ending(trial->bucket->scheduler, false);
    vec_free(&victims);
}

bool preempt_for(struct bucket *bucket, const struct job *job)
{
    struct scheduler *scheduler = bucket->scheduler;
    struct trial trial = trial_at(bucket, scheduler->now);
    struct pool pool = { 0 };
    const char *reason = preemption_reason(job, NULL, &pool);
    if (fits_without_victims(&trial, reason)) {
        pool_free(&pool);
        return true;
    }

    /* Only an advance reservation's claim to memory is worth other jobs' work. */
    struct victims best = { 0 };
    choose_victims(&trial, &best);
    if (!best.count && bucket->shape->reservation) {
        trial.evicts = true;
        choose_victims(&trial, &best);
    }

    /* With the other victims gone, it may be enough that the resizable ones shrink. */
    bool found = best.count > 0;
    displace_those(bucket, &best, false, job);
    if (found && scheduler->resizable && !fits_without_victims(&trial, reason))
        displace_those(bucket, &best, true, job);

    vec_free(&best);
    pool_free(&pool);
    return found;
}

bool await_victims(struct bucket *bucket, const struct job *job)
{
    struct trial trial = trial_at(bucket, bucket->scheduler->now);
    lift_ending(bucket->scheduler, true);
    bool placed = place(&trial);
    lift_ending(bucket->scheduler, false);

    if (placed)
        hold_placement(&trial, job);
    return placed;
}
