/* A watch's events, each read as a pod and as a node; and the pods' rules on those nodes. */
#include "core/kube/constraints.h"
#include "core/kube/node.h"
#include "core/model/kubernetes/node_rules.h"
#include "tests/fuzz/fuzz.h"

static void fill(struct feed *feed, const struct feed_kind *kind, const char *input, size_t length)
{
    struct buf text = { 0 };
    feed_init(feed, kind, NULL);
    buf_add(&text, input, length);
    feed_take_page(feed, &text, &(struct error){ 0 });
    feed_take_events(feed, &text);
    feed_sweep(feed);
    buf_free(&text);
}

static void judge(const struct object *pod, const struct object *node, const char *input,
                  struct pool *pool)
{
    struct node_use use = { 0 };
    struct host_status status = { 0 };
    struct buf rules = { 0 };
    struct error err;
    node_use_add(&use, &pod_facts(pod)->requests, pool);
    node_describe(node, &use, &status, pool);
    REQUIRE(status.memory >= 0 && status.node.pods >= 0);
    pod_group_of(pod->json, pod->json);
    selector_matches(json_object_get(pod->json, "selector"), node->json);
    rules_add_pod(&rules, json_object_get(pod->json, "spec"), &err);
    rules_add_volume(&rules, pod->json, &err);
    const char *const texts[] = { rules.data, input };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        rules_select(texts[i], status.node.labels);
        rules_first_obstacle(texts[i], status.node.taints);
    }
    buf_free(&rules);
}

void fuzz(char *input, size_t length, struct pool *pool)
{
    struct feed pods;
    struct feed nodes;
    fill(&pods, &pod_kind, input, length);
    fill(&nodes, &node_kind, input, length);
    for (size_t i = 0; nodes.objects.count && i < pods.objects.count; i++)
        judge(pods.objects.items[i], nodes.objects.items[0], input, pool);
    feed_free(&pods);
    feed_free(&nodes);
}
