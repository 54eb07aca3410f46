#include "spool/dispatch/kube/placement/claims.h"

#include <string.h>

#include "core/kube/node.h"
#include "core/kube/storage.h"
#include "core/model/kubernetes/node_rules.h"
#include "spool/dispatch/kube/calls.h"

static const struct object *default_class(const struct feed *classes)
{
    for (size_t i = classes->objects.count; i-- > 0;) {
        const struct object *class = classes->objects.items[i];
        const char *flag =
            annotation_of(class->json, "storageclass.kubernetes.io/is-default-class");
        if (!class->gone && text_equal(flag, "true"))
            return class;
    }
    return NULL;
}

static int smallest_first(const void *left, const void *right)
{
    const struct object *a = *(const struct object *const *)left;
    const struct object *b = *(const struct object *const *)right;
    const int order = compare64(volume_size(a), volume_size(b));
    return order ? order : strcmp(a->path, b->path);
}

static void find_candidates(struct pod_claim *claim, const struct feed *volumes, struct pool *pool)
{
    const bool is_being_made = annotation_of(claim->json, TAG_SELECTED_NODE) != NULL;
    for (size_t i = 0; !claim->is_promised && i < volumes->objects.count; i++) {
        const struct object *volume = volumes->objects.items[i];
        claim->is_promised = claim->object && volume_is_promised(volume, claim->json);
        if (claim->is_promised)
            claim->candidates.count = 0;
        if (claim->is_promised ||
            (!is_being_made && volume_suits(volume, claim->json, claim->class->path)))
            pool_push(pool, &claim->candidates, volume);
    }
    vec_sort(&claim->candidates, smallest_first);
}

static int read_provisioner(struct kube_cluster *kube, struct pod_claim *claim, struct error *err)
{
    if (!class_provisions(claim->class->json))
        return 0;
    const struct feed *drivers = kube_need_feed(kube, FEED_CSI_DRIVERS, err);
    if (!drivers)
        return -1;

    const struct object *driver =
        feed_named(drivers, NULL, json_path_text(claim->class->json, "provisioner"));
    claim->needs_capacity =
        driver && !driver->gone && json_is_true(json_path(driver->json, "spec.storageCapacity"));
    return claim->needs_capacity && !kube_need_feed(kube, FEED_CSI_CAPACITIES, err) ? -1 : 0;
}

/* Returns 1 if the claim is a template's, and Kubernetes will bind it wherever it likes. */
static int read_unbound(struct kube_cluster *kube, struct pod_claim *claim, struct error *err)
{
    const struct feed *volumes = kube_need_feed(kube, FEED_VOLUMES, err);
    const struct feed *classes = kube_need_feed(kube, FEED_STORAGE_CLASSES, err);
    if (!volumes || !classes)
        return -1;

    const json_t *named = json_path(claim->json, "spec.storageClassName");
    claim->class = named || claim->object ? feed_named(classes, NULL, json_string_value(named))
                                          : default_class(classes);
    if (claim->class && !claim->class->gone && class_waits_for_a_pod(claim->class->json) &&
        !json_path_text(claim->json, "spec.volumeName")) {
        find_candidates(claim, volumes, &kube->cycle.pool);
        return read_provisioner(kube, claim, err);
    }
    return claim->object
               ? error_set(err, "its claim %s is not bound yet", object_name(claim->object))
               : 1;
}

static int read_claim(struct kube_cluster *kube, const json_t *pod, const char *namespace,
                      const json_t *volume, struct pod_claim *claim, struct error *err)
{
    const char *uid = json_path_text(pod, "metadata.uid");
    const json_t *template = json_path(volume, "ephemeral.volumeClaimTemplate");
    claim->json = template;
    if (template && !uid)
        return read_unbound(kube, claim, err);

    const char *name = pod_claim_name(pod, volume, &kube->cycle.pool);
    claim->object = kube_need_object(kube, FEED_CLAIMS, namespace, name, err);
    if (!claim->object)
        return -1;

    claim->json = claim->object->json;
    if (json_path(claim->json, "metadata.deletionTimestamp"))
        return error_set(err, "its claim %s is being deleted", name);
    if (template && !text_equal(controller_of(claim->json, NULL), uid))
        return error_set(err, "the claim %s was not made for it", name);
    if (!claim_is_bound(claim->json))
        return read_unbound(kube, claim, err);

    claim->volume = kube_need_object(kube, FEED_VOLUMES, NULL,
                                     json_path_text(claim->json, "spec.volumeName"), err);
    return claim->volume ? 0 : -1;
}

bool claims_have(const struct pod_claims *claims, const struct object *object)
{
    for (size_t i = 0; object && i < claims->count; i++)
        if (claims->items[i].object == object)
            return true;
    return false;
}

static int smallest_claim_first(const void *left, const void *right)
{
    return compare64(claim_size(((const struct pod_claim *)left)->json),
                     claim_size(((const struct pod_claim *)right)->json));
}

int claims_read(struct kube_cluster *kube, const json_t *pod, const char *namespace,
                struct pod_claims *claims, struct error *err)
{
    const json_t *volumes = json_path(pod, "spec.volumes");
    for (size_t i = 0; i < json_array_size(volumes); i++) {
        const json_t *volume = json_array_get(volumes, i);
        struct pod_claim claim = { 0 };
        if (!pod_claim_name(pod, volume, &kube->cycle.pool))
            continue;

        const int result = read_claim(kube, pod, namespace, volume, &claim, err);
        if (result < 0)
            return -1;
        if (!result && !claims_have(claims, claim.object))
            pool_push(&kube->cycle.pool, claims, claim);
    }
    vec_sort(claims, smallest_claim_first);
    return 0;
}

static bool can_provision(const struct kube_cluster *kube, const struct pod_claim *claim,
                          const struct object *node)
{
    const char *selected = annotation_of(claim->json, TAG_SELECTED_NODE);
    if (claim->is_promised || (selected && strcmp(selected, object_name(node)) != 0) ||
        !class_provisions(claim->class->json) || !class_allows_node(claim->class->json, node->json))
        return false;

    const struct feed *capacities = &kube->feeds[FEED_CSI_CAPACITIES];
    for (size_t i = 0; claim->needs_capacity && i < capacities->objects.count; i++) {
        const struct object *capacity = capacities->objects.items[i];
        if (!capacity->gone &&
            capacity_suffices(capacity->json, claim->json, claim->class->path, node->json))
            return true;
    }
    return !claim->needs_capacity;
}

static bool is_taken(const struct kube_cluster *kube, const struct pod_claims *claims,
                     const struct pod_claim *claim, const struct object *volume)
{
    const struct object *taker = idmap_get(&kube->cycle.taken_volumes, (intptr_t)volume);
    for (const struct pod_claim *earlier = claims->items; earlier < claim; earlier++)
        if (earlier->chosen == volume)
            return true;
    return taker && taker != claim->object;
}

static bool claim_fits(const struct kube_cluster *kube, const struct pod_claims *claims,
                       struct pod_claim *claim, const struct object *node)
{
    const char *labels = node_marks_of(node).labels;
    if (claim->volume)
        return rules_select(volume_rules(claim->volume), labels);

    claim->chosen = NULL;
    for (size_t i = 0; !claim->chosen && i < claim->candidates.count; i++) {
        const struct object *volume = claim->candidates.items[i];
        if (rules_select(volume_rules(volume), labels) && !is_taken(kube, claims, claim, volume))
            claim->chosen = volume;
    }
    return claim->chosen || can_provision(kube, claim, node);
}

bool claims_fit(struct kube_cluster *kube, const struct pod_claims *claims,
                const struct object *node)
{
    for (size_t i = 0; i < claims->count; i++)
        if (!claim_fits(kube, claims, &claims->items[i], node))
            return false;
    return true;
}

/*
 * Kubernetes' own controller completes the binding, or undoes it if the claim gets another volume.
 */
static void promise(struct kube_cluster *kube, const struct pod_claim *claim)
{
    json_t *stub = object_stub_as_seen(claim->chosen);
    json_t *reference = object_stub(claim->object);
    json_t *names = json_incref(json_object_get(reference, "metadata"));
    json_put(names, "apiVersion", json_text("v1"));
    json_put(names, "kind", json_text("PersistentVolumeClaim"));
    json_decref(reference);

    json_put(stub, "spec", json_pack("{so}", "claimRef", names));
    stub_tag(stub, "annotations", "pv.kubernetes.io/bound-by-controller", "yes");
    kube_call_offer(kube, KUBE_CALL_VOLUME, stub);
}

/* A provisioner that has failed on a node takes the annotation off. Returns false once it has. */
static bool select_node(struct kube_cluster *kube, const struct pod_claim *claim,
                        const struct object *pod, const struct object *node)
{
    const struct kube_workload *workload = pod->claim;
    const char *key = pool_printf(&kube->cycle.pool, "%s %s %d", claim->object->uid, pod->uid,
                                  workload->job->status->attempt);
    const struct kube_request *request = kube_request_find(kube, KUBE_CALL_VOLUME, key);
    if (annotation_of(claim->json, TAG_SELECTED_NODE) ||
        !kube_call_is_due(kube, KUBE_CALL_VOLUME, key))
        return true;
    if (request && !request->failures)
        return false;

    json_t *stub = object_stub_as_seen(claim->object);
    stub_tag(stub, "annotations", TAG_SELECTED_NODE, object_name(node));
    kube_call_add(kube, KUBE_CALL_VOLUME, key, stub);
    return true;
}

enum claims_state claims_provide(struct kube_cluster *kube, const struct object *pod,
                                 const struct object *node, struct error *err)
{
    struct pod_claims claims = { 0 };
    if (claims_read(kube, pod->json, object_namespace(pod), &claims, err) < 0)
        return CLAIMS_COMING;
    if (!claims_fit(kube, &claims, node)) {
        error_set(err, "its claims can get no volumes there");
        return CLAIMS_UNFIT;
    }

    enum claims_state state = CLAIMS_READY;
    for (size_t i = 0; i < claims.count; i++) {
        const struct pod_claim *claim = &claims.items[i];
        if (claim->volume)
            continue;

        state = CLAIMS_COMING;
        error_set(err, "its claim %s has got no volume", object_name(claim->object));
        if (!claim->chosen && !select_node(kube, claim, pod, node))
            return CLAIMS_UNFIT;
        if (claim->chosen && !json_path(claim->chosen->json, "spec.claimRef.uid"))
            promise(kube, claim);
        if (claim->chosen)
            idmap_put(&kube->cycle.taken_volumes, (intptr_t)claim->chosen,
                      map_get(&kube->feeds[FEED_CLAIMS].by_uid, claim->object->uid));
    }
    return state;
}
