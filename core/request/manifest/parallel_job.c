/* IBM's kind ParallelJob. */
#include "core/request/manifest/parallel_job.h"

#include <string.h>

#include "core/model/kubernetes/labels.h"
#include "core/request/manifest/workload.h"

/* node, rack or zone; or any node label. */
static int value_topology(void *target, const char *text, struct pool *pool, struct error *err)
{
    static const char *const keys[] = { "node", "rack", "zone", NULL };
    static const char *const resources[] = { "hname", "rack_name", "zone_name" };
    if (strchr(text, '/'))
        return value_text(target, node_label_resource(text, pool), pool, err);
    int choice = parse_choice(text, keys, err);
    return choice < 0 ? -1 : value_text(target, resources[choice], pool, err);
}

static struct task_spread read_placement(struct yaml_node owner)
{
    struct yaml_node placement = yaml_member(owner, "placement");
    struct yaml_node terms = yaml_member(placement, "spanTerms");
    struct task_spread spread = { 0 };
    yaml_parse(yaml_member(placement, "sameTerm"), value_topology, &spread.same);
    if (yaml_count(terms) > 1)
        yaml_complain(yaml_item(terms, 1), "a placement may have one span term; put another on "
                                           "the job or on its task groups");

    if (yaml_count(terms)) {
        struct yaml_node term = yaml_item(terms, 0);
        yaml_parse(yaml_require(yaml_member(term, "topologyKey")), value_topology, &spread.tile_by);
        spread.tile = yaml_integer(yaml_require(yaml_member(term, "taskTile")), 1, MAX_TASKS, 1);
    }
    return spread;
}

static struct task_group read_group(struct yaml_node node, size_t number)
{
    struct yaml_node spec = yaml_require(yaml_member(node, "spec"));
    struct task_group group = { .name = pool_printf(node.file->pool, "group%zu", number) };
    yaml_parse(yaml_find(node, "metadata.name"), value_name, &group.name);
    group.count = yaml_integer(yaml_member(spec, "replica"), 1, MAX_TASKS, 0);
    if (!group.count)
        group.count = yaml_integer(yaml_member(spec, "replicas"), 1, MAX_TASKS, 1);
    group.spread = read_placement(spec);
    return group;
}

/* A resizable job starts once its header has room; or with one task, if that is all it has. */
static void mark_header(struct yaml_node header, struct tasks *tasks)
{
    const char *name = yaml_text(header);
    for (size_t i = 0; name && i < tasks->groups.count; i++) {
        struct task_group *group = &tasks->groups.items[i];
        if (strcmp(group->name, name) != 0)
            continue;
        group->header = true;
        group->least = tasks->groups.count > 1 ? group->count : 1;
        return;
    }

    if (name)
        yaml_complain(header, "no task group is named '%.80s'", name);
}

struct tasks parallel_job_outline(struct yaml_node spec, struct spec *job)
{
    struct tasks tasks = { .spread = read_placement(spec) };
    yaml_member(spec, "schedulerName");
    yaml_parse(yaml_member(spec, "name"), value_name, &job->name);
    job->description = yaml_text(yaml_member(spec, "description"));
    job->shape.priority = (int32_t)yaml_integer(yaml_member(spec, "priority"), 0, INT32_MAX, 0);
    job->shape.resizable = yaml_is_true(yaml_member(spec, "resizable"));
    struct yaml_node groups = yaml_require(yaml_member(spec, "taskGroups"));

    for (size_t i = 0; i < yaml_count(groups) && i <= MAX_PARTS; i++) {
        const struct task_group group = read_group(yaml_item(groups, i), i);
        pool_push(spec.file->pool, &tasks.groups, group);
    }

    mark_header(yaml_member(spec, "headerTask"), &tasks);
    return tasks;
}

void parallel_job_read(struct manifest_job *job)
{
    struct tasks tasks = parallel_job_outline(job->spec, &job->draft.spec);
    struct yaml_node groups = yaml_member(job->spec, "taskGroups");
    for (size_t i = 0; i < tasks.groups.count; i++) {
        struct yaml_node pod = template_open(job, yaml_find(yaml_item(groups, i), "spec.template"));
        if (restart_policy_of(pod, RESTART_NEVER) != RESTART_NEVER)
            yaml_disregard(pod, "restartPolicy");
        pod_spec_as_group(job, pod, &tasks.groups.items[i]);
    }
    manifest_job_store_tasks(job, &tasks);
}
