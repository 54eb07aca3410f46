#include "core/policy/schedule/running/maintenance.h"

#include <signal.h>

#include "core/policy/admit/stop.h"
#include "core/policy/derived/billing.h"
#include "core/policy/rules/holds/reservations.h"
#include "core/policy/schedule/running/suspension.h"

/* One host of one occurrence. */
struct clearing {
    struct scheduler *scheduler;
    const struct reservation *reservation;
    const struct host *host;
    int64_t begins;
};

/* The longest that an eviction can take: its warning, then INT and TERM, and at last KILL. */
static int64_t notice_for(const struct config *config, const struct job *job)
{
    const struct terms terms = terms_of(config, job_spec(job));
    return max64(terms.queue->preempt_delay, terms.termination.grace) +
           3 * config->cluster.terminate_interval;
}

/* The moment from which it is plain that the job's limits will not end it in time; or NEVER. */
static int64_t overstays_from(const struct clearing *clearing, const struct job *job)
{
    const struct bucket *bucket = job_bucket(job);
    int64_t now = clearing->scheduler->now;
    int64_t left = bucket->terms.run_limit - job_counted_time(job, now);
    if (bucket->shape->deadline && bucket->shape->deadline <= clearing->begins)
        return NEVER;
    if (!bucket->terms.run_limit || now + left > clearing->begins)
        return now;
    return job_clock_is_stopped(job) ? clearing->begins - left + 1 : NEVER;
}

/* A job that has reached its limit is not given the rest of its signals' time. */
static void kill_at_limit(const struct clearing *clearing, struct job *job, const char *reason)
{
    outcome_stop(
        clearing->scheduler->ledger, job,
        (struct job_status){ .cause = CAUSE_RUN_LIMIT, .reason = reason, .signal = SIGKILL });
}

static void clear_away(const struct clearing *clearing, struct job *job, struct pool *pool)
{
    struct scheduler *scheduler = clearing->scheduler;
    int64_t overstays = overstays_from(clearing, job);
    int64_t when = overstays == NEVER
                       ? clearing->begins
                       : max64(overstays, clearing->begins - notice_for(scheduler->config, job));
    if (when > scheduler->now) {
        wake_by(scheduler, when);
        return;
    }

    const char *reason =
        pool_printf(pool, "%s is wanted for the maintenance %s from %s", host_name(clearing->host),
                    clearing->reservation->fact.name, label_time(clearing->begins).text);
    if (overstays == NEVER)
        kill_at_limit(clearing, job, reason);
    else
        evict_job(scheduler, job, reason);
}

static int oldest_first(const void *left, const void *right)
{
    const struct job *a = *(struct job *const *)left;
    const struct job *b = *(struct job *const *)right;
    int order = compare64(a->status->started, b->status->started);
    return order ? order : submission_compare_places(a->submission, b->submission);
}

static double kept_by(const struct job *job, const struct host *host)
{
    if (host_is_node(host))
        return job_billing_on(job, host);
    return (double)(job_bucket(job)->shape->exclusive ? host_slots(host)
                                                      : host_slots_of(host, job));
}

/* Where only some of a host's slots are wanted, the oldest jobs may stay on the others. */
static void clear_host(const struct clearing *clearing, int64_t wanted)
{
    const struct host *host = clearing->host;
    VEC(struct job *) outsiders = { 0 };
    for (size_t i = 0; i < host->jobs.count; i++) {
        struct job *job = host->jobs.items[i];
        if (!job_is_ending(job) && !job->status->steadfast &&
            reservation_of(clearing->scheduler, job_bucket(job)->shape) != clearing->reservation)
            vec_push(&outsiders, job);
    }
    vec_sort(&outsiders, oldest_first);

    struct pool pool = { 0 };
    double spare = (double)(host_size(host) - wanted);
    for (size_t i = 0; i < outsiders.count; i++) {
        struct job *job = outsiders.items[i];
        const double kept = kept_by(job, host);
        if (kept > spare)
            clear_away(clearing, job, &pool);
        else if (overstays_from(clearing, job) != NEVER)
            spare -= kept;
    }
    pool_free(&pool);
    vec_free(&outsiders);
}

static void clear_hosts(struct scheduler *scheduler, const struct reservation *reservation)
{
    struct pool pool = { 0 };
    const struct job_shares *shares = shares_parse(reservation->hosts, &pool);
    struct clearing clearing = {
        .scheduler = scheduler,
        .reservation = reservation,
        .begins = reservation_occurrence(reservation, scheduler->now).from,
    };

    for (size_t i = 0; clearing.begins != NEVER && i < shares_count(shares); i++) {
        clearing.host = state_fact(scheduler->state, EVENT_HOST, shares->items[i].host);
        if (clearing.host)
            clear_host(&clearing, shares->items[i].slots);
    }
    pool_free(&pool);
}

void maintenance_enforce(struct scheduler *scheduler)
{
    const struct fact_list *all = &scheduler->state->facts[EVENT_RESERVATION];
    for (size_t i = 0; !scheduler->state->cluster->sealed && i < all->all.count; i++) {
        const struct reservation *reservation = (const struct reservation *)all->all.items[i];
        if (!reservation->fact.gone && reservation->maintenance)
            clear_hosts(scheduler, reservation);
    }
}
