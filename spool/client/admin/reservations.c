#include "spool/client/admin/reservations.h"

#include <inttypes.h>

#include "core/base/random.h"
#include "core/base/text/hostlist.h"
#include "core/base/text/names.h"
#include "core/model/job/terms.h"
#include "core/policy/rules/holds/reservations.h"

int reservation_plan_times(struct reservation_plan *plan, struct cluster *cluster)
{
    struct reservation *reservation = &plan->request.reservation;
    struct error *err = cluster->err;
    reservation->begin = cluster->now;
    if (plan->begin && parse_moment(plan->begin, cluster->now, &reservation->begin, err) < 0)
        return -1;
    if (plan->end && parse_moment(plan->end, reservation->begin, &reservation->end, err) < 0)
        return -1;

    if (!reservation->window)
        return 0;
    return value_windows(&(struct windows){ 0 }, reservation->window, &cluster->pool, err);
}

/* The hosts of a reservation, as they are being chosen. */
struct choice {
    struct reservation_plan *plan;
    struct view *view;
    int64_t wanted, found; /* slots */
    struct buf hosts;
    struct words refusals; /* why each host that was passed over would not do */
};

static void consider_host(struct choice *choice, const struct host *host)
{
    const struct reservation *reservation = &choice->plan->request.reservation;
    const struct state *state = &choice->view->state;
    struct cluster *cluster = choice->view->cluster;

    /* Maintenance that names no number of slots is of whole hosts. */
    int64_t slots = min64(reservable_slots(state, host, reservation, cluster->now),
                          choice->wanted - choice->found);
    if (reservation->maintenance && !choice->plan->slots)
        slots = host_size(host);
    if (!slots)
        return;

    struct error refusal;
    if (reservation_check_host(state, host, reservation, slots, cluster->now, &refusal) < 0) {
        words_add(&choice->refusals, &cluster->pool, pool_text(&cluster->pool, refusal.text));
        return;
    }

    buf_printf(&choice->hosts, "%s%s:%" PRId64, choice->found ? " " : "", host_name(host), slots);
    choice->found += slots;
}

static void consider_hosts(struct choice *choice, bool idle)
{
    const struct state *state = &choice->view->state;
    for (size_t i = 0; choice->found < choice->wanted && i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        const bool is_idle = !host->jobs.count;
        if (host->conf && is_idle == idle && list_has_host(&choice->plan->hosts, host))
            consider_host(choice, host);
    }
}

/* Idle hosts come first, so that fewer running jobs are in the way. */
static int choose_hosts(struct reservation_plan *plan, struct view *view)
{
    struct reservation *reservation = &plan->request.reservation;
    struct cluster *cluster = view->cluster;
    struct choice choice = { plan, view, .wanted = plan->slots ? plan->slots : INT64_MAX };
    consider_hosts(&choice, true);
    consider_hosts(&choice, false);
    reservation->hosts = pool_take(&cluster->pool, &choice.hosts);

    const char *refusal = choice.refusals.count ? choice.refusals.items[0] : NULL;
    if (refusal && reservation->maintenance && !plan->slots)
        return error_set(cluster->err, "cannot reserve: %s", refusal);
    if (choice.found < max64(plan->slots, 1))
        return error_set(
            cluster->err,
            "cannot reserve: those hosts have only %" PRId64 " unreserved slot%s then%s%s",
            choice.found, plural(choice.found), refusal ? "; " : "", refusal ? refusal : "");

    for (size_t i = 0; !plan->slots && i < choice.refusals.count; i++)
        cluster_tell(cluster, "warning: a host is left out: %s", choice.refusals.items[i]);
    return 0;
}

static bool would_outlast(const struct view *view, const struct job *job, int64_t when)
{
    const struct spec *spec = job_spec(job);
    const int64_t limit = terms_of(&view->cluster->config, spec).run_limit;
    const int64_t now = view->cluster->now;
    if (job_is_ending(job) || (spec->shape.deadline && spec->shape.deadline <= when))
        return false;
    return !limit || now + limit - job_counted_time(job, now) > when;
}

static void warn_of_jobs_in_the_way(const struct reservation *reservation, const struct view *view)
{
    const int64_t begins = reservation_occurrence(reservation, view->cluster->now).from;
    int64_t count = 0;
    for (size_t i = 0; i < view->state.active.count; i++) {
        const struct job *job = view->state.active.items[i];
        bool is_there = false;
        for (size_t j = 0; j < job->allocation->count; j++)
            is_there |= reservation_slots(reservation, host_name(job->allocation->shares[j].host));
        count += is_there && would_outlast(view, job, begins);
    }

    if (count)
        cluster_tell(view->cluster,
                     "warning: %" PRId64 " job%s on those hosts may still be running at %s; any "
                     "that is in the way will be ended and requeued",
                     count, plural(count), label_time(begins).text);
}

/* Whole hosts for root alone are for maintenance, whether or not that is said. */
static void settle_users(struct reservation_plan *plan, struct cluster *cluster)
{
    struct reservation *reservation = &plan->request.reservation;
    reservation->maintenance |= !plan->slots && plan->users.count == 1 &&
                                text_equal(plan->users.items[0], MAINTENANCE_USER);
    if (!plan->users.count)
        words_add(&plan->users, &cluster->pool,
                  reservation->maintenance ? MAINTENANCE_USER : cluster_user(cluster)->name);
    reservation->users = names_join(&plan->users, " ", &cluster->pool);
}

int reservation_plan_send(struct reservation_plan *plan, struct cluster *cluster,
                          struct outcomes *outcomes)
{
    struct pool *pool = &cluster->pool;
    struct request *request = &plan->request;
    request->verb = VERB_RESERVE;
    settle_users(plan, cluster);
    if (!request->targets.count)
        words_add(&request->targets, pool,
                  pool_printf(pool, "r%06" PRId64, random_token() % 1000000));

    struct view view;
    const bool failed = view_load(&view, cluster, VIEW_ALL, NULL) < 0 ||
                        choose_hosts(plan, &view) < 0 || control_send(&view, request, outcomes) < 0;
    if (!failed && request->reservation.maintenance)
        warn_of_jobs_in_the_way(&request->reservation, &view);
    view_free(&view);
    return failed ? -1 : 0;
}
