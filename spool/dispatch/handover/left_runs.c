#include "spool/dispatch/handover/left_runs.h"

#include "core/model/cluster/host.h"
#include "core/protocol/route.h"
#include "spool/dispatch/agents/former_hosts.h"
#include "spool/dispatch/agents/run_keys.h"

struct inquiry {
    struct state *state;
    size_t running; /* runs that have had all their orders */
    bool is_complete, needs_pass;
};

/* A pass is needed to take a result, to copy files, or to bring a start or an order. */
static void receive(void *context, const struct message *message)
{
    struct inquiry *inquiry = context;
    size_t share = 0;
    const struct job *job = job_of_run(inquiry->state, message->key, &share);
    if (message->type == MESSAGE_READY)
        inquiry->is_complete = true;
    else if (job && message->type == MESSAGE_RESULT)
        inquiry->needs_pass = true;
    else if (job && message->type == MESSAGE_NOTICE)
        inquiry->needs_pass |= message->as.notice.wants != 0;
    else if (job && message->type == MESSAGE_RUNNING)
        inquiry->running += message->as.running.heard >= job->status->orders;
}

/* An agent that does not answer is asked again later. */
static bool needs_pass(struct view *view, const struct host *host)
{
    const struct cluster *cluster = view->cluster;
    struct pool pool = { 0 };
    struct route route =
        route_to(&cluster->config, former_local_conf(&cluster->config, host, &pool),
                 spool_name_on_hosts(&cluster->spool), host_name(host), &pool);
    route.hello.report_ms = (int64_t)HOUR * SECOND_MS;

    struct link link = { 0 };
    struct inquiry inquiry = { .state = &view->state };
    struct error ignored;
    const int64_t deadline = clock_ms() + route_first_answer_ms(&cluster->config);
    bool is_alive = link_open(&link, &route.command, &route.hello, &ignored) == 0;
    while (is_alive && !inquiry.is_complete && clock_ms() < deadline)
        is_alive = child_await(&link.child, deadline, &ignored) == 0 &&
                   link_pump(&link, receive, &inquiry, &ignored) == 0;

    link_hang_up(&link);
    link_close(&link, SECOND_MS);
    pool_free(&pool);
    return inquiry.needs_pass || (inquiry.is_complete && inquiry.running < host->jobs.count);
}

/* Only a pass renews a lease, so two machines that both have leased runs must take turns. */
static bool lease_needs_renewal(const struct host *host, int64_t waited_ms)
{
    enum { RENEWALS = 4 }; /* in the time of one lease */
    for (size_t i = 0; i < host->jobs.count; i++) {
        const int64_t lease = host->jobs.items[i]->status->lease;
        if (lease && waited_ms >= lease * SECOND_MS / RENEWALS)
            return true;
    }
    return false;
}

static enum left_runs judge(struct view *view, const char *own_name, int64_t waited_ms)
{
    const struct spool *spool = &view->cluster->spool;
    bool has_runs = false;
    bool is_cut_off = false;
    bool writer_has_runs = false;

    for (size_t i = 0; i < hosts_count(&view->state); i++) {
        const struct host *host = hosts_at(&view->state, i);
        const char *machine = host->jobs.count ? former_machine_of(spool, host) : NULL;
        writer_has_runs |= host->jobs.count && !host->status.unreachable && !machine &&
                           host->conf && host->conf->via == VIA_LOCAL;
        if (!text_equal(machine, own_name))
            continue;

        has_runs = true;
        is_cut_off |= host->status.unreachable != NULL;
        if (host->status.unreachable &&
            (lease_needs_renewal(host, waited_ms) || needs_pass(view, host)))
            return LEFT_RUNS_NEED_A_PASS;
    }

    if (!has_runs)
        return LEFT_RUNS_NONE;
    return is_cut_off && !writer_has_runs ? LEFT_RUNS_NEED_A_PASS : LEFT_RUNS_CAN_WAIT;
}

int left_runs_examine(struct cluster *cluster, int64_t waited_ms, enum left_runs *runs)
{
    struct view view;
    struct pool pool = { 0 };
    const int result = view_load(&view, cluster, VIEW_ALL, NULL);
    if (!result)
        *runs = judge(&view, own_host_name(&pool), waited_ms);

    view_free(&view);
    pool_free(&pool);
    return result;
}
