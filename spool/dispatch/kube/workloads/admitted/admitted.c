#include "spool/dispatch/kube/workloads/admitted/admitted.h"

#include <string.h>

#include "core/kube/names.h"
#include "core/kube/pod.h"
#include "core/policy/admit/outcome.h"
#include "spool/dispatch/kube/calls.h"
#include "spool/dispatch/kube/cluster.h"
#include "spool/dispatch/kube/pod_slots.h"
#include "spool/dispatch/kube/workloads/admitted/admitted_kinds.h"
#include "spool/dispatch/kube/workloads/batch_jobs.h"
#include "spool/dispatch/kube/workloads/bindings.h"
#include "spool/dispatch/kube/workloads/job_builder.h"
#include "spool/dispatch/kube/workloads/runs.h"
#include "spool/dispatch/kube/workloads/workload.h"

static const struct admitted_kind *kind_of(const struct object *owner)
{
    return admitted_kind_of(owner->kind->name);
}

static struct replica_sets sets_of(struct kube_cluster *kube, const struct object *owner)
{
    struct replica_sets sets = { 0 };
    kind_of(owner)->read_sets(owner->json, &sets, &kube->cycle.pool);
    return sets;
}

static bool is_suspended(const struct object *owner)
{
    const char *policy = kind_of(owner)->policy;
    const json_t *spec = json_object_get(owner->json, "spec");
    return json_is_true(json_object_get(policy ? json_object_get(spec, policy) : spec, "suspend"));
}

/* Returns the condition by which the owner's controller says that it has ended, or NULL. */
static const json_t *verdict_of(const struct object *owner, bool *succeeded)
{
    static const char *const types[] = { "Complete", "Completed", "Succeeded", "Failed" };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *succeeded = i + 1 < COUNT_OF(types);
        if (condition_holds(owner->json, types[i]))
            return condition_of(owner->json, types[i]);
    }
    return NULL;
}

static void index_pod_sets(struct kube_cluster *kube)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    const struct feed *all = &kube->feeds[FEED_PODS];
    for (size_t i = 0; i < all->objects.count; i++) {
        struct object *pod = all->objects.items[i];
        const char *key = pod_is_live(pod) ? replica_key_of_pod(pod, &cycle->pool) : NULL;
        if (!key)
            continue;

        struct objects *pods = map_get(&cycle->pod_sets, key);
        if (!pods) {
            pods = pool_alloc(&cycle->pool, sizeof *pods);
            map_put(&cycle->pod_sets, key, pods);
        }
        pool_push(&cycle->pool, pods, pod);
    }
    cycle->has_pod_sets = true;
}

static const struct objects *pods_of(struct kube_cluster *kube, const struct object *owner,
                                     const char *set)
{
    static const struct objects none;
    struct reconcile_cycle *cycle = &kube->cycle;
    if (!cycle->has_pod_sets)
        index_pod_sets(kube);

    const struct objects *pods = map_get(&cycle->pod_sets, replica_key(owner, set, &cycle->pool));
    return pods ? pods : &none;
}

/* How well a pod must suit a rank to be given it, from the best match to the worst. */
enum pod_match { WHERE_IT_IS, BOUND_ELSEWHERE, ANY_POD, MATCHES };

static bool suits(const struct object *pod, const struct host *host, enum pod_match match)
{
    const char *node = pod_facts(pod)->node;
    if (!host)
        return false;
    if (match == WHERE_IT_IS)
        return node && text_equal(node, host->status.node.node);
    return match == ANY_POD || node;
}

/* A Job's pods have no ranks of their own. Bound ones choose first, so that few shares move. */
static void assign_pods(struct kube_cluster *kube, struct kube_workload *workload, size_t group,
                        const struct pod_slots *pod_slots)
{
    const struct objects *pods =
        pods_of(kube, workload->owner, workload->tasks.groups.items[group].name);
    size_t end = (size_t)tasks_first_rank(&workload->tasks, group + 1);

    for (enum pod_match match = 0; match < MATCHES; match++) {
        size_t first_free = (size_t)tasks_first_rank(&workload->tasks, group);
        for (size_t i = 0; i < pods->count; i++) {
            struct object *pod = pods->items[i];
            while (first_free < end && workload->pods.items[first_free])
                first_free++;
            for (size_t rank = first_free; pod->claim != workload && rank < end; rank++) {
                if (!workload->pods.items[rank] && suits(pod, pod_slots->items[rank], match)) {
                    workload->pods.items[rank] = pod;
                    pod->claim = workload;
                }
            }
        }
    }
}

static void find(struct kube_cluster *kube, struct kube_workload *workload)
{
    const struct spec *spec = job_spec(workload->job);
    workload->feed = admitted_kind_of(spec->origin)->feed;
    struct object *owner = map_get(&kube->feeds[workload->feed].by_uid, spec->kube_object.object);
    workload->owner = owner;
    if (!owner || job_is_finished(workload->job))
        return;

    const struct tasks *tasks = workload_tasks(kube, workload);
    for (int64_t rank = 0; job_is_active(workload->job) && rank < tasks_first_rank(tasks, SIZE_MAX);
         rank++)
        workload_add_pod(kube, workload, NULL);

    const struct pod_slots pod_slots = pod_slots_of(kube, workload);
    for (size_t i = 0; pod_slots.count && i < tasks->groups.count; i++)
        assign_pods(kube, workload, i, &pod_slots);

    const struct replica_sets sets = sets_of(kube, owner);
    for (size_t i = 0; i < sets.count; i++) {
        const struct objects *pods = pods_of(kube, owner, sets.items[i].name);
        for (size_t j = 0; j < pods->count; j++) {
            if (pods->items[j]->claim)
                continue;
            pods->items[j]->claim = workload;
            pool_push(&kube->cycle.pool, &workload->spares, pods->items[j]);
        }
    }
}

static bool has_grown(struct kube_cluster *kube, const struct kube_workload *workload)
{
    const struct replica_sets sets = sets_of(kube, workload->owner);
    int64_t pods = 0;
    for (size_t i = 0; i < sets.count; i++)
        pods += min64(sets.items[i].count, INT32_MAX);
    return pods > job_slots(workload->job);
}

static void conclude(struct kube_cluster *kube, struct job *job, const json_t *verdict,
                     bool succeeded)
{
    struct pass_context *pass = kube->pass;
    const char *message = json_path_text(verdict, "message");
    struct event event = event_about(EVENT_END, job);
    event.as.status = (struct job_status){
        .state = succeeded ? JOB_DONE : JOB_EXIT,
        .reason = succeeded ? NULL
                            : pool_printf(&kube->cycle.pool, "it failed: %.400s",
                                          message ? message : "no reason"),
        .exited = succeeded,
        .finished = pass->ledger.now,
    };
    event.decay = job_is_active(job) ? pass->cluster->config.cluster.usage_tenth_life : 0;
    ledger_emit(&pass->ledger, &event);
}

static void observe(struct kube_cluster *kube, struct kube_workload *workload)
{
    struct job *job = workload->job;
    const struct object *owner = workload->owner;
    bool succeeded = false;
    const json_t *verdict = owner ? verdict_of(owner, &succeeded) : NULL;

    if (verdict) {
        conclude(kube, job, verdict, succeeded);
    } else if (!owner || owner->gone) {
        run_abandon(kube, job, "it was deleted, or no longer names a queue");
    } else if (job_is_ending(job)) {
        if (is_suspended(owner) && !workload_has_live_pod(workload))
            run_conclude(kube, job, pod_result(kube, NULL));
    } else if (job_is_active(job) && has_grown(kube, workload)) {
        outcome_stop(&kube->pass->ledger, job,
                     (struct job_status){ .cause = CAUSE_REQUEUE,
                                          .reason = "it asks for more pods now",
                                          .requeue = true });
    } else if (job_is_active(job)) {
        pod_slots_follow(kube, workload);
        if (workload->feed == FEED_JOBS)
            pod_slots_give_back(kube, workload, batch_job_pods_left(owner->json));
        run_enforce_limits(kube, job);
    }
}

static void set_suspended(struct kube_cluster *kube, const struct kube_workload *workload,
                          bool suspended)
{
    const struct job *job = workload->job;
    json_t *stub = object_stub(workload->owner);
    json_t *spec = json_pack("{sb}", "suspend", suspended);
    const char *policy = kind_of(workload->owner)->policy;
    json_put(stub, "spec", policy ? json_pack("{so}", policy, spec) : spec);
    stub_tag(stub, "annotations", TAG_JOB_ID, label_number(job->submission->id).text);
    if (job_is_finished(job))
        stub_tag(stub, "annotations", TAG_ENDED,
                 job->status->reason ? job->status->reason : "it was ended");
    kube_call_offer(kube, KUBE_CALL_ADMIT, stub);
}

static void act(struct kube_cluster *kube, struct kube_workload *workload)
{
    const struct job *job = workload->job;
    const struct object *owner = workload->owner;
    bool runs = job_is_active(job) && !job_is_ending(job);

    /* An owner that names no queue of ours may be Kueue's own, and is left alone. */
    if (!owner || !job_spec(job)->shape.tasks)
        return;

    const bool has_ended = owner->gone || verdict_of(owner, &(bool){ false });
    const bool has_newer_job = map_get(&kube->cycle.by_object, owner->uid) != workload;
    const bool was_lost = job_is_finished(job) && job->status->cause == CAUSE_LOST;
    if (has_ended || has_newer_job || was_lost)
        return;

    if (is_suspended(owner) == runs ||
        (job_is_finished(job) && !annotation_of(owner->json, TAG_ENDED)))
        set_suspended(kube, workload, !runs);
    if (runs)
        bindings_make(kube, workload);
}

const struct workload_kind admitted_workload = { .find = find, .observe = observe, .act = act };

static int take_in(struct kube_cluster *kube, struct object *owner, struct kube_workload *workload)
{
    struct job_builder builder;
    const struct replica_sets sets = sets_of(kube, owner);
    job_builder_begin(&builder, kube, &admitted_workload, owner, object_name(owner));
    if (sets.count)
        job_builder_annotate(&builder, sets.items[0].template);
    else
        job_builder_obstruct(&builder, "it has no pods");
    job_builder_annotate(&builder, owner->json);

    for (size_t i = 0; i < sets.count; i++)
        job_builder_expect(&builder, sets.items[i].template);
    for (size_t i = 0; i < sets.count; i++) {
        struct pod_rules rules;
        struct task_group group = job_builder_task(&builder, sets.items[i].template, &rules);
        group.name = sets.items[i].name;
        group.count = sets.items[i].count;
        job_builder_add_group(&builder, group, &rules);
    }
    return job_builder_record(&builder, workload);
}

/* A Job that one of the other kinds has made is admitted with that. */
static bool is_part_of_another(const struct object *owner)
{
    for (const struct admitted_kind *kind = admitted_kinds; kind->name; kind++)
        if (kind->feed != FEED_JOBS && controller_of(owner->json, kind->name))
            return true;
    return false;
}

static bool is_wanted(const struct kube_cluster *kube, const struct object *owner)
{
    return !owner->gone && kube_covers(kube, owner) && !verdict_of(owner, &(bool){ false }) &&
           !annotation_of(owner->json, TAG_ENDED) && !is_part_of_another(owner);
}

static struct kube_workload *workload_of(struct kube_cluster *kube, const struct object *owner)
{
    struct kube_workload *workload = map_get(&kube->cycle.by_object, owner->uid);
    const bool has_label_again =
        workload && job_is_finished(workload->job) && workload->job->status->cause == CAUSE_LOST;
    return has_label_again ? NULL : workload;
}

static void add_due(struct kube_cluster *kube, const struct feed *owners, struct objects *due)
{
    for (size_t i = 0; owners && i < owners->objects.count; i++) {
        struct object *owner = owners->objects.items[i];
        struct kube_workload *workload = workload_of(kube, owner);
        if (is_wanted(kube, owner) && (!workload || job_is_pending(workload->job)) &&
            job_builder_is_due(kube, workload, &(struct objects){ .items = &owner, .count = 1 }))
            pool_push(&kube->cycle.pool, due, owner);
    }
}

static int64_t created_at(const struct object *owner)
{
    return api_time(json_path_text(owner->json, "metadata.creationTimestamp"));
}

static int oldest_first(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left;
    const struct object *b = *(struct object *const *)right;
    const int order = compare64(created_at(a), created_at(b));
    return order ? order : compare64(a->first_version, b->first_version);
}

/* They queue in the order in which they were made, whichever kind's list comes first. */
int admitted_take_in(struct kube_cluster *kube)
{
    bool is_listing = !kube->served.all.count && served_is_listing(&kube->served);
    for (const struct admitted_kind *kind = admitted_kinds; kind->name; kind++)
        if (!kube_feed(kube, kind->feed) && kube->feeds[kind->feed].kind)
            is_listing |= feed_is_listing(&kube->feeds[kind->feed]);

    struct objects due = { 0 };
    for (const struct admitted_kind *kind = admitted_kinds; !is_listing && kind->name; kind++)
        add_due(kube, kube_feed(kube, kind->feed), &due);
    vec_sort(&due, oldest_first);

    for (size_t i = 0; i < due.count; i++)
        if (take_in(kube, due.items[i], workload_of(kube, due.items[i])) < 0)
            return -1;
    return 0;
}
