/* brsvadd, brsvdel and brsvs. */
#include "core/policy/rules/holds/reservations.h"

#include <inttypes.h>
#include <time.h>

#include "cli/lsf/query.h"
#include "cli/outcomes.h"
#include "cli/reserving.h"
#include "cli/session.h"
#include "core/base/text/hostlist.h"
#include "core/base/text/names.h"
#include "core/model/job/shares.h"
#include "spool/client/attributes/counts.h"

struct settings {
    struct reservation_plan plan;
    struct words names, groups;
};

static const struct option_def add_options[] = {
    LSF_OPTION("-n", "SLOTS", value_positive, plan.slots, "by default, all of the hosts'"),
    LSF_OPTION("-m", "HOST|GROUP", value_hostlist, plan.hosts, "on these hosts"),
    LSF_OPTION("-u", "USER|GROUP", value_accounts, plan.users, "for these users; by default, you"),
    LSF_OPTION("-g", "GROUP", value_accounts, groups, "for this group"),
    LSF_FLAG("-s", plan.request.reservation.maintenance,
             "for maintenance: it begins empty, and only root may use it"),
    LSF_OPTION("-b", "TIME", value_text, plan.begin, "from [[[YEAR:]MONTH:]DAY:]HOUR:MINUTE"),
    LSF_OPTION("-e", "TIME", value_text, plan.end, "until then"),
    LSF_OPTION("-t", "WINDOW", value_text, plan.request.reservation.window,
               "recurring, as in 1:9:00-1:12:00"),
    LSF_OPTION("-N", "NAME", value_words, names, "its name"),
    LSF_OPTION("-d", "TEXT", value_text, plan.request.note, "why, for the record"),
    { 0 },
};

static int run_add(struct session *session, void *data, const struct words *operands)
{
    struct settings *settings = data;
    struct words *users = &settings->plan.users;
    words_extend(users, &session->pool, &settings->groups);
    if (settings->plan.request.reservation.maintenance && users->count)
        return usage_error(session, "-s cannot go with -u or -g");
    int code = reserve_and_print(session, &settings->plan, &settings->names);
    if (!code)
        session_say(session, "Reservation %s is created", settings->plan.request.targets.items[0]);
    return code;
}

const struct command brsvadd_command = {
    .name = "brsvadd",
    .summary = "Keep slots for some users, who then submit with bsub -U.",
    .example = "brsvadd -n 64 -u ann -b 14:00 -e 17:00 -N demo",
    .run = run_add,
    .options = { add_options },
    .settings_size = sizeof(struct settings),
};

static void tell_removal(struct session *session, const void *context, const char *target,
                         const struct error *refusal)
{
    if (refusal)
        complain_bare("%s: %s", target, refusal->text);
    else
        session_say(session, "Reservation %s is being deleted", target);
}

static int run_remove(struct session *session, void *settings, const struct words *operands)
{
    if (!operands->count)
        return usage_error(session, "name a reservation");

    const struct request request = { .verb = VERB_UNRESERVE, .targets = *operands };
    return send_about_cluster(session, &request, tell_removal, NULL);
}

const struct command brsvdel_command = {
    .name = "brsvdel",
    .operands = "NAME...",
    .summary = "End advance reservations, and with them the jobs that run in them.",
    .example = "brsvdel demo",
    .run = run_remove,
};

/* A reservation's line for one of its hosts. */
struct row {
    const struct reservation *reservation;
    const char *host;
};

/* "USED/KEPT", on one host or, if that is NULL, on all. */
static const char *occupancy(const struct lsf_cell *cell, const char *host)
{
    const struct reservation *reservation = ((const struct row *)cell->row)->reservation;
    const struct reservation_use use = reservation_use(cell->view, reservation, host);
    return pool_printf(cell->pool, "%" PRId64 "/%" PRId64, use.used, use.kept);
}

static const char *moment(int64_t when, struct pool *pool)
{
    struct tm parts = { 0 };
    localtime_r(&(time_t){ when }, &parts);
    return pool_printf(pool, "%d/%d/%d/%d", parts.tm_mon + 1, parts.tm_mday, parts.tm_hour,
                       parts.tm_min);
}

/* As in LSF, a star marks one that recurs. */
static const char *window_of(const struct reservation *reservation, struct pool *pool)
{
    if (reservation->window)
        return pool_printf(pool, "%s *", reservation->window);
    return pool_printf(pool, "%s-%s", moment(reservation->begin, pool),
                       moment(reservation->end, pool));
}

static const char *type_of(const struct lsf_cell *cell)
{
    const struct reservation *reservation = ((const struct row *)cell->row)->reservation;
    const struct config *config = &cell->view->cluster->config;
    if (reservation->maintenance)
        return "sys";
    return config_find(config, SECTION_GROUP, reservation->users) ? "group" : "user";
}

static const char *users_of(const struct reservation *reservation, struct pool *pool)
{
    const struct words users = names_split(reservation->users, pool);
    return words_join(&users, pool, ",");
}

#define GETTER(name, expression) LSF_GETTER(name, struct row, row, expression)

// clang-format off
GETTER(name, row->reservation->fact.name)
GETTER(users, users_of(row->reservation, pool))
GETTER(slots, occupancy(cell, NULL))
GETTER(host, pool_printf(pool, "%s:%s", row->host, occupancy(cell, row->host)))
GETTER(window, window_of(row->reservation, pool))

static const struct layout_field fields[] = {
    { "rsvid", get_name, 12 },
    { "type", type_of, 9 },
    { "user", get_users, 10 },
    { "ncpus", get_slots, 4 },
    { "rsv_host", get_host, 16 },
    { "time_window", get_window },
    { 0 },
};
// clang-format on

static const struct lsf_layout first_line = {
    fields, "RSVID        TYPE      USER       NCPUS          RSV_HOSTS     TIME_WINDOW",
    "{rsvid:} {type:} {user:.} {ncpus:} {rsv_host:-}    {time_window}"
};
static const struct lsf_layout next_line = {
    fields, NULL, "                                       {rsv_host:-}"
};

struct list_settings {
    bool wide, long_form;
};

static const struct option_def list_options[] = {
    { "-w", NULL, NULL, value_on, offsetof(struct list_settings, wide), "cut nothing short" },
    { "-l", NULL, NULL, value_on, offsetof(struct list_settings, long_form),
      "also whether each is in force" },
    { 0 },
};

static void print_reservation(struct session *session, struct view *view, struct lsf_table *table,
                              const struct reservation *reservation, bool long_form)
{
    const struct job_shares *shares = shares_parse(reservation->hosts, &session->pool);
    for (size_t i = 0; i < shares_count(shares); i++) {
        const struct row row = { reservation, shares->items[i].host };
        if (i)
            lsf_print_row(session, &next_line, &row, view);
        else
            lsf_table_add(table, &row);
    }
    if (long_form)
        session_say(session, "Reservation Status: %s",
                    reservation_occurrence(reservation, session->cluster.now).from <=
                            session->cluster.now
                        ? "Active"
                        : "Inactive");
}

static int list(struct session *session, struct view *view, void *data, const struct words *names)
{
    const struct list_settings *settings = data;
    const struct fact_list *facts = &view->state.facts[EVENT_RESERVATION];
    struct lsf_table table;
    for (size_t i = 0; i < names->count; i++)
        if (!state_fact(&view->state, EVENT_RESERVATION, names->items[i]))
            return error_set(&session->err, "%.200s: No reservation found", names->items[i]);
    if (lsf_table_open(&table, session, &first_line, (struct lsf_style){ settings->wide }, view) <
        0)
        return -1;
    for (size_t i = 0; i < facts->all.count; i++) {
        const struct reservation *reservation = (const struct reservation *)facts->all.items[i];
        if (!reservation->fact.gone && list_has_name(names, reservation->fact.name) &&
            reservation_occurrence(reservation, session->cluster.now).from != NEVER)
            print_reservation(session, view, &table, reservation, settings->long_form);
    }
    if (!table.count)
        complain_bare("No reservation found");
    lsf_table_free(&table);
    return 0;
}

LSF_QUERY(VIEW_ALL, list)

const struct command brsvs_command = {
    .name = "brsvs",
    .operands = "[NAME...]",
    .summary = "List the advance reservations.",
    .example = "brsvs -w",
    .run = run,
    .options = { list_options },
    .settings_size = sizeof(struct list_settings),
};
