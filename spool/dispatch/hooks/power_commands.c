#include "spool/dispatch/hooks/power_commands.h"

#include "core/policy/health/power.h"
#include "spool/dispatch/hooks/site_command.h"

enum { MOST_AT_ONCE = 64 };

void power_commands_note(struct power_commands *commands, const struct event *event)
{
    commands->none_is_due &= event->type != EVENT_HOST;
}

static void start_command(struct pass_context *pass, const struct host *host)
{
    struct pool pool = { 0 };
    const bool is_up = host_is_waking(host);
    const struct power_conf *conf = &host->conf->power;
    struct site_command command = {
        .purpose = is_up ? "power_up" : "power_down",
        .time_limit = conf->timeout,
        .report = { .host = host_name(host),
                    .verb = is_up ? VERB_HOST_POWERED_UP : VERB_HOST_POWERED_DOWN,
                    .power_since = host->status.power.since },
    };
    words_extend(&command.words, &pool, is_up ? &conf->up : &conf->down);
    words_add(&command.words, &pool, host_name(host));
    words_add(&command.inputs, &pool, "\n");

    struct error err;
    cluster_log(pass->cluster, "%s is being %s", host_name(host), is_up ? "woken" : "put to sleep");
    if (site_command_start(pass->cluster, &command, &err) == 0)
        power_note_ordered(&pass->ledger, host);
    else
        power_take_outcome(&pass->ledger, host,
                           pool_printf(&pool, "cannot run %s: %s", command.purpose, err.text));
    pool_free(&pool);
}

/* The next scheduling puts right a host whose command has left the configuration. */
static bool is_due(const struct host *host)
{
    return power_has_command(host) && !host->status.power.ordered_at && host_is_on_demand(host) &&
           (host_is_waking(host) || host->conf->power.down.count);
}

void power_commands_start(struct power_commands *commands, struct pass_context *pass)
{
    const struct state *state = pass->state;
    if (commands->none_is_due || state->cluster->sealed)
        return;

    commands->none_is_due = true;
    int64_t running = 0;
    for (size_t i = 0; i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        running += power_has_command(host) && host->status.power.ordered_at;
    }

    for (size_t i = 0; i < hosts_count(state) && running < MOST_AT_ONCE; i++) {
        if (is_due(hosts_at(state, i))) {
            start_command(pass, hosts_at(state, i));
            running++;
        }
    }
}
