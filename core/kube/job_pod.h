/*
 * The pod that runs a job of weir's own, or one task of it. It is made from these members alone,
 * never from a user's manifest, so it cannot be privileged, mount a node's files, or be another's.
 *
 * It names no node, and runs only once it has been bound, by its uid. So a pod that is made by a
 * dispatcher which froze and has been replaced never runs.
 *
 * Fill in a job_pod, which owns nothing, and render it.
 */
#ifndef WEIR_CORE_KUBE_JOB_POD_H
#define WEIR_CORE_KUBE_JOB_POD_H

#include "core/codec/json.h"
#include "core/model/job/job.h"
#include "core/model/job/program/container.h"

#define JOB_POD_SCRIPT "/weir/script"
#define JOB_POD_CONTAINER "job"

struct extended_resource {
    const char *name;
    int64_t amount;
};

struct job_pod {
    const char *name, *namespace;
    const char *spool; /* its name on hosts */
    int64_t id;
    int64_t uid, gid;
    const char *gids;
    struct container main;      /* its variables are also those that the others start from */
    struct words own_variables; /* of the main one: see image.h */
    VEC(struct container) others;
    const char *script; /* for JOB_POD_SCRIPT; may be NULL */
    int64_t milli_cpus, memory, memory_limit, gpus;
    const char *gpu_resource;
    int64_t grace;
    bool node_cuts_logs; /* so its shells stay for a second after their commands */
    const char *extras;  /* see pod_extras.h; for the caller to add */
    int64_t storage;     /* in bytes */
    VEC(struct extended_resource) extended;
};

/* The caller owns the result. It is NULL if the pod cannot be written as JSON. */
json_t *job_pod_render(const struct job_pod *pod);

/* Adds to a pod's spec what lets it on the nodes that are kept for those who use GPUs. */
void pod_tolerate_gpu_taints(json_t *spec);

/* The name lies in `pool`. It ends in the run's token, so no two runs share one. */
const char *job_pod_name(const char *spool, const struct job *job, size_t rank, struct pool *pool);

#endif
