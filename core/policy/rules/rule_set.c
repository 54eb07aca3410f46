#include "core/policy/rules/rule_set.h"

#include "core/policy/derived/vacancies.h"

/* Each list ends with NULL. The last four spare the busiest loops the rules that have no say. */
struct rule_set {
    const struct rule_kind *all[RULE_COUNT + 1];
    const struct rule_kind *in_use[RULE_COUNT + 1];
    const struct rule_kind *charging[RULE_COUNT + 1];
    const struct rule_kind *obstructing[RULE_COUNT + 1];
    const struct rule_kind *admitting[RULE_COUNT + 1];
    const struct rule_kind *narrowing[RULE_COUNT + 1];
};

static void append(const struct rule_kind **list, const struct rule_kind *rule)
{
    while (*list)
        list++;
    *list = rule;
}

void rules_set_up(struct scheduler *scheduler, const struct rule_kind *const kinds[RULE_COUNT])
{
    struct rule_set *rules = pool_alloc(&scheduler->pool, sizeof *rules);
    scheduler->rules = rules;

    for (size_t i = 0; i < RULE_COUNT; i++) {
        const struct rule_kind *rule = kinds[i];
        append(rules->all, rule);
        if (rule->set_up && !rule->set_up(scheduler))
            continue;

        append(rules->in_use, rule);
        if (rule->charge)
            append(rules->charging, rule);
        if (rule->obstacle)
            append(rules->obstructing, rule);
        if (rule->admit)
            append(rules->admitting, rule);
        if (rule->narrow)
            append(rules->narrowing, rule);
    }
}

void rules_free(struct scheduler *scheduler)
{
    for (const struct rule_kind **rule = scheduler->rules->all; *rule; rule++)
        if ((*rule)->free)
            (*rule)->free(scheduler);
}

int rules_check(const struct bucket *bucket, struct error *err)
{
    for (const struct rule_kind **rule = bucket->scheduler->rules->all; *rule; rule++)
        if ((*rule)->check && (*rule)->check(bucket, err) < 0)
            return -1;
    return 0;
}

void rules_attach(struct bucket *bucket)
{
    for (const struct rule_kind **rule = bucket->scheduler->rules->in_use; *rule; rule++)
        if ((*rule)->attach)
            (*rule)->attach(bucket);
}

void rules_begin_round(struct scheduler *scheduler)
{
    for (const struct rule_kind **rule = scheduler->rules->in_use; *rule; rule++)
        if ((*rule)->begin_round)
            (*rule)->begin_round(scheduler);
}

struct obstacle rules_obstacle(struct bucket *bucket)
{
    struct obstacle yielding = { .kind = OBSTACLE_NONE };
    for (const struct rule_kind **rule = bucket->scheduler->rules->obstructing; *rule; rule++) {
        struct obstacle obstacle = (*rule)->obstacle(bucket);
        obstacle.rule = *rule;
        if (obstacle.kind && !obstacle.yields_to_preemption)
            return obstacle;
        if (obstacle.kind && !yielding.kind)
            yielding = obstacle;
    }
    return yielding;
}

struct capacity rules_admit(const struct trial *trial, struct host_state *host_state,
                            const struct requirement_part *part)
{
    const struct host_query query = { .trial = trial, .host_state = host_state, .part = part };
    host_state->scheduler->work += 3;
    struct capacity capacity = { .refusal = REFUSED_NOT };

    const struct rule_kind **rule = host_state->scheduler->rules->admitting;
    for (; *rule && !capacity.refusal; rule++)
        (*rule)->admit(&query, &capacity);
    return capacity;
}

struct capacity rules_capacity(const struct trial *trial, struct host_state *host_state,
                               const struct requirement_part *part, bool first)
{
    const struct host_query query = {
        .trial = trial, .host_state = host_state, .part = part, .first = first
    };
    struct capacity capacity = { .slots = INT64_MAX };

    const struct rule_kind **rule = host_state->scheduler->rules->narrowing;
    for (; *rule && capacity.slots; rule++)
        (*rule)->narrow(&query, &capacity);
    return capacity;
}

void charge_share(const struct bucket *bucket, const struct placed *share, bool first,
                  enum holding holding, int64_t sign)
{
    struct scheduler *scheduler = bucket->scheduler;
    struct host_state *host_state = share->host_state;
    scheduler->work += 2;
    host_state->version++;
    vacancies_note(host_state);

    if (holding == HOLDS_ALL) {
        scheduler->free_slots -= host_state_free_slots(host_state);
        host_state->used_slots += sign * share->slots;
        scheduler->free_slots += host_state_free_slots(host_state);
        if (bucket->shape->exclusive)
            host_state->exclusive_jobs += sign;
    }

    const struct charge charge = {
        .bucket = bucket, .share = share, .first = first, .holding = holding, .sign = sign
    };
    for (const struct rule_kind **rule = scheduler->rules->charging; *rule; rule++)
        (*rule)->charge(&charge);
}

void charge_job(const struct job *job, enum holding holding, int64_t sign)
{
    for (size_t i = 0; i < job->allocation->count; i++) {
        struct placed placed = job_share(job, i);
        placed.grant = share_grant(job, i);
        charge_share(job_bucket(job), &placed, i == 0, holding, sign);
    }
}

enum holding holding_of(const struct job *job)
{
    return job_holds_slots(job) && !job->allocation->yielded ? HOLDS_ALL : HOLDS_WHILE_PREEMPTED;
}

void yield_job(const struct job *job, bool yielded)
{
    charge_job(job, holding_of(job), -1);
    job->allocation->yielded = yielded;
    charge_job(job, holding_of(job), +1);
}

void lift_job(const struct job *job, bool lifted)
{
    job->allocation->lifted = lifted;
    charge_job(job, holding_of(job), lifted ? -1 : +1);
}
