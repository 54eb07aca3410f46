#include "spool/dispatch/kube/workloads/job_builder.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

#include "core/base/bounds.h"
#include "core/kube/names.h"
#include "core/kube/pod.h"
#include "core/model/language/gpu_request.h"
#include "core/policy/admit/admit.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "core/policy/admit/permission.h"
#include "core/request/manifest/needs.h"
#include "spool/dispatch/kube/cluster.h"
#include "spool/dispatch/kube/workloads/batch_jobs.h"
#include "spool/dispatch/kube/workloads/job_conditions.h"
#include "spool/dispatch/kube/workloads/replacements.h"
#include "spool/dispatch/kube/workloads/workload.h"

void job_builder_obstruct(struct job_builder *builder, const char *format, ...)
{
    struct buf text = { 0 };
    va_list args;
    if (builder->draft.spec.kube_object.obstacle)
        return;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    builder->draft.spec.kube_object.obstacle = pool_take(&builder->pool, &text);
}

/* Returns the user that the annotations name, or NULL. */
static const char *read_annotations(struct job_builder *builder, json_t *object)
{
    builder->more.user = NULL;
    annotations_read(yaml_member(yaml_wrap(&builder->file, object), "metadata"), &builder->draft,
                     &builder->more);
    const char *user = builder->more.user;
    if (!user || (text_is_name(user) && strlen(user) < MAX_NAME_BYTES))
        return user;
    job_builder_obstruct(builder, "lsf.ibm.com/user: '%.80s' is not a name", user);
    return NULL;
}

/* Anybody may write an object's annotations, so the user that they name stays in its namespace. */
void job_builder_annotate(struct job_builder *builder, json_t *object)
{
    struct shape *shape = &builder->draft.spec.shape;
    const char *user = read_annotations(builder, object);
    if (user)
        shape->user = pool_printf(&builder->pool, "%s.%s", user, shape->unix_groups);
}

void job_builder_annotate_pod(struct job_builder *builder, const struct object *pod)
{
    json_t *job = batch_job_of(builder->kube, pod);
    if (job)
        job_builder_annotate(builder, job);
    job_builder_annotate(builder, pod->json);
}

void job_builder_begin(struct job_builder *builder, struct kube_cluster *kube,
                       const struct workload_kind *kind, const struct object *object,
                       const char *name)
{
    const char *namespace = object_namespace(object);
    *builder = (struct job_builder){ .kube = kube, .kind = kind, .file.pool = &builder->pool };
    const char *owner = pool_printf(&builder->pool, "%s@%s", namespace, kube->name);
    builder->draft.spec = (struct spec){
        .shape = {
            .uid = NOBODY,
            .user = owner,
            .unix_groups = owner,
            .namespace = namespace,
            .kube_placement.cluster = kube->name,
        },
        .name = name,
        .submit_dir = "/",
        .origin = pool_printf(&builder->pool, "%s/%s/%s", kind->name ? kind->name : object->kind->name, namespace, name),
        .kube_object.object = object->uid,
    };

    const struct object *defaults = feed_named(&kube->feeds[FEED_NAMESPACES], NULL, namespace);
    const char *user = defaults ? read_annotations(builder, defaults->json) : NULL;
    if (!defaults)
        job_builder_obstruct(builder, "its namespace has not been seen yet");
    if (user)
        builder->draft.spec.shape.user = user;
}

void job_builder_expect(struct job_builder *builder, const json_t *template)
{
    const struct pod_terms terms =
        pod_terms_read(template, builder->draft.spec.shape.namespace, &builder->pool);
    for (size_t i = 0; i < terms.count; i++)
        pool_push(&builder->pool, &builder->expected, terms.items[i]);
}

/* What stands in the way of another scheduler's pod is for that scheduler to see to. */
static void make_rules(struct job_builder *builder, const json_t *pod, struct pod_rules *rules)
{
    const char *scheduler = json_path_text(pod, "spec.schedulerName");
    const struct pod_subject subject = { .kube = builder->kube,
                                         .pod = pod,
                                         .namespace = builder->draft.spec.shape.namespace,
                                         .of_its_job = builder->expected,
                                         .pool = &builder->pool };
    struct error err;
    if (pod_rules_make(&subject, rules, &err) < 0 &&
        (builder->makes_pods || (scheduler && text_lists(SCHEDULER_NAMES, scheduler))))
        job_builder_obstruct(builder, "%s", err.text);
    builder->draft.spec.kube_object.looks_around |= rules->looks_around;
}

/* `holder` is a PriorityClass or a pod's spec. The first that is read stands for the whole job. */
static void take_priority(struct job_builder *builder, const json_t *holder, const char *key)
{
    struct kube_placement *placement = &builder->draft.spec.shape.kube_placement;
    if (builder->has_priority)
        return;
    builder->has_priority = true;
    placement->priority = (int32_t)json_integer_value(json_object_get(holder, key));
    placement->preempts = !text_equal(json_path_text(holder, "preemptionPolicy"), "Never");
}

void job_builder_prioritize(struct job_builder *builder, const char *class)
{
    struct error err;
    const struct object *object =
        kube_need_object(builder->kube, FEED_PRIORITY_CLASSES, NULL, class, &err);
    if (object)
        take_priority(builder, object->json, "value");
    else
        job_builder_obstruct(builder, "%s", err.text);
}

/* The API server gives a pod the value of its class, but not a template. */
static void read_priority(struct job_builder *builder, const json_t *spec)
{
    const char *class = json_path_text(spec, "priorityClassName");
    if (class && !json_object_get(spec, "priority") && !builder->has_priority)
        job_builder_prioritize(builder, class);
    else
        take_priority(builder, spec, "priority");
}

/* Only a kubelet hands out devices, so of lsf.ibm.com/gpu the number is all that can count. */
static int64_t annotated_gpus(struct job_builder *builder, bool *per_host)
{
    const char *text = builder->draft.spec.shape.gpu;
    struct gpu_request request = { 0 };
    struct error err;

    if (text && gpu_request_parse(&request, text, &builder->pool, &err) < 0)
        job_builder_obstruct(builder, "lsf.ibm.com/gpu: %s", err.text);
    else if (request.model || request.memory || request.linked)
        job_builder_obstruct(builder,
                             "lsf.ibm.com/gpu: weir does not evaluate a node's GPUs by model, "
                             "memory or links; use a node selector");
    *per_host = builder->makes_pods && !request.per_task;
    return request.counted ? request.count : text != NULL;
}

struct task_group job_builder_task(struct job_builder *builder, json_t *pod,
                                   struct pod_rules *rules)
{
    const struct pod_needs needs = pod_amounts(yaml_member(yaml_wrap(&builder->file, pod), "spec"));
    bool per_host = false;
    int64_t gpus = needs.gpus ? needs.gpus : annotated_gpus(builder, &per_host);
    struct buf usage = { 0 };
    buf_printf(&usage, "rusage[cpu=%.10g/task", (double)needs.milli_cpus / 1000);

    /* Memory is rounded up to sixteenths of a MiB, which the text can say exactly. */
    int64_t sixteenths = (needs.memory + MIB / 16 - 1) / (MIB / 16);
    if (sixteenths)
        buf_printf(&usage, ":mem=%.17g/task", (double)sixteenths / 16);
    if (gpus)
        buf_printf(&usage, ":" GPU_RESOURCE "=%" PRId64 "/%s", gpus, per_host ? "host" : "task");

    for (size_t i = 0; i < needs.usage.count; i++)
        buf_printf(&usage, ":%s/task", needs.usage.items[i]);
    buf_add_char(&usage, ']');
    read_priority(builder, json_object_get(pod, "spec"));
    if (rules)
        make_rules(builder, pod, rules);

    /* Groups are placed by priority, and the small would leave no room for the large. */
    int64_t size = (min64(gpus, INT16_MAX) << 32) + min64(needs.milli_cpus, INT32_MAX);
    return (struct task_group){ .count = 1,
                                .resources = pool_take(&builder->pool, &usage),
                                .priority = size };
}

void job_builder_add_group(struct job_builder *builder, struct task_group group,
                           const struct pod_rules *rules)
{
    struct pod_rules *kept = pool_alloc(&builder->pool, sizeof *kept);
    *kept = *rules;
    if (group.count > 1 && !group.spread.same)
        group.spread.same = rules->together;
    map_put(&builder->rules, group.name ? group.name : "", kept);
    pool_push(&builder->pool, &builder->tasks.groups, group);
}

static const char *lines_of(const struct words *lines, struct pool *pool)
{
    const char *text = words_join(lines, pool, "\n");
    return text[strspn(text, "\n")] ? text : NULL;
}

/* Each group gets a line of rules, in the order that tasks_store has left them in. */
static void store_rules(struct job_builder *builder)
{
    struct kube_placement *placement = &builder->draft.spec.shape.kube_placement;
    struct words nodes = { 0 };
    struct words neighbours = { 0 };
    for (size_t i = 0; i < builder->tasks.groups.count; i++) {
        const char *name = builder->tasks.groups.items[i].name;
        const struct pod_rules *rules = map_get(&builder->rules, name ? name : "");
        words_add(&nodes, &builder->pool, rules->nodes);
        words_add(&neighbours, &builder->pool, rules->neighbours);
    }
    placement->rules = lines_of(&nodes, &builder->pool);
    placement->neighbours = lines_of(&neighbours, &builder->pool);
}

/* Copies what follows from other objects than the job's own. */
static void copy_surroundings(struct spec *to, const struct spec *from)
{
    to->shape.kube_placement.rules = from->shape.kube_placement.rules;
    to->shape.kube_placement.neighbours = from->shape.kube_placement.neighbours;
    to->kube_object.looks_around = from->kube_object.looks_around;
}

static int64_t checksum_of(struct spec spec)
{
    struct buf text = { 0 };
    copy_surroundings(&spec, &(struct spec){ 0 });
    fields_write(spec_fields, &spec, &text);
    const uint32_t checksum = libdeflate_crc32(0, text.data, text.length);
    buf_free(&text);
    return checksum;
}

/* Completes the spec, and takes the checksum by which a later change to the object is noticed. */
static void finish(struct job_builder *builder, const struct kube_workload *workload)
{
    const struct cluster_conf *defaults = &builder->kube->pass->cluster->config.cluster;
    struct spec *spec = &builder->draft.spec;
    struct shape *shape = &spec->shape;
    const struct tasks *tasks = &builder->tasks;
    struct error err;

    if (yaml_verdict(&builder->file, &err) < 0)
        job_builder_obstruct(builder, "%s", err.text);
    if (tasks->groups.count == 1 && !tasks->groups.items[0].name)
        shape->resources = tasks->groups.items[0].resources;
    else if (tasks->groups.count &&
             tasks_store(&builder->tasks, spec, &builder->draft.payload, &builder->pool, &err) < 0)
        job_builder_obstruct(builder, "%s", err.text);

    shape->resizable &= shape->tasks != NULL;
    shape->slots = max64(shape->slots, 1);
    shape->gpu = NULL;
    store_rules(builder);
    if (builder->more.local_queue)
        shape->queue = builder->more.local_queue;
    shape->priority_class = builder->more.priority_class;
    /* In Kueue's way of working, only the queue says who may preempt. */
    shape->kube_placement.preempts &= !builder->more.local_queue;

    const char *verdicts = workload ? job_spec(workload->job)->kube_object.verdicts : NULL;
    if (job_conditions_settle(builder->kube, spec, verdicts, &builder->pool, &err) < 0)
        job_builder_obstruct(builder, "%s", err.text);
    spec->kube_object.checksum = checksum_of(*spec);
    shape->project = shape->project ? shape->project : defaults->default_project;
    shape->application = shape->application ? shape->application : defaults->default_application;
}

/* Returns what is kept of a job that is refused: enough to show it, and to find its objects. */
static struct spec remains_of(const struct spec *spec, const struct config *config,
                              struct pool *pool)
{
    const struct shape *shape = &spec->shape;
    const struct words *defaults = &config->cluster.default_queues;
    const char *default_queue = defaults->count ? defaults->items[0] : "-";
    const char *queue = shape->queue ? shape->queue : default_queue;

    return (struct spec){
        .shape = {
            .uid = shape->uid,
            .user = shape->user,
            .unix_groups = shape->unix_groups,
            .queue = pool_printf(pool, "%.64s", queue),
            .namespace = shape->namespace,
            .slots = 1,
            .kube_placement.cluster = shape->kube_placement.cluster,
        },
        .name = spec->name,
        .submit_dir = "/",
        .origin = spec->origin,
        .kube_object = spec->kube_object,
    };
}

static void admit(struct job_builder *builder, int64_t id, struct submit_event *submit)
{
    struct pass_context *pass = builder->kube->pass;
    const struct config *config = &pass->cluster->config;
    const struct admission_context context = {
        .config = config,
        .state = pass->state,
        .pool = &builder->pool,
    };
    struct spec *spec = &builder->draft.spec;
    struct error err;
    int result = admit_change(&context, spec, NULL, &err);

    submit->admission.depends = NULL;
    if (!result && spec->dependency)
        submit->admission.depends =
            condition_resolve(config, context.state, spec, id, &builder->pool, &err);

    bool refused = result < 0 || (spec->dependency && !submit->admission.depends);
    if (refused)
        job_builder_obstruct(builder, "%s", err.text);
    if (builder->awaited)
        job_builder_obstruct(builder, "%s", builder->awaited);
    submit->spec = result < 0 ? remains_of(spec, config, &builder->pool) : *spec;
}

static int submit(struct job_builder *builder)
{
    struct pass_context *pass = builder->kube->pass;
    struct event event = event_of(EVENT_SUBMIT);
    if (store_take_id(pass->store, &event.id, pass->cluster->err) < 0)
        return -1;

    event.as.submit.admission.submitted = pass->ledger.now;
    builder->draft.spec.kube_object.replaces =
        replacement_claim(builder->kube, builder->draft.spec.kube_object.lineage);
    admit(builder, event.id, &event.as.submit);
    ledger_emit(&pass->ledger, &event);
    workload_enter(builder->kube, builder->kind, state_job(pass->state, event.id, 0));
    return 0;
}

/* While the object asks for the same, what `weir modify` has made of the job stands. */
static void amend(struct job_builder *builder, struct kube_workload *workload)
{
    const struct submission *submission = workload->job->submission;
    const struct kube_object *known = &submission->common->kube_object;
    struct event event = event_of(EVENT_MODIFY);
    struct buf changed = { 0 };
    /* What has yet to be listed is no reason to change a job that may have been sound. */
    if (builder->draft.spec.kube_object.obstacle && kube_is_listing(builder->kube))
        return;

    event.id = submission->id;
    event.as.submit = (struct submit_event){ .admission = submission->admission,
                                             .spec = *submission_spec(submission) };
    builder->draft.spec.kube_object.replaces = known->replaces;
    if (!known->obstacle && !builder->awaited &&
        known->checksum == builder->draft.spec.kube_object.checksum)
        copy_surroundings(&event.as.submit.spec, &builder->draft.spec);
    else
        admit(builder, event.id, &event.as.submit);
    fields_compare(spec_fields, submission_spec(submission), &event.as.submit.spec, &changed);

    if (changed.length) {
        ledger_emit(&builder->kube->pass->ledger, &event);
        workload_find(builder->kube, workload);
    }
    buf_free(&changed);
}

int job_builder_record(struct job_builder *builder, struct kube_workload *workload)
{
    int result = 0;
    finish(builder, workload);
    if (workload)
        amend(builder, workload);
    else
        result = submit(builder);

    yaml_close(&builder->file);
    map_free(&builder->rules);
    pool_free(&builder->pool);
    return result;
}

bool job_builder_is_due(struct kube_cluster *kube, const struct kube_workload *workload,
                        const struct objects *sources)
{
    const struct reconcile_cycle *cycle = &kube->cycle;
    const struct kube_object *known = workload ? &job_spec(workload->job)->kube_object : NULL;
    const bool follows_news =
        known && (known->looks_around || (known->obstacle && !kube->pass->follow));
    bool due = !known || (cycle->retries && (known->obstacle || known->looks_around)) ||
               (cycle->has_news && follows_news);
    for (size_t i = 0; i < sources->count; i++) {
        due |= sources->items[i]->judged != kube->epoch + 1;
        sources->items[i]->judged = kube->epoch + 1;
    }
    return due;
}
