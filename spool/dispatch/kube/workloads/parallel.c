#include "spool/dispatch/kube/workloads/parallel.h"

#include <inttypes.h>
#include <string.h>

#include "core/kube/names.h"
#include "core/kube/pod.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/policy/admit/outcome.h"
#include "core/request/manifest/parallel_job.h"
#include "spool/dispatch/kube/calls.h"
#include "spool/dispatch/kube/cluster.h"
#include "spool/dispatch/kube/pod_slots.h"
#include "spool/dispatch/kube/workloads/actions.h"
#include "spool/dispatch/kube/workloads/job_builder.h"
#include "spool/dispatch/kube/workloads/parallel_pod.h"
#include "spool/dispatch/kube/workloads/peers.h"
#include "spool/dispatch/kube/workloads/runs.h"
#include "spool/dispatch/kube/workloads/workload.h"

enum { AFTER_REFUSAL_SECONDS = 30 };

static struct object *owner_of(struct kube_cluster *kube, const struct job *job)
{
    struct object *owner =
        map_get(&kube->feeds[FEED_PARALLEL_JOBS].by_uid, job_spec(job)->kube_object.object);
    return owner && !owner->gone && !json_path(owner->json, "metadata.deletionTimestamp") ? owner
                                                                                          : NULL;
}

static void find(struct kube_cluster *kube, struct kube_workload *workload)
{
    const struct spec *spec = job_spec(workload->job);
    size_t count = (size_t)tasks_first_rank(workload_tasks(kube, workload), SIZE_MAX);
    const struct phases *seen = &workload->job->status->phases;
    workload->owner = owner_of(kube, workload->job);
    workload->feed = FEED_PARALLEL_JOBS;
    /* Once its pods have been seen at work, one that is missing has been deleted. */
    workload->makes_pods_late =
        spec->kube_object.gives_gpus && !seen->running && !seen->succeeded && !seen->failed;

    for (size_t rank = 0; rank < count; rank++) {
        struct object *pod = feed_named(&kube->feeds[FEED_PODS], spec->shape.namespace,
                                        parallel_pod_name(kube, workload->job, rank));
        bool own = pod && text_equal(controller_of(pod->json, NULL), spec->kube_object.object);
        workload_add_pod(kube, workload, own ? pod : NULL);
    }
}

static void count_phases(const struct kube_workload *workload, int64_t counts[POD_UNKNOWN + 1])
{
    bool finished = job_is_finished(workload->job);
    for (size_t i = 0; i < workload->pods.count; i++) {
        const struct object *pod = workload->pods.items[i];
        if (pod)
            counts[pod_facts(pod)->phase]++;
        else if (!finished)
            counts[POD_PENDING]++;
    }
}

static void record_phases(struct kube_cluster *kube, const struct kube_workload *workload)
{
    int64_t counts[POD_UNKNOWN + 1] = { 0 };
    count_phases(workload, counts);
    struct event event = event_about(EVENT_TASKS, workload->job);
    event.as.status.phases = (struct phases){
        .running = (int32_t)counts[POD_RUNNING],
        .succeeded = (int32_t)counts[POD_SUCCEEDED],
        .failed = (int32_t)counts[POD_FAILED],
    };
    if (memcmp(&event.as.status.phases, &workload->job->status->phases, sizeof(struct phases)) != 0)
        ledger_emit(&kube->pass->ledger, &event);
}

static void follow_run(struct kube_cluster *kube, struct kube_workload *workload)
{
    struct job_status result;
    if (run_is_over(kube, workload, &result))
        run_conclude(kube, workload->job, result);
    else
        run_enforce_limits(kube, workload->job);
}

static void observe(struct kube_cluster *kube, struct kube_workload *workload)
{
    struct job *job = workload->job;
    if (!workload->owner && !job_is_ending(job))
        outcome_stop(
            &kube->pass->ledger, job,
            (struct job_status){ .cause = CAUSE_OWNER, .reason = "its ParallelJob was deleted" });

    if (!job_is_active(job))
        return;

    if (!job_spec(job)->shape.resizable)
        pod_slots_follow(kube, workload);
    record_phases(kube, workload);

    const struct kube_request *making =
        kube_request_find(kube, KUBE_CALL_CREATE, parallel_pod_name(kube, job, 0));
    if (workload->makes_pods_late && making && making->failure && !job_is_ending(job) &&
        !workload_has_live_pod(workload))
        run_take_back(
            kube, job,
            pool_printf(&kube->cycle.pool, "its pods cannot be made: %s", making->failure),
            AFTER_REFUSAL_SECONDS);
    else if (!run_heed_kubelets(kube, workload))
        follow_run(kube, workload);

    if (job_is_pending(job))
        workload_find(kube, workload);
}

/* Whether the job was built from the ParallelJob as it is now. */
static bool is_current(const struct kube_workload *workload)
{
    return workload->owner &&
           json_integer_value(json_path(workload->owner->json, "metadata.generation")) ==
               job_spec(workload->job)->kube_object.generation;
}

static bool is_to_be_made(const struct kube_workload *workload, const struct pod_slots *slots,
                          size_t rank)
{
    if (workload->pods.items[rank])
        return false;
    return !job_spec(workload->job)->kube_object.gives_gpus ||
           (rank < slots->count && slots->items[rank]);
}

static void make_pods(struct kube_cluster *kube, const struct kube_workload *workload)
{
    struct yaml_file file = { .pool = &kube->cycle.pool };
    const char *key = parallel_pod_name(kube, workload->job, 0);
    const struct pod_slots slots = pod_slots_of(kube, workload);
    size_t rank = 0;

    while (rank < workload->pods.count && !is_to_be_made(workload, &slots, rank))
        rank++;
    if (rank == workload->pods.count || !is_current(workload) ||
        !kube_call_is_due(kube, KUBE_CALL_CREATE, key))
        return;

    peers_provide_service(kube, object_namespace(workload->owner));
    const struct tasks written = parallel_job_outline(
        yaml_member(yaml_wrap(&file, workload->owner->json), "spec"), &(struct spec){ 0 });
    json_t *pods = json_array();

    for (; rank < workload->pods.count; rank++)
        for (size_t i = 0; is_to_be_made(workload, &slots, rank) && i < written.groups.count; i++)
            if (!strcmp(written.groups.items[i].name, task_group_of(&workload->tasks, rank)->name))
                json_push(pods, parallel_pod_render(kube, workload, rank, i));

    yaml_close(&file);
    kube_call_add(kube, KUBE_CALL_CREATE, key, pods);
}

/* Deletes the pods for which a resizable job has lost its room. They are made again, and wait. */
static void delete_misplaced(struct kube_cluster *kube, const struct kube_workload *workload)
{
    const struct pod_slots pod_slots = pod_slots_of(kube, workload);
    for (size_t rank = 0; rank < pod_slots.count; rank++) {
        const struct object *pod = workload->pods.items[rank];
        const char *node = pod_is_live(pod) ? pod_facts(pod)->node : NULL;
        if (node && !pod_facts(pod)->deleting &&
            (!pod_slots.items[rank] || !text_equal(pod_slots.items[rank]->status.node.node, node)))
            pod_displace(kube, pod, "its job has had to shrink");
    }
}

static void act(struct kube_cluster *kube, struct kube_workload *workload)
{
    const struct job *job = workload->job;
    if (!job_is_finished(job) && !job_is_ending(job))
        make_pods(kube, workload);
    if (job_spec(job)->shape.resizable)
        delete_misplaced(kube, workload);
    run_act(kube, workload);
}

static enum pod_phase phase_of(const struct job *job)
{
    if (job_is_pending(job))
        return POD_PENDING;
    if (job_is_active(job))
        return POD_RUNNING;
    return job->status->state == JOB_DONE ? POD_SUCCEEDED : POD_FAILED;
}

static void write_status(struct kube_cluster *kube, const struct kube_workload *workload,
                         const char *reason)
{
    const struct job *job = workload->job;
    int64_t counts[POD_UNKNOWN + 1] = { 0 };
    const enum pod_phase phase = phase_of(job);
    const json_t *written = json_object_get(workload->owner->json, "status");

    /* A finished job's last counts stand, though its pods are deleted. */
    if (job_is_finished(job) &&
        text_equal(json_path_text(written, "jobStatus"), pod_phase_names[phase]))
        return;

    json_t *tasks = json_object();
    count_phases(workload, counts);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_put(tasks, pod_phase_names[i], json_integer(counts[i]));

    json_t *status = json_pack("{ss ss so}", "jobId", label_number(job->submission->id).text,
                               "jobStatus", pod_phase_names[phase], "taskStatus", tasks);
    if (reason)
        json_put(status, "jobPendingReason", json_text(reason));
    else if (job->status->reason)
        json_put(status, "message", json_text(job->status->reason));

    json_t *stub = object_stub(workload->owner);
    json_put(stub, "status", status);
    if (!json_equal(status, written))
        kube_call_offer(kube, KUBE_CALL_STATUS, json_incref(stub));
    json_decref(stub);
}

const struct workload_kind parallel_workload = {
    .name = "ParallelJob",
    .find = find,
    .observe = observe,
    .act = act,
    .write_status = write_status,
};

/* The API may have added to what a template asks for, so a real pod is better to judge by. */
static json_t *sample_of(const struct kube_workload *workload, const struct object *owner,
                         size_t index)
{
    for (size_t i = 0; workload && is_current(workload) && i < workload->pods.count; i++) {
        const struct object *pod = workload->pods.items[i];
        if (pod_is_waiting(pod) &&
            text_equal(label_of(pod->json, LABEL_GROUP_INDEX), label_number((int64_t)index).text))
            return pod->json;
    }
    return parallel_template(owner, index);
}

/* A ParallelJob is not scheduled until all of its pods exist. */
static void await_pods(struct job_builder *builder, const struct kube_workload *workload)
{
    bool whole = workload && is_current(workload) && workload->pods.count;
    for (size_t i = 0; whole && i < workload->pods.count; i++)
        whole =
            pod_is_live(workload->pods.items[i]) && !pod_facts(workload->pods.items[i])->deleting;

    const struct kube_request *request =
        workload ? kube_request_find(builder->kube, KUBE_CALL_CREATE,
                                     parallel_pod_name(builder->kube, workload->job, 0))
                 : NULL;

    if (!whole)
        builder->awaited =
            request && request->failure
                ? pool_printf(&builder->pool, "its pods cannot be made: %s", request->failure)
                : "its pods are being made";
}

static int take_in(struct kube_cluster *kube, struct object *owner, struct kube_workload *workload)
{
    struct job_builder builder;
    job_builder_begin(&builder, kube, &parallel_workload, owner, object_name(owner));
    job_builder_annotate(&builder, owner->json);

    struct spec *spec = &builder.draft.spec;
    const struct tasks written =
        parallel_job_outline(yaml_member(yaml_wrap(&builder.file, owner->json), "spec"), spec);
    spec->kube_object.generation =
        json_integer_value(json_path(owner->json, "metadata.generation"));
    builder.tasks.spread = written.spread;

    builder.makes_pods = true;
    for (size_t i = 0; i < written.groups.count; i++) {
        job_builder_annotate(&builder, parallel_template(owner, i));
        job_builder_expect(&builder, parallel_template(owner, i));
    }

    for (size_t i = 0; i < written.groups.count; i++) {
        json_t *template = parallel_template(owner, i);
        struct task_group group = written.groups.items[i];
        struct pod_rules rules;
        if (json_path_text(template, "spec.nodeName"))
            job_builder_obstruct(&builder, "a template names a node; use a node selector");
        group.resources =
            job_builder_task(&builder, sample_of(workload, owner, i), &rules).resources;
        group.priority = job_builder_task(&builder, template, NULL).priority;
        if (spec->shape.gpu && parallel_template_lacks_gpus(template)) {
            spec->kube_object.gives_gpus = true;
            rules.nodes = pool_printf(&builder.pool, "%s " GPU_TOLERATIONS, rules.nodes);
        }
        job_builder_add_group(&builder, group, &rules);
    }

    if (!spec->kube_object.gives_gpus)
        await_pods(&builder, workload);
    return job_builder_record(&builder, workload);
}

static bool is_wanted(const struct kube_cluster *kube, const struct object *owner)
{
    const char *scheduler = json_path_text(owner->json, "spec.schedulerName");
    const char *status = json_path_text(owner->json, "status.jobStatus");
    return !owner->gone && kube_covers(kube, owner) &&
           !json_path(owner->json, "metadata.deletionTimestamp") &&
           (!scheduler || text_lists(SCHEDULER_NAMES, scheduler)) &&
           !(status && text_lists("Succeeded Failed", status));
}

static bool is_due(struct kube_cluster *kube, struct object *owner,
                   const struct kube_workload *workload)
{
    struct objects sources = { 0 };
    pool_push(&kube->cycle.pool, &sources, owner);
    for (size_t i = 0; workload && i < workload->pods.count; i++)
        if (workload->pods.items[i])
            pool_push(&kube->cycle.pool, &sources, workload->pods.items[i]);
    bool lacking = workload && sources.count <= workload->pods.count &&
                   !job_spec(workload->job)->kube_object.gives_gpus &&
                   !job_spec(workload->job)->kube_object.obstacle;
    return job_builder_is_due(kube, workload, &sources) || lacking;
}

int parallel_take_in(struct kube_cluster *kube)
{
    const struct feed *owners = kube_feed(kube, FEED_PARALLEL_JOBS);
    int result = 0;
    for (size_t i = 0; !result && owners && i < owners->objects.count; i++) {
        struct object *owner = owners->objects.items[i];
        struct kube_workload *workload = map_get(&kube->cycle.by_object, owner->uid);
        if (is_wanted(kube, owner) && (!workload || job_is_pending(workload->job)) &&
            is_due(kube, owner, workload))
            result = take_in(kube, owner, workload);
    }
    return result;
}

void parallel_delete_leftovers(struct kube_cluster *kube)
{
    const struct feed *pods = &kube->feeds[FEED_PODS];
    for (size_t i = 0; kube->feeds[FEED_PARALLEL_JOBS].objects.count && i < pods->objects.count;
         i++) {
        const struct object *pod = pods->objects.items[i];
        const char *uid = pod->claim || !pod_is_live(pod)
                              ? NULL
                              : controller_of(pod->json, parallel_workload.name);
        if (uid && map_get(&kube->cycle.by_object, uid) && !pod_facts(pod)->deleting)
            pod_delete(kube, pod, KUBE_CALL_DELETE);
    }
}
