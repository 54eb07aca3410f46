#include "spool/client/submit/submit.h"

#include <unistd.h>

#include "core/model/job/image.h"
#include "core/policy/admit/admit.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "core/policy/admit/feasible.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/request_context.h"
#include "spool/client/control/control.h"
#include "spool/client/passes/kick.h"
#include "spool/client/passes/logout.h"
#include "spool/client/passes/succession.h"
#include "spool/client/submit/dependency_warnings.h"
#include "spool/store/inbox/inbox.h"

/* A cap this low can be reached between two passes. */
enum { LOW_PENDING_CAP = 1000 };

bool submit_counts_pending(struct cluster *cluster)
{
    return pending_cap(&cluster->config, cluster_user(cluster)) <= LOW_PENDING_CAP;
}

struct name_list {
    struct words names;
    struct pool *pool;
};

static int note_name(struct dependency *condition, void *context, struct error *err)
{
    struct name_list *list = context;
    if (condition->name)
        words_add(&list->names, list->pool, condition->name);
    return 0;
}

static struct words names_in(const char *dependency, struct pool *pool)
{
    struct name_list list = { .pool = pool };
    struct error judged_later;
    struct dependency *tree = dependency ? dependency_parse(dependency, pool, &judged_later) : NULL;
    if (tree)
        dependency_walk(tree, note_name, &list, &judged_later);
    return list.names;
}

/*
 * Loads as little of the cluster as the request needs; or, to be `certain`, all that its names
 * could stand for. Free the view after a failure too.
 */
static int load_view(struct view *view, struct cluster *cluster, const struct spec *spec,
                     bool certain)
{
    struct idmap ids = { 0 };
    const bool by_name = condition_targets(spec->dependency, &ids);
    const struct words names = names_in(by_name ? spec->dependency : NULL, &cluster->pool);
    int result = 0;
    if ((by_name && certain) || submit_counts_pending(cluster))
        result = view_load(view, cluster, VIEW_ALL, &ids);
    else if (by_name || spec->key)
        result = view_load_by_name(view, cluster, &ids, spec->key, &names);
    else
        result = view_load(view, cluster, VIEW_SOME, &ids);
    idmap_free(&ids);
    return result;
}

/* The pass's last word on the cap spares a submission from counting the user's jobs. */
static int check_pending(struct view *view, const struct admission_context *context,
                         const struct spec *spec)
{
    const struct identity *owner = context->owner;
    const struct user *user = state_user(&view->state, owner->uid);
    int64_t pending = user ? user->pending : 0;
    if (!view->whole && text_lists(view->status_file.full_uids, label_number(owner->uid).text))
        pending = pending_cap(context->config, owner);
    return admit_pending(context, pending, spec_job_count(spec), view->cluster->err);
}

int submit_check_feasible(struct view *view, const struct spec *spec)
{
    struct cluster *cluster = view->cluster;
    struct words warnings = { 0 };
    int result = check_feasible(&view->state, &cluster->config, spec, cluster->now, &warnings,
                                &cluster->pool, cluster->err);

    /* A warning may be due to the sample of hosts, so submit_send must judge the job again. */
    if (!result && warnings.count && cluster->is_sample)
        return error_set(cluster->err, "%s", warnings.items[0]);
    for (size_t i = 0; !result && i < warnings.count; i++)
        cluster_tell(cluster, "warning: %s", warnings.items[i]);
    return result;
}

/* A file may hold many jobs, and is warned of once. */
static int check_image(struct submitter *submitter, const struct request *request)
{
    struct cluster *cluster = submitter->cluster;
    const struct spec *spec = &request->spec;
    if (spec->shape.contained)
        return 0;

    const char *needed = image_with_the_command(spec, &request->payload, &cluster->pool);
    if (needed)
        return error_set(cluster->err,
                         "it has no command but that of its image %.200s, and no host that it may "
                         "use has a container_runtime",
                         needed);
    if (!spec->image)
        return 0;

    /* A manifest has to name an image, whether it needs one or not. */
    if (!spec_is_of_manifest(spec) || submitter->image_is_typed)
        return error_set(cluster->err,
                         "it asks for the image %.200s, and no host that it may use has a "
                         "container_runtime; set that, or leave the image out",
                         spec->image);
    if (!submitter->warned_of_image)
        cluster_tell(
            cluster,
            "warning: the image %.200s is not used, since no host that the job may use has a "
            "container_runtime; the command runs on the host",
            spec->image);
    submitter->warned_of_image = true;
    return 0;
}

/* Refuses what the pass would refuse. Completes the spec with its queue and other defaults. */
static int check(struct submitter *submitter, struct view *view, struct request *request)
{
    struct cluster *cluster = submitter->cluster;
    struct spec *spec = &request->spec;
    struct words warnings = { 0 };
    const struct admission_context context = {
        .config = &cluster->config,
        .state = &view->state,
        .owner = cluster_user(cluster),
        .pool = &cluster->pool,
        .warnings = &warnings,
    };
    if (admit_job(&context, spec, cluster->err) < 0 || check_pending(view, &context, spec) < 0 ||
        check_image(submitter, request) < 0)
        return -1;
    if (spec->dependency &&
        !condition_resolve(&cluster->config, &view->state, spec, 0, &cluster->pool, cluster->err))
        return -1;
    if (submit_check_feasible(view, spec) < 0)
        return -1;

    for (size_t i = 0; i < warnings.count; i++)
        cluster_tell(cluster, "warning: %s", warnings.items[i]);
    dependency_warn(view, spec, 0);
    logout_warn_of_hosts(view);
    return 0;
}

const struct job *submit_rehearse(struct submitter *submitter, struct view *view,
                                  struct request *request)
{
    struct cluster *cluster = submitter->cluster;
    if (check(submitter, view, request) < 0)
        return NULL;

    struct request keyless = *request;
    keyless.spec.key = NULL;
    const struct ledger ledger = { .state = &view->state, .now = cluster->now };
    const struct request_context context = control_context(cluster, &ledger, &keyless);

    const int64_t id = view->state.next_id;
    if (request_apply_submit(&context, id, (struct payload_ref){ 0 }, cluster->err) < 0)
        return NULL;
    return state_submission(&view->state, id)->jobs;
}

static int64_t keyed_id(const struct view *view, const struct request *request)
{
    struct cluster *cluster = view->cluster;
    if (!request->spec.key)
        return 0;
    const char *user = name_if_shared(&cluster->config, cluster_user(cluster));
    return state_keyed_id(&view->state, getuid(), user, request->spec.key);
}

/* Retries that race each drop a request. All see the same winner: the one with the lowest id. */
static int settle_key(struct cluster *cluster, const struct request *request, int64_t *id)
{
    struct view view;
    int result = view_load_by_name(&view, cluster, NULL, request->spec.key, &(struct words){ 0 });
    if (!result && keyed_id(&view, request))
        *id = keyed_id(&view, request);
    view_free(&view);
    return result;
}

/* Checks the request; but if its key stands for a job already, sets `*id` instead. */
static int examine(struct submitter *submitter, struct request *request, bool certain, int64_t *id)
{
    struct view view;
    int result = load_view(&view, submitter->cluster, &request->spec, certain);
    *id = result < 0 ? 0 : keyed_id(&view, request);
    if (!result && !*id)
        result = check(submitter, &view, request);
    view_free(&view);
    return result;
}

/* What a sample of the hosts could run, the cluster could. Any other answer is asked for again. */
static int examine_for_certain(struct submitter *submitter, struct request *request, int64_t *id)
{
    const struct spec as_asked = request->spec;
    const int result = examine(submitter, request, false, id);
    if (!result)
        return 0;

    /* A job may also be getting its name from a request that is still in the inbox. */
    struct cluster *cluster = submitter->cluster;
    if (!cluster->is_sample && cluster->err->kind != ERROR_DEPENDS_ON_UNKNOWN_NAME)
        return -1;

    request->spec = as_asked;
    if (cluster->is_sample && cluster_open(cluster) < 0)
        return -1;
    return examine(submitter, request, true, id);
}

int submit_send(struct submitter *submitter, struct request *request, int64_t *id)
{
    struct cluster *cluster = submitter->cluster;
    if (succession_anticipate(cluster) < 0 || examine_for_certain(submitter, request, id) < 0)
        return -1;

    const bool is_retry = *id != 0;
    if (!is_retry && inbox_link(&cluster->spool, request, id, cluster->err) < 0)
        return -1;

    /* No dispatcher can miss the request now, and a new one starts up during our syncs. */
    kick_if_possible(cluster);
    if (is_retry)
        return inbox_sync(&cluster->spool, cluster->err);
    if (inbox_secure(&cluster->spool, request, *id, cluster->err) < 0)
        return -1;
    return request->spec.key ? settle_key(cluster, request, id) : 0;
}
