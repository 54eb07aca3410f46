/* From YAML to objects. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "conf/read/ignored/ignored.h"
#include "conf/read/kueue/objects.h"
#include "core/base/files/file.h"
#include "core/base/text/quantity.h"
#include "core/codec/json.h"
#include "core/codec/yaml.h"
#include "core/model/kubernetes/labels.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char NAME_LABEL[] = "kubernetes.io/metadata.name";

static void set(struct kueue_object *object, struct yaml_node node, enum section_kind kind,
                const char *key, const char *value)
{
    pool_push(node.file->pool, &object->settings,
              (struct entry){ .section = kind,
                              .name = object->name,
                              .key = key,
                              .value = value,
                              .condition = NULL,
                              .file = object->file,
                              .line = node.line });
}

static const char *name_in(struct yaml_node node)
{
    const char *name = NULL;
    yaml_parse(node, value_name, &name);
    return name;
}

static double amount_in(struct yaml_node node, const char *resource)
{
    bool in_megabytes = text_lists("mem tmp", resource) || text_after(resource, "hugepages_");
    int64_t amount = 0;
    if (!yaml_parse_number(node, in_megabytes ? value_quantity : value_milli_quantity, &amount))
        return -1;
    double meant = (double)amount / (in_megabytes ? MIB : 1000);
    return meant < INT32_MAX ? meant : INT32_MAX;
}

static void read_flavor_quotas(struct kueue_object *object, struct yaml_node flavor, size_t group,
                               const struct words *covered)
{
    struct pool *pool = flavor.file->pool;
    const char *name = name_in(yaml_require(yaml_member(flavor, "name")));
    struct yaml_node resources = yaml_member(flavor, "resources");
    if (yaml_count(resources) != covered->count)
        yaml_complain(flavor, "it must list exactly the coveredResources");

    for (size_t i = 0; name && i < yaml_count(resources) && i < covered->count; i++) {
        struct yaml_node item = yaml_item(resources, i);
        const char *theirs = yaml_text(yaml_require(yaml_member(item, "name")));
        if (!theirs || !words_have(covered, theirs)) {
            yaml_complain(item, "it is not among the coveredResources");
            continue;
        }

        const char *resource = pod_resource_name(theirs, pool);
        const struct kueue_quota quota = {
            .flavor = name,
            .resource = resource,
            .group = group,
            .nominal = amount_in(yaml_require(yaml_member(item, "nominalQuota")), resource),
            .borrowing = amount_in(yaml_member(item, "borrowingLimit"), resource),
            .lending = amount_in(yaml_member(item, "lendingLimit"), resource),
        };
        if (!object->parent && (quota.borrowing >= 0 || quota.lending >= 0))
            yaml_complain(item, "a limit on borrowing or lending needs a cohort");
        if (quota.lending > quota.nominal)
            yaml_complain(item, "its lendingLimit is more than its nominalQuota");
        if (object->kind == KUEUE_COHORT)
            yaml_disregard(item, "lendingLimit");
        pool_push(pool, &object->quotas, quota);
    }
}

static void read_quotas(struct kueue_object *object, struct yaml_node spec)
{
    enum { MOST_GROUPS = 16, MOST_LISTED = 64 }; /* Kueue's own bounds */
    struct yaml_node groups = yaml_member(spec, "resourceGroups");
    if (yaml_count(groups) > MOST_GROUPS)
        yaml_complain(groups, "there may be %d at most", MOST_GROUPS);

    for (size_t i = 0; i < yaml_count(groups) && !spec.file->failed; i++) {
        struct yaml_node group = yaml_item(groups, i);
        const struct words covered =
            yaml_words(yaml_require(yaml_member(group, "coveredResources")));
        struct yaml_node flavors = yaml_require(yaml_member(group, "flavors"));
        if (yaml_count(flavors) > MOST_LISTED || covered.count > MOST_LISTED)
            yaml_complain(group, "it may have %d flavors and resources at most", MOST_LISTED);
        for (size_t j = 0; j < yaml_count(flavors) && !spec.file->failed; j++)
            read_flavor_quotas(object, yaml_item(flavors, j), i, &covered);
    }
}

static void add_namespaces(struct yaml_node expression, struct words *named, struct words *barred)
{
    struct pool *pool = expression.file->pool;
    if (!text_equal(yaml_text(yaml_member(expression, "key")), NAME_LABEL))
        yaml_complain(expression, "weir knows namespaces only by the label %s", NAME_LABEL);

    bool bars =
        yaml_choice(yaml_require(yaml_member(expression, "operator")), NAMES("In", "NotIn"), 0);
    struct yaml_node values = yaml_require(yaml_member(expression, "values"));
    if (!bars && named->count)
        yaml_complain(expression, "name the namespaces in one list");

    for (size_t i = 0; i < yaml_count(values); i++) {
        const char *name = name_in(yaml_item(values, i));
        if (name)
            words_add(bars ? barred : named, pool,
                      pool_printf(pool, "%s%s", bars ? "~" : "", name));
    }
}

/* An absent selector admits no namespace, and an empty one all. */
static const char *namespaces_of(struct yaml_node selector)
{
    struct pool *pool = selector.file->pool;
    struct yaml_node labels = yaml_member(selector, "matchLabels");
    struct yaml_node expressions = yaml_member(selector, "matchExpressions");
    const char *only = name_in(yaml_member(labels, NAME_LABEL));
    struct words named = { 0 };
    struct words barred = { 0 };

    if (yaml_keys(labels).count > (only != NULL))
        yaml_complain(labels, "weir knows namespaces only by the label %s", NAME_LABEL);
    if (only)
        words_add(&named, pool, only);
    for (size_t i = 0; i < yaml_count(expressions); i++)
        add_namespaces(yaml_item(expressions, i), &named, &barred);

    if (!named.count)
        words_add(&named, pool, selector.value ? "all" : "~*");
    words_extend(&named, pool, &barred);
    return words_join(&named, pool, " ");
}

static void read_preemption(struct kueue_object *queue, struct yaml_node preemption)
{
    struct yaml_node within = yaml_member(preemption, "withinClusterQueue");
    struct yaml_node reclaim = yaml_member(preemption, "reclaimWithinCohort");
    struct yaml_node borrow = yaml_member(preemption, "borrowWithinCohort");
    int own = yaml_choice(within, NAMES("Never", "LowerPriority", "LowerOrNewerEqualPriority"), 0);
    int others = yaml_choice(reclaim, NAMES("Never", "LowerPriority", "Any"), 0);
    bool outbids = yaml_choice(yaml_member(borrow, "policy"), NAMES("Never", "LowerPriority"), 0);
    int64_t threshold =
        yaml_integer(yaml_member(borrow, "maxPriorityThreshold"), INT32_MIN, INT32_MAX, INT32_MAX);

    if (own)
        set(queue, within, SECTION_QUEUE, "preempt_within", own == 1 ? "lower" : "lower_or_newer");
    if (others && queue->parent)
        set(queue, reclaim, SECTION_SERVICE_CLASS, "reclaim", others == 1 ? "lower" : "any");
    if (outbids && queue->parent)
        set(queue, borrow, SECTION_SERVICE_CLASS, "outbid_up_to",
            pool_number(borrow.file->pool, threshold));
}

static bool has_choice_of_flavors(const struct kueue_object *queue)
{
    for (size_t i = 1; i < queue->quotas.count; i++) {
        const struct kueue_quota *quota = &queue->quotas.items[i];
        if (quota->group == quota[-1].group && strcmp(quota->flavor, quota[-1].flavor) != 0)
            return true;
    }
    return false;
}

/* A job takes the first flavor that fits, borrowing if need be, and preempts only if none does. */
static void read_fungibility(const struct kueue_object *queue, struct yaml_node fungibility)
{
    const char *const *const choices = NAMES("TryNextFlavor", "MayStopSearch", "Borrow", "Preempt");
    bool borrows = yaml_choice(yaml_member(fungibility, "whenCanBorrow"), choices, 1);
    bool preempts = yaml_choice(yaml_member(fungibility, "whenCanPreempt"), choices, 0);
    if (!borrows && has_choice_of_flavors(queue))
        yaml_disregard(fungibility, "whenCanBorrow");
    if (preempts && has_choice_of_flavors(queue))
        yaml_disregard(fungibility, "whenCanPreempt");
}

static void read_cluster_queue(struct kueue_object *queue, struct yaml_node document)
{
    struct yaml_node spec = yaml_member(document, "spec");
    struct yaml_node strategy = yaml_member(spec, "queueingStrategy");
    struct yaml_node selector = yaml_member(spec, "namespaceSelector");
    const char *older = name_in(yaml_member(spec, "cohort"));
    queue->parent = older ? older : name_in(yaml_member(spec, "cohortName"));

    bool strict = yaml_choice(strategy, NAMES("BestEffortFIFO", "StrictFIFO"), 0);
    set(queue, strategy, SECTION_QUEUE, "backfill", strict ? "strict" : "greedy");
    set(queue, selector, SECTION_QUEUE, "namespaces", namespaces_of(selector));
    set(queue, spec, SECTION_QUEUE, "job_controls", "SUSPEND[SIGTERM]");
    read_quotas(queue, spec);
    read_preemption(queue, yaml_member(spec, "preemption"));
    read_fungibility(queue, yaml_member(spec, "flavorFungibility"));

    struct yaml_node stop = yaml_member(spec, "stopPolicy");
    int policy = yaml_choice(stop, NAMES("None", "Hold", "HoldAndDrain"), 0);
    if (policy)
        set(queue, stop, SECTION_QUEUE, "state", policy == 1 ? "inactive" : "drained");
}

static void read_cohort(struct kueue_object *cohort, struct yaml_node document)
{
    struct yaml_node spec = yaml_member(document, "spec");
    const char *older = name_in(yaml_member(spec, "parent"));
    cohort->parent = older ? older : name_in(yaml_member(spec, "parentName"));
    read_quotas(cohort, spec);
}

static void read_local_queue(struct kueue_object *queue, struct yaml_node document)
{
    const char *namespace = name_in(yaml_find(document, "metadata.namespace"));
    queue->alias =
        pool_printf(document.file->pool, "%s/%s", namespace ? namespace : "default", queue->name);
    queue->parent = name_in(yaml_require(yaml_find(document, "spec.clusterQueue")));
}

static void read_flavor(struct kueue_object *flavor, struct yaml_node document)
{
    struct pool *pool = document.file->pool;
    struct yaml_node labels = yaml_find(document, "spec.nodeLabels");
    const struct words keys = yaml_keys(labels);
    struct words tests = { 0 };

    for (size_t i = 0; i < keys.count; i++) {
        struct yaml_node label = yaml_member(labels, keys.items[i]);
        const char *value = yaml_text(label);
        if (value && node_label_is_value(value))
            words_add(&tests, pool, node_label_test(keys.items[i], value, pool));
        else
            yaml_complain(label, "that is not a label's value");
    }
    flavor->select = tests.count ? words_join(&tests, pool, " && ") : NULL;
}

static void read_priority_class(struct kueue_object *class, struct yaml_node document)
{
    struct yaml_node value = yaml_require(yaml_member(document, "value"));
    struct yaml_node description = yaml_member(document, "description");
    const char *text = yaml_text(description);
    struct pool *pool = document.file->pool;
    set(class, value, SECTION_PRIORITY_CLASS, "value",
        pool_number(pool, yaml_integer(value, INT32_MIN, INT32_MAX, 0)));

    struct words words = { 0 };
    words_split(&words, pool, text, BLANKS);
    if (words.count)
        set(class, description, SECTION_PRIORITY_CLASS, "description",
            words_join(&words, pool, " "));
}

static const struct {
    const char *name;
    void (*read)(struct kueue_object *object, struct yaml_node document);
} kinds[KUEUE_KINDS] = {
    [KUEUE_CLUSTER_QUEUE] = { "ClusterQueue", read_cluster_queue },
    [KUEUE_COHORT] = { "Cohort", read_cohort },
    [KUEUE_LOCAL_QUEUE] = { "LocalQueue", read_local_queue },
    [KUEUE_FLAVOR] = { "ResourceFlavor", read_flavor },
    [KUEUE_PRIORITY_CLASS] = { "WorkloadPriorityClass", read_priority_class },
};

static void keep(struct source *source, struct kueue_object *object, struct yaml_node document)
{
    if (!source->kueue) {
        source->kueue = pool_alloc(&source->pool, sizeof *source->kueue);
        source->kueue->position = source->entries.count;
    }

    struct map *by_name = &source->kueue->by_name[object->kind];
    const char *name = object->alias ? object->alias : object->name;
    const struct kueue_object *twin = map_get(by_name, name);
    if (twin)
        yaml_complain(document, "the %s %s is defined at %s:%" PRId64 " too",
                      kinds[object->kind].name, name, twin->file, twin->line);
    if (source_is_mirror(source, object->file) && source->kueue->all.count == MOST_KUEUE_OBJECTS)
        yaml_complain(document, "it is past the limit of %d objects", MOST_KUEUE_OBJECTS);
    if (document.file->failed)
        return;

    map_put(by_name, name, object);
    pool_push(&source->pool, &source->kueue->all, object);
}

/* Returns a scalar as it was written, and anything else as JSON. */
static const char *value_of(struct yaml_node node)
{
    if (!json_is_object(node.value) && !json_is_array(node.value))
        return yaml_text(node);

    char *json = json_dumps(node.value, JSON_COMPACT);
    const char *text = pool_text(node.file->pool, json ? json : "...");
    free(json);
    return text;
}

static void list_unread(struct source *source, struct yaml_node document, const char *kind)
{
    struct yaml_nodes unread = { 0 };
    yaml_unread_nodes(document, &unread);
    for (size_t i = 0; i < unread.count; i++)
        ignored_add(source, &(struct ignored_key){ .table = kueue_key_classes,
                                                   .scope = kind,
                                                   .key = unread.items[i].path,
                                                   .value = value_of(unread.items[i]),
                                                   .file = document.file->name,
                                                   .line = unread.items[i].line });
}

static void read_object(struct source *source, struct yaml_node document)
{
    const char *version = yaml_text(yaml_require(yaml_member(document, "apiVersion")));
    const char *kind = yaml_text(yaml_require(yaml_member(document, "kind")));
    if (!version || !kind)
        return;

    enum kueue_kind known = 0;
    while (known < KUEUE_KINDS && strcasecmp(kinds[known].name, kind) != 0)
        known++;
    if (known < KUEUE_KINDS && !text_after(version, "kueue.x-k8s.io/"))
        yaml_complain(yaml_member(document, "apiVersion"), "a %s has one of kueue.x-k8s.io", kind);
    if (known == KUEUE_KINDS) {
        ignored_add(source, &(struct ignored_key){ .table = kueue_key_classes,
                                                   .scope = "kind",
                                                   .key = kind,
                                                   .file = document.file->name,
                                                   .line = document.line });
        return;
    }

    struct kueue_object *object = pool_alloc(&source->pool, sizeof *object);
    *object =
        (struct kueue_object){ .kind = known,
                               .name = name_in(yaml_require(yaml_find(document, "metadata.name"))),
                               .file = document.file->name,
                               .line = document.line };
    if (!object->name)
        return;

    kinds[known].read(object, document);
    /* What `kubectl get` adds says nothing that could have an effect. */
    yaml_accept(yaml_member(document, "metadata"));
    yaml_accept(yaml_member(document, "status"));
    list_unread(source, document, kinds[known].name);
    keep(source, object, document);
}

int kueue_read_file(struct source *source, const char *path, struct error *err)
{
    struct yaml_file file = { .name = pool_text(&source->pool, path), .pool = &source->pool };
    const char *text = source_load_text(source, path, err);
    int result = text ? yaml_load(&file, text, err) : -1;
    for (size_t i = 0; !result && !file.failed && i < file.documents.count; i++)
        read_object(source, file.documents.items[i]);
    result = result < 0 ? -1 : yaml_verdict(&file, err);
    if (!result && !file.documents.count)
        result = error_set(err, "%s: there is no object in it", path);

    yaml_close(&file);
    return result;
}

int kueue_read_directory(struct source *source, const char *folder, struct error *err)
{
    struct words names = { 0 };
    if (file_list(AT_FDCWD, folder, &names, &source->pool, err) < 0)
        return -1;

    words_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (*name != '.' && (text_matches("*.yaml", name) || text_matches("*.yml", name)) &&
            kueue_read_file(source, path_join(&source->pool, folder, name), err) < 0)
            return -1;
    }
    return 0;
}

static void read_mirrored(struct source *source, const char *path, int line, const char *text)
{
    struct yaml_file file = { .name = path, .pool = &source->pool };
    json_t *json = json_loads(text, 0, NULL);
    struct yaml_node document = yaml_wrap(&file, json);
    struct error err;
    document.line = line;
    read_object(source, document);
    if (yaml_verdict(&file, &err) < 0)
        words_add(&source->notes, &source->pool,
                  pool_printf(&source->pool, "%s; so the object %s in Kubernetes is not used",
                              err.text, json ? json_path_text(json, "metadata.name") : "that was"));
    yaml_close(&file);
    json_decref(json);
}

int kueue_read_mirrors(struct source *source, struct error *err)
{
    struct words read = { 0 };
    for (size_t i = 0; source->mirrors && i < source->entries.count; i++) {
        const struct entry *entry = &source->entries.items[i];
        if (!entry_is_via_kubernetes(entry) || words_have(&read, entry->name))
            continue;

        words_add(&read, &source->pool, entry->name);
        const char *path = pool_printf(&source->pool, "%s%s", source->mirrors, entry->name);
        char *rest = source_load_text(source, path, err);
        if (!rest && err->code != ENOENT)
            return -1;
        int line = 0;
        for (const char *text = NULL; rest && (text = text_next_line(&rest));)
            read_mirrored(source, path, ++line, text);
    }
    return 0;
}
