#include "core/request/manifest/extras.h"

#include <string.h>

#include "core/model/job/program/pod_extras.h"
#include "core/model/kubernetes/tolerations.h"

static const char *const container_lists[] = { "initContainers", "containers" };

static bool is_asked(const json_t *value)
{
    return json_is_true(value) || json_array_size(value) || json_integer_value(value) > 0 ||
           (json_string_length(value) && strcmp(json_string_value(value), "default") != 0);
}

static void add_privileges(struct manifest_job *job, const json_t *owner, const char *paths)
{
    struct words all = { 0 };
    words_split(&all, job->pool, paths, " ");
    for (size_t i = 0; i < all.count; i++) {
        const char *grant = pool_printf(job->pool, "privilege:%s", all.items[i]);
        if (is_asked(json_path(owner, all.items[i])) && !words_have(&job->grants, grant))
            words_add(&job->grants, job->pool, grant);
    }
}

static void read_privileges(struct manifest_job *job, const json_t *spec)
{
    add_privileges(job, spec, "hostNetwork hostPID hostIPC serviceAccountName runtimeClassName");
    for (size_t list = 0; list < COUNT_OF(container_lists); list++) {
        const json_t *containers = json_object_get(spec, container_lists[list]);
        for (size_t i = 0; i < json_array_size(containers); i++) {
            const json_t *container = json_array_get(containers, i);
            const json_t *ports = json_object_get(container, "ports");
            add_privileges(job, container,
                           "securityContext.privileged securityContext.capabilities.add");
            for (size_t j = 0; j < json_array_size(ports); j++)
                add_privileges(job, json_array_get(ports, j), "hostPort");
        }
    }
}

/* What comes from a Secret in the file itself is among the container's variables already. */
static void drop_known_secrets(const struct manifest_job *job, json_t *items, const char *path)
{
    for (size_t i = json_array_size(items); i-- > 0;) {
        const json_t *reference = json_path(json_array_get(items, i), path);
        if (!job->pod.may_be_a_pod ||
            companions_have(job->pod.companions, "Secret", job->pod.namespace,
                            json_path_text(reference, "name"), job->pool) ||
            json_is_true(json_object_get(reference, "optional")))
            (void)json_array_remove(items, i);
    }
}

static void accept_in_containers(const struct manifest_job *job, struct yaml_node spec,
                                 json_t *extras)
{
    for (size_t list = 0; list < COUNT_OF(container_lists); list++) {
        struct yaml_node containers = yaml_member(spec, container_lists[list]);
        for (size_t i = 0; i < yaml_count(containers); i++) {
            json_t *own = json_array_get(json_object_get(extras, container_lists[list]), i);
            drop_known_secrets(job, json_object_get(own, "env"), "valueFrom.secretKeyRef");
            drop_known_secrets(job, json_object_get(own, "envFrom"), "secretRef");
            if (job->pod.may_be_a_pod)
                yaml_accept(yaml_member(yaml_item(containers, i), "volumeMounts"));
        }
    }
}

const char *extras_read(struct manifest_job *job, struct yaml_node spec, const char *group)
{
    static const char *const honoured[] = { "volumes", "tolerations", "imagePullSecrets" };
    json_t *extras = pod_extras_of(spec.value);
    accept_in_containers(job, spec, extras);
    for (size_t i = 0; job->pod.may_be_a_pod && i < COUNT_OF(honoured); i++)
        yaml_accept(yaml_member(spec, honoured[i]));

    struct buf tolerations = { 0 };
    struct error err;
    if (rules_add_tolerations(&tolerations, extras, &err) < 0 && job->pod.may_be_a_pod)
        yaml_complain(yaml_member(spec, "tolerations"), "%s", err.text);
    map_put(&job->tolerations, group ? group : "", pool_take(job->pool, &tolerations));
    pod_extras_grants(extras, &job->grants, job->pool);
    read_privileges(job, spec.value);
    job->draft.spec.shape.pod_wishes.only_pods |= pod_extras_need_a_pod(extras);

    struct buf text = { 0 };
    json_emit(extras, &text);
    const char *result = text_trim(pool_take(job->pool, &text));
    return job->pod.may_be_a_pod ? result : NULL;
}

void extras_finish(struct manifest_job *job, const struct tasks *tasks)
{
    struct pod_wishes *wishes = &job->draft.spec.shape.pod_wishes;
    struct words lines = { 0 };
    for (size_t i = 0; i < (tasks ? tasks->groups.count : 1); i++) {
        const char *line = map_get(&job->tolerations, tasks ? tasks->groups.items[i].name : "");
        words_add(&lines, job->pool, line ? line : "");
    }

    const char *text = words_join(&lines, job->pool, "\n");
    if (!job->pod.may_be_a_pod)
        return;
    wishes->tolerations = text[strspn(text, "\n")] ? text : NULL;
    wishes->grants = job->grants.count ? words_join(&job->grants, job->pool, " ") : NULL;
}
