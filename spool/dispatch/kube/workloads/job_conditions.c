#include "spool/dispatch/kube/workloads/job_conditions.h"

#include <string.h>

#include "core/kube/names.h"
#include "core/model/kubernetes/node_rules.h"
#include "core/model/language/dependency.h"

enum truth { IS_FALSE, IS_TRUE, IS_OPEN };

struct settler {
    struct kube_cluster *kube;
    const char *known;
    struct buf verdicts;
    struct error *err; /* says what the last condition that does not hold waits for */
    bool has_failed;
};

static const char *state_of(const json_t *job)
{
    if (condition_holds(job, "Complete"))
        return "complete";
    if (condition_holds(job, "Failed"))
        return "failed";
    const bool has_begun = json_integer_value(json_path(job, "status.ready")) ||
                           json_integer_value(json_path(job, "status.succeeded")) ||
                           json_integer_value(json_path(job, "status.failed"));
    return has_begun ? "running" : "waiting";
}

/* Returns NULL if the name is not that of such a Job. A pod of the same name goes first. */
static const char *verdict_on(struct settler *settler, const char *name, struct pool *pool)
{
    struct kube_cluster *kube = settler->kube;
    if (!name || !strchr(name, '/') || map_get(&kube->feeds[FEED_PODS].by_path, name))
        return NULL;

    const struct feed *jobs = kube_need_feed(kube, FEED_ALL_JOBS, settler->err);
    const struct object *job = jobs ? map_get(&jobs->by_path, name) : NULL;
    const char *known = pairs_find(settler->known, name);
    settler->has_failed |= !jobs;
    if (job)
        return label_of(job->json, TAG_QUEUE_NAME) ? NULL : state_of(job->json);
    return known ? pool_copy(pool, known, strcspn(known, " ")) : NULL;
}

static enum truth settle_condition(struct settler *settler, const struct dependency *condition,
                                   struct pool *pool)
{
    static const char *const meeting[] = {
        [DEPEND_DONE] = "complete",
        [DEPEND_ENDED] = "complete failed",
        [DEPEND_EXIT] = "failed",
        [DEPEND_STARTED] = "running complete failed",
    };
    const char *verdict = verdict_on(settler, condition->name, pool);
    if (!verdict)
        return IS_OPEN;

    buf_separate(&settler->verdicts, " ");
    buf_printf(&settler->verdicts, "%s=%s", condition->name, verdict);
    if (condition->kind >= COUNT_OF(meeting) || condition->comparison || condition->number ||
        condition->index || condition->list) {
        error_set(settler->err, "of the Job %s it can ask only done, ended, exit or started",
                  condition->name);
        settler->has_failed = true;
        return IS_FALSE;
    }

    if (!settler->has_failed)
        error_set(settler->err, "its dependency is not met while the Job %s is %s", condition->name,
                  verdict);
    return text_lists(meeting[condition->kind], verdict) ? IS_TRUE : IS_FALSE;
}

/* Takes the settled conditions out of a tree that stays open. */
static enum truth settle(struct settler *settler, struct dependency *tree, struct pool *pool)
{
    if (tree->kind < DEPEND_ALL)
        return settle_condition(settler, tree, pool);
    if (tree->kind == DEPEND_NOT) {
        const enum truth truth = settle(settler, tree->operands.items[0], pool);
        return truth == IS_OPEN ? IS_OPEN : (enum truth)(truth == IS_FALSE);
    }

    const enum truth decisive = tree->kind == DEPEND_ANY ? IS_TRUE : IS_FALSE;
    bool is_decided = false;
    size_t open = 0;
    for (size_t i = 0; i < tree->operands.count; i++) {
        const enum truth truth = settle(settler, tree->operands.items[i], pool);
        is_decided |= truth == decisive;
        if (truth == IS_OPEN)
            tree->operands.items[open++] = tree->operands.items[i];
    }

    tree->operands.count = open;
    if (is_decided || !open)
        return is_decided ? decisive : (enum truth)(decisive == IS_FALSE);
    if (open == 1)
        *tree = *tree->operands.items[0];
    return IS_OPEN;
}

int job_conditions_settle(struct kube_cluster *kube, struct spec *spec, const char *known,
                          struct pool *pool, struct error *err)
{
    struct settler settler = { .kube = kube, .known = known, .err = err };
    struct dependency *tree =
        spec->dependency ? dependency_parse(spec->dependency, pool, err) : NULL;
    if (!tree)
        return 0;

    const enum truth truth = settle(&settler, tree, pool);
    if (settler.verdicts.length) {
        struct buf text = { 0 };
        if (truth == IS_OPEN)
            dependency_print(tree, &text);
        spec->dependency = truth == IS_OPEN ? pool_take(pool, &text) : NULL;
        spec->kube_object.verdicts = pool_take(pool, &settler.verdicts);
        spec->kube_object.looks_around = true;
    }
    return truth == IS_FALSE || settler.has_failed ? -1 : 0;
}
