#include "core/policy/schedule/running/resume.h"

#include "core/policy/order/waiting.h"
#include "core/policy/rules/devices/devices.h"
#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/holds/reservations.h"
#include "core/policy/rules/preemption.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/schedule/running/suspension.h"

struct job_list {
    struct job **items;
    size_t count, capacity;
};

void suspended_give_up_slots(struct scheduler *scheduler)
{
    const struct state *state = scheduler->state;
    bool others_wait = state->unfinished > (int64_t)state->active.count;
    for (size_t i = 0; scheduler->suspended && others_wait && i < state->active.count; i++) {
        struct job *job = state->active.items[i];
        const struct job_status *status = job->status;
        if (!status->suspension || !job_holds_slots(job) || job_is_ending(job))
            continue;

        int64_t kept_until = status->suspended_at + scheduler->config->cluster.keep_suspended_slots;
        if (!(status->suspension & SUSPENDED_BY_WINDOW) && kept_until > scheduler->now) {
            wake_by(scheduler, kept_until);
            continue;
        }

        struct event event = event_about(EVENT_SUSPEND, job);
        event.as.status.suspension = SUSPENDED_FOR_SLOTS;
        event.as.status.reason = status->reason;
        event.why = "its slots go to other jobs meanwhile";
        ledger_emit(scheduler->ledger, &event);
        waiting_refresh(scheduler, job->submission->waiting);
    }
}

/* Whether the job could have its slots and cores back, for the time that it has left. */
static bool fits_again(const struct job *job)
{
    struct bucket *bucket = job_bucket(job);
    int64_t now = bucket->scheduler->now;
    int64_t left = bucket->bound - job_counted_time(job, now);
    struct trial trial = trial_at(bucket, now);
    trial.resuming = true;
    trial.until = left > 0 || bucket->terms.run_limit ? now + max64(left, 1) : 2 * UNKNOWN_END;

    for (size_t i = 0; i < job->allocation->count; i++) {
        const struct host_share *share = &job->allocation->shares[i];
        if (!share->host->conf || !devices_are_free_again(job, i) ||
            rules_capacity(&trial, share->host->host_state, job_part(job, i), !i).slots <
                host_slots_of(share->host, job))
            return false;
    }
    return job->allocation->shares[0].host->ready;
}

/* Lifts the jobs on a suspended job's hosts for which `is_chosen` holds, and lists them. */
static struct job_list lift_neighbours(const struct job *job,
                                       bool (*is_chosen)(const struct job *, const struct job *))
{
    struct job_list lifted = { 0 };
    for (size_t i = 0; i < job->allocation->count; i++) {
        const struct host *host = job->allocation->shares[i].host;
        for (size_t j = 0; j < host->jobs.count; j++) {
            struct job *other = host->jobs.items[j];
            if (other->allocation->lifted || !job_holds_slots(other) || !is_chosen(other, job))
                continue;

            lift_job(other, true);
            vec_push(&lifted, other);
        }
    }
    return lifted;
}

static void put_back(struct job_list *lifted)
{
    for (size_t i = 0; i < lifted->count; i++)
        if (lifted->items[i]->allocation->lifted)
            lift_job(lifted->items[i], false);
    vec_free(lifted);
}

static bool will_make_way(const struct job *other, const struct job *suspended)
{
    int64_t now = job_bucket(suspended)->scheduler->now;
    return has_borrowed_from(other, suspended) || expected_end(other, now) - now <= HORIZON;
}

static bool has_idle_host(const struct job *job)
{
    for (size_t i = 0; i < job->allocation->count; i++)
        if (host_state_free_slots(job->allocation->shares[i].host->host_state))
            return true;
    return false;
}

static bool resumption_is_in_sight(const struct job *job)
{
    struct job_list lifted = lift_neighbours(job, will_make_way);
    bool fits = fits_again(job);
    put_back(&lifted);
    return fits;
}

void hold_for_suspended(struct scheduler *scheduler)
{
    for (size_t i = 0; scheduler->suspended && i < scheduler->state->active.count; i++) {
        const struct job *job = scheduler->state->active.items[i];
        if (!job_awaits_slots(job))
            continue;

        bool lends = has_idle_host(job) && !resumption_is_in_sight(job);
        hold_for_preempted(job, lends ? job->status->suspended_at : 0);
    }
}

/* Its borrowers give way to it; and to a job of an advance reservation, so does every outsider. */
static bool must_make_way(const struct job *other, const struct job *suspended)
{
    const struct bucket *bucket = job_bucket(suspended);
    if (job_is_ending(other) || loan_is_due(other, suspended))
        return true;
    return reservation_of(bucket->scheduler, bucket->shape) &&
           !reservation_of(bucket->scheduler, job_bucket(other)->shape);
}

/*
 * Preempts those that must make way for the job, if that is enough, and only those that it needs.
 */
static void make_room(struct scheduler *scheduler, const struct job *job)
{
    struct job_list lifted = lift_neighbours(job, must_make_way);
    struct job_list victims = { 0 };
    bool is_enough = lifted.count && fits_again(job);
    for (size_t i = 0; is_enough && i < lifted.count; i++) {
        struct job *other = lifted.items[i];
        if (job_is_ending(other))
            continue;

        lift_job(other, false);
        if (!fits_again(job)) {
            lift_job(other, true);
            vec_push(&victims, other);
        }
    }
    put_back(&lifted);

    struct pool pool = { 0 };
    for (size_t i = 0; i < victims.count; i++)
        suspend_job(scheduler, victims.items[i], SUSPENDED_BY_PREEMPTION,
                    preemption_reason(job, victims.items[i], &pool));
    pool_free(&pool);
    vec_free(&victims);
}

static int oldest_first(const void *a, const void *b)
{
    return submission_compare_places((*(struct job *const *)a)->submission,
                                     (*(struct job *const *)b)->submission);
}

/* A victim that resumed while its preemptor waits for others to end would be suspended again. */
static bool is_still_wanted(const struct scheduler *scheduler, const struct job *job)
{
    for (size_t i = 0; i < scheduler->preemptors.count; i++) {
        const struct bucket *bucket = scheduler->preemptors.items[i];
        const struct job *preemptor = bucket_first(bucket);
        if (preemptor && may_preempt(bucket, job) &&
            preemptor->submission->admission.submitted <= job->status->suspended_at)
            return true;
    }
    return false;
}

static bool is_any_job_ending(const struct state *state)
{
    for (size_t i = 0; i < state->active.count; i++)
        if (job_is_ending(state->active.items[i]))
            return true;
    return false;
}

/*
 * While preemptors wait for jobs to end, suspending or resuming one job can change which of them is
 * to have the room. So a fresh victim stays as it is until those jobs have gone, or for a minute.
 */
static bool is_settling(struct scheduler *scheduler, const struct job *job)
{
    const struct state *state = scheduler->state;
    const int64_t settled = job->status->suspended_at + MINUTE;
    if (!(job->status->suspension & SUSPENDED_BY_PREEMPTION) || scheduler->now >= settled ||
        state->unfinished == (int64_t)state->active.count || !is_any_job_ending(state))
        return false;

    wake_by(scheduler, settled);
    return true;
}

void suspended_resume(struct scheduler *scheduler, const struct queue_state *queue_state)
{
    struct job_list waiting = { 0 };
    for (size_t i = 0;
         scheduler->suspended && queue_state->active && i < scheduler->state->active.count; i++) {
        struct job *job = scheduler->state->active.items[i];
        if (job_bucket(job)->queue_state == queue_state && job_awaits_slots(job) &&
            !is_still_wanted(scheduler, job))
            vec_push(&waiting, job);
    }

    vec_sort(&waiting, oldest_first);
    for (size_t i = 0; i < waiting.count; i++) {
        struct job *job = waiting.items[i];
        bool may_preempt = scheduler->borrowers || job_bucket(job)->shape->reservation;
        if (may_preempt && !fits_again(job))
            make_room(scheduler, job);
        if (fits_again(job) && !is_settling(scheduler, job))
            resume_job(scheduler, job, (enum suspension)job->status->suspension);
    }
    vec_free(&waiting);
}
