/* The requests about the cluster, its queues, hosts, reservations, job groups and users. */
#include <string.h>

#include "core/policy/admit/answers.h"
#include "core/policy/admit/blocks.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/verbs/verbs.h"
#include "core/policy/health/power.h"
#include "core/policy/rules/holds/reservations.h"

static const char *signed_note(const struct request_context *context)
{
    const char *note = context->request->note;
    return pool_printf(context->pool, "%s%s(by %s)", note ? note : "", note ? " " : "",
                       context->who->name);
}

static int pause_or_resume(const struct request_context *context, const char *target,
                           struct error *err)
{
    struct event event = state_restate(context->ledger->state, EVENT_CLUSTER, THE_CLUSTER);
    struct cluster_status *cluster = &event.as.cluster;
    cluster->paused = context->request->verb == VERB_PAUSE;
    cluster->sealed &= cluster->paused;
    cluster->note = cluster->paused ? signed_note(context) : NULL;
    request_emit(context, &event);
    return 0;
}

/* The pass adopts every valid edit anyway: this request only wakes it, and is recorded. */
static int reconfigure(const struct request_context *context, const char *target, struct error *err)
{
    return 0;
}

static int change_queue(const struct request_context *context, const char *target,
                        struct error *err)
{
    enum verb verb = context->request->verb;
    if (!config_find(context->config, SECTION_QUEUE, target))
        return config_refuse_name(context->config, SECTION_QUEUE, target, err);

    struct event event = state_restate(context->ledger->state, EVENT_QUEUE, target);
    struct queue_status *queue = &event.as.queue;
    bool stopping = verb == VERB_QUEUE_CLOSE || verb == VERB_QUEUE_INACTIVATE;
    if (verb == VERB_QUEUE_OPEN || verb == VERB_QUEUE_CLOSE)
        queue->closed = stopping;
    else
        queue->inactive = stopping;

    if (stopping || (!queue->closed && !queue->inactive))
        queue->note = stopping ? signed_note(context) : NULL;
    request_emit(context, &event);
    return 0;
}

static void change_one_host(const struct request_context *context, const struct host *host)
{
    struct event event = state_restate(context->ledger->state, EVENT_HOST, host_name(host));
    struct host_status *status = &event.as.host;
    if (context->request->verb == VERB_HOST_WAIVE) {
        status->awaited = false;
    } else if (context->request->verb == VERB_HOST_WAKE) {
        status->power.is_wanted = host_is_dormant(host) && !host_is_waking(host);
        status->power.idle_since = 0;
    } else {
        status->closed = context->request->verb == VERB_HOST_CLOSE;
        status->closure = CLOSED_BY_ADMINISTRATOR;
        status->note = status->closed ? signed_note(context) : NULL;
        status->failed_starts = status->failed_uid = status->exits = 0;
        status->opened_at = status->relapses = 0;
        status->on_probation = false;
        status->streak = (struct streak){ 0 };
        status->indices = status->closed ? status->indices : NULL;
    }
    request_emit(context, &event);
}

/* The target is a host, a host group or a pattern. */
static int change_hosts(const struct request_context *context, const char *target,
                        struct error *err)
{
    const struct state *state = context->ledger->state;
    const struct host *named = state_fact(state, EVENT_HOST, target);
    if (named && context->request->verb == VERB_HOST_WAKE && !host_is_on_demand(named))
        return error_set(err, "%s has no power_up", target);
    if (named) {
        change_one_host(context, named);
        return 0;
    }

    struct suggestion suggestion = { .kind = ERROR_NO_SUCH_HOST, .typed = target };
    bool found = false;
    for (size_t i = 0; i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        if (!host->conf)
            continue;

        suggestion_offer(&suggestion, host_name(host));
        if (list_host_preference(&(struct words){ .items = &target, .count = 1 }, host_name(host),
                                 host->conf) >= 0) {
            change_one_host(context, host);
            found = true;
        }
    }
    return found ? 0 : suggestion_error(&suggestion, "host or host group", err);
}

static int take_power_report(const struct request_context *context, const char *target,
                             struct error *err)
{
    const struct request *request = context->request;
    const struct host *host = state_fact(context->ledger->state, EVENT_HOST, target);
    const enum power_state state =
        request->verb == VERB_HOST_POWERED_UP ? POWER_STARTING : POWER_STOPPING;
    if (!host || !host_is_on_demand(host) || host->status.power.state != state ||
        host->status.power.since != request->power_since)
        return error_set(err, "%.200s no longer waits for that command", target);

    power_take_outcome(context->ledger, host, request->note);
    return 0;
}

static int reserve(const struct request_context *context, const char *target, struct error *err)
{
    const struct ledger *ledger = context->ledger;
    struct event event = event_of(EVENT_RESERVATION);
    event.as.reservation = context->request->reservation;
    if (value_name(&event.as.fact.name, target, context->pool, err) < 0)
        return -1;
    if (state_fact(ledger->state, EVENT_RESERVATION, target))
        return error_set(err, "there is a reservation named %s already", target);
    if (reservation_check(ledger->state, &event.as.reservation, ledger->now, context->pool, err) <
        0)
        return -1;

    request_emit(context, &event);
    return 0;
}

static int unreserve(const struct request_context *context, const char *target, struct error *err)
{
    if (!state_fact(context->ledger->state, EVENT_RESERVATION, target))
        return error_set(err, "no such reservation '%.200s'", target);

    struct event event = event_of(EVENT_RESERVATION);
    event.as.fact = (struct fact){ .name = target, .gone = true };
    request_emit(context, &event);
    return 0;
}

/* Everybody has answers and job groups of their own. */
static struct subject subject_of(const struct request_context *context, const char *target)
{
    enum verb verb = context->request->verb;
    if (verb == VERB_ANSWER || verb == VERB_GROUP_ADD || verb == VERB_GROUP_REMOVE)
        return (struct subject){ .owner = context->who->uid };

    bool is_queue = verb >= VERB_QUEUE_OPEN && verb <= VERB_QUEUE_INACTIVATE;
    return (struct subject){ .owner = NOBODY, .queue = is_queue ? target : NULL };
}

static int (*const verbs[VERBS])(const struct request_context *, const char *, struct error *) = {
    [VERB_PAUSE] = pause_or_resume,
    [VERB_RESUME] = pause_or_resume,
    [VERB_RECONFIG] = reconfigure,
    [VERB_QUEUE_OPEN] = change_queue,
    [VERB_QUEUE_CLOSE] = change_queue,
    [VERB_QUEUE_ACTIVATE] = change_queue,
    [VERB_QUEUE_INACTIVATE] = change_queue,
    [VERB_HOST_OPEN] = change_hosts,
    [VERB_HOST_CLOSE] = change_hosts,
    [VERB_HOST_WAIVE] = change_hosts,
    [VERB_HOST_WAKE] = change_hosts,
    [VERB_HOST_POWERED_UP] = take_power_report,
    [VERB_HOST_POWERED_DOWN] = take_power_report,
    [VERB_RESERVE] = reserve,
    [VERB_UNRESERVE] = unreserve,
    [VERB_GROUP_ADD] = request_add_job_group,
    [VERB_GROUP_REMOVE] = request_remove_job_group,
    [VERB_USER_BLOCK] = block_impose,
    [VERB_USER_UNBLOCK] = block_lift,
    [VERB_ANSWER] = answer_record,
};

int request_apply_to_cluster(const struct request_context *context, const char *target,
                             struct error *err)
{
    if (!may_change(context->config, context->who, subject_of(context, target)))
        return error_refuse(err, ERROR_NOT_ADMINISTRATOR, NULL,
                            "permission denied: %s is not an administrator", context->who->name);
    return verbs[context->request->verb](context, target, err);
}
