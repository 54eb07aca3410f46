#include "core/policy/rules/holds/holds.h"

#include "core/model/job/shares.h"
#include "core/policy/derived/billing.h"
#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/rule_set.h"

/* This rule's data is a struct held_hosts on the scheduler, and a struct holds on a host state. */
static bool set_up(struct scheduler *scheduler)
{
    rule_data_make(scheduler, &scheduler->rule_data, RULE_HOLDS, sizeof(struct held_hosts));
    return true;
}

struct held_hosts hosts_with_holds(const struct scheduler *scheduler)
{
    const struct held_hosts *held = rule_data_get(scheduler->rule_data, RULE_HOLDS);
    return *held;
}

struct holds holds_on(const struct host_state *host_state)
{
    const struct holds *holds = rule_data_get(host_state->rule_data, RULE_HOLDS);
    return holds ? *holds : (struct holds){ 0 };
}

void hold_add(struct host_state *host_state, struct hold hold)
{
    struct scheduler *scheduler = host_state->scheduler;
    struct held_hosts *held = rule_data_get(scheduler->rule_data, RULE_HOLDS);
    struct holds *holds =
        rule_data_make(scheduler, &host_state->rule_data, RULE_HOLDS, sizeof *holds);
    if (!holds->count)
        pool_push(&scheduler->pool, held, host_state);

    held->lent |= hold.lent_since != 0;
    hold.host_state = host_state;
    hold.version = -1;
    pool_push(&scheduler->pool, holds, hold);
    note_change(scheduler, false);
}

void holds_lend(struct scheduler *scheduler, const struct job *job, int64_t since)
{
    struct held_hosts *held = rule_data_get(scheduler->rule_data, RULE_HOLDS);
    held->lent = true;
    for (size_t i = 0; i < held->count; i++) {
        const struct holds holds = holds_on(held->items[i]);
        for (size_t j = 0; j < holds.count; j++)
            if (holds.items[j].job == job)
                holds.items[j].lent_since = since;
    }
}

void hold_for_preempted(const struct job *job, int64_t lent_since)
{
    int64_t now = job_bucket(job)->scheduler->now;
    for (size_t i = 0; i < job->allocation->count; i++) {
        const struct placed share = job_share(job, i);
        const struct hold hold = {
            .from = now,
            .until = expected_end(job, now),
            .kept.slots = share_kept_slots(job_bucket(job), &share),
            .job = job,
            .grant = share_grant(job, i),
            .lent_since = lent_since,
        };

        hold_add(share.host_state, hold);
    }
}

static void hold_occurrence(struct scheduler *scheduler, const struct reservation *reservation,
                            struct period period)
{
    if (period.from == NEVER)
        return;

    struct pool pool = { 0 };
    const struct job_shares *shares = shares_parse(reservation->hosts, &pool);
    struct hold hold = {
        .from = period.from,
        .until = min64(period.until, 4 * UNKNOWN_END),
        .reservation = reservation,
        .guarded_from = reservation_guarded_from(reservation, period.from),
    };
    for (size_t i = 0; i < shares_count(shares); i++) {
        const struct host *host = state_fact(scheduler->state, EVENT_HOST, shares->items[i].host);
        if (!host || !host->host_state)
            continue;

        hold.kept = reservation_secures(reservation, host, shares->items[i].slots);
        hold_add(host->host_state, hold);
    }
    pool_free(&pool);
}

static void begin_round(struct scheduler *scheduler)
{
    struct held_hosts *held = rule_data_get(scheduler->rule_data, RULE_HOLDS);
    for (size_t i = 0; i < held->count; i++) {
        struct holds *holds = rule_data_get(held->items[i]->rule_data, RULE_HOLDS);
        holds->count = 0;
    }
    held->count = 0;
    held->lent = false;

    /* Two occurrences are enough: a job that reaches a later one overlaps the second too. */
    const struct fact_list *reservations = &scheduler->state->facts[EVENT_RESERVATION];
    for (size_t i = 0; i < reservations->all.count; i++) {
        const struct reservation *reservation =
            (const struct reservation *)reservations->all.items[i];
        if (reservation->fact.gone)
            continue;

        const struct period next = reservation_occurrence(reservation, scheduler->now);
        hold_occurrence(scheduler, reservation, next);
        if (next.until != NEVER)
            hold_occurrence(scheduler, reservation,
                            reservation_occurrence(reservation, next.until));
    }
}

/* Plans count on no lapse that has yet to happen. */
static double job_draw_on(const struct job *job, const struct host_state *host_state,
                          const char *resource)
{
    double draw = 0;
    for (size_t i = 0; i < job->allocation->count; i++) {
        if (job->allocation->shares[i].host != host_state->host)
            continue;
        const struct placed share = job_share(job, i);
        draw += share_draw(job_bucket(job), &share, resource, !i);
    }
    return draw;
}

static void add_job(struct host_amounts *use, const struct job *job,
                    const struct host_state *host_state)
{
    const struct bucket *bucket = job_bucket(job);
    if (holding_of(job) == HOLDS_ALL)
        use->slots += (int64_t)job_draw_on(job, host_state, "slots");
    use->memory += (int64_t)job_draw_on(job, host_state, "mem");
    if (host_is_node(host_state->host))
        use->milli_cpus += (int64_t)(job_draw_on(job, host_state, "cpu") * 1000 + 0.5);
    if (bucket->uses_gpus)
        use->gpus += (int64_t)job_draw_on(job, host_state, GPU_RESOURCE);
}

/* The placement that is being made may have shares on the host already, for earlier parts. */
static double placement_draw_on(const struct host_query *query, const char *resource)
{
    const struct placement *placement = &query->host_state->scheduler->placement;
    double draw = 0;
    for (size_t i = 0; query->host_state->taken && i < placement->shares.count; i++)
        if (placement->shares.items[i].host_state == query->host_state)
            draw += share_draw(query->trial->bucket, &placement->shares.items[i], resource, !i);
    return draw;
}

static struct host_amounts with_placement(struct host_amounts use, const struct host_query *query)
{
    use.slots += (int64_t)placement_draw_on(query, "slots");
    use.memory += (int64_t)placement_draw_on(query, "mem");
    use.milli_cpus += (int64_t)(placement_draw_on(query, "cpu") * 1000 + 0.5);
    use.gpus += (int64_t)placement_draw_on(query, GPU_RESOURCE);
    return use;
}

/* What the host's jobs will still use then: those of this advance reservation, or with NULL all. */
static struct host_amounts running_at(const struct host_state *host_state, int64_t when,
                                      const struct reservation *only)
{
    const struct scheduler *scheduler = host_state->scheduler;
    struct host_amounts use = { 0 };
    for (size_t i = 0; i < host_state->host->jobs.count; i++) {
        const struct job *job = host_state->host->jobs.items[i];
        if (!job->allocation->lifted && expected_end(job, scheduler->now) > when &&
            (!only || reservation_of(scheduler, job_bucket(job)->shape) == only))
            add_job(&use, job, host_state);
    }
    return use;
}

/* An advance reservation keeps only what its own jobs will not be using. */
static struct host_amounts kept_at(const struct hold *hold, int64_t when)
{
    if (!hold->reservation)
        return hold->kept;

    const struct host_amounts used = running_at(hold->host_state, when, hold->reservation);
    return (struct host_amounts){
        .slots = max64(hold->kept.slots - used.slots, 0),
        .memory = max64(hold->kept.memory - used.memory, 0),
        .gpus = max64(hold->kept.gpus - used.gpus, 0),
        .milli_cpus = max64(hold->kept.milli_cpus - used.milli_cpus, 0),
    };
}

/* A job of an advance reservation is bound only by what the other reservations secure. */
static enum binding binding_on(const struct trial *trial, const struct hold *hold)
{
    const struct reservation *own = reservation_of(trial->bucket->scheduler, trial->bucket->shape);
    if (!own)
        return hold_binding(trial, hold);

    bool binds = hold->reservation && hold->reservation != own && hold->from <= trial->from &&
                 trial->from < hold->until;
    return binds ? BINDS_WHAT_SUSPENSION_KEEPS : BINDS_NOTHING;
}

/* What running jobs and holds will take at the moment when this hold, or the trial, begins. */
static struct host_amounts taken_at_start(const struct host_query *query, struct hold *hold)
{
    const struct host_state *host_state = query->host_state;
    int64_t when = max64(hold->from, query->trial->from);

    struct host_amounts use = hold->running;
    if (when != hold->from || hold->version != host_state->version)
        use = running_at(host_state, when, NULL);
    if (when == hold->from) {
        hold->version = host_state->version;
        hold->running = use;
    }

    const struct holds holds = holds_on(host_state);
    for (size_t i = 0; i < holds.count; i++) {
        const struct hold *other = &holds.items[i];
        if (other->from > when || other->until <= when)
            continue;

        enum binding binding = binding_on(query->trial, other);
        const struct host_amounts kept =
            binding ? kept_at(other, when) : (struct host_amounts){ 0 };
        use.slots += binding == BINDS_ALL ? kept.slots : 0;
        use.memory += kept.memory;
        use.gpus += kept.gpus;
        use.milli_cpus += kept.milli_cpus;
    }
    return use;
}

/* A suspended job has kept its memory and its GPUs, so one that resumes asks for neither. */
static void narrow_by_amount(const struct host_query *query, const char *resource, int64_t spare,
                             enum refusal refusal, const char *subject, struct capacity *capacity)
{
    if (!query->trial->resuming)
        capacity_narrow(capacity,
                        demand_of(query->trial->bucket, query->part, resource, query->first),
                        (double)spare, refusal, subject);
}

static void narrow_by_hold(const struct host_query *query, struct hold *hold, enum binding binding,
                           struct capacity *capacity)
{
    const struct bucket *bucket = query->trial->bucket;
    const struct host_state *host_state = query->host_state;
    const struct host_amounts taken = with_placement(taken_at_start(query, hold), query);
    int64_t slots_before = capacity->slots;

    /* With no backfill, a job does not overtake on a reserved host even where it would fit. */
    bool may_not_overtake =
        hold->job && job_is_pending(hold->job) && bucket->terms.queue->backfill == BACKFILL_NONE;
    int64_t spare =
        may_not_overtake || bucket->shape->exclusive ? 0 : host_state->slots - taken.slots;
    if (binding == BINDS_ALL)
        capacity_narrow(capacity, (struct demand){ .each = 1 }, (double)spare, REFUSED_BY_HOLD,
                        NULL);

    narrow_by_amount(query, "mem", host_state->memory - taken.memory, REFUSED_BY_HOLD, NULL,
                     capacity);
    if (hold->kept.gpus && bucket->uses_gpus)
        narrow_by_amount(query, GPU_RESOURCE, host_gpu_count(host_state->host) - taken.gpus,
                         REFUSED_BY_HOLD, NULL, capacity);

    if (hold->kept.milli_cpus)
        capacity_narrow(capacity, demand_of(bucket, query->part, "cpu", query->first),
                        (double)(host_state->milli_size - taken.milli_cpus) / 1000, REFUSED_BY_HOLD,
                        NULL);

    if (capacity->slots < slots_before)
        capacity->hold = hold;
}

static double billed_to(const struct reservation *reservation, const struct host_state *host_state)
{
    double billing = 0;
    for (size_t i = 0; i < host_state->host->jobs.count; i++) {
        const struct job *job = host_state->host->jobs.items[i];
        if (!job->allocation->lifted &&
            reservation_of(host_state->scheduler, job_bucket(job)->shape) == reservation)
            billing += job_billing_on(job, host_state->host);
    }
    return billing;
}

/* Its jobs may use more memory than it secures, but they end no other job for that. */
static void narrow_to_reservation(const struct host_query *query,
                                  const struct reservation *reservation, struct capacity *capacity)
{
    static const char *const subject = "size of its reservation";
    const struct host_state *host_state = query->host_state;
    const struct host *host = host_state->host;
    const struct host_amounts secured =
        reservation_secures(reservation, host, reservation_slots(reservation, host_name(host)));
    const struct host_amounts used =
        with_placement(running_at(host_state, host_state->scheduler->now, reservation), query);

    if (host_is_node(host))
        capacity_narrow(capacity,
                        billing_demand(query->trial->bucket, query->host_state, query->part),
                        (double)secured.milli_cpus / 1000 - billed_to(reservation, host_state) -
                            placement_draw_on(query, "cpu"),
                        REFUSED_BY_LIMIT, subject);
    else
        capacity_narrow(capacity, (struct demand){ .each = 1 },
                        (double)(secured.slots - used.slots), REFUSED_BY_LIMIT, subject);
    if (query->trial->evicts)
        narrow_by_amount(query, "mem", secured.memory - used.memory, REFUSED_BY_LIMIT, subject,
                         capacity);
}

static void narrow(const struct host_query *query, struct capacity *capacity)
{
    const struct bucket *bucket = query->trial->bucket;
    const struct reservation *own = reservation_of(bucket->scheduler, bucket->shape);
    if (own)
        narrow_to_reservation(query, own, capacity);

    const struct holds holds = holds_on(query->host_state);
    for (size_t i = 0; capacity->slots && i < holds.count; i++) {
        enum binding binding = binding_on(query->trial, &holds.items[i]);
        if (binding)
            narrow_by_hold(query, &holds.items[i], binding, capacity);
    }
}

/* What running jobs will still use of a resource at `when`, and what planned ones will by then. */
static double resource_taken_at(const struct trial *trial, const struct host_state *host_state,
                                const char *name, int64_t when)
{
    double taken = 0;
    for (size_t i = 0; i < host_state->host->jobs.count; i++) {
        const struct job *job = host_state->host->jobs.items[i];
        if (job->allocation->lifted || expected_end(job, host_state->scheduler->now) <= when ||
            (holding_of(job) != HOLDS_ALL &&
             resource_is_released(host_state->scheduler->config, name)))
            continue;
        taken += job_draw_on(job, host_state, name);
    }

    const struct holds holds = holds_on(host_state);
    for (size_t i = 0; i < holds.count; i++) {
        const struct hold *hold = &holds.items[i];
        if (hold->part && hold->from <= when && when < hold->until && hold_binding(trial, hold))
            taken += demand_for(demand_of(job_bucket(hold->job), hold->part, name, hold->first),
                                hold->kept.slots);
    }
    return taken;
}

void holds_narrow_resource(const struct host_query *query, const char *name, double total,
                           struct capacity *capacity)
{
    const struct trial *trial = query->trial;
    const struct holds holds = holds_on(query->host_state);
    if (!holds.count || reservation_of(trial->bucket->scheduler, trial->bucket->shape))
        return;

    const struct demand demand = demand_of(trial->bucket, query->part, name, query->first);
    for (size_t i = 0; capacity->slots && i < holds.count; i++) {
        const struct hold *hold = &holds.items[i];
        if (!hold->part || !hold_binding(trial, hold))
            continue;

        int64_t slots_before = capacity->slots;
        double taken =
            resource_taken_at(trial, query->host_state, name, max64(hold->from, trial->from));
        taken += placement_draw_on(query, name);
        capacity_narrow(capacity, demand, total - taken, REFUSED_BY_HOLD, NULL);
        if (capacity->slots < slots_before)
            capacity->hold = hold;
    }
}

const struct rule_kind holds_rule = { .set_up = set_up,
                                      .begin_round = begin_round,
                                      .narrow = narrow };
