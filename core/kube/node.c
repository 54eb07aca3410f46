#include "core/kube/node.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/base/text/quantity.h"
#include "core/kube/constraints.h"
#include "core/model/kubernetes/labels.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/request/manifest/needs.h"

struct node_facts {
    struct amounts allocatable;
    int64_t pods;
    struct buf labels, taints;
    struct buf soft_taints; /* those of the effect PreferNoSchedule */
    struct buf traits;      /* its labels, as resources */
    struct buf extended;    /* the names of its extended resources, but for GPUs */
    const char *barred, *silent;
    bool cuts_logs;
};

static void read_allocatable(struct node_facts *facts, json_t *allocatable)
{
    const char *name = NULL;
    json_t *amount = NULL;
    struct error ignored;
    json_t *as_pod =
        json_pack("{s:[{s:{s:O?}}]}", "containers", "resources", "requests", allocatable);

    facts->allocatable = amounts_of(as_pod);
    json_decref(as_pod);
    json_object_foreach(allocatable, name, amount)
    {
        const char *text = json_string_value(amount);
        if (text && !strcmp(name, "pods") && value_quantity(&facts->pods, text, NULL, &ignored) < 0)
            facts->pods = 0;
        if (text && text_lists(GPU_RESOURCES, name) && strcmp(text, "0") != 0)
            buf_printf(&facts->labels, " @%s=", name);
        if (is_extended_resource(name) && !text_lists(GPU_RESOURCES, name))
            buf_printf(&facts->extended, " %s", name);
    }
}

static void read_traits(struct node_facts *facts, const json_t *node)
{
    struct pool pool = { 0 };
    const char *key = NULL;
    json_t *value = NULL;
    json_t *labels = json_path(node, "metadata.labels");

    buf_printf(&facts->traits, "kube_name=%s", json_path_text(node, "metadata.name"));
    json_object_foreach(labels, key, value)
    {
        const char *name = node_label_resource(key, &pool);
        const char *text = json_string_value(value);
        if (text && label_is_plain(text) && !text_lists("hname kubernetes.io_os", name) &&
            !text_after(key, "beta."))
            buf_printf(&facts->traits, " %s=%s", name, text);
    }

    /* The first of a name counts, so these yield to the well-known labels. */
    static const char *const plain[] = { "rack", "zone" };
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (label_of(node, plain[i]) && label_is_plain(label_of(node, plain[i])))
            buf_printf(&facts->traits, " %s_name=%s", plain[i], label_of(node, plain[i]));
    pool_free(&pool);
}

static void read_taints(struct node_facts *facts, const json_t *taints)
{
    for (size_t i = 0; i < json_array_size(taints); i++) {
        const char *key = json_path_text(json_array_get(taints, i), "key");
        const char *value = json_path_text(json_array_get(taints, i), "value");
        const char *effect = json_path_text(json_array_get(taints, i), "effect");
        if (!key || !effect)
            continue;
        struct buf *list =
            strcmp(effect, "PreferNoSchedule") ? &facts->taints : &facts->soft_taints;
        buf_separate(list, " ");
        buf_printf(list, "%s%s%s:%s", key, value ? "=" : "", value ? value : "", effect);
    }
}

static void read_readiness(struct node_facts *facts, const json_t *node)
{
    const char *ready = json_path_text(condition_of(node, "Ready"), "status");
    if (text_equal(ready, "Unknown"))
        facts->silent = "its kubelet has stopped reporting";

    if (!text_equal(ready, "True"))
        facts->barred = "the node is not ready";
    else if (json_is_true(json_path(node, "spec.unschedulable")))
        facts->barred = "the node is cordoned";
    else if (json_path_text(node, "metadata.deletionTimestamp"))
        facts->barred = "the node is being deleted";
}

/* The fault is https://github.com/containerd/containerd/issues/7289. */
static bool runtime_cuts_logs(const char *runtime)
{
    const char *version = runtime ? text_after(runtime, "containerd://") : NULL;
    return version && (strverscmp(version, "1.6.22") < 0 ||
                       (strverscmp(version, "1.7.0") >= 0 && strverscmp(version, "1.7.3") < 0));
}

static void *read_facts(json_t *json)
{
    struct node_facts *facts = xcalloc(1, sizeof *facts);
    buf_printf(&facts->labels, NAME_LABEL "=%s", json_path_text(json, "metadata.name"));
    labels_write(json, &facts->labels);
    read_allocatable(facts, json_path(json, "status.allocatable"));
    read_traits(facts, json);
    read_taints(facts, json_path(json, "spec.taints"));
    read_readiness(facts, json);
    facts->cuts_logs =
        runtime_cuts_logs(json_path_text(json, "status.nodeInfo.containerRuntimeVersion"));
    (void)json_object_del(json, "status");
    return facts;
}

static void free_facts(void *own)
{
    struct node_facts *facts = own;
    free(facts->allocatable.others);
    buf_free(&facts->labels);
    buf_free(&facts->taints);
    buf_free(&facts->soft_taints);
    buf_free(&facts->traits);
    buf_free(&facts->extended);
    free(facts);
}

const struct feed_kind node_kind = {
    .version = "v1",
    .name = "Node",
    .resource = "nodes",
    .read_facts = read_facts,
    .free_facts = free_facts,
};

struct node_marks node_marks_of(const struct object *node)
{
    const struct node_facts *facts = node->facts;
    return (struct node_marks){ .labels = facts->labels.data,
                                .taints = facts->taints.data,
                                .soft_taints = facts->soft_taints.data };
}

const char *node_label(const struct object *node, const char *key)
{
    if (!strcmp(key, NAME_LABEL))
        return object_name(node);
    return json_string_value(json_object_get(json_path(node->json, "metadata.labels"), key));
}

const char *node_gpu_resource(const char *labels)
{
    return pairs_find(labels, "@amd.com/gpu") ? "amd.com/gpu" : "nvidia.com/gpu";
}

struct words node_extended_resources(const struct object *node, struct pool *pool)
{
    const struct node_facts *facts = node->facts;
    struct words names = { 0 };
    words_split(&names, pool, buf_text(&facts->extended), " ");
    return names;
}

void node_use_add(struct node_use *use, const struct amounts *requests, struct pool *pool)
{
    const int64_t most = (int64_t)1 << 56; /* a pod may be bound whatever it asks for */
    use->pods++;
    use->milli_cpus = min64(use->milli_cpus + requests->milli_cpus, most);
    use->memory = min64(use->memory + requests->memory, most);
    use->gpus = min64(use->gpus + requests->gpus, most);
    if (requests->others)
        words_add(&use->others, pool, requests->others);
}

/* A kubelet lets a resource be overdrawn that the newest pod does not ask for, and so does this. */
bool node_can_carry(const struct object *node, const struct node_use *use,
                    const struct amounts *newest)
{
    const struct node_facts *facts = node->facts;
    const struct amounts *has = &facts->allocatable;
    return !facts->barred && use->pods <= facts->pods &&
           (!newest->milli_cpus || use->milli_cpus <= has->milli_cpus) &&
           (!newest->memory || use->memory <= has->memory) &&
           (!newest->gpus || use->gpus <= has->gpus);
}

static void offer_others(const struct node_facts *facts, const struct node_use *use,
                         struct buf *offers, struct pool *pool)
{
    struct words others = { 0 };
    words_split(&others, pool, facts->allocatable.others, " =");
    for (size_t i = 0; i + 1 < others.count; i += 2) {
        int64_t left = strtoll(others.items[i + 1], NULL, 10);
        for (size_t j = 0; j < use->others.count; j++) {
            const char *taken = pairs_find(use->others.items[j], others.items[i]);
            left = max64(left - (taken ? strtoll(taken, NULL, 10) : 0), 0);
        }
        buf_printf(offers, " %s=%" PRId64, others.items[i], left);
    }
}

void node_describe(const struct object *node, const struct node_use *use,
                   struct host_status *status, struct pool *pool)
{
    const struct node_facts *facts = node->facts;
    const struct amounts *has = &facts->allocatable;
    struct buf offers = { 0 };
    buf_printf(&offers, "cpu=%.10g", (double)max64(has->milli_cpus - use->milli_cpus, 0) / 1000);
    if (has->gpus)
        buf_printf(&offers, " ngpus_physical=%" PRId64, max64(has->gpus - use->gpus, 0));
    offer_others(facts, use, &offers, pool);
    buf_printf(&offers, " %s", buf_text(&facts->traits));
    status->cpus = max64((has->milli_cpus + 999) / 1000, 1);
    status->memory = max64(has->memory - use->memory, 0);
    status->unreachable = facts->silent;
    status->node = (struct node_status){
        .node = object_name(node),
        .labels = facts->labels.data,
        .taints = facts->taints.data,
        .offers = pool_take(pool, &offers),
        .pods = max64(min64(facts->pods, MAX_SLOTS) - use->pods, 0),
        .barred = facts->barred,
    };
}

bool node_cuts_logs(const struct object *node)
{
    const struct node_facts *facts = node->facts;
    return facts->cuts_logs;
}
