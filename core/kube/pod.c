#include "core/kube/pod.h"

#include <string.h>

#include "core/kube/constraints.h"
#include "core/kube/names.h"
#include "core/model/job/program/tasks.h"
#include "core/request/manifest/needs.h"

/* The reasons for which a container waits, or has ended, that say that it could not be started. */
#define TROUBLES                                                                                   \
    "ErrImageNeverPull InvalidImageName ImagePullBackOff CreateContainerConfigError StartError"

const char *const pod_phase_names[] = {
    "Pending", "Running", "Succeeded", "Failed", "Unknown", NULL
};

struct amounts amounts_of(json_t *spec)
{
    struct pool pool = { 0 };
    struct yaml_file file = { .pool = &pool };
    const struct pod_needs needs = pod_amounts(yaml_wrap(&file, spec));
    const struct amounts amounts = {
        .milli_cpus = needs.milli_cpus,
        .memory = needs.memory,
        .gpus = needs.gpus,
        .others = needs.usage.count ? xstrdup(words_join(&needs.usage, &pool, " ")) : NULL,
    };

    yaml_close(&file);
    pool_free(&pool);
    return amounts;
}

/* Whether a registry has answered that it has no such image, or none for this cluster. */
static bool is_final_answer(const char *message)
{
    static const char *const phrases[] = { ": not found", "manifest unknown",
                                           "pull access denied" };
    for (size_t i = 0; message && i < COUNT_OF(phrases); i++)
        if (strstr(message, phrases[i]))
            return true;
    return false;
}

static void note_trouble(struct pod_facts *facts, const json_t *state)
{
    const char *reason = json_path_text(state, "reason");
    const char *message = json_path_text(state, "message");
    struct buf text = { 0 };
    if (facts->trouble || !reason)
        return;
    buf_printf(&text, "%.80s%s%.400s", reason, message ? ": " : "", message ? message : "");
    facts->trouble = text.data;
    facts->cannot_exec = !strcmp(reason, "StartError");
    facts->may_pass = !strcmp(reason, "ImagePullBackOff") && !is_final_answer(message);
}

static void note_begun(struct pod_facts *facts, const json_t *statuses)
{
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        const json_t *status = json_array_get(statuses, i);
        const char *name = json_path_text(status, "name");
        if (name && (json_path(status, "state.running") ||
                     json_path_text(status, "state.terminated.containerID") ||
                     json_path_text(status, "lastState.terminated.containerID"))) {
            buf_separate(&facts->begun, " ");
            buf_add_text(&facts->begun, name);
        }
        if (name && json_path(status, "state.running"))
            buf_printf(&facts->running, " %s", name);
        facts->restarts += json_integer_value(json_object_get(status, "restartCount"));
    }
}

/* The first kind is for what a node counts, as in OutOfcpu; the second is for its devices. */
static bool is_for_lack_of_room(const char *reason)
{
    return reason && (text_after(reason, "OutOf") || !strcmp(reason, "UnexpectedAdmissionError"));
}

static void read_containers(struct pod_facts *facts, const json_t *statuses, bool only_failures)
{
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        const json_t *waiting = json_path(json_array_get(statuses, i), "state.waiting");
        const json_t *end = json_path(json_array_get(statuses, i), "state.terminated");
        const json_t *state = waiting ? waiting : end;
        const char *reason = json_path_text(state, "reason");
        int32_t code = (int32_t)json_integer_value(json_object_get(end, "exitCode"));

        if (reason && text_lists(TROUBLES, reason))
            note_trouble(facts, state);
        facts->finished = max64(facts->finished, api_time(json_path_text(end, "finishedAt")));
        if (!end || facts->exit_code || (only_failures && !code) ||
            text_equal(reason, "ContainerStatusUnknown"))
            continue;

        facts->exited = true;
        facts->exit_code = code;
        facts->out_of_memory = text_equal(reason, "OOMKilled");
    }
}

static void read_status(struct pod_facts *facts, const json_t *status)
{
    const char *phase = json_path_text(status, "phase");
    int choice = phase ? parse_choice(phase, pod_phase_names, &(struct error){ 0 }) : POD_PENDING;
    facts->phase = choice < 0 ? POD_UNKNOWN : (enum pod_phase)choice;
    if (facts->phase == POD_FAILED)
        note_trouble(facts, status);
    facts->past_deadline = text_equal(json_path_text(status, "reason"), "DeadlineExceeded");
    read_containers(facts, json_object_get(status, "containerStatuses"), false);
    read_containers(facts, json_object_get(status, "initContainerStatuses"), true);
    note_begun(facts, json_object_get(status, "initContainerStatuses"));
    note_begun(facts, json_object_get(status, "containerStatuses"));

    /*
     * A kubelet that restarts may refuse a pod that it has run. Only such a pod lists containers.
     */
    facts->turned_away = facts->phase == POD_FAILED && !json_path(status, "containerStatuses") &&
                         is_for_lack_of_room(json_path_text(status, "reason"));

    /* Its sidecars are killed at its end, and their codes do not count. */
    if (facts->phase == POD_SUCCEEDED) {
        facts->exited = true;
        facts->exit_code = 0;
    }
}

static void add_running(json_t *containers, const json_t *statuses)
{
    for (size_t i = 0; i < json_array_size(statuses); i++)
        if (json_path(json_array_get(statuses, i), "state.running"))
            json_push(containers, json_incref(json_array_get(statuses, i)));
}

/* A pod that is resized in place keeps what it had until its kubelet has made it smaller. */
static void count_held(struct amounts *requests, const json_t *pod)
{
    json_t *running = json_array();
    json_t *spec =
        json_pack("{so sO*}", "containers", running, "overhead", json_path(pod, "spec.overhead"));
    add_running(running, json_path(pod, "status.initContainerStatuses"));
    add_running(running, json_path(pod, "status.containerStatuses"));

    const struct amounts held = amounts_of(spec);
    requests->milli_cpus = max64(requests->milli_cpus, held.milli_cpus);
    requests->memory = max64(requests->memory, held.memory);
    free(held.others);
    json_decref(spec);
}

/* Most of a pod is never looked at again, and there may be very many. */
static void trim(json_t *json, const struct pod_facts *facts)
{
    static const char *const bulk[] = { "containers", "initContainers", "volumes", "tolerations" };
    (void)json_object_del(json, "status");
    for (size_t i = 0; (!(facts->ours || facts->gated) || facts->node) && i < COUNT_OF(bulk); i++)
        (void)json_object_del(json_object_get(json, "spec"), bulk[i]);
}

const char *pod_claim_name(const json_t *pod, const json_t *volume, struct pool *pool)
{
    const char *own = json_path_text(pod, "metadata.name");
    const char *name = json_path_text(volume, "name");
    if (json_object_get(volume, "ephemeral"))
        return pool_printf(pool, "%s-%s", own ? own : "", name ? name : "");
    return json_path_text(volume, "persistentVolumeClaim.claimName");
}

static void read_claims(struct pod_facts *facts, const json_t *pod)
{
    struct pool pool = { 0 };
    const json_t *volumes = json_path(pod, "spec.volumes");
    for (size_t i = 0; i < json_array_size(volumes); i++) {
        const char *claim = pod_claim_name(pod, json_array_get(volumes, i), &pool);
        if (claim && !text_lists(facts->claims.data, claim))
            buf_printf(&facts->claims, " %s", claim);
    }
    pool_free(&pool);
}

static bool is_gated(const json_t *pod)
{
    const json_t *gates = json_path(pod, "spec.schedulingGates");
    for (size_t i = 0; i < json_array_size(gates); i++)
        if (text_equal(json_path_text(json_array_get(gates, i), "name"), ADMISSION_GATE))
            return label_of(pod, TAG_QUEUE_NAME) != NULL;
    return false;
}

static void *read_facts(json_t *json)
{
    struct pod_facts *facts = xcalloc(1, sizeof *facts);
    const char *scheduler = json_path_text(json, "spec.schedulerName");
    facts->node = json_path_text(json, "spec.nodeName");
    facts->ours = scheduler && text_lists(SCHEDULER_NAMES, scheduler);
    facts->deleting = json_path_text(json, "metadata.deletionTimestamp");
    facts->gated = is_gated(json);
    facts->ready = condition_holds(json, "Ready");
    facts->disrupted = condition_holds(json, "DisruptionTarget");
    facts->unschedulable =
        text_equal(json_path_text(condition_of(json, "PodScheduled"), "reason"), "Unschedulable");
    facts->has_terms =
        json_path(json, "spec.affinity") || json_path(json, "spec.topologySpreadConstraints");
    facts->repels = json_array_size(json_path(json, "spec.affinity.podAntiAffinity." REQUIRED));
    holdings_read(&facts->holdings, json_object_get(json, "spec"));
    read_claims(facts, json);
    facts->requests = amounts_of(json_object_get(json, "spec"));
    facts->created = api_time(json_path_text(json, "metadata.creationTimestamp"));
    read_status(facts, json_object_get(json, "status"));
    if (facts->phase == POD_RUNNING)
        count_held(&facts->requests, json);
    trim(json, facts);
    return facts;
}

static void free_facts(void *own)
{
    struct pod_facts *facts = own;
    free(facts->requests.others);
    free(facts->trouble);
    buf_free(&facts->begun);
    buf_free(&facts->running);
    buf_free(&facts->claims);
    holdings_free(&facts->holdings);
    free(facts);
}

const struct feed_kind pod_kind = {
    .version = "v1",
    .name = "Pod",
    .resource = "pods",
    .read_facts = read_facts,
    .free_facts = free_facts,
};

const struct pod_facts *pod_facts(const struct object *pod)
{
    return pod->facts;
}

bool pod_is_live(const struct object *pod)
{
    if (!pod || pod->gone)
        return false;

    /* One that is deleted before it is bound never runs, however long a finalizer keeps it. */
    const struct pod_facts *facts = pod_facts(pod);
    return facts->phase != POD_SUCCEEDED && facts->phase != POD_FAILED &&
           (facts->node || !facts->deleting);
}

bool pod_is_waiting(const struct object *pod)
{
    return pod_is_live(pod) && !pod_facts(pod)->node;
}

bool pod_awaits_weir(const struct object *pod)
{
    return pod_is_waiting(pod) && (pod_facts(pod)->ours || pod_facts(pod)->gated);
}

bool pod_has_finalizer(const struct object *pod, const char *finalizer)
{
    const json_t *finalizers = json_path(pod->json, "metadata.finalizers");
    for (size_t i = 0; i < json_array_size(finalizers); i++)
        if (text_equal(json_string_value(json_array_get(finalizers, i)), finalizer))
            return true;
    return false;
}

static const char *own_tag(const json_t *object, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *label = label_of(object, keys[i]);
        if (label || annotation_of(object, keys[i]))
            return label ? label : annotation_of(object, keys[i]);
    }
    return NULL;
}

static const char *first_tag(const json_t *pod, const json_t *job, const char *const *keys,
                             size_t count)
{
    const char *tag = own_tag(pod, keys, count);
    return tag ? tag : own_tag(job, keys, count);
}

struct pod_group pod_group_of(const json_t *pod, const json_t *job)
{
    static const char *const names[] = {
        "scheduling.x-k8s.io/pod-group",    "pod-group.scheduling.sigs.k8s.io/name",
        "pod-group.scheduling.sigs.k8s.io", "kueue.x-k8s.io/pod-group-name",
        "scheduling.k8s.io/group-name",     "scheduling.volcano.sh/group-name",
    };

    /* The last two are about the pods of one controller, and need no name. */
    static const char *const sizes[] = {
        "pod-group.scheduling.sigs.k8s.io/min-available",
        "kueue.x-k8s.io/pod-group-total-count",
        "lsf.ibm.com/minConcurrent",
        "lsf.ibm.com/minCurrent",
    };
    struct pod_group group = { .name = first_tag(pod, job, names, COUNT_OF(names)) };
    const char *size = first_tag(pod, job, sizes, COUNT_OF(sizes));

    if (size && parse_integer(size, 1, MAX_TASKS, &group.least, &(struct error){ 0 }) < 0)
        group.least = 0;
    if (!group.name && first_tag(pod, job, sizes + 2, 2))
        group.name = controller_of(pod, NULL);
    return group;
}
