#include "spool/dispatch/agents/pod_list.h"

#include <string.h>

#include "core/kube/pod.h"
#include "core/model/cluster/host.h"
#include "spool/dispatch/agents/peers.h"
#include "spool/dispatch/agents/reports.h"
#include "spool/dispatch/agents/state.h"
#include "spool/dispatch/context.h"

enum { POD_LIST_MS = 10 * SECOND_MS };

/*
 * A question to Kubernetes, about the pods of a selector or about one pod. Times are on clock_ms.
 */
struct pod_list {
    char *name; /* of the section, or of the host */
    bool of_section;
    bool wanted, running;
    struct feed feed;   /* while it is running */
    struct buf failure; /* of the last try; empty if it worked */
    int64_t began, next;
};

static struct pod_list *pod_list_of(struct agents *agents, const char *name, bool of_section)
{
    for (size_t i = 0; i < agents->pod_lists.count; i++) {
        struct pod_list *list = agents->pod_lists.items[i];
        if (list->of_section == of_section && !strcmp(list->name, name))
            return list;
    }

    struct pod_list *list = xcalloc(1, sizeof *list);
    *list = (struct pod_list){ .name = xstrdup(name), .of_section = of_section, .wanted = true };
    vec_push(&agents->pod_lists, list);
    return list;
}

static void pod_list_free(struct pod_list *list)
{
    if (list->running)
        feed_free(&list->feed);
    buf_free(&list->failure);
    free(list->name);
    free(list);
}

/* Returns NULL if what the list is about is no longer configured so. */
static const struct host_conf *conf_of(const struct agents *agents, const struct pod_list *list)
{
    if (list->of_section) {
        const struct host_conf *section =
            config_find(&agents->pass->cluster->config, SECTION_HOSTS, list->name);
        return section && section->via == VIA_KUBECTL && section->selector ? section : NULL;
    }

    const struct host *host = state_fact(agents->pass->state, EVENT_HOST, list->name);
    return host && host->conf && host->conf->via == VIA_KUBECTL ? host->conf : NULL;
}

static bool is_running(const struct object *pod)
{
    return pod && pod_facts(pod)->phase == POD_RUNNING && !pod_facts(pod)->deleting;
}

/* Returns whether the pod is a new host. */
static bool add_pod(struct agents *agents, const struct pod_list *list, const char *name)
{
    const struct host *host = state_fact(agents->pass->state, EVENT_HOST, name);
    if (!text_is_name(name) || (host && host->conf))
        return false;

    /* Any failures were those of an earlier pod of this name. */
    struct peer *peer = peer_of(agents, name);
    peer->failures = peer->retry_at = 0;
    peer->visited = false;
    agents->next_sweep = 0;

    struct event event = state_restate(agents->pass->state, EVENT_HOST, name);
    event.as.host.group = list->name;
    ledger_emit(&agents->pass->ledger, &event);
    return true;
}

/* A list is believed only about a pod that was last reached before the list was asked for. */
static bool remove_pod(struct agents *agents, const struct pod_list *list, struct host *host,
                       const char *reason)
{
    const struct peer *peer = peer_of(agents, host_name(host));
    const bool reached_since =
        peer->answered || (peer->link.greeted && peer->link.last_heard > list->began);
    if (reached_since && host->jobs.count)
        return false;

    reports_lose_runs(agents, host, CAUSE_LOST, reason);
    if (!host->status.group || host->jobs.count)
        return false;

    struct event event = event_of(EVENT_HOST);
    event.as.fact = (struct fact){ .name = host_name(host), .gone = true };
    ledger_emit(&agents->pass->ledger, &event);
    return true;
}

static void note_presence(struct agents *agents, const struct host *host, bool is_present)
{
    struct peer *peer = peer_of(agents, host_name(host));
    if (!is_present && peer->presence != POD_LEAVING && host->jobs.count)
        cluster_log(agents->pass->cluster, "%s is leaving, and gets no more jobs", peer->name);
    peer->presence = is_present ? POD_PRESENT : POD_LEAVING;
}

/* `pod` is NULL if it is not in the list. Returns whether the host has been removed. */
static bool judge_host(struct agents *agents, const struct pod_list *list, struct host *host,
                       const struct object *pod)
{
    if (list->of_section)
        note_presence(agents, host, is_running(pod));
    if (pod_is_live(pod))
        return false;

    if (!list->of_section || !host->jobs.count) {
        const bool was_deleted = !pod || pod_facts(pod)->deleting;
        return remove_pod(agents, list, host,
                          was_deleted ? "its pod was deleted" : "its pod ended");
    }

    /* The pod may merely have lost its label, so it is asked for by name. */
    if (host->status.unreachable)
        pod_list_of(agents, host_name(host), false)->wanted = true;
    return false;
}

static void take_answer(struct agents *agents, const struct pod_list *list)
{
    const struct state *state = agents->pass->state;
    struct map pods_by_name = { 0 };
    bool hosts_changed = false;

    for (size_t i = 0; i < list->feed.objects.count; i++) {
        struct object *pod = list->feed.objects.items[i];
        map_put(&pods_by_name, object_name(pod), pod);
        if (list->of_section && is_running(pod))
            hosts_changed |= add_pod(agents, list, object_name(pod));
    }

    for (size_t i = 0; i < hosts_count(state); i++) {
        struct host *host = hosts_at(state, i);
        if (text_equal(list->of_section ? host->status.group : host_name(host), list->name))
            hosts_changed |=
                judge_host(agents, list, host, map_get(&pods_by_name, host_name(host)));
    }

    map_free(&pods_by_name);
    if (hosts_changed)
        context_rebind(agents->pass);
}

/* If the first list fails, the section's pods get jobs all the same, so long as they answer. */
static void publish_section(struct agents *agents, const struct pod_list *list)
{
    for (size_t i = 0; i < agents->peers.count; i++) {
        struct peer *peer = agents->peers.items[i];
        const struct host *host = peer_host(agents, peer);
        if (!host || !text_equal(host->status.group, list->name))
            continue;

        if (peer->presence == POD_UNLISTED)
            peer->presence = POD_PRESENT;
        peer_publish(agents, peer);
    }
}

static void finish(struct agents *agents, struct pod_list *list)
{
    struct pass_context *pass = agents->pass;
    const bool had_failed = list->failure.length > 0;
    const bool has_failed = !list->feed.synced;

    buf_clear(&list->failure);
    if (has_failed)
        buf_printf(&list->failure, "cannot list the pods of %s: %s", list->name,
                   buf_text(&list->feed.failure));
    else
        take_answer(agents, list);
    if (has_failed && !had_failed)
        cluster_log(pass->cluster, "%s", buf_text(&list->failure));
    if (has_failed != had_failed)
        pass->next_status_file = 0;

    feed_free(&list->feed);
    list->running = false;
    list->next =
        clock_ms() + min64(pass->cluster->config.cluster.host_timeout * SECOND_MS / 3, POD_LIST_MS);
    if (list->of_section)
        publish_section(agents, list);
}

static void pump(struct agents *agents, struct pod_list *list, const struct host_conf *conf)
{
    const struct kubectl kubectl = { .program = conf->kubectl, .context = conf->context };
    const int64_t patience_ms =
        agents->pass->cluster->config.cluster.connect_timeout * 2 * SECOND_MS;
    feed_tend(&list->feed, &kubectl, false, patience_ms);
    if (!feed_is_listing(&list->feed))
        finish(agents, list);
}

static void begin(struct agents *agents, struct pod_list *list, const struct host_conf *conf)
{
    struct feed_scope scope = { .namespace = conf->namespace };
    if (list->of_section)
        scope.selector = conf->selector;
    else
        scope.name = list->name;
    feed_init_in_namespace(&list->feed, &pod_kind, &scope);

    list->wanted = false;
    list->running = true;
    list->began = clock_ms();
    pump(agents, list, conf);
}

/* A pod that has stopped answering may have been deleted. */
static void want_failed_hosts(struct agents *agents)
{
    for (size_t i = 0; i < agents->failed.count; i++) {
        const struct host *host = peer_host(agents, agents->failed.items[i]);
        const struct host_conf *conf = host ? host->conf : NULL;
        if (conf && conf->via == VIA_KUBECTL && (conf->selector || host->jobs.count))
            pod_list_of(agents, conf->name, conf->selector != NULL)->wanted = true;
    }
    agents->failed.count = 0;
}

/* A single pass lists each selector once, and a follower again and again. */
static void want_sections(struct agents *agents)
{
    const struct sections *sections = &agents->pass->cluster->config.sections[SECTION_HOSTS];
    for (size_t i = 0; i < sections->all.count; i++) {
        const struct host_conf *section = sections->all.items[i];
        if (!section->selector || section->via != VIA_KUBECTL)
            continue;

        struct pod_list *list = pod_list_of(agents, section->name, true);
        if (agents->pass->follow && !list->running && clock_ms() >= list->next)
            list->wanted = true;
    }
}

void pod_lists_tend(struct agents *agents)
{
    want_failed_hosts(agents);
    if (!agents->pass->state->cluster->sealed)
        want_sections(agents);

    for (size_t i = agents->pod_lists.count; i-- > 0;) {
        struct pod_list *list = agents->pod_lists.items[i];
        const struct host_conf *conf = conf_of(agents, list);
        if (conf && list->wanted && !list->running)
            begin(agents, list, conf);

        const bool is_answered = !list->of_section && !list->running && !list->failure.length;
        if (!conf || is_answered) {
            agents->pod_lists.items[i] = agents->pod_lists.items[--agents->pod_lists.count];
            pod_list_free(list);
        }
    }
}

void pod_lists_watch(const struct agents *agents, struct watchlist *watchlist)
{
    for (size_t i = 0; i < agents->pod_lists.count; i++)
        if (agents->pod_lists.items[i]->running)
            kubectl_watch(&agents->pod_lists.items[i]->feed.call, watchlist);
}

void pod_lists_pump(struct agents *agents)
{
    for (size_t i = 0; i < agents->pod_lists.count; i++) {
        struct pod_list *list = agents->pod_lists.items[i];
        const struct host_conf *conf = list->running ? conf_of(agents, list) : NULL;
        if (conf)
            pump(agents, list, conf);
    }
}

bool pod_lists_are_awaited(const struct agents *agents)
{
    const struct state *state = agents->pass->state;
    bool has_selector = false;
    for (size_t i = 0; i < agents->pod_lists.count; i++)
        has_selector |= agents->pod_lists.items[i]->of_section;

    for (size_t i = 0; has_selector && i < state->submissions.count; i++)
        if (state->submissions.items[i]->in_state[JOB_PEND])
            return true;
    return false;
}

bool pod_lists_are_settled(const struct agents *agents)
{
    for (size_t i = 0; i < agents->pod_lists.count; i++)
        if (agents->pod_lists.items[i]->running || agents->pod_lists.items[i]->wanted)
            return false;
    return true;
}

const char *pod_lists_failure(const struct agents *agents)
{
    for (size_t i = 0; i < agents->pod_lists.count; i++)
        if (agents->pod_lists.items[i]->of_section && agents->pod_lists.items[i]->failure.length)
            return buf_text(&agents->pod_lists.items[i]->failure);
    return NULL;
}

void pod_lists_close(struct agents *agents)
{
    for (size_t i = 0; i < agents->pod_lists.count; i++)
        pod_list_free(agents->pod_lists.items[i]);
    vec_free(&agents->pod_lists);
}
