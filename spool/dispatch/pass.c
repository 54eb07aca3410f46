#include "spool/dispatch/pass.h"

#include <inttypes.h>

#include "core/protocol/run_key.h"
#include "spool/client/view.h"
#include "spool/dispatch/backends.h"
#include "spool/dispatch/handover/copy.h"
#include "spool/dispatch/lsf_files/events.h"
#include "spool/dispatch/owners.h"

static void record_unrouted(void *self, struct event *event)
{
    struct pass *pass = self;
    store_record(&pass->store, event);
    owners_note(&pass->owners, event);
    alerts_note(&pass->alerts, event);
    notifications_note(&pass->notifications, &pass->store.state, event);
    power_commands_note(&pass->power_commands, event);
    if (pass->context.cluster->config.cluster.lsf_events)
        lsf_events_note(&pass->lsf_events, &pass->store.state, event);
    pass->context.changed = true;
}

static void record(void *self, struct event *event)
{
    struct pass *pass = self;
    if (event->type == EVENT_START)
        event->as.status.token = run_token_new(state_submission(&pass->store.state, event->id));

    record_unrouted(pass, event);
    backends_route_event(&pass->backends, event);
}

void pass_unbind(struct pass *pass)
{
    scheduler_free(pass->context.scheduler);
    pass->context.scheduler = NULL;
}

void pass_rebind(struct pass *pass)
{
    struct pass_context *context = &pass->context;
    pass_unbind(pass);
    measure_own_host(context->cluster, context->state);
    context->scheduler = scheduler_new(context->state, &context->cluster->config);

    backends_rebind(&pass->backends);
    context->changed = true;
}

static void rebind_for_backend(void *self)
{
    pass_rebind(self);
}

int pass_open(struct pass *pass, struct cluster *cluster, bool follow)
{
    struct state *state = &pass->store.state;
    *pass = (struct pass){
        .context = {
            .cluster = cluster,
            .store = &pass->store,
            .state = state,
            .ledger = { .state = state, .record = record, .context = pass },
            .follow = follow,
            .record_unrouted = record_unrouted,
            .rebind = rebind_for_backend,
            .pass = pass,
        },
        .opened_at = clock_ms(),
        .owners = { .cluster = cluster, .store = &pass->store, .ledger = &pass->context.ledger },
    };

    if (store_open(&pass->store, &cluster->spool, cluster->err) < 0)
        return -1;
    if (pass->store.torn_bytes)
        cluster_log(cluster, "dropped %" PRId64 " bytes that an interrupted pass had not committed",
                    pass->store.torn_bytes);
    if (copy_settle_place(cluster, &pass->store) < 0)
        return -1;
    pass->lsf_events.position = pass->store.journal.position;

    struct status_file last = { 0 };
    status_file_read(&cluster->spool, &last, true);
    pass->last_intake = last.at;
    const int result = backends_open(&pass->backends, &pass->context, &last);
    status_file_free(&last);
    return result;
}

void pass_close(struct pass *pass)
{
    backends_close(&pass->backends);
    pass_unbind(pass);
    store_close(&pass->store);

    notifications_free(&pass->notifications);
    owners_free(&pass->owners);
    buf_free(&pass->lsf_events.batch);
    buf_free(&pass->config_stamp);
    buf_free(&pass->full_uids);
}
