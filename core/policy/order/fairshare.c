#include "core/policy/order/fairshare.h"

#include <string.h>

#include "core/policy/admit/privilege.h"
#include "core/policy/order/lanes.h"
#include "core/policy/order/rank.h"

static struct share_node *new_node(struct scheduler *scheduler, struct share_node *parent,
                                   const char *name, double shares)
{
    struct share_node *node = pool_alloc(&scheduler->pool, sizeof *node);
    *node = (struct share_node){
        .name = pool_intern(&scheduler->pool, name),
        .shares = shares,
        .parent = parent,
        .candidates.before = lane_before,
    };
    if (parent) {
        node->factors = parent->factors;
        pool_push(&scheduler->pool, &parent->children, node);
    }

    pool_push(&scheduler->pool, &scheduler->nodes, node);
    return node;
}

/* Finds the account of this name under `parent`, or makes it. */
static struct share_node *child_of(struct scheduler *scheduler, struct share_node *parent,
                                   const char *name, double shares, bool is_group)
{
    for (size_t i = 0; i < parent->children.count; i++)
        if (parent->children.items[i]->is_group == is_group &&
            !strcmp(parent->children.items[i]->name, name))
            return parent->children.items[i];

    struct share_node *child = new_node(scheduler, parent, name, shares);
    child->is_group = is_group;
    return child;
}

/* Whether `inner` is the group `outer`, or stands somewhere beneath it. */
static bool group_holds(const struct config *config, const char *outer, const char *inner)
{
    const struct group_conf *group = config_find(config, SECTION_GROUP, outer);
    bool holds = !strcmp(outer, inner);
    for (size_t i = 0; group && !holds && i < group->members.count; i++)
        holds = group_holds(config, group->members.items[i], inner);
    for (size_t i = 0; group && !holds && i < group->shares.count; i++)
        holds = group_holds(config, group->shares.items[i].name, inner);
    return holds;
}

/* A group that anybody may charge is charged only on request. */
static bool is_open_group(const struct config *config, const char *name)
{
    const struct group_conf *group = config_find(config, SECTION_GROUP, name);
    return group && (!group->members.count || words_have(&group->members, "all"));
}

/* How a name in a list of shares covers a job. Higher is better. */
enum cover {
    NOT_COVERED,
    AS_OPEN_GROUP,
    AS_OTHERS,
    AS_DEFAULT,
    AS_GROUP,
    AS_EACH_MEMBER,
    AS_USER,
    AS_CHOSEN_GROUP
};

static enum cover cover_by_user(const struct config *config, const char *name,
                                const struct shape *shape)
{
    if (shape->group && group_holds(config, name, shape->group))
        return AS_CHOSEN_GROUP;
    if (!strcmp(name, shape->user))
        return AS_USER;

    /* "eng@" gives each member of eng an account of their own. */
    size_t length = strlen(name);
    char group[256] = { 0 };
    if (length && length < sizeof group && name[length - 1] == '@') {
        memcpy(group, name, length - 1);
        bool is_member = user_is(config, group, shape->user, shape->unix_groups);
        return is_member ? AS_EACH_MEMBER : NOT_COVERED;
    }

    if (!user_is(config, name, shape->user, shape->unix_groups))
        return NOT_COVERED;
    return is_open_group(config, name) ? AS_OPEN_GROUP : AS_GROUP;
}

/* The job's user, project or namespace. */
static const char *subject_of(enum share_by by, const struct shape *shape)
{
    const char *subject = shape->namespace;
    if (by == SHARE_BY_USER)
        subject = shape->user;
    else if (by == SHARE_BY_PROJECT)
        subject = shape->project;
    return subject ? subject : "default";
}

static enum cover cover_of(const struct config *config, enum share_by by, const char *name,
                           const struct shape *shape)
{
    if (!strcmp(name, "default"))
        return AS_DEFAULT;
    if (!strcmp(name, "others"))
        return AS_OTHERS;
    if (by == SHARE_BY_USER)
        return cover_by_user(config, name, shape);
    return text_matches(name, subject_of(by, shape)) ? AS_CHOSEN_GROUP : NOT_COVERED;
}

/* A group with no shares of its own gives one to each group among its members, and to each user. */
static struct weights shares_within(const struct config *config, const char *name,
                                    struct pool *pool)
{
    const struct group_conf *group = config_find(config, SECTION_GROUP, name);
    struct weights equal = { 0 };
    if (group && group->shares.count)
        return group->shares;

    for (size_t i = 0; group && i < group->members.count; i++)
        if (config_find(config, SECTION_GROUP, group->members.items[i]))
            pool_push(pool, &equal,
                      (struct weight){ .name = group->members.items[i], .amount = 1 });
    return equal;
}

/* Goes down to the job's own account, by the entry of `shares` that covers it best. */
static struct share_node *descend(struct scheduler *scheduler, struct share_node *node,
                                  enum share_by by, struct weights shares,
                                  const struct shape *shape)
{
    const struct config *config = scheduler->config;
    struct weight entry = { .name = NULL, .amount = 1 };
    enum cover best = NOT_COVERED;
    for (size_t i = 0; i < shares.count; i++) {
        enum cover cover = cover_of(config, by, shares.items[i].name, shape);
        if (cover > best) {
            entry = shares.items[i];
            best = cover;
        }
    }

    bool own =
        best == NOT_COVERED || best == AS_DEFAULT || best == AS_EACH_MEMBER || best == AS_USER;
    if (own && by == SHARE_BY_USER)
        return child_of(scheduler, node, shape->user, entry.amount, false);

    node = child_of(scheduler, node, own ? subject_of(by, shape) : entry.name, entry.amount, true);
    struct pool pool = { 0 };
    shares = by == SHARE_BY_USER ? shares_within(config, node->name, &pool) : (struct weights){ 0 };
    node = descend(scheduler, node, SHARE_BY_USER, shares, shape);
    pool_free(&pool);
    return node;
}

struct share_node *fairshare_node(struct scheduler *scheduler,
                                  const struct queue_state *queue_state, const struct shape *shape)
{
    /* With no shares, such an account only keeps its user's jobs in an order of their own. */
    if (!queue_state->fairshare_queue)
        return privilege_of_priority(scheduler->config, shape)
                   ? queue_state->root
                   : child_of(scheduler, queue_state->root, shape->user, 0, false);

    const struct fairshare *fairshare = &queue_state->fairshare_queue->fairshare;
    return descend(scheduler, queue_state->root, fairshare->by, fairshare->shares, shape);
}

/* A queue's factor is negative where it is not set. */
static double factor(double queue, double cluster)
{
    return queue >= 0 ? queue : cluster;
}

static void add_root(struct scheduler *scheduler, struct queue_state *queue_state)
{
    const struct share_factors *cluster = &scheduler->config->cluster.factors;
    const struct share_factors *queue = &queue_state->conf->factors;
    queue_state->root = new_node(scheduler, NULL, queue_state->conf->name, 1);
    queue_state->fairshare_queue =
        queue_state->conf->fairshare.shares.count ? queue_state->conf : NULL;
    queue_state->root->factors = (struct share_factors){
        .cpu_time = factor(queue->cpu_time, cluster->cpu_time),
        .run_time = factor(queue->run_time, cluster->run_time),
        .run_job = factor(queue->run_job, cluster->run_job),
        .committed_run_time = factor(queue->committed_run_time, cluster->committed_run_time),
        .gpu_run_time = factor(queue->gpu_run_time, cluster->gpu_run_time),
    };
}

void fairshare_set_up(struct scheduler *scheduler)
{
    struct queue_state *const *queue_states = scheduler->queue_states.items;
    scheduler->no_queue->root = new_node(scheduler, NULL, "", 1);
    for (size_t i = 0; i < scheduler->queue_states.count; i++)
        add_root(scheduler, queue_states[i]);

    /* A queue shares its tree with those that its fairshare_queues names. */
    for (size_t i = 0; i < scheduler->queue_states.count; i++) {
        for (size_t j = 0; j < scheduler->queue_states.count; j++) {
            if (words_have(&queue_states[i]->conf->fairshare_queues, queue_states[j]->conf->name)) {
                queue_states[j]->root = queue_states[i]->root;
                queue_states[j]->fairshare_queue = queue_states[i]->fairshare_queue;
            }
        }
    }

    const struct fact_list *usages = &scheduler->state->facts[EVENT_USAGE];
    for (size_t i = 0; i < usages->all.count; i++)
        fairshare_note_usage(scheduler, (const struct usage *)usages->all.items[i]);
}

void fairshare_free(struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->nodes.count; i++)
        vec_free(&scheduler->nodes.items[i]->candidates.all);
    idmap_free(&scheduler->usage_seen);
}

void fairshare_charge(const struct job *job, int64_t sign)
{
    const struct bucket *bucket = job_bucket(job);
    int64_t slots = 0;
    for (size_t i = 0; i < job->allocation->count; i++)
        slots += job->allocation->shares[i].slots;

    for (struct share_node *node = bucket->node; node; node = node->parent) {
        node->has_priority = false;
        node->slots += sign * slots;
        node->jobs += sign;
        node->billing += sign * job->allocation->billing;
        node->billed_start_sum +=
            (double)(sign * job->allocation->billing) * (double)job->status->started;
        node->start_sum += (double)sign * (double)job->status->started;
        node->committed += sign * bucket->bound;
        node->gpus += sign * job->status->gpus;
        node->gpu_start_sum += (double)(sign * job->status->gpus) * (double)job->status->started;
    }
}

/* Adds past use to an account and those above it, all decayed to the later of the two times. */
static void add_history(const struct scheduler *scheduler, struct share_node *node,
                        const struct usage *usage, double sign)
{
    int64_t tenth_life = scheduler->config->cluster.usage_tenth_life;
    for (; node; node = node->parent) {
        int64_t as_of = max64(node->as_of, usage->as_of);
        double kept = usage_decay(as_of - node->as_of, tenth_life);
        double added = sign * usage_decay(as_of - usage->as_of, tenth_life) / SECOND_MS;
        node->cpu = node->cpu * kept + (double)usage->cpu_ms * added;
        node->run = node->run * kept + (double)usage->run_ms * added;
        node->gpu = node->gpu * kept + (double)usage->gpu_ms * added;
        node->as_of = as_of;
        node->has_priority = false;
    }
}

/* One of the state's records of past use, as it was last added to its account. */
struct seen_usage {
    struct share_node *node;
    struct usage usage;
};

/* The state keeps a running total, so its last value is taken off before the new one goes on. */
void fairshare_note_usage(struct scheduler *scheduler, const struct usage *usage)
{
    struct seen_usage *seen = idmap_get(&scheduler->usage_seen, (intptr_t)usage);
    if (!seen) {
        const struct shape shape = {
            .user = usage->user,
            .unix_groups = usage->unix_groups,
            .group = usage->group,
            .project = usage->project,
            .namespace = usage->namespace,
        };
        seen = pool_alloc(&scheduler->pool, sizeof *seen);
        for (size_t i = 0; usage->user && i < scheduler->queue_states.count; i++)
            if (text_equal(scheduler->queue_states.items[i]->conf->name, usage->queue))
                seen->node = fairshare_node(scheduler, scheduler->queue_states.items[i], &shape);
        idmap_put(&scheduler->usage_seen, (intptr_t)usage, seen);
    }

    add_history(scheduler, seen->node, &seen->usage, -1);
    add_history(scheduler, seen->node, usage, +1);
    seen->usage = *usage;
}

static double positive(double number)
{
    return number > 0 ? number : 0;
}

struct share_use fairshare_use(const struct scheduler *scheduler, const struct share_node *node)
{
    const struct cluster_conf *cluster = &scheduler->config->cluster;
    double left = usage_decay(scheduler->now - node->as_of, cluster->usage_tenth_life);
    double running = positive((double)node->jobs * (double)scheduler->now - node->start_sum);
    double billed =
        positive((double)node->billing * (double)scheduler->now - node->billed_start_sum);
    double on_gpus = positive((double)node->gpus * (double)scheduler->now - node->gpu_start_sum);

    return (struct share_use){
        .cpu = positive(node->cpu * left),
        .run = billed / BILLING_UNIT +
               (cluster->count_finished_run_time ? positive(node->run * left) : 0),
        .committed = positive((double)node->committed - running),
        .gpu = on_gpus + positive(node->gpu * left),
    };
}

/*
 * This is LSF's formula for dynamic priority, with jobs counted by what they keep from others. Its
 * 1 stands for one job, so use is counted in the smallest: else small pods would hardly lower it.
 */
double fairshare_priority(const struct scheduler *scheduler, const struct share_node *node)
{
    const struct share_factors *factors = &node->factors;
    const struct share_use use = fairshare_use(scheduler, node);
    double seconds = use.cpu * factors->cpu_time + use.run * factors->run_time +
                     use.committed * factors->committed_run_time + use.gpu * factors->gpu_run_time;
    const double used = seconds / HOUR + (double)node->billing / BILLING_UNIT * factors->run_job;
    const double weight = factors->run_job + used / scheduler->least_billing;

    return node->shares / (weight > 0.01 ? weight : 0.01);
}

static double priority_now(const struct scheduler *scheduler, struct share_node *node)
{
    if (!node->has_priority || node->priority_at != scheduler->now)
        node->priority = fairshare_priority(scheduler, node);
    node->priority_at = scheduler->now;
    node->has_priority = true;
    return node->priority;
}

static int depth_of(const struct share_node *node)
{
    return node->parent ? 1 + depth_of(node->parent) : 0;
}

int fairshare_compare(const struct scheduler *scheduler, struct share_node *a, struct share_node *b)
{
    while (a->parent != b->parent) {
        if (depth_of(a) > depth_of(b))
            a = a->parent;
        else
            b = b->parent;
    }
    if (!a->parent || a == b)
        return 0;

    const double of_a = priority_now(scheduler, a);
    const double of_b = priority_now(scheduler, b);
    return (of_a > of_b) - (of_a < of_b);
}

void fairshare_enter(struct lane *lane)
{
    const struct pile *next = lane_next(lane);
    if (!next)
        return;

    lane_rank(lane, next);
    heap_push(&lane->sample->node->candidates, lane);
    for (struct share_node *node = lane->sample->node; node; node = node->parent)
        node->contenders++;
}

void fairshare_leave(struct lane *best)
{
    heap_remove(&best->sample->node->candidates, 0);
    for (struct share_node *node = best->sample->node; node; node = node->parent)
        node->contenders--;
}

void fairshare_sift(struct share_node *node, bool (*is_out)(struct lane *))
{
    size_t count = node->candidates.all.count;
    node->candidates.all.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = node->candidates.all.items[i];
        if (!is_out(lane))
            heap_push(&node->candidates, lane);
    }

    node->contenders = (int64_t)node->candidates.all.count;
    for (size_t i = 0; i < node->children.count; i++) {
        if (node->children.items[i]->contenders)
            fairshare_sift(node->children.items[i], is_out);
        node->contenders += node->children.items[i]->contenders;
    }
}

/* Each priority is that of the account under which its lane was found. */
static bool goes_before(const struct lane *a, double a_priority, const struct lane *b,
                        double b_priority)
{
    /* A pod that has preempted another must not see its room go to that one's replacement. */
    const struct kube_placement *a_pods = &a->shape->kube_placement;
    const struct kube_placement *b_pods = &b->shape->kube_placement;
    if (a_pods->priority != b_pods->priority && (a_pods->preempts || b_pods->preempts))
        return a_pods->priority > b_pods->priority;
    if (a->due != b->due)
        return a->due;
    if (a_priority != b_priority)
        return a_priority > b_priority;
    return lane_before(a, b);
}

struct lane *fairshare_best(const struct scheduler *scheduler, const struct share_node *root)
{
    struct lane *best = heap_first(&root->candidates);
    double best_priority = 0;
    for (size_t i = 0; root->contenders && i < root->children.count; i++) {
        struct share_node *child = root->children.items[i];
        struct lane *lane = child->contenders ? fairshare_best(scheduler, child) : NULL;
        if (!lane)
            continue;

        double priority = lane->due ? 0 : priority_now(scheduler, child);
        if (!best || goes_before(lane, priority, best, best_priority)) {
            best = lane;
            best_priority = priority;
        }
    }
    return best;
}
