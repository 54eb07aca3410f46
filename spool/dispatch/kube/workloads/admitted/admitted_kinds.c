#include "spool/dispatch/kube/workloads/admitted/admitted_kinds.h"

#include <string.h>

#include "spool/dispatch/kube/workloads/batch_jobs.h"

#define ONLY_SET "pods"

static int64_t number_at(const json_t *json, const char *path, int64_t if_absent)
{
    const json_t *number = json_path(json, path);
    return json_is_integer(number) ? min64(json_integer_value(number), INT32_MAX) : if_absent;
}

static void add_set(struct replica_sets *sets, const char *name, int64_t count, json_t *template,
                    struct pool *pool)
{
    if (name && count > 0)
        pool_push(pool, sets,
                  (struct replica_set){ .name = name, .count = count, .template = template });
}

static int64_t pods_at_once(const json_t *job)
{
    const int64_t left =
        min64(number_at(job, "spec.completions", INT32_MAX), batch_job_pods_left(job));
    return max64(min64(number_at(job, "spec.parallelism", 1), left), 1);
}

static void read_job(const json_t *owner, struct replica_sets *sets, struct pool *pool)
{
    add_set(sets, ONLY_SET, pods_at_once(owner), json_path(owner, "spec.template"), pool);
}

static void add_replicas(const json_t *specs, const char *role, int64_t if_absent,
                         struct replica_sets *sets, struct pool *pool)
{
    const json_t *spec = json_object_get(specs, role);
    if (spec)
        add_set(sets, text_lower(pool_text(pool, role)), number_at(spec, "replicas", if_absent),
                json_object_get(spec, "template"), pool);
}

static void read_mpi_job(const json_t *owner, struct replica_sets *sets, struct pool *pool)
{
    add_replicas(json_path(owner, "spec.mpiReplicaSpecs"), "Launcher", 1, sets, pool);
    add_replicas(json_path(owner, "spec.mpiReplicaSpecs"), "Worker", 0, sets, pool);
}

static void read_pytorch_job(const json_t *owner, struct replica_sets *sets, struct pool *pool)
{
    add_replicas(json_path(owner, "spec.pytorchReplicaSpecs"), "Master", 1, sets, pool);
    add_replicas(json_path(owner, "spec.pytorchReplicaSpecs"), "Worker", 1, sets, pool);
}

static void read_job_set(const json_t *owner, struct replica_sets *sets, struct pool *pool)
{
    const json_t *jobs = json_path(owner, "spec.replicatedJobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        const json_t *template = json_object_get(job, "template");
        add_set(sets, json_path_text(job, "name"),
                max64(number_at(job, "replicas", 1), 0) * pods_at_once(template),
                json_path(template, "spec.template"), pool);
    }
}

/* A pod is of the first kind that it can be of, and the others' pods may be a Job's too. */
const struct admitted_kind admitted_kinds[] = {
    { "PyTorchJob", FEED_PYTORCH_JOBS, "runPolicy", read_pytorch_job, NULL,
      "training.kubeflow.org/replica-type" },
    { "MPIJob", FEED_MPI_JOBS, "runPolicy", read_mpi_job, "training.kubeflow.org/job-name",
      "training.kubeflow.org/job-role" },
    { "JobSet", FEED_JOB_SETS, NULL, read_job_set, "jobset.sigs.k8s.io/jobset-name",
      "jobset.sigs.k8s.io/replicatedjob-name" },
    { "Job", FEED_JOBS, NULL, read_job },
    { 0 },
};

const struct admitted_kind *admitted_kind_of(const char *text)
{
    for (const struct admitted_kind *kind = admitted_kinds; text && kind->name; kind++) {
        const char *rest = text_after(text, kind->name);
        if (rest && (!*rest || *rest == '/'))
            return kind;
    }
    return NULL;
}

const char *admitted_kind_names(struct pool *pool)
{
    struct buf names = { 0 };
    for (const struct admitted_kind *kind = admitted_kinds; kind->name; kind++) {
        buf_separate(&names, kind[1].name ? ", " : " and ");
        buf_add_text(&names, kind->name);
    }
    return pool_take(pool, &names);
}

const char *replica_key_of_pod(const struct object *pod, struct pool *pool)
{
    for (const struct admitted_kind *kind = admitted_kinds; kind->name; kind++) {
        const char *owner = kind->owner_label ? label_of(pod->json, kind->owner_label)
                                              : controller_of(pod->json, kind->name);
        const char *set = kind->set_label ? label_of(pod->json, kind->set_label) : ONLY_SET;
        if (owner && set)
            return pool_printf(pool, "%s/%s/%s %s", kind->name, object_namespace(pod), owner, set);
    }
    return NULL;
}

const char *replica_key(const struct object *owner, const char *set, struct pool *pool)
{
    const struct admitted_kind *kind = admitted_kind_of(owner->kind->name);
    return pool_printf(pool, "%s/%s/%s %s", kind->name, object_namespace(owner),
                       kind->owner_label ? object_name(owner) : owner->uid, set);
}
