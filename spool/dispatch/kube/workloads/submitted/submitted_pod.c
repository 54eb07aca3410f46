#include "spool/dispatch/kube/workloads/submitted/submitted_pod.h"

#include <string.h>

#include "core/base/bounds.h"
#include "core/host/supervisor/steps/shells.h"
#include "core/kube/job_pod_extras.h"
#include "core/kube/node.h"
#include "core/model/job/image.h"
#include "core/model/job/program/pod_extras.h"
#include "core/model/job/terms.h"
#include "core/model/kubernetes/labels.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/model/language/gpu_request.h"
#include "core/request/manifest/needs.h"
#include "spool/dispatch/kube/nodes.h"
#include "spool/dispatch/kube/pod_slots.h"
#include "spool/dispatch/kube/workloads/peers.h"
#include "spool/dispatch/kube/workloads/runs.h"
#include "spool/dispatch/start/limits.h"
#include "spool/dispatch/start/start.h"

const char *submitted_spool_name(const struct kube_cluster *kube)
{
    return spool_name_on_hosts(&kube->pass->cluster->spool);
}

const char *submitted_namespace(const struct kube_cluster *kube)
{
    return kube->conf->namespace ? kube->conf->namespace : "default";
}

const char *submitted_pod_name(struct kube_cluster *kube, const struct job *job, size_t rank)
{
    return job_pod_name(submitted_spool_name(kube), job, rank, &kube->cycle.pool);
}

/*
 * Returns what policy has reserved for a pod of `slots`. A pod is all that a job has on its host.
 */
static double reserved(const struct requirement_part *part, const char *name, int64_t slots,
                       const struct config *config, double otherwise)
{
    for (size_t i = 0; i < part->usage.count; i++) {
        const struct usage_amount *usage = &part->usage.items[i];
        bool each = usage->per == PER_TASK || (!usage->per && config->cluster.reserve_per_task);
        if (!strcmp(usage->name, name))
            return usage->amount * (double)(each ? slots : 1);
    }
    return otherwise;
}

static int describe_needs(const struct kube_cluster *kube, const struct job *job,
                          const struct host_share *share, struct job_pod *pod, struct pool *pool,
                          struct error *err)
{
    const struct config *config = &kube->pass->cluster->config;
    const struct spec *spec = job_spec(job);
    const struct terms terms = terms_of(config, spec);
    struct requirement requirement = { 0 };
    if (terms_requirement(&terms, &spec->shape, &requirement, pool, err) < 0)
        return -1;

    const struct requirement_choice *choice =
        &requirement.choices.items[(size_t)job->status->choice % requirement.choices.count];
    const struct requirement_part *part =
        &choice->parts.items[(size_t)share->part % choice->parts.count];
    int64_t slots = part->group ? part->group->slots : share->slots;

    pod->milli_cpus = (int64_t)(reserved(part, "cpu", slots, config, (double)slots) * 1000 + 0.5);
    pod->memory =
        (int64_t)(reserved(part, "mem", slots, config, (double)spec->shape.memory / MIB) * MIB);

    const size_t position = (size_t)(share - job->allocation->shares);
    pod->memory_limit = limits_of(config, job, position).memory;
    if (part->group && part->group->memory_limit)
        pod->memory_limit =
            part->group->memory_limit; /* of one task, and not of all in the share */
    pod->gpus = (int64_t)(reserved(part, GPU_RESOURCE, slots, config, 0) + 0.5);
    pod->gpu_resource = node_gpu_resource(share->host->status.node.labels);
    pod->storage = (int64_t)(reserved(part, "tmp", slots, config, 0) * MIB);

    const struct object *node = node_of(kube, share->host);
    pod->node_cuts_logs = node && node_cuts_logs(node);
    const struct words names = node ? node_extended_resources(node, pool) : (struct words){ 0 };
    for (size_t i = 0; i < names.count; i++) {
        const char *resource = pod_resource_name(names.items[i], pool);
        const int64_t amount = (int64_t)(reserved(part, resource, slots, config, 0) + 0.5);
        if (amount)
            pool_push(pool, &pod->extended,
                      ((struct extended_resource){
                          names.items[i],
                          amount * (is_counted_in_megabytes(names.items[i]) ? MIB : 1) }));
    }
    return 0;
}

static void fill_marks(struct words *words, const struct task_marks *marks, struct pool *pool)
{
    struct words filled = { 0 };
    for (size_t i = 0; i < words->count; i++)
        words_add(&filled, pool, task_fill_marks(words->items[i], marks, pool));
    *words = filled;
}

/* `run` is the name of the job's first pod. */
static int describe_program(const struct job *job, const struct start *start, const char *run,
                            size_t rank, struct job_pod *pod, struct pool *pool, struct error *err)
{
    const struct spec *spec = job_spec(job);
    struct payload payload = start->payload;
    struct tasks tasks;
    if (tasks_load(&tasks, &spec->shape, &payload, pool, err) < 0)
        return -1;

    pod->main = (struct container){ .image = spec->image, .directory = start->runtime.directory };
    words_extend(&pod->main.environment, pool, &payload.environment);
    pod->own_variables = payload.own_variables;
    pod->extras = payload.pod_extras;

    const struct task_group *group = tasks.groups.count ? task_group_of(&tasks, rank) : NULL;
    if (group) {
        const struct words own = peer_variables(&tasks, run, rank, pool);
        variables_override(&pod->main.environment, &group->program.environment, pool);
        machine_variables_among(&group->program.environment, &pod->own_variables, pool);
        variables_override(&pod->main.environment, &own, pool);
        pod->main.image = group->image ? group->image : spec->image;
        pod->main.directory =
            group->program.directory ? group->program.directory : pod->main.directory;
        payload.containers = group->program.containers;
        pod->extras = group->program.pod_extras;
    }

    if (group && (group->program.argv.count || group->program.entrypoint))
        payload = (struct payload){
            .argv = group->program.argv,
            .containers = payload.containers,
            .entrypoint = group->program.entrypoint,
        };

    pod->main.argv = payload_command(&payload, JOB_POD_SCRIPT, pool);
    pod->main.entrypoint = payload.entrypoint;
    pod->script = payload.script;
    const struct task_marks marks = { .rank = (int64_t)rank,
                                      .index = group ? task_index_of(&tasks, rank) : 0,
                                      .head = peer_address(run, 0, pool) };
    fill_marks(&pod->main.argv, &marks, pool);
    fill_marks(&pod->main.environment, &marks, pool);

    for (size_t i = 0; i < payload.containers.count; i++) {
        pool_push(pool, &pod->others, (struct container){ 0 });
        if (container_load(vec_last(&pod->others), payload.containers.items[i], pool, err) < 0)
            return -1;
    }
    return 0;
}

/* The payload is its owner's to write, so its grants are judged here again. */
static int add_extras(const struct kube_cluster *kube, const struct job *job, const char *text,
                      json_t *pod, struct pool *pool, struct error *err)
{
    const struct shape *shape = &job_spec(job)->shape;
    json_t *written = json_loads(text, 0, NULL);
    json_t *extras = pod_extras_of(written);
    struct words grants = { 0 };
    pod_extras_grants(extras, &grants, pool);

    const char *withheld =
        grant_withheld(kube->conf, words_join(&grants, pool, " "), shape->user, pool);
    if (!withheld)
        job_pod_add_extras(json_object_get(pod, "spec"), extras, shape->run_limit);
    json_decref(extras);
    json_decref(written);
    return withheld ? grant_refuse(withheld, err) : 0;
}

json_t *submitted_pod_render(struct kube_cluster *kube, const struct job *job, size_t rank,
                             struct error *err)
{
    struct pool pool = { 0 };
    struct start start;
    struct job_pod pod = { .name = submitted_pod_name(kube, job, rank),
                           .namespace = submitted_namespace(kube) };
    const struct host_share *share = &job->allocation->shares[share_of_rank(job, rank)];
    const char *run = submitted_pod_name(kube, job, 0);
    bool failed =
        start_describe(kube->pass, job, share_of_rank(job, rank), NULL, &start, &pool, err) < 0 ||
        describe_program(job, &start, run, rank, &pod, &pool, err) < 0 ||
        describe_needs(kube, job, share, &pod, &pool, err) < 0;

    pod.spool = submitted_spool_name(kube);
    pod.id = job->submission->id;
    pod.uid = start.uid;
    pod.gid = start.gid;
    pod.gids = start.gids;
    pod.grace = start.termination.signal ? start.termination.grace : start.grace;

    json_t *json = failed ? NULL : job_pod_render(&pod);
    if (!failed && !json)
        error_set(err, "its pod cannot be written as JSON");
    if (json && job_spec(job)->shape.tasks)
        peer_join(json, run, rank, &pool);
    if (json && pod.extras && add_extras(kube, job, pod.extras, json, &pool, err) < 0) {
        json_decref(json);
        json = NULL;
    }
    pool_free(&pool);
    return json;
}
