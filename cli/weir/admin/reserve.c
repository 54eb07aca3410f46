/* admin reserve add, remove and list. */
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/outcomes.h"
#include "cli/reserving.h"
#include "cli/session.h"
#include "cli/weir/list/fact_list.h"
#include "core/base/text/hostlist.h"
#include "core/base/text/names.h"
#include "core/policy/rules/holds/reservations.h"

static const struct option_def add_options[] = {
    { "-n", "--slots", "N", value_positive, offsetof(struct reservation_plan, slots),
      "how many slots; by default, all of the hosts'" },
    { "-m", "--hosts", "LIST", value_hostlist, offsetof(struct reservation_plan, hosts),
      "on these hosts or groups; by default, any" },
    { "-M", "--memory", "SIZE", value_memory,
      offsetof(struct reservation_plan, request.reservation.memory),
      "on each host; by default, in proportion to the slots" },
    { NULL, "--gpus", "N", value_positive,
      offsetof(struct reservation_plan, request.reservation.gpus), "likewise" },
    { NULL, "--maintenance", NULL, value_on,
      offsetof(struct reservation_plan, request.reservation.maintenance),
      "have the slots empty when it begins" },
    { "-u", "--users", "LIST", value_accounts, offsetof(struct reservation_plan, users),
      "for these users or groups; by default, you" },
    { "-b", "--begin", "WHEN", value_text, offsetof(struct reservation_plan, begin),
      "from HH:MM, a date, or +2h; by default, now" },
    { "-e", "--end", "WHEN", value_text, offsetof(struct reservation_plan, end),
      "until then; +2h counts from the beginning" },
    { "-t", "--window", "WINDOWS", value_text,
      offsetof(struct reservation_plan, request.reservation.window),
      "recurring, as in 1:9:00-1:12:00" },
    { "-C", "--reason", "TEXT", value_text, offsetof(struct reservation_plan, request.note),
      "why, for the record" },
    { 0 },
};

static int run_add(struct session *session, void *data, const struct words *operands)
{
    struct reservation_plan *plan = data;
    const int code = reserve_and_print(session, plan, operands);
    if (!code)
        session_say(session, "%s", plan->request.targets.items[0]);
    return code;
}

static int run_remove(struct session *session, void *settings, const struct words *operands)
{
    if (!operands->count)
        return usage_error(session, "name a reservation");
    return send_about_cluster(session,
                              &(struct request){ .verb = VERB_UNRESERVE, .targets = *operands },
                              complain_if_refused, NULL);
}

static struct cell words_cell(const char *text, struct pool *pool)
{
    struct words words = { 0 };
    words_split(&words, pool, text, " ");
    return cell_words(words);
}

static struct host_amounts secured_in_all(const struct reservation *reservation,
                                          const struct view *view)
{
    struct host_amounts all = { 0 };
    for (size_t i = 0; i < hosts_count(&view->state); i++) {
        const struct host *host = hosts_at(&view->state, i);
        const int64_t slots = reservation_slots(reservation, host_name(host));
        if (!slots)
            continue;

        const struct host_amounts secured = reservation_secures(reservation, host, slots);
        all.slots += slots;
        all.memory += secured.memory;
        all.gpus += secured.gpus;
    }
    return all;
}

static struct cell next_time(const struct reservation *reservation, const struct view *view,
                             bool end)
{
    const struct period period = reservation_occurrence(reservation, view->cluster->now);
    const int64_t begin = reservation->window ? period.from : reservation->begin;
    const int64_t when = end ? period.until : begin;
    return cell_if(when != NEVER, CELL_TIME, when);
}

static const char *state_of(const struct reservation *reservation, const struct view *view)
{
    int64_t from = reservation_occurrence(reservation, view->cluster->now).from;
    if (from == NEVER)
        return "over";
    return from > view->cluster->now ? "waiting" : "open";
}

#define GETTER(name, expression) COLUMN_GETTER(name, struct reservation, reservation, expression)

// clang-format off
GETTER(name, cell_text(reservation->fact.name))
GETTER(state, cell_state(state_of(reservation, context)))
GETTER(users, cell_words(names_split(reservation->users, pool)))
GETTER(slots, cell_number(secured_in_all(reservation, context).slots))
GETTER(hosts, words_cell(reservation->hosts, pool))
GETTER(begin, next_time(reservation, context, false))
GETTER(end, next_time(reservation, context, true))
GETTER(window, cell_text(reservation->window))
GETTER(memory, cell_if(true, CELL_MEMORY, secured_in_all(reservation, context).memory))
GETTER(gpus, cell_number(secured_in_all(reservation, context).gpus))
GETTER(maintenance, cell_bool(reservation->maintenance))

static const struct column columns[] = {
    { "name", "NAME", get_name },
    { "state", "STATE", get_state },
    { "users", "USERS", get_users, true },
    { "slots", "SLOTS", get_slots },
    { "memory", "MEMORY", get_memory },
    { "gpus", NULL, get_gpus },
    { "maintenance", NULL, get_maintenance },
    { "begin", "BEGIN", get_begin },
    { "end", "END", get_end },
    { "window", "WINDOW", get_window, true },
    { "hosts", "HOSTS", get_hosts, true },
    { 0 },
};
// clang-format on

static int run_list(struct session *session, void *style, const struct words *operands)
{
    return list_facts(session, EVENT_RESERVATION, columns, *(struct listing_style *)style);
}

static const struct command add_command = {
    .name = "add",
    .operands = "[NAME]",
    .summary = "Keep slots for some users, and print the name that they give to submit -U.",
    .example = "weir admin reserve add -n 64 -u ann -b 14:00 -e +3h demo",
    .run = run_add,
    .options = { add_options },
    .settings_size = sizeof(struct reservation_plan),
};

static const struct command remove_command = {
    .name = "remove",
    .operands = "NAME...",
    .summary = "End a reservation, and with it the jobs that run in it.",
    .example = "weir admin reserve remove demo",
    .run = run_remove,
};

static const struct command list_command = {
    .name = "list",
    .summary = "List the reservations.",
    .example = "weir admin reserve list",
    .run = run_list,
    .options = { listing_options },
    .settings_size = sizeof(struct listing_style),
};

const struct command reserve_command = {
    .name = "reserve",
    .summary = "Make, list or remove advance reservations.",
    .example = "weir admin reserve add -n 8 -u students -t 1:9:00-1:12:00 class",
    .subcommands =
        (const struct command *const[]){ &add_command, &remove_command, &list_command, NULL },
};
