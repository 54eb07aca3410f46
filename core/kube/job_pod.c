#include "core/kube/job_pod.h"

#include <inttypes.h>
#include <string.h>

#include "core/kube/names.h"
#include "core/model/job/image.h"
#include "core/request/manifest/needs.h"

/* These describe the machine that the job came from, and would break the image's programs. */
#define NOT_INHERITED                                                                              \
    "PATH HOME PWD OLDPWD SHELL SHLVL TMPDIR HOSTNAME LD_LIBRARY_PATH LD_PRELOAD _ "               \
    "CUDA_VISIBLE_DEVICES NVIDIA_VISIBLE_DEVICES"

#define SCRATCH_PATH "/weir-scratch"

const char *job_pod_name(const char *spool, const struct job *job, size_t rank, struct pool *pool)
{
    const struct job_status *status = job->status;
    const char *name = pool_printf(pool, "weir-%.8s-%" PRId64 "-%" PRId32 "-%" PRId32 "-%zu", spool,
                                   job->submission->id, job->index, status->attempt, rank);
    return status->token ? pool_printf(pool, "%s-%" PRIx64, name, (uint64_t)status->token) : name;
}

/* A kubelet would expand $(NAME). */
static json_t *literal(const char *text, struct pool *pool)
{
    return json_text(text_replace(text, "$", "$$", pool));
}

static void add_variables(json_t *list, const struct words *variables, const struct words *own,
                          struct pool *pool)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.-";
    for (size_t i = 0; i < variables->count; i++) {
        const char *variable = variables->items[i];
        size_t length = strspn(variable, plain);
        const char *name = pool_copy(pool, variable, length);
        /* NVIDIA's runtime would hand out the devices that a variable names. */
        if (length && variable[length] == '=' && strspn(name, "0123456789") == 0 &&
            (!text_lists(NOT_INHERITED, name) || words_have(own, name)) &&
            !text_after(name, "KUBERNETES_"))
            json_push(list, json_pack("{ss so}", "name", name, "value",
                                      literal(variable + length + 1, pool)));
    }
}

static json_t *resources_of(const struct job_pod *pod, bool main, struct pool *pool)
{
    json_t *limits = json_object();
    if (pod->memory_limit)
        json_put(limits, "memory",
                 json_text(label_number(max64(pod->memory_limit, pod->memory)).text));
    if (main && pod->gpus)
        json_put(limits, pod->gpu_resource, json_text(label_number(pod->gpus).text));
    for (size_t i = 0; main && i < pod->extended.count; i++)
        json_put(limits, pod->extended.items[i].name,
                 json_text(label_number(pod->extended.items[i].amount).text));

    /* The first container asks for all that was reserved. A limit alone would be a request too. */
    json_t *requests =
        json_pack("{ss ss}", "cpu", pool_printf(pool, "%" PRId64 "m", main ? pod->milli_cpus : 0),
                  "memory", label_number(main ? pod->memory : 0).text);
    if (main && pod->storage)
        json_put(requests, "ephemeral-storage", json_text(label_number(pod->storage).text));
    return json_pack("{so so}", "requests", requests, "limits", limits);
}

/*
 * Returns a shell that can keep the container after its command; or NULL. An image is known to have
 * one only if the command begins with it.
 */
static const char *shell_of(const struct container *container)
{
    const struct words *argv = &container->argv;
    const size_t first = argv->count > 1 && !strcmp(argv->items[0], "/usr/bin/env");
    if (container->entrypoint || container->role == CONTAINER_SIDECAR || first >= argv->count)
        return NULL;

    const char *slash = strrchr(argv->items[first], '/');
    return text_lists("sh bash dash ash", slash ? slash + 1 : argv->items[first])
               ? argv->items[first]
               : NULL;
}

/* Runs the command beneath one more shell, which says nothing itself. */
static void add_lingering(json_t *container, const char *shell, struct pool *pool)
{
    static const char script[] =
        "exec 3>&2 2>/dev/null; (exec \"$@\" 2>&3 3>&-); status=$?; sleep 1; exit $status";
    json_t *command =
        json_pack("[o s o s]", literal(shell, pool), "-c", literal(script, pool), "sh");
    const json_t *words = json_object_get(container, "command");
    for (size_t i = 0; i < json_array_size(words); i++)
        json_push(command, json_incref(json_array_get(words, i)));
    json_put(container, "command", command);
}

/* That shell passes no signal on, so a hook sends the command its SIGTERM. */
static void add_stop_hook(json_t *container, const char *shell)
{
    json_put(container, "lifecycle",
             json_pack("{s{s{s[o s s]}}}", "preStop", "exec", "command", json_text(shell), "-c",
                       "read child rest </proc/1/task/1/children; kill -TERM $child; :"));
}

static json_t *render_container(const struct job_pod *pod, const struct container *container,
                                const char *name, struct pool *pool)
{
    bool main = container == &pod->main;
    json_t *words = json_array();
    json_t *variables = json_array();
    struct words all = { 0 };

    for (size_t i = 0; i < container->argv.count; i++)
        json_push(words, literal(container->argv.items[i], pool));
    words_extend(&all, pool, &pod->main.environment);

    struct words own = { 0 };
    if (main) {
        own = pod->own_variables;
    } else {
        variables_override(&all, &container->environment, pool);
        machine_variables_among(&container->environment, &own, pool);
    }

    add_variables(variables, &all, &own, pool);
    json_push(variables, json_pack("{ss ss}", "name", "WEIR_SCRATCH", "value", SCRATCH_PATH));
    /* The container runtime supplies HOME and PATH, from the image. */
    if (!words_have(&own, "SHELL"))
        json_push(variables, json_pack("{ss ss}", "name", "SHELL", "value", "/bin/sh"));

    json_t *json = json_pack("{ss so so so so s{sb s{s[s]}}}", "name", name, "image",
                             json_text(container->image ? container->image : pod->main.image),
                             container->entrypoint ? "args" : "command", words, "env", variables,
                             "resources", resources_of(pod, main, pool), "securityContext",
                             "allowPrivilegeEscalation", false, "capabilities", "drop", "ALL");

    if (container->directory)
        json_put(json, "workingDir", json_text(container->directory));
    if (container->role == CONTAINER_SIDECAR)
        json_put(json, "restartPolicy", json_text("Always"));

    const char *shell = pod->node_cuts_logs ? shell_of(container) : NULL;
    if (shell)
        add_lingering(json, shell, pool);
    if (shell && container->role != CONTAINER_INIT) /* Kubernetes allows those no hook. */
        add_stop_hook(json, shell);

    json_t *mounts = json_pack("[{ss ss}]", "name", "weir-scratch", "mountPath", SCRATCH_PATH);
    if (main && pod->script)
        json_push(mounts, json_pack("{ss ss}", "name", "weir-script", "mountPath", "/weir"));
    json_put(json, "volumeMounts", mounts);
    return json;
}

static json_t *security_of(const struct job_pod *pod, struct pool *pool)
{
    struct words gids = { 0 };
    json_t *groups = json_array();
    words_split(&gids, pool, pod->gids, " ");
    for (size_t i = 0; i < gids.count; i++)
        json_push(groups, json_integer(strtoll(gids.items[i], NULL, 10)));
    return json_pack("{sI sI sb so s{ss}}", "runAsUser", (json_int_t)pod->uid, "runAsGroup",
                     (json_int_t)pod->gid, "runAsNonRoot", pod->uid != 0, "supplementalGroups",
                     groups, "seccompProfile", "type", "RuntimeDefault");
}

void pod_tolerate_gpu_taints(json_t *spec)
{
    struct pool pool = { 0 };
    struct words keys = { 0 };
    if (!json_is_array(json_object_get(spec, "tolerations")))
        json_put(spec, "tolerations", json_array());

    words_split(&keys, &pool, GPU_RESOURCES, " ");
    for (size_t i = 0; i < keys.count; i++)
        json_push(json_object_get(spec, "tolerations"),
                  json_pack("{ss ss ss}", "key", keys.items[i], "operator", "Exists", "effect",
                            "NoSchedule"));
    pool_free(&pool);
}

/* The script travels as an annotation, which the pod sees as a file. */
static void add_script(json_t *metadata, json_t *spec, const char *script)
{
    json_put(json_object_get(metadata, "annotations"), TAG_SCRIPT, json_text(script));
    json_push(json_object_get(spec, "volumes"),
              json_pack("{ss s{si s[{ss s{ss}}]}}", "name", "weir-script", "downwardAPI",
                        "defaultMode", 0555, "items", "path", "script", "fieldRef", "fieldPath",
                        "metadata.annotations['" TAG_SCRIPT "']"));
}

static bool has_log_at_risk(const struct job_pod *pod)
{
    bool all_linger = shell_of(&pod->main);
    for (size_t i = 0; i < pod->others.count; i++)
        all_linger = all_linger && shell_of(&pod->others.items[i]);
    return pod->node_cuts_logs && !all_linger;
}

json_t *job_pod_render(const struct job_pod *pod)
{
    struct pool pool = { 0 };
    const struct label id = label_number(pod->id);
    json_t *containers =
        json_pack("[o]", render_container(pod, &pod->main, JOB_POD_CONTAINER, &pool));
    json_t *inits = json_array();

    for (size_t i = 0; i < pod->others.count; i++)
        json_push(
            pod->others.items[i].role == CONTAINER_PEER ? containers : inits,
            render_container(pod, &pod->others.items[i], pool_printf(&pool, "other%zu", i), &pool));

    json_t *metadata =
        json_pack("{ss ss s{ss ss} s{ss} s[s]}", "name", pod->name, "namespace", pod->namespace,
                  "labels", TAG_SPOOL, pod->spool, TAG_JOB_ID, id.text, "annotations", TAG_JOB_ID,
                  id.text, "finalizers", FINALIZER_OF_WEIR);
    json_t *spec =
        json_pack("{ss ss sb sb sI so so so}", "schedulerName", SCHEDULER_NAME, "restartPolicy",
                  "Never", "automountServiceAccountToken", false, "enableServiceLinks", false,
                  "terminationGracePeriodSeconds", (json_int_t)pod->grace, "securityContext",
                  security_of(pod, &pool), "initContainers", inits, "containers", containers);

    json_put(spec, "volumes", json_pack("[{ss s{}}]", "name", "weir-scratch", "emptyDir"));
    if (pod->gpus)
        pod_tolerate_gpu_taints(spec);
    if (pod->script)
        add_script(metadata, spec, pod->script);
    if (has_log_at_risk(pod))
        json_put(json_object_get(metadata, "annotations"), TAG_LOG_AT_RISK, json_text("true"));
    pool_free(&pool);
    return json_pack("{ss ss so so}", "apiVersion", "v1", "kind", "Pod", "metadata", metadata,
                     "spec", spec);
}
