#include "core/policy/schedule/waking.h"

#include "core/model/language/dependency.h"
#include "core/policy/health/power.h"
#include "core/policy/order/watchers.h"
#include "core/policy/rules/holds/holds.h"
#include "core/policy/rules/limits.h"
#include "core/policy/rules/rule_set.h"
#include "core/policy/schedule/backfill.h"
#include "core/policy/schedule/placement.h"

/* A share on a host that is not ready, which is charged until the end of the round. */
struct foreseen_share {
    const struct bucket *bucket;
    struct placed share;
    bool first;
};

static void wake(struct scheduler *scheduler, const struct host *host)
{
    scheduler->outlook.awaits_reports = true;
    if (scheduler->mode == MODE_DISPATCH)
        power_wake(scheduler->ledger, host);
}

static const struct host *first_dormant_host(const struct placement *placement)
{
    for (size_t i = 0; i < placement->shares.count; i++)
        if (host_is_dormant(placement->shares.items[i].host_state->host))
            return placement->shares.items[i].host_state->host;
    return NULL;
}

/* Acts on the last placement. What it has of hosts that are up is held for the job meanwhile. */
static void foresee_start(const struct trial *trial, const struct job *job)
{
    struct scheduler *scheduler = trial->bucket->scheduler;
    bool has_host_that_is_up = false;
    for (size_t i = 0; i < scheduler->placement.shares.count; i++) {
        const struct foreseen_share foreseen = { .bucket = trial->bucket,
                                                 .share = scheduler->placement.shares.items[i],
                                                 .first = i == 0 };
        const struct host *host = foreseen.share.host_state->host;
        if (host->ready && !host_is_dormant(host)) {
            has_host_that_is_up = true;
            continue;
        }

        wake(scheduler, host);
        charge_share(foreseen.bucket, &foreseen.share, foreseen.first, HOLDS_ALL, +1);
        pool_push(&scheduler->pool, &scheduler->foreseen_shares, foreseen);
    }

    if (has_host_that_is_up)
        hold_placement(trial, job);
    note_change(scheduler, false);
}

/* How many of a submission's jobs could start, given the hosts. */
static int64_t startable_jobs(const struct waiting *waiting)
{
    const struct submission *submission = waiting->submission;
    const int64_t limit = submission->common->array_limit;
    if (waiting->watch && waiting->watch->pairs_elements)
        return 1;
    return min64(submission->in_state[JOB_PEND],
                 limit ? limit - submission_active(submission) : INT64_MAX);
}

static void foresee_the_rest(const struct trial *trial, const struct job *first)
{
    const struct bucket *bucket = trial->bucket;
    int64_t foreseen = 1;
    int64_t startable = 0;
    for (size_t i = 0; i < bucket->pile->ready.all.count; i++) {
        for (startable += startable_jobs(bucket->pile->ready.all.items[i]); foreseen < startable;
             foreseen++) {
            if (limits_obstacle(bucket).kind || !place_if_slots_suffice(trial))
                return;
            foresee_start(trial, first);
        }
    }
}

static bool size_is_unknown(const struct host *host, const struct bucket *bucket)
{
    return !host->status.incarnation &&
           (!host_is_measured(host) || (bucket->uses_gpus && host_gpu_count(host) < 0));
}

/* A host that has never been up may be what the job needs. They are tried one at a time. */
static const struct host *wake_to_measure(const struct trial *trial)
{
    struct scheduler *scheduler = trial->bucket->scheduler;
    const struct requirement_part *part =
        &trial->bucket->requirement.choices.items[0].parts.items[0];
    const struct host *chosen = NULL;
    for (size_t i = 0; scheduler->has_unmet_hosts && i < scheduler->host_states.count; i++) {
        struct host_state *host_state = scheduler->host_states.items[i];
        const struct host *host = host_state->host;
        if ((!chosen || host_is_waking(host)) && host_is_dormant(host) &&
            size_is_unknown(host, trial->bucket) && !rules_admit(trial, host_state, part).refusal)
            chosen = host;
    }

    if (chosen)
        wake(scheduler, chosen);
    return chosen;
}

const struct host *wake_hosts_for(struct bucket *bucket)
{
    struct scheduler *scheduler = bucket->scheduler;
    if (!scheduler->has_hosts_on_demand)
        return NULL;

    struct trial trial = trial_at(bucket, scheduler->now);
    trial.may_wake = true;
    if (!place_if_slots_suffice(&trial))
        return wake_to_measure(&trial);

    const struct host *awaited = first_dormant_host(&scheduler->placement);
    if (awaited) {
        foresee_start(&trial, bucket_first(bucket));
        foresee_the_rest(&trial, bucket_first(bucket));
    }
    return awaited;
}

void waking_end_round(struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->foreseen_shares.count; i++) {
        const struct foreseen_share *foreseen = &scheduler->foreseen_shares.items[i];
        charge_share(foreseen->bucket, &foreseen->share, foreseen->first, HOLDS_ALL, -1);
    }
    scheduler->foreseen_shares.count = 0;
}

/*
 * Whether the host is held for a time that is nearer than a wake may take. An advance reservation
 * then has it woken, unless that is for maintenance.
 */
static bool heed_holds(struct scheduler *scheduler, const struct host *host)
{
    const struct holds holds = holds_on(host->host_state);
    bool is_needed = false;
    for (size_t i = 0; i < holds.count; i++) {
        const struct hold *hold = &holds.items[i];
        const int64_t needed_from = hold->from - host->conf->power.timeout;
        const bool wakes = hold->reservation && !hold->reservation->maintenance;
        if (scheduler->now < needed_from) {
            if (wakes && scheduler->state->unfinished)
                wake_by(scheduler, needed_from);
            continue;
        }

        is_needed = true;
        if (wakes && !host->status.closed)
            power_wake(scheduler->ledger, host);
        if (hold->reservation && hold->until < UNKNOWN_END)
            wake_by(scheduler, hold->until);
    }
    return is_needed;
}

void waking_review_hosts(struct scheduler *scheduler)
{
    if (!scheduler->has_hosts_on_demand || scheduler->state->cluster->sealed)
        return;

    for (size_t i = 0; i < scheduler->host_states.count; i++) {
        const struct host *host = scheduler->host_states.items[i]->host;
        const bool is_needed = host_is_on_demand(host) && heed_holds(scheduler, host);
        wake_by(scheduler, power_review(scheduler->ledger, scheduler->config, host, is_needed));
    }
}
