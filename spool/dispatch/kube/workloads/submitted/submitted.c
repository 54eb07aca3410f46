#include "spool/dispatch/kube/workloads/submitted/submitted.h"

#include <errno.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/kube/names.h"
#include "core/kube/pod.h"
#include "core/policy/admit/outcome.h"
#include "spool/dispatch/kube/calls.h"
#include "spool/dispatch/kube/cluster.h"
#include "spool/dispatch/kube/pod_slots.h"
#include "spool/dispatch/kube/workloads/actions.h"
#include "spool/dispatch/kube/workloads/bindings.h"
#include "spool/dispatch/kube/workloads/peers.h"
#include "spool/dispatch/kube/workloads/runs.h"
#include "spool/dispatch/kube/workloads/submitted/submitted_output.h"
#include "spool/dispatch/kube/workloads/submitted/submitted_pod.h"
#include "spool/dispatch/kube/workloads/workload.h"

enum {
    QUOTA_SECONDS = 30,
    PULL_PATIENCE = 15 * MINUTE,
};

static bool is_made_here(const struct kube_cluster *kube, const struct object *pod)
{
    return pod && text_equal(label_of(pod->json, TAG_SPOOL), submitted_spool_name(kube));
}

static void find(struct kube_cluster *kube, struct kube_workload *workload)
{
    const struct tasks *tasks = workload_tasks(kube, workload);
    size_t count = (size_t)max64(tasks_first_rank(tasks, SIZE_MAX), 1);
    workload->makes_pods_late = true;
    for (size_t rank = 0; rank < count; rank++) {
        struct object *pod = feed_named(&kube->feeds[FEED_PODS], submitted_namespace(kube),
                                        submitted_pod_name(kube, workload->job, rank));
        workload_add_pod(kube, workload, is_made_here(kube, pod) ? pod : NULL);
    }
}

/* A request about a job has the name of the job's first pod as its key. */
static const struct kube_request *request_of(struct kube_cluster *kube, enum kube_call_kind kind,
                                             const struct job *job)
{
    return kube_request_find(kube, kind, submitted_pod_name(kube, job, 0));
}

/* Returns why a pod's runtime may have cut its log short; or NULL. */
static const char *runtime_doubt(const struct kube_workload *workload, struct pool *pool)
{
    for (size_t i = 0; i < workload->pods.count; i++) {
        const struct object *pod = workload->pods.items[i];
        if (pod && pod_facts(pod)->node && annotation_of(pod->json, TAG_LOG_AT_RISK))
            return pool_printf(pool,
                               "the containerd of %s is too old to log a program's last lines; "
                               "upgrade it",
                               pod_facts(pod)->node);
    }
    return NULL;
}

/* A job ends only once its output is safe. */
static void conclude(struct kube_cluster *kube, const struct kube_workload *workload,
                     struct job_status result)
{
    struct pool *pool = &kube->cycle.pool;
    const char *failure = NULL;
    if (!submitted_output_is_settled(kube, workload, &failure))
        return;

    const char *doubt = failure ? failure : runtime_doubt(workload, pool);
    if (doubt)
        result.remark = pool_printf(pool, "its output may be incomplete: %s", doubt);
    run_conclude(kube, workload->job, result);
}

static bool lacks_pod(const struct kube_workload *workload)
{
    for (size_t i = 0; i < workload->pods.count; i++)
        if (!workload->pods.items[i])
            return true;
    return false;
}

/* Returns why a pod cannot start, once there is no point in waiting for it. */
static const char *trouble_of(const struct kube_workload *workload, int64_t now)
{
    const bool is_patient = job_run_time(workload->job, now) < PULL_PATIENCE;
    for (size_t i = 0; i < workload->pods.count; i++) {
        const struct object *pod = workload->pods.items[i];
        if (pod_is_live(pod) && pod_facts(pod)->trouble &&
            !(pod_facts(pod)->may_pass && is_patient))
            return pod_facts(pod)->trouble;
    }
    return NULL;
}

/*
 * Only the server's own refusal is final, and any other failure is tried again. Returns whether the
 * job has ended, or is pending again.
 */
static bool heed_refusal(struct kube_cluster *kube, struct job *job,
                         const struct kube_request *request)
{
    if (!request->failure)
        return false;

    struct pass_context *pass = kube->pass;
    const enum error_kind kind = request->failure_kind;
    const char *reason =
        pool_printf(&kube->cycle.pool, "its pod was refused: %s", request->failure);
    if (kind == ERROR_KUBE_OVER_QUOTA)
        run_take_back(kube, job, reason, QUOTA_SECONDS);
    else if (kind == ERROR_KUBE_REFUSED || kind == ERROR_KUBE_NOT_FOUND)
        outcome_lost(&pass->ledger, &pass->cluster->config, job, CAUSE_REFUSED, reason);
    return !job_is_active(job);
}

static void observe(struct kube_cluster *kube, struct kube_workload *workload)
{
    struct job *job = workload->job;
    const struct kube_request *making =
        lacks_pod(workload) ? request_of(kube, KUBE_CALL_CREATE, job) : NULL;
    struct job_status result;
    if (making && (making->due == NEVER || heed_refusal(kube, job, making)))
        return;
    if (run_heed_kubelets(kube, workload))
        return;

    const char *trouble = trouble_of(workload, kube->pass->ledger.now);
    if (run_is_over(kube, workload, &result)) {
        conclude(kube, workload, result);
    } else if (trouble && !job_is_ending(job)) {
        outcome_stop(&kube->pass->ledger, job,
                     (struct job_status){ .cause = CAUSE_BAD_COMMAND, .reason = trouble });
    } else {
        run_enforce_limits(kube, job);
    }
}

static void make_pods(struct kube_cluster *kube, const struct kube_workload *workload)
{
    struct job *job = workload->job;
    struct error err = { 0 };
    if (!kube_call_is_due(kube, KUBE_CALL_CREATE, submitted_pod_name(kube, job, 0)))
        return;

    if (job_spec(job)->shape.tasks)
        peers_provide_service(kube, submitted_namespace(kube));
    json_t *pods = json_array();
    bool fits = true;
    for (size_t rank = 0; !error_is_set(&err) && rank < workload->pods.count; rank++) {
        json_t *pod =
            workload->pods.items[rank] ? NULL : submitted_pod_render(kube, job, rank, &err);
        if (!pod)
            continue;
        const struct amounts requests = amounts_of(json_object_get(pod, "spec"));
        fits &= binding_has_room(kube, job->allocation->shares[share_of_rank(job, rank)].host,
                                 &requests);
        free(requests.others);
        json_push(pods, pod);
    }

    if (error_is_set(&err) && (!err.code || err.code == ENOENT))
        outcome_lost(&kube->pass->ledger, &kube->pass->cluster->config, job, CAUSE_REFUSED,
                     err.text);
    else if (!error_is_set(&err) && fits)
        kube_call_add(kube, KUBE_CALL_CREATE, submitted_pod_name(kube, job, 0), json_incref(pods));
    else if (json_array_size(pods) == workload->pods.count &&
             !request_of(kube, KUBE_CALL_CREATE, job))
        bindings_give_up(kube, job);
    json_decref(pods);
}

static void act(struct kube_cluster *kube, struct kube_workload *workload)
{
    const struct job *job = workload->job;
    if (!job_is_active(job))
        return;

    bool over = job_is_ending(job) || run_is_over(kube, workload, &(struct job_status){ 0 });
    submitted_output_keep(kube, workload);
    if (!over && lacks_pod(workload))
        make_pods(kube, workload);
    else if (!over || (job_is_ending(job) &&
                       submitted_output_is_settled(kube, workload, &(const char *){ NULL })))
        run_act(kube, workload);
}

const struct workload_kind submitted_workload = {
    .name = "",
    .find = find,
    .observe = observe,
    .act = act,
};

void submitted_release_leftovers(struct kube_cluster *kube)
{
    const struct feed *pods = &kube->feeds[FEED_PODS];
    if (kube->cycle.retries)
        submitted_output_forget(kube);
    for (size_t i = 0; i < pods->objects.count; i++) {
        const struct object *pod = pods->objects.items[i];
        const struct kube_workload *workload = pod->claim;
        bool wanted =
            workload && (job_is_active(workload->job) || workload->kind != &submitted_workload);
        if (!pod->gone && !wanted && is_made_here(kube, pod) &&
            !strcmp(object_namespace(pod), submitted_namespace(kube)) &&
            (!pod_facts(pod)->deleting || pod_has_finalizer(pod, FINALIZER_OF_WEIR)))
            pod_delete(kube, pod, KUBE_CALL_RELEASE);
    }
}
