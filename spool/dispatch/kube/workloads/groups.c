#include "spool/dispatch/kube/workloads/groups.h"

#include <inttypes.h>
#include <string.h>

#include "core/kube/pod.h"
#include "spool/dispatch/kube/cluster.h"
#include "spool/dispatch/kube/pod_slots.h"
#include "spool/dispatch/kube/workloads/actions.h"
#include "spool/dispatch/kube/workloads/batch_jobs.h"
#include "spool/dispatch/kube/workloads/job_builder.h"
#include "spool/dispatch/kube/workloads/replacements.h"
#include "spool/dispatch/kube/workloads/runs.h"
#include "spool/dispatch/kube/workloads/workload.h"

/* A group whose size nothing states is whole once no pod has come for this long. */
enum { GATHERING_SECONDS = 5 };

/* The pods of one group that are not bound yet. */
struct waiting_group {
    const char *key, *name;
    struct kube_workload *workload; /* if it has a pending job */
    struct objects pods;
};

struct waiting_groups {
    VEC(struct waiting_group *) all;
    struct map by_key;
};

static void find(struct kube_cluster *kube, struct kube_workload *workload)
{
    struct words uids = { 0 };
    words_split(&uids, &kube->cycle.pool, job_spec(workload->job)->kube_object.pods, " ");
    for (size_t i = 0; i < uids.count; i++)
        workload_add_pod(kube, workload, map_get(&kube->feeds[FEED_PODS].by_uid, uids.items[i]));
}

/* What becomes of the rest when one fails is their controller's business. */
static struct job_status result_of(const struct kube_cluster *kube,
                                   const struct kube_workload *workload)
{
    struct job_status whole = pod_result(kube, NULL);
    bool first = true;
    for (size_t i = 0; i < workload->pods.count; i++) {
        const struct object *pod = workload->pods.items[i];
        const struct job_status one = pod_result(kube, pod);
        if (pod && (one.cause || one.exit_code))
            return one;
        if (pod && (first || one.finished > whole.finished))
            whole = one;
        first &= !pod;
    }
    return whole;
}

static void observe(struct kube_cluster *kube, struct kube_workload *workload)
{
    size_t waiting = 0;
    size_t bound = 0;
    if (!job_is_active(workload->job))
        return;

    for (size_t i = 0; i < workload->pods.count; i++) {
        waiting += pod_is_waiting(workload->pods.items[i]);
        bound += workload->pods.items[i] && pod_facts(workload->pods.items[i])->node;
    }

    pod_slots_follow(kube, workload);
    if (!workload_has_live_pod(workload))
        run_conclude(kube, workload->job, result_of(kube, workload));
    else if (!bound && waiting < workload->pods.count && !job_is_ending(workload->job))
        run_take_back(kube, workload->job, "one of its pods was deleted", 0);
    else
        run_enforce_limits(kube, workload->job);
}

const struct workload_kind group_workload = {
    .name = "PodGroup",
    .find = find,
    .observe = observe,
    .act = run_act,
};

static struct waiting_group *waiting_group_of(struct kube_cluster *kube,
                                              struct waiting_groups *groups, const char *key)
{
    struct pool *pool = &kube->cycle.pool;
    struct waiting_group *group = map_get(&groups->by_key, key);
    if (!group) {
        group = pool_alloc(pool, sizeof *group);
        const char *slash = strchr(key, '/');
        *group = (struct waiting_group){ .key = key, .name = slash ? slash + 1 : key };
        pool_push(pool, &groups->all, group);
        map_put(&groups->by_key, key, group);
    }
    return group;
}

/* Returns whether the pod waits for its group. */
static bool join(struct kube_cluster *kube, struct waiting_groups *groups, struct object *pod)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    const char *name = pod_group_of(pod->json, batch_job_of(kube, pod)).name;
    if (!name)
        return false;

    const char *key = pool_printf(&cycle->pool, "%s/%.253s", object_namespace(pod), name);
    const struct kube_workload *known = map_get(&cycle->by_object, key);
    if (!pod->claim && known && job_is_active(known->job) && !job_is_ending(known->job))
        return false;

    if (known && job_is_pending(known->job) && !map_get(&groups->by_key, key))
        return true; /* Its group is left as it is in this cycle. */

    struct waiting_group *group = waiting_group_of(kube, groups, key);
    pool_push(&cycle->pool, &group->pods, pod);
    return true;
}

/* Returns the group's PodGroup, or NULL. `*is_sure` says whether there can be none. */
static const json_t *pod_group_object(struct kube_cluster *kube, const struct waiting_group *group,
                                      bool *is_sure)
{
    static const enum feed_name feeds[] = { FEED_POD_GROUPS, FEED_VOLCANO_GROUPS };
    *is_sure = true;
    for (size_t i = 0; i < COUNT_OF(feeds); i++) {
        const struct feed *feed = kube_feed(kube, feeds[i]);
        const struct object *stated =
            feed ? feed_named(feed, object_namespace(group->pods.items[0]), group->name) : NULL;
        if (stated && !stated->gone)
            return stated->json;
        *is_sure &= feed != NULL;
    }
    return NULL;
}

/* Volcano's may name a queue and a priority class. Its queue "default" stands for none. */
static void read_pod_group(struct job_builder *builder, const json_t *stated)
{
    struct shape *shape = &builder->draft.spec.shape;
    const char *queue = json_path_text(stated, "spec.queue");
    const char *class = json_path_text(stated, "spec.priorityClassName");
    if (queue && strcmp(queue, "default") != 0 && !shape->queue)
        shape->queue = queue;
    if (class)
        job_builder_prioritize(builder, class);
}

/* Returns how many pods the group needs: as its pods say, its PodGroup says, or as it has. */
static int64_t least_of(struct job_builder *builder, const struct waiting_group *group)
{
    struct kube_cluster *kube = builder->kube;
    const struct object *first = group->pods.items[0];
    const int64_t least = pod_group_of(first->json, batch_job_of(kube, first)).least;
    if (least)
        return least;

    bool is_sure = false;
    const json_t *stated = pod_group_object(kube, group, &is_sure);
    if (stated) {
        read_pod_group(builder, stated);
        return max64(json_integer_value(json_path(stated, "spec.minMember")), 1);
    }

    if (!is_sure || llabs(kube->pass->ledger.now - pod_facts(*vec_last(&group->pods))->created) <
                        GATHERING_SECONDS)
        job_builder_obstruct(builder, "its pod group has no stated size, and may still be growing");
    return (int64_t)group->pods.count;
}

/*
 * A Job makes no pods in place of those that have succeeded, so its last ones cannot wait for more.
 */
static int64_t most_to_come(struct kube_cluster *kube, const struct waiting_group *group)
{
    int64_t most = INT32_MAX;
    for (size_t i = 0; i < group->pods.count; i++)
        most = min64(most, batch_job_pods_left(batch_job_of(kube, group->pods.items[i])));
    return max64(most, (int64_t)group->pods.count);
}

/* Pods of a group that need the same resources, and have the same node rules. */
struct pod_class {
    struct task_group group;
    struct pod_rules rules;
    struct words uids;
};

static int largest_first(const void *left, const void *right)
{
    return compare64(((const struct pod_class *)right)->group.priority,
                     ((const struct pod_class *)left)->group.priority);
}

/* Each class of pods becomes one task group. */
static void add_members(struct job_builder *builder, const struct objects *members)
{
    VEC(struct pod_class) classes = { 0 };
    struct words uids = { 0 };
    for (size_t i = 0; i < members->count; i++) {
        struct pod_class own = { 0 };
        own.group = job_builder_task(builder, members->items[i]->json, &own.rules);
        size_t at = 0;

        while (at < classes.count && at < MAX_PARTS &&
               (strcmp(classes.items[at].rules.nodes, own.rules.nodes) != 0 ||
                strcmp(classes.items[at].rules.neighbours, own.rules.neighbours) != 0 ||
                strcmp(classes.items[at].group.resources, own.group.resources) != 0))
            at++;

        if (at == classes.count)
            pool_push(&builder->pool, &classes, own);
        words_add(&classes.items[at].uids, &builder->pool, members->items[i]->uid);
    }

    vec_sort(&classes, largest_first); /* as tasks_store will have them */
    for (size_t i = 0; i < classes.count; i++) {
        struct pod_class *same = &classes.items[i];
        same->group.name = pool_printf(&builder->pool, "pods%zu", i);
        same->group.count = (int64_t)same->uids.count;
        job_builder_add_group(builder, same->group, &same->rules);
        words_extend(&uids, &builder->pool, &same->uids);
    }
    builder->draft.spec.kube_object.pods = words_join(&uids, &builder->pool, " ");
}

/* The group of all the pods of one Job is known by the Job's uid, which tells a person nothing. */
static const char *title_of(struct kube_cluster *kube, const struct waiting_group *group)
{
    const json_t *job = batch_job_of(kube, group->pods.items[0]);
    const char *name = json_path_text(job, "metadata.name");
    return name && text_equal(json_path_text(job, "metadata.uid"), group->name) ? name
                                                                                : group->name;
}

static int record(struct kube_cluster *kube, const struct waiting_group *group)
{
    struct job_builder builder;
    struct objects members = group->pods;
    job_builder_begin(&builder, kube, &group_workload, members.items[0], group->name);
    builder.draft.spec.name = title_of(kube, group);
    builder.draft.spec.kube_object.object = group->key;
    builder.draft.spec.kube_object.once = true;
    builder.draft.spec.kube_object.lineage =
        lineage_of(members.items[0]->json, group->key, &builder.pool);
    job_builder_annotate_pod(&builder, members.items[0]);

    const int64_t least = min64(least_of(&builder, group), most_to_come(kube, group));
    if ((int64_t)members.count < least)
        job_builder_obstruct(&builder,
                             "its pod group has %zu of the %" PRId64 " pods that it needs",
                             members.count, least);

    members.count = (size_t)min64((int64_t)members.count, least);
    add_members(&builder, &members);
    return job_builder_record(&builder, group->workload);
}

static int take_in(struct kube_cluster *kube, const struct waiting_group *group)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    if (!group->pods.count) {
        run_abandon(kube, group->workload->job, "its pods are gone, or another has bound them");
        return 0;
    }

    size_t members = 0;
    for (size_t i = 0; i < group->pods.count; i++)
        members += group->pods.items[i]->claim && group->pods.items[i]->claim == group->workload;

    bool due = job_builder_is_due(kube, group->workload, &group->pods);
    if ((due || members != group->workload->pods.count) && record(kube, group) < 0)
        return -1;

    struct kube_workload *workload = map_get(&cycle->by_object, group->key);
    for (size_t i = 0; i < group->pods.count; i++)
        if (!group->pods.items[i]->claim)
            pool_push(&cycle->pool, &workload->spares, group->pods.items[i]);
    return 0;
}

/* Their Job may be what says which group the pods are of. */
static bool awaits_job(struct kube_cluster *kube, const struct kube_workload *workload)
{
    for (size_t i = 0; i < workload->pods.count; i++)
        if (pod_awaits_weir(workload->pods.items[i]) &&
            batch_job_is_awaited(kube, workload->pods.items[i]))
            return true;
    return false;
}

int groups_take_in(struct kube_cluster *kube)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    struct waiting_groups groups = { 0 };
    for (size_t i = 0; i < cycle->workloads.count; i++) {
        struct kube_workload *workload = cycle->workloads.items[i];
        if (workload->kind != &group_workload || !job_is_pending(workload->job) ||
            awaits_job(kube, workload))
            continue;
        waiting_group_of(kube, &groups, job_spec(workload->job)->kube_object.object)->workload =
            workload;
    }

    for (size_t i = 0, known = groups.all.count; i < known; i++) {
        const struct objects *pods = &groups.all.items[i]->workload->pods;
        for (size_t j = 0; j < pods->count; j++)
            if (pod_awaits_weir(pods->items[j]))
                join(kube, &groups, pods->items[j]);
    }

    size_t alone = 0;
    for (size_t i = 0; i < cycle->unclaimed.count; i++)
        if (!join(kube, &groups, cycle->unclaimed.items[i]))
            cycle->unclaimed.items[alone++] = cycle->unclaimed.items[i];

    cycle->unclaimed.count = alone;
    int result = 0;
    for (size_t i = 0; !result && i < groups.all.count; i++)
        result = take_in(kube, groups.all.items[i]);

    map_free(&groups.by_key);
    return result;
}
