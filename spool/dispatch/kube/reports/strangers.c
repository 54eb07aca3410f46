#include "spool/dispatch/kube/reports/strangers.h"

#include <string.h>

#include "core/kube/names.h"
#include "spool/dispatch/kube/calls.h"
#include "spool/dispatch/kube/reports/events.h"
#include "spool/dispatch/kube/workloads/admitted/admitted_kinds.h"

/* Each kind costs the API server one request, so many kinds are swept less often. */
enum { LEAST_GAP_MS = 10 * SECOND_MS, GAP_PER_KIND_MS = SECOND_MS };

struct stranger_sweep {
    struct kubectl_call call;
    json_t *found; /* a List, whose items have yet to be told; or NULL */
    int64_t due;
};

struct stranger_sweep *strangers_new(void)
{
    return xcalloc(1, sizeof(struct stranger_sweep));
}

void strangers_free(struct stranger_sweep *sweep)
{
    kubectl_stop(&sweep->call);
    json_decref(sweep->found);
    free(sweep);
}

static bool is_strange(const struct served_kind *kind)
{
    const char *dot = strchr(kind->version, '.');
    return kind->is_namespaced && dot && !strstr(kind->version, ".k8s.io/") &&
           !text_after(kind->version, "kueue.") && !kube_knows_kind(kind);
}

static void start_sweep(struct kube_cluster *kube)
{
    struct stranger_sweep *sweep = kube->strangers;
    struct pool pool = { 0 };
    struct words resources = { 0 };
    for (size_t i = 0; i < kube->served.all.count; i++)
        if (is_strange(&kube->served.all.items[i]))
            words_add(&resources, &pool, kube->served.all.items[i].resource);

    struct words command = kubectl_command(
        &kube->kubectl, "get --all-namespaces --output=json --selector=" TAG_QUEUE_NAME, &pool);
    words_add(&command, &pool, words_join(&resources, &pool, ","));
    struct error the_feeds_will_say;
    if (resources.count)
        (void)kubectl_start(&sweep->call, &command, NULL, kube_patience_ms(kube),
                            &the_feeds_will_say);

    const int64_t gap = LEAST_GAP_MS + (int64_t)resources.count * GAP_PER_KIND_MS;
    sweep->due = kube->pass->follow ? clock_ms() + gap : NEVER;
    pool_free(&pool);
}

void strangers_tend(struct kube_cluster *kube)
{
    struct stranger_sweep *sweep = kube->strangers;
    struct error some_kinds_are_forbidden;
    if (sweep->call.running && kubectl_pump(&sweep->call, &some_kinds_are_forbidden) <= 0) {
        const struct buf *output = &sweep->call.child.output;
        json_decref(sweep->found);
        sweep->found = json_loadb(buf_text(output), output->length, JSON_ALLOW_NUL, NULL);
        kube->dirty |= json_array_size(json_object_get(sweep->found, "items")) > 0;
        kubectl_stop(&sweep->call);
    }
    if (!sweep->call.running && kube->served.all.count && clock_ms() >= sweep->due)
        start_sweep(kube);
}

void strangers_watch(const struct stranger_sweep *sweep, struct watchlist *list)
{
    kubectl_watch(&sweep->call, list);
}

bool strangers_are_sought(const struct stranger_sweep *sweep)
{
    return sweep->call.running;
}

static void tell(struct kube_cluster *kube, json_t *json)
{
    struct pool *pool = &kube->cycle.pool;
    const struct feed_kind kind = { .version = json_path_text(json, "apiVersion"),
                                    .name = json_path_text(json, "kind") };
    const char *uid = json_path_text(json, "metadata.uid");
    const char *queue = label_of(json, TAG_QUEUE_NAME);
    if (!kind.version || !kind.name || !uid || !queue || controller_of(json, NULL))
        return;

    const struct object object = { .kind = &kind, .uid = pool_text(pool, uid), .json = json };
    const char *reason =
        pool_printf(pool,
                    "weir does not admit the kind %s, only Pod, %s; put the label " TAG_QUEUE_NAME
                    " on its pods instead, and do not suspend it",
                    kind.name, admitted_kind_names(pool));
    if (!kube_covers(kube, &object) || text_equal(annotation_of(json, TAG_REASON), reason) ||
        !queue_called(&kube->pass->cluster->config, queue, object_namespace(&object)))
        return;

    json_t *stub = object_stub(&object);
    stub_tag(stub, "annotations", TAG_REASON, reason);
    kube_call_offer(kube, KUBE_CALL_EXPLAIN, stub);
    event_record(
        kube, &object,
        &(struct kube_event){ .reason = "NotAdmitted", .message = reason, .is_warning = true });
}

void strangers_tell(struct kube_cluster *kube)
{
    struct stranger_sweep *sweep = kube->strangers;
    const json_t *items = json_object_get(sweep->found, "items");
    if (kube_calls_are_busy(kube, KUBE_CALL_EXPLAIN) || kube_calls_are_busy(kube, KUBE_CALL_EVENT))
        return;

    for (size_t i = 0; i < json_array_size(items); i++)
        tell(kube, json_array_get(items, i));
    json_decref(sweep->found);
    sweep->found = NULL;
}
