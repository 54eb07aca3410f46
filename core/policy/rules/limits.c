#include "core/policy/rules/limits.h"

#include <string.h>

#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/holds/releases.h"
#include "core/policy/rules/limit.h"
#include "core/policy/rules/preemption.h"
#include "core/policy/rules/rule.h"

/* What one set of consumers uses under one limit. */
struct account {
    const struct limit *limit;
    double used;
    struct idmap by_host; /* under a limit on each host: from a host state to a double */

    /* The first job that it stopped in that round, for which what is left is kept. */
    const struct job *first_job;
    int64_t round;
};

/* This rule's data is a struct limits on the scheduler, and these on a bucket that has any. */
struct accounts {
    struct account **items;
    size_t count, capacity;
};

static const struct limits *limits_of(const struct scheduler *scheduler)
{
    return rule_data_get(scheduler->rule_data, RULE_LIMITS);
}

static struct accounts accounts_of(const struct bucket *bucket)
{
    const struct accounts *accounts = rule_data_get(bucket->rule_data, RULE_LIMITS);
    return accounts ? *accounts : (struct accounts){ 0 };
}

static bool set_up(struct scheduler *scheduler)
{
    struct limits *limits =
        rule_data_make(scheduler, &scheduler->rule_data, RULE_LIMITS, sizeof *limits);
    *limits = limits_list(scheduler);
    return limits->count > 0;
}

static void free_limits(struct scheduler *scheduler)
{
    const struct limits *limits = limits_of(scheduler);
    for (size_t i = 0; i < limits->count; i++) {
        struct limit *limit = limits->items[i];
        for (size_t j = 0; j < limit->accounts.capacity; j++) {
            struct account *account = limit->accounts.slots[j].value;
            if (account)
                idmap_free(&account->by_host);
        }
        map_free(&limit->accounts);
        idmap_free(&limit->selected);
    }
}

/* An account's key has a line for each kind of consumer, which is empty unless each has its own. */
static struct account *account_for(struct scheduler *scheduler, struct limit *limit,
                                   const struct shape *shape)
{
    const char *const names[CONSUMER_KINDS] = { [BY_USER] = shape->user,
                                                [BY_QUEUE] = shape->queue,
                                                [BY_PROJECT] = shape->project,
                                                [BY_APPLICATION] = shape->application,
                                                [BY_JOB_GROUP] = shape->job_group };
    struct buf key = { 0 };

    for (int kind = 0; kind < CONSUMER_KINDS; kind++)
        buf_printf(&key, "%s\n", limit->consumers[kind].each && names[kind] ? names[kind] : "");

    struct account *account = map_get(&limit->accounts, key.data);
    if (!account) {
        account = pool_alloc(&scheduler->pool, sizeof *account);
        account->limit = limit;
        map_put(&limit->accounts, pool_text(&scheduler->pool, key.data), account);
    }
    buf_free(&key);
    return account;
}

static void attach(struct bucket *bucket)
{
    struct scheduler *scheduler = bucket->scheduler;
    const struct limits *limits = limits_of(scheduler);
    for (size_t i = 0; i < limits->count; i++) {
        if (!limit_covers(scheduler->config, limits->items[i], bucket->shape))
            continue;

        struct account *account = account_for(scheduler, limits->items[i], bucket->shape);
        struct accounts *accounts =
            rule_data_make(scheduler, &bucket->rule_data, RULE_LIMITS, sizeof *accounts);
        pool_push(&scheduler->pool, accounts, account);
        bucket->has_own_limits = true;
    }
}

/* The sum that a share on this host goes into; NULL if the limit is not about the host. */
static double *sum_on(struct account *account, const struct host_state *host_state)
{
    if (!limit_covers_host(account->limit, host_state))
        return NULL;
    if (!account->limit->consumers[BY_HOST].each)
        return &account->used;

    double *used = idmap_get(&account->by_host, (intptr_t)host_state);
    if (!used) {
        used = pool_alloc(&host_state->scheduler->pool, sizeof *used);
        idmap_put(&account->by_host, (intptr_t)host_state, used);
    }
    return used;
}

/* Under a limit on hosts, a job counts as a job on each of its hosts. */
static bool counts_on_each_host(const struct limit *limit)
{
    return limit_depends_on_host(limit) && !strcmp(limit->resource, "jobs");
}

/*
 * Whether an exclusive job is let in by the slots that it asks for, since no whole host would ever
 * fit the limit. That takes an empty account, which it then overfills until it has ended.
 */
static bool may_overfill(const struct account *account, const struct bucket *bucket)
{
    const struct limit *limit = account->limit;
    return bucket->shape->exclusive && !strcmp(limit->resource, "slots") &&
           !limit_depends_on_host(limit) && account->used <= 0 &&
           limit->most < (double)bucket->scheduler->least_host_slots;
}

/* What a job needs at least, wherever it is placed. An exclusive one needs some whole host. */
static double need_under(const struct account *account, const struct bucket *bucket, size_t choice)
{
    const double host_slots = (double)bucket->scheduler->least_host_slots;
    const double need = least_need(bucket, choice, account->limit->resource);
    const bool needs_a_host = bucket->shape->exclusive &&
                              !strcmp(account->limit->resource, "slots") &&
                              !may_overfill(account, bucket);
    return needs_a_host && need < host_slots ? host_slots : need;
}

static void charge_accounts(const struct charge *charge)
{
    const struct bucket *bucket = charge->bucket;
    const struct placed *share = charge->share;
    const struct accounts accounts = accounts_of(bucket);
    for (size_t i = 0; i < accounts.count; i++) {
        const struct limit *limit = accounts.items[i]->limit;
        if (charge->holding != HOLDS_ALL && limit->released)
            continue;
        double *used = sum_on(accounts.items[i], share->host_state);
        if (!used)
            continue;

        bool first = charge->first || counts_on_each_host(limit);
        *used += (double)charge->sign * share_draw(bucket, share, limit->resource, first);
    }
}

static void narrow(const struct host_query *query, struct capacity *capacity)
{
    const struct bucket *bucket = query->trial->bucket;
    const struct accounts accounts = accounts_of(bucket);
    for (size_t i = 0; capacity->slots && i < accounts.count; i++) {
        const struct limit *limit = accounts.items[i]->limit;
        if (query->trial->resuming && !limit->released)
            continue;
        const double *used = sum_on(accounts.items[i], query->host_state);
        if (!used)
            continue;

        struct host_query asked = *query;
        asked.first |= counts_on_each_host(limit);
        const struct demand demand = may_overfill(accounts.items[i], bucket)
                                         ? (struct demand){ .each = 1 }
                                         : query_demand(&asked, limit->resource);
        double left = limit_most_on(limit, query->host_state) - *used;
        capacity_narrow(capacity, demand, left, REFUSED_BY_LIMIT, limit->source);
    }
}

/* An account that is too full for this choice of the job's, whatever its hosts; or NULL. */
static struct account *full_for_choice(const struct bucket *bucket, size_t choice)
{
    const double rounding = 1e-6;
    const struct accounts accounts = accounts_of(bucket);
    for (size_t i = 0; i < accounts.count; i++) {
        struct account *account = accounts.items[i];
        if (limit_depends_on_host(account->limit))
            continue;

        double need = need_under(account, bucket, choice);
        if (need > 0 && account->used + need > account->limit->most + rounding)
            return account;
    }
    return NULL;
}

/* If every choice of the job's is stopped, the account that stops its first; else NULL. */
static struct account *full_account(const struct bucket *bucket)
{
    struct account *full = full_for_choice(bucket, 0);
    for (size_t choice = 1; full && choice < bucket->requirement.choices.count; choice++)
        if (!full_for_choice(bucket, choice))
            return NULL;
    return full;
}

static struct obstacle obstacle_of(const struct bucket *bucket, const struct account *full)
{
    return (struct obstacle){
        .kind = OBSTACLE_LIMIT,
        .limit = full->limit->kind,
        .yields_to_preemption =
            bucket->terms.queue->preempt_within ||
            resource_is_pooled(bucket->scheduler->config, full->limit->resource),
        .is_for_any_size = text_lists("slots jobs", full->limit->resource),
        .rule = &limits_rule,
        .subject = full,
    };
}

struct obstacle limits_obstacle(const struct bucket *bucket)
{
    const struct account *full = full_account(bucket);
    return full ? obstacle_of(bucket, full) : (struct obstacle){ .kind = OBSTACLE_NONE };
}

/* Whether the bucket's job would put off the one for which the account is kept. */
static bool would_delay(struct bucket *bucket, const struct account *account)
{
    struct scheduler *scheduler = bucket->scheduler;
    const struct limit *limit = account->limit;
    double reserved = need_under(account, job_bucket(account->first_job), 0);
    double wanted = need_under(account, bucket, 0);
    if (wanted <= 0 || reserved > limit->most)
        return false;

    /* Jobs are made to end, soonest first, until the reserved one fits. */
    int64_t start = scheduler->now;
    releases_begin(scheduler);
    const struct job *last = NULL;
    for (const struct release *next = NULL; (next = releases_next(scheduler));) {
        if (account->used + reserved <= limit->most && next->when != start)
            break;
        start = next->when;
        last = releases_take(scheduler)->job;
    }
    bool fits_beside = account->used + reserved + wanted <= limit->most;
    releases_undo(scheduler);

    /* A suspended job counts under limits, so only a run limit can bound a loan of them. */
    int64_t run_limit = bucket->terms.run_limit;
    int64_t since = account->first_job->submission->admission.submitted;
    bool ends_in_time = run_limit && start < UNKNOWN_END && scheduler->now + run_limit <= start;
    bool is_lent = start - scheduler->now > HORIZON && last &&
                   (!job_bucket(last)->terms.run_limit || last->status->started <= since) &&
                   run_limit_is_short(bucket, since);
    return bucket->terms.queue->backfill == BACKFILL_NONE ||
           !(fits_beside || ends_in_time || is_lent);
}

/* An account that is kept for a job ahead, which this one would put off; or NULL. */
static const struct account *kept_account(struct bucket *bucket)
{
    const struct accounts accounts = accounts_of(bucket);
    for (size_t i = 0; i < accounts.count; i++) {
        const struct account *account = accounts.items[i];
        if (account->round == bucket->scheduler->round && job_is_pending(account->first_job) &&
            account->first_job != bucket_first(bucket) && would_delay(bucket, account))
            return account;
    }
    return NULL;
}

static struct obstacle find_obstacle(struct bucket *bucket)
{
    const int64_t round = bucket->scheduler->round;
    struct account *full = full_account(bucket);
    if (full && full->round != round && bucket->terms.queue->backfill != BACKFILL_GREEDY) {
        full->round = round;
        full->first_job = bucket_first(bucket);
    }

    /* A job must not preempt for what it would then have to leave to another. */
    const struct obstacle obstacle = full ? obstacle_of(bucket, full) : (struct obstacle){ 0 };
    const bool may_go_on =
        !full || (obstacle.yields_to_preemption && could_preempt(bucket, bucket_first(bucket)));
    const struct account *kept = may_go_on ? kept_account(bucket) : NULL;
    return kept ? (struct obstacle){ .kind = OBSTACLE_LIMIT_RESERVED, .subject = kept } : obstacle;
}

static void describe_obstacle(const struct bucket *bucket, const struct obstacle *obstacle,
                              struct buf *out)
{
    const struct account *account = obstacle->subject;
    const struct limit *limit = account->limit;
    if (obstacle->kind == OBSTACLE_LIMIT_RESERVED) {
        buf_printf(out, "what is left under the %s is reserved for job %s", limit->source,
                   job_label(account->first_job).text);
        return;
    }

    const char *resource = limit->resource;
    buf_printf(out, "the %s allows %s %s; %s in use, and it needs %s", limit->source,
               label_demand(resource, limit->most).text,
               text_equal(resource, "mem") ? "of memory" : resource,
               label_demand(resource, account->used).text,
               label_demand(resource, need_under(account, bucket, 0)).text);
    if (need_under(account, bucket, 0) > least_need(bucket, 0, resource))
        buf_add_text(out, ", since an exclusive job counts as its whole host");
}

const struct rule_kind limits_rule = {
    .set_up = set_up,
    .attach = attach,
    .charge = charge_accounts,
    .obstacle = find_obstacle,
    .narrow = narrow,
    .describe_obstacle = describe_obstacle,
    .free = free_limits,
};

bool limit_is_filled_by(const struct obstacle *obstacle, const struct job *job)
{
    const struct account *full = obstacle->subject;
    const struct accounts accounts = accounts_of(job_bucket(job));
    for (size_t i = 0; i < accounts.count; i++)
        if (accounts.items[i] == full)
            return least_need(job_bucket(job), 0, full->limit->resource) > 0;
    return false;
}

static void report_account(const struct limit *limit, const struct map_slot *slot,
                           struct limit_uses *uses, struct pool *pool)
{
    const struct account *account = slot->value;
    struct limit_use use = {
        .limit = limit->section,
        .resource = limit->resource,
        .used = account->used,
        .most = limit->most,
    };
    char *lines = pool_copy(pool, slot->key, slot->length);

    for (int kind = 0; kind < CONSUMER_KINDS; kind++) {
        const char *name = strsep(&lines, "\n");
        use.consumers[kind] = name && *name ? name : NULL;
    }

    if (!limit->consumers[BY_HOST].each)
        pool_push(pool, uses, use);
    for (size_t i = 0; i < account->by_host.capacity; i++) {
        const struct idmap_slot *entry = &account->by_host.slots[i];
        if (!entry->value)
            continue;

        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the key is a host's address. */
        const struct host_state *host_state = (const struct host_state *)(intptr_t)entry->key;
        use.consumers[BY_HOST] = host_name(host_state->host);
        use.used = *(const double *)entry->value;
        use.most = limit_most_on(limit, host_state);
        pool_push(pool, uses, use);
    }
}

void scheduler_limit_uses(const struct scheduler *scheduler, bool idle, struct limit_uses *uses,
                          struct pool *pool)
{
    const struct limits *limits = limits_of(scheduler);
    for (size_t i = 0; i < limits->count; i++) {
        const struct limit *limit = limits->items[i];
        size_t before = uses->count;
        for (size_t j = 0; limit->section && j < limit->accounts.capacity; j++)
            if (limit->accounts.slots[j].value)
                report_account(limit, &limit->accounts.slots[j], uses, pool);

        if (limit->section && idle && uses->count == before)
            pool_push(pool, uses,
                      (struct limit_use){
                          .limit = limit->section,
                          .resource = limit->resource,
                          .most = limit->scale == SCALE_ABSOLUTE ? limit->most : -1,
                      });
    }
}
