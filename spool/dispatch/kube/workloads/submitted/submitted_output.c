#include "spool/dispatch/kube/workloads/submitted/submitted_output.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "core/codec/record.h"
#include "core/kube/logs/output.h"
#include "core/kube/pod.h"
#include "spool/dispatch/kube/calls.h"
#include "spool/dispatch/kube/workloads/submitted/submitted_pod.h"
#include "spool/dispatch/start/start.h"

enum { OUTPUT_TRIES = 2 };

#define SPOOL_LOG_POSITIONS "pod-logs"

/* How a job's logs stand. Each change to that makes a request of its own. */
struct logs {
    struct output_order order;
    const char *key;
};

static const char *positions_folder(struct kube_cluster *kube)
{
    struct pool *pool = &kube->cycle.pool;
    return spool_file(&kube->pass->cluster->spool, path_join(pool, SPOOL_LOG_POSITIONS, kube->name),
                      pool);
}

/* kubectl fails if it is asked for a container that never started. */
static struct logs logs_of(struct kube_cluster *kube, const struct kube_workload *workload)
{
    struct pool *pool = &kube->cycle.pool;
    struct logs logs = { .order.is_urgent = job_is_ending(workload->job) };
    int64_t restarts = 0;
    for (size_t i = 0; i < workload->pods.count; i++) {
        const struct object *pod = workload->pods.items[i];
        struct words names = { 0 };
        if (!pod || pod->gone || !pod_facts(pod)->node)
            continue;

        const struct pod_facts *facts = pod_facts(pod);
        words_add(&logs.order.pod_names, pool, object_name(pod));
        words_add(&logs.order.pod_uids, pool, pod->uid);
        words_add(&logs.order.pod_nodes, pool, facts->node);
        words_split(&names, pool, facts->begun.data, " ");
        logs.order.are_deleted |= facts->deleting;
        restarts += facts->restarts;
        for (size_t j = 0; j < names.count; j++) {
            const bool runs = pod_is_live(pod) && text_lists(facts->running.data, names.items[j]);
            words_add(runs ? &logs.order.running : &logs.order.ended, pool,
                      path_join(pool, object_name(pod), names.items[j]));
        }
    }

    logs.key =
        pool_printf(pool, "%s %" PRId64 " %zu %zu %d", submitted_pod_name(kube, workload->job, 0),
                    restarts, logs.order.ended.count, logs.order.running.count,
                    logs.order.is_urgent && logs.order.running.count);
    return logs;
}

static bool is_settled(struct kube_cluster *kube, const struct logs *logs, const char **failure)
{
    const struct kube_request *request = kube_request_find(kube, KUBE_CALL_OUTPUT, logs->key);
    *failure = request ? request->failure : NULL;
    if (!request)
        return !logs->order.ended.count && !logs->order.running.count;
    return request->due != NEVER &&
           (!request->failures || request->failures >= OUTPUT_TRIES || !kube->pass->follow);
}

bool submitted_output_is_settled(struct kube_cluster *kube, const struct kube_workload *workload,
                                 const char **failure)
{
    const struct logs logs = logs_of(kube, workload);
    const bool settled = is_settled(kube, &logs, failure);
    const char *own_words = *failure ? text_after(*failure, "weir: ") : NULL;
    if (own_words)
        *failure = own_words;
    return settled;
}

static void describe_file(struct kube_cluster *kube, const struct job *job,
                          struct output_order *order)
{
    struct pool *pool = &kube->cycle.pool;
    struct start start;
    struct error err;

    /* Without its payload the order has no path, and its failure becomes the job's reason. */
    if (start_describe(kube->pass, job, 0, NULL, &start, pool, &err) < 0)
        return;
    order->uid = start.uid;
    order->gids = start.gids;
    order->umask = start.payload.umask | (start.private_output ? 077 : 0);
    order->path = path_join(pool, start.directory, text_replace(start.output, "%T", "0", pool));
    order->first = start.overwrite_output ? submitted_pod_name(kube, job, 0) : NULL;
}

/* A request is forgotten after a minute, and so a follower that has been lost is started again. */
void submitted_output_keep(struct kube_cluster *kube, const struct kube_workload *workload)
{
    struct pool *pool = &kube->cycle.pool;
    struct logs logs = logs_of(kube, workload);
    struct output_order *order = &logs.order;
    const char *failure = NULL;
    if (is_settled(kube, &logs, &failure) || !kube_call_is_due(kube, KUBE_CALL_OUTPUT, logs.key))
        return;

    const struct spool *spool = &kube->pass->cluster->spool;
    order->command = kubectl_command(&kube->kubectl, "get --raw", pool);
    order->namespace = submitted_namespace(kube);
    order->positions = positions_folder(kube);
    order->spool_owner = spool->facts.owner;
    order->spool_group = spool->group;
    order->patience_ms = kube_patience_ms(kube);
    describe_file(kube, workload->job, order);

    struct buf text = { 0 };
    record_write(&text, "output", output_order_fields, order);
    kube_call_add_text(kube, KUBE_CALL_OUTPUT, logs.key, pool_take(pool, &text));
}

void submitted_output_forget(struct kube_cluster *kube)
{
    struct pool *pool = &kube->cycle.pool;
    const char *folder = positions_folder(kube);
    struct words pods = { 0 };
    struct error err;
    int result = file_list(AT_FDCWD, folder, &pods, pool, &err);
    for (size_t i = 0; !result && i < pods.count; i++)
        if (!feed_named(&kube->feeds[FEED_PODS], submitted_namespace(kube), pods.items[i]))
            result = file_remove_tree(path_join(pool, folder, pods.items[i]), &err);
    if (result < 0 && err.code != ENOENT)
        cluster_log(kube->pass->cluster, "%s", err.text);
}
