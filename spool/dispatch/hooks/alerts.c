#include "spool/dispatch/hooks/alerts.h"

#include "core/codec/json.h"
#include "core/model/cluster/host.h"
#include "spool/dispatch/hooks/site_command.h"
#include "spool/store/space.h"

enum { DISK_CHECK_MS = 5 * SECOND_MS };

/* The alerts of one step, which one runner sends in turn. */
struct batch {
    struct pass_context *pass;
    struct pool pool;
    struct words lines;
};

static void add_alert(struct batch *batch, const char *event, const char *host, const char *reason)
{
    const struct cluster *cluster = batch->pass->cluster;
    json_t *alert = json_object();
    json_put(alert, "event", json_text(event));
    json_put(alert, "time", json_integer(batch->pass->ledger.now));
    json_put(alert, "cluster", json_text(cluster->config.cluster.name));
    json_put(alert, "spool", json_text(cluster->spool.path));
    json_put(alert, "host", json_text(host));
    json_put(alert, "reason", json_text(reason));

    struct buf line = { 0 };
    json_emit(alert, &line);
    words_add(&batch->lines, &batch->pool,
              pool_printf(&batch->pool, "%s\n", text_trim(pool_take(&batch->pool, &line))));
}

/* A machine on demand that has yet to be made is not lost. */
static bool is_lost(const struct host *host)
{
    return host->conf && host->status.unreachable &&
           (host->status.incarnation || !host_is_on_demand(host));
}

static bool is_told(const struct host *host)
{
    return host->status.told_closed == host->status.closed &&
           host->status.told_lost == is_lost(host);
}

static void add_host(struct batch *batch, const struct host *host)
{
    const struct host_status *status = &host->status;
    if (!host->conf || status->fact.gone)
        return;

    if (status->told_closed != status->closed)
        add_alert(batch, status->closed ? "host_closed" : "host_opened", host_name(host),
                  status->note);
    if (status->told_lost != is_lost(host))
        add_alert(batch, is_lost(host) ? "host_lost" : "host_back", host_name(host),
                  status->unreachable);
}

static void record_hosts(const struct pass_context *pass)
{
    for (size_t i = 0; i < hosts_count(pass->state); i++) {
        const struct host *host = hosts_at(pass->state, i);
        if (host->status.fact.gone || is_told(host))
            continue;

        struct event event = state_restate(pass->state, EVENT_HOST, host_name(host));
        event.as.host.told_closed = host->status.closed;
        event.as.host.told_lost = is_lost(host);
        ledger_emit(&pass->ledger, &event);
    }
}

static void add_disk(struct batch *batch, struct cluster_status *told)
{
    struct spool_space space;
    if (spool_measure_space(&batch->pass->cluster->spool, &space, &(struct error){ 0 }) < 0 ||
        !(told->told_disk_is_low ? space.is_ample : space.is_low))
        return;

    told->told_disk_is_low = space.is_low;
    add_alert(batch, space.is_low ? "disk_low" : "disk_ok", NULL,
              pool_printf(&batch->pool, "%s is free", label_memory(space.free_bytes).text));
}

/* Leaves in `told` what will have been told. */
static void add_cluster(struct batch *batch, struct cluster_status *told, const char *config_fault)
{
    const char *machine = batch->pass->cluster->spool.facts.host;
    if (told->told_pass_host && !text_equal(told->told_pass_host, machine))
        add_alert(batch, "takeover", machine,
                  pool_printf(&batch->pool, "the passes have moved from %s", told->told_pass_host));
    told->told_pass_host = machine;

    if (!text_equal(told->told_config_fault, config_fault))
        add_alert(batch, config_fault ? "configuration_invalid" : "configuration_valid", NULL,
                  config_fault);
    told->told_config_fault = config_fault;
}

static int hand_over(const struct batch *batch)
{
    const struct cluster *cluster = batch->pass->cluster;
    const struct site_command command = {
        .purpose = "notify",
        .words = cluster->config.cluster.notify,
        .inputs = batch->lines,
        .time_limit = cluster->config.cluster.notify_timeout,
    };
    struct error err;
    if (!batch->lines.count || site_command_start(cluster, &command, &err) == 0)
        return 0;

    cluster_log(cluster, "cannot run notify: %s", err.text);
    return -1;
}

void alerts_note(struct alerts *alerts, const struct event *event)
{
    alerts->hosts_are_told &= event->type != EVENT_HOST;
}

void alerts_send(struct alerts *alerts, struct pass_context *pass, const char *config_fault)
{
    if (!pass->cluster->config.cluster.notify.count)
        return;

    struct batch batch = { .pass = pass };
    struct event event = event_of(EVENT_CLUSTER);
    event.as.cluster = *pass->state->cluster;
    add_cluster(&batch, &event.as.cluster, config_fault);
    if (clock_ms() >= alerts->next_disk_check) {
        alerts->next_disk_check = clock_ms() + DISK_CHECK_MS;
        add_disk(&batch, &event.as.cluster);
    }
    for (size_t i = 0; !alerts->hosts_are_told && i < hosts_count(pass->state); i++)
        add_host(&batch, hosts_at(pass->state, i));

    if (hand_over(&batch) == 0) {
        if (!fields_equal(cluster_status_fields, &event.as.cluster, pass->state->cluster))
            ledger_emit(&pass->ledger, &event);
        if (!alerts->hosts_are_told)
            record_hosts(pass);
        alerts->hosts_are_told = true;
    }
    pool_free(&batch.pool);
}
