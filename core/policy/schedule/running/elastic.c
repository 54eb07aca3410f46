#include "core/policy/schedule/running/elastic.h"

#include "core/model/cluster/accounts.h"
#include "core/model/job/gang.h"
#include "core/model/job/program/tasks.h"
#include "core/policy/admit/blocks.h"
#include "core/policy/admit/ownership.h"
#include "core/policy/derived/host_resources.h"
#include "core/policy/rules/devices/devices.h"
#include "core/policy/rules/preemption.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/schedule/placement.h"

/* Each share has a supervisor, so a wide range is covered in larger steps. */
enum { MOST_STEPS = 256 };

struct host_shares {
    struct host_share *items;
    size_t count, capacity;
};

/* Records that the job has these shares from now on. */
static void resize(struct scheduler *scheduler, const struct job *job,
                   const struct host_shares *shares, const char *why)
{
    struct pool pool = { 0 };
    struct job_shares *recorded = NULL;
    struct event event = event_about(EVENT_RESIZE, job);
    struct job_status *status = &event.as.status;

    status->next_task = job->status->next_task;
    for (size_t i = 0; i < shares->count; i++) {
        const struct host_share *share = &shares->items[i];
        recorded = gang_add_share(recorded, share, &pool);
        status->next_task = (int32_t)max64(status->next_task, share->task + 1);
    }

    status->shares = recorded;
    event.why = why;
    ledger_emit(scheduler->ledger, &event);
    pool_free(&pool);
}

/* A job's shares, as more are being added. The scheduler's placement mirrors them. */
struct growth {
    struct trial trial;
    const struct job *job;
    const struct requirement_choice *choice;
    struct host_shares shares;
    int32_t next_task;
};

/* Whether a share on this host meets the span, same[] and cu[] that placed the part. */
static bool keeps_shape(const struct growth *growth, const struct requirement_part *part,
                        const struct host_state *host_state)
{
    const struct placement *placement = &host_state->scheduler->placement;
    if (part->compute_unit && !host_state->taken)
        return false;

    for (size_t i = 0; i < placement->shares.count; i++) {
        const struct placed *share = &placement->shares.items[i];
        if (share->part != part)
            continue;
        if (share->host_state == host_state ? part->span.ptile : part->span.hosts == 1)
            return false;

        for (size_t j = 0; j < part->same.count; j++)
            if (!host_states_agree(share->host_state, host_state, part->same.items[j]))
                return false;
    }
    return true;
}

/* Picks the most preferred host; then one that the job is on already; then the emptiest. */
static struct host_state *find_host(const struct growth *growth,
                                    const struct requirement_part *part, int64_t slots)
{
    const struct scheduler *scheduler = growth->trial.bucket->scheduler;
    struct candidate best = { 0 };
    for (size_t i = 0; i < scheduler->host_states.count; i++) {
        struct host_state *host_state = scheduler->host_states.items[i];
        if (host_state_free_slots(host_state) < slots || !keeps_shape(growth, part, host_state))
            continue;
        const struct capacity admitted = rules_admit(&growth->trial, host_state, part);
        if (admitted.refusal)
            continue;

        const struct candidate next = {
            .host_state = host_state,
            .slots = rules_capacity(&growth->trial, host_state, part, false).slots,
            .preference = admitted.preference,
        };
        int order = best.host_state ? compare64(next.preference, best.preference) : 1;
        order = order ? order : compare64(host_state->taken > 0, best.host_state->taken > 0);
        order = order ? order : compare64(next.slots, best.slots);
        if (next.slots >= slots && order > 0)
            best = next;
    }
    return best.host_state;
}

/* Adds a share to the job's list and to the placement. It charges nothing. */
static void occupy(struct growth *growth, struct host_share share,
                   const struct requirement_part *part)
{
    struct scheduler *scheduler = growth->trial.bucket->scheduler;
    vec_push(&growth->shares, share);
    pool_push(&scheduler->pool, &scheduler->placement.shares,
              (struct placed){
                  .host_state = share.host->host_state, .slots = share.slots, .part = part });
    share.host->host_state->taken++;
}

/* How many ranks from `*rank` on are unused, after moving it past those that are in use. */
static int64_t next_gap(const struct growth *growth, size_t part, int64_t *rank, int64_t end)
{
    int64_t grain = part_grain(&growth->choice->parts.items[part]);
    int64_t until = end;
    for (size_t i = 0; i < growth->shares.count;) {
        const struct host_share *share = &growth->shares.items[i++];
        if (share->rank > *rank) {
            until = min64(until, share->rank);
        } else if ((size_t)share->part == part && *rank < share->rank + share->slots / grain) {
            *rank = share->rank + share->slots / grain;
            until = end;
            i = 0;
        }
    }
    return until - *rank;
}

/* Adds shares to one part, for each gap in its ranks, until no host takes another. */
static void grow_part(struct growth *growth, size_t position)
{
    struct bucket *bucket = growth->trial.bucket;
    const struct requirement_part *part = &growth->choice->parts.items[position];
    int64_t grain = part_grain(part);
    int64_t rank = part_first_rank(bucket, growth->choice, position);
    int64_t end = part->group ? rank + part->group->count : bucket->shape->max_slots;
    int64_t step = max64(max64(part->span.ptile, part->span.block) / grain, 1);
    if (!part->span.ptile)
        step *= 1 + (end - rank - 1) / step / MOST_STEPS;

    for (int64_t gap = 0; (gap = next_gap(growth, position, &rank, end)) > 0;) {
        int64_t slots = min64(gap, step) * grain;
        struct host_state *host_state = find_host(growth, part, slots);
        if (!host_state)
            return;

        occupy(growth,
               (struct host_share){
                   .host = host_state->host,
                   .slots = slots,
                   .task = growth->next_task++,
                   .part = (int32_t)position,
                   .rank = (int32_t)rank,
                   .incarnation = host_state->host->status.incarnation,
               },
               part);

        struct placed *placed = vec_last(&bucket->scheduler->placement.shares);
        placed->grant = devices_grant(&growth->trial, placed, false);
        vec_last(&growth->shares)->grant = placed->grant ? placed->grant->text : NULL;

        charge_share(bucket, placed, false, HOLDS_ALL, +1);
    }
}

static void grow(struct scheduler *scheduler, const struct job *job)
{
    struct bucket *bucket = job_bucket(job);
    struct placement *placement = &scheduler->placement;
    struct growth growth = {
        .trial = trial_at(bucket, scheduler->now),
        .job = job,
        .choice = job_choice(job),
        .next_task = job->status->next_task,
    };

    growth.trial.anchor = job->allocation->shares[0].host->host_state;
    growth.trial.until = min64(growth.trial.until, expected_end(job, scheduler->now));
    placement->shares.count = 0;
    for (size_t i = 0; i < job->allocation->count; i++)
        occupy(&growth, job->allocation->shares[i], job_part(job, i));

    for (size_t i = 0; i < growth.choice->parts.count; i++)
        if (growth.choice->parts.items[i].group || !growth.choice->parts.items[i].slots)
            grow_part(&growth, i);

    for (size_t i = 0; i < placement->shares.count; i++) {
        placement->shares.items[i].host_state->taken--;
        if (i >= job->allocation->count)
            charge_share(bucket, &placement->shares.items[i], false, HOLDS_ALL, -1);
    }

    if (growth.shares.count > job->allocation->count)
        resize(scheduler, job, &growth.shares, NULL);
    vec_free(&growth.shares);
}

static bool wants_to_grow(const struct scheduler *scheduler, const struct job *job)
{
    const struct bucket *bucket = job_bucket(job);
    return bucket->shape->resizable && job_is_gang(job) && job->status->state == JOB_RUN &&
           !job_is_ending(job) && job_slots(job) < bucket->shape->max_slots && !bucket->fault &&
           job->allocation->shares[0].host->ready && !owner_is_in_doubt(job->submission) &&
           !project_has_budget(project_of(scheduler->config, bucket->shape)) &&
           !block_of(scheduler->state, bucket->shape->user) &&
           !state_queue(scheduler->state, bucket->terms.queue).inactive &&
           queue_in_window(bucket->terms.queue, scheduler->now);
}

static int most_deserving_first(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left;
    const struct job *b = *(struct job *const *)right;
    int order =
        compare64(job_bucket(b)->terms.queue->priority, job_bucket(a)->terms.queue->priority);
    order = order ? order : submission_compare_places(a->submission, b->submission);
    return order ? order : compare64(a->index, b->index);
}

void elastic_grow(struct scheduler *scheduler)
{
    if (!scheduler->resizable || scheduler->obstacle.kind)
        return;

    VEC(struct job *) jobs = { 0 };
    for (size_t i = 0; scheduler->free_slots && i < scheduler->state->active.count; i++)
        if (wants_to_grow(scheduler, scheduler->state->active.items[i]))
            vec_push(&jobs, scheduler->state->active.items[i]);

    vec_sort(&jobs, most_deserving_first);
    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.items[i]->status->not_before > scheduler->now)
            wake_by(scheduler, jobs.items[i]->status->not_before);
        else
            grow(scheduler, jobs.items[i]);
    }
    vec_free(&jobs);
}

/* A share that its job grew by. */
struct spare {
    struct job *job;
    size_t position;
    bool lifted;
};

struct spares {
    struct spare *items;
    size_t count, capacity;
};

/* Takes a spare share off the sums, or puts it back. */
static void lift(struct spare *spare, bool lifted)
{
    struct placed placed = job_share(spare->job, spare->position);
    placed.grant = share_grant(spare->job, spare->position);
    if (spare->lifted != lifted)
        charge_share(job_bucket(spare->job), &placed, false, HOLDS_ALL, lifted ? -1 : +1);
    spare->lifted = lifted;
}

/* Within a job the highest ranks go first, and those are its lowest groups'. */
static int first_to_go(const void *left, const void *right)
{
    const struct spare *a = left;
    const struct spare *b = right;
    if (a->job != b->job)
        return most_deserving_first(&b->job, &a->job);
    return compare64(b->job->allocation->shares[b->position].rank,
                     a->job->allocation->shares[a->position].rank);
}

static void list_spares(const struct scheduler *scheduler, struct spares *spares)
{
    for (size_t i = 0; i < scheduler->state->active.count; i++) {
        struct job *job = scheduler->state->active.items[i];
        for (size_t j = 0; j < gang_size(job) && job_holds_slots(job) && !job_is_ending(job); j++)
            if (job_bucket(job)->shape->resizable && !gang_is_founder(job, j) &&
                job->allocation->shares[j].host->ready)
                vec_push(spares, (struct spare){ .job = job, .position = j });
    }
    vec_sort(spares, first_to_go);
}

/* Takes the lifted shares from a job. `spares` are all of that one job. */
static void shrink(struct scheduler *scheduler, struct spare *spares, size_t count, const char *why)
{
    const struct job *job = spares->job;
    struct host_shares kept = { 0 };
    for (size_t i = 0; i < job->allocation->count; i++) {
        bool goes = false;
        for (size_t j = 0; j < count; j++)
            goes |= spares[j].position == i && spares[j].lifted;
        if (!goes)
            vec_push(&kept, job->allocation->shares[i]);
    }

    for (size_t i = 0; i < count; i++)
        lift(&spares[i], false);
    if (scheduler->mode == MODE_DISPATCH && kept.count < job->allocation->count)
        resize(scheduler, job, &kept, why);
    vec_free(&kept);
}

bool elastic_shrink_for(const struct trial *trial, const char *why)
{
    struct scheduler *scheduler = trial->bucket->scheduler;
    struct spares spares = { 0 };
    bool enough = false;
    if (scheduler->resizable)
        list_spares(scheduler, &spares);

    for (size_t i = 0; !enough && i < spares.count; i++) {
        lift(&spares.items[i], may_preempt(trial->bucket, spares.items[i].job));
        enough = spares.items[i].lifted && place_if_slots_suffice(trial);
    }

    /* A share that proves needless stays. If all of them were not enough, all stay. */
    for (size_t i = spares.count; i-- > 0;) {
        if (!spares.items[i].lifted)
            continue;
        lift(&spares.items[i], false);
        lift(&spares.items[i], enough && !place_if_slots_suffice(trial));
    }

    for (size_t first = 0, end = 0; enough && first < spares.count; first = end) {
        while (end < spares.count && spares.items[end].job == spares.items[first].job)
            end++;
        shrink(scheduler, &spares.items[first], end - first, why);
    }
    vec_free(&spares);
    return enough;
}
