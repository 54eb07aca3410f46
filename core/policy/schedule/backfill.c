#include "core/policy/schedule/backfill.h"

#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/holds/releases.h"
#include "core/policy/rules/network/exclusive.h"
#include "core/policy/schedule/loans.h"
#include "core/policy/schedule/placement.h"

struct plan {
    struct trial trial;
    int64_t ended;          /* how many jobs have to end first */
    const struct job *last; /* the last of them; NULL if a hold has to end after it */
};

/*
 * Lets jobs end, soonest first, until the trial fits. The longer that takes, the less often it is
 * tried, which bounds the work and can only make the plan later. Returns false if it never fits.
 */
static bool find_start(struct bucket *bucket, struct plan *plan)
{
    enum { EXACT_TRIES = 32 };
    struct scheduler *scheduler = bucket->scheduler;
    int64_t tries = 0;
    int64_t skipped = 0;

    while (releases_next(scheduler)) {
        const struct release *release = releases_take(scheduler);
        const struct release *next = releases_next(scheduler);
        plan->ended += release->job != NULL;
        plan->last = release->job;

        bool more_end_then = next && release->when < UNKNOWN_END && next->when == release->when;
        if (more_end_then || scheduler->free_slots < bucket->shape->slots)
            continue;
        if (next && skipped++ < tries - EXACT_TRIES)
            continue;

        plan->trial = trial_at(bucket, release->when);
        if (place(&plan->trial))
            return true;
        tries++;
        skipped = 0;
    }
    return false;
}

void hold_placement(const struct trial *trial, const struct job *job)
{
    const struct bucket *bucket = trial->bucket;
    const struct placement *placement = &bucket->scheduler->placement;
    units_hold(trial, job);

    for (size_t i = 0; i < placement->shares.count; i++) {
        const struct placed *share = &placement->shares.items[i];
        const struct demand memory = demand_of(bucket, share->part, "mem", i == 0);
        const struct hold hold = {
            .from = trial->from,
            .until = trial->until,
            .kept = { .slots = share_kept_slots(bucket, share),
                      .memory = (int64_t)demand_for(memory, share->slots) },
            .job = job,
            .grant = share->grant,
            .part = share->part,
            .first = i == 0,
        };

        hold_add(share->host_state, hold);
    }
}

/* Under fairshare a wide job may never be first twice running, so it keeps the place it has won. */
static void record_reservation(const struct bucket *bucket, const struct job *job)
{
    const struct scheduler *scheduler = bucket->scheduler;
    if (scheduler->mode != MODE_DISPATCH || job->status->reserving ||
        !bucket->queue_state->fairshare_queue || bucket->terms.queue->backfill == BACKFILL_SMART)
        return;

    struct event event = event_about(EVENT_RESERVE, job);
    event.as.status.reserving = true;
    ledger_emit(scheduler->ledger, &event);
}

/* The end of any one job on its hosts lets such a job start, so it cannot starve. */
static bool needs_only_a_slot(const struct bucket *bucket)
{
    const struct shape *shape = bucket->shape;
    const struct requirement_part *part = &bucket->requirement.choices.items[0].parts.items[0];
    return shape->slots == 1 && !shape->exclusive && !shape->memory && !shape->slot_memory &&
           !part->compute_unit && !part->affinity && !part->usage.count;
}

static bool placement_has_idle_slots(const struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->placement.shares.count; i++)
        if (host_state_free_slots(scheduler->placement.shares.items[i].host_state))
            return true;
    return false;
}

/* A job that waits for a borrower of its own lends no more, or it could wait for ever. */
static bool plan_lends(const struct plan *plan, const struct job *job)
{
    return plan->trial.from - plan->trial.bucket->scheduler->now > HORIZON &&
           !(plan->last && has_borrowed_from(plan->last, job));
}

bool plan_start(struct bucket *bucket)
{
    struct scheduler *scheduler = bucket->scheduler;
    const struct job *job = bucket_first(bucket);
    struct plan plan = { 0 };

    loans_suppose_recalled(scheduler, job, true);
    releases_begin(scheduler);
    bool is_found = find_start(bucket, &plan);
    releases_undo(scheduler);
    loans_suppose_recalled(scheduler, job, false);
    if (!is_found)
        return false;

    hold_placement(&plan.trial, job);
    if (plan_lends(&plan, job))
        holds_lend(scheduler, job, job->submission->admission.submitted);

    bucket->planned_start = plan.trial.from;
    if ((plan.ended > 1 || placement_has_idle_slots(scheduler)) && !needs_only_a_slot(bucket))
        record_reservation(bucket, job);
    return true;
}
