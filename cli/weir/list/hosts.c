#include "cli/commands.h"
#include "cli/session.h"
#include "cli/weir/list/listings.h"
#include "core/base/text/hostlist.h"
#include "spool/client/attributes/gpu.h"
#include "spool/client/attributes/host.h"
#include "spool/client/passes/kick.h"

struct settings {
    struct listing_style style;
    bool gpus;
};

static const struct option_def options[] = {
    { NULL, "--gpus", NULL, value_on, offsetof(struct settings, gpus),
      "a row for each GPU, with its holders and its use" },
    { 0 },
};

// clang-format off
static const struct attribute_heading headings[] = {
    { "name", "HOST" },
    { "state", "STATE" },
    { "via", "VIA" },
    { "slots", "SLOTS" },
    { "used_slots", "USED" },
    { "jobs", "JOBS" },
    { "memory", "MEMORY" },
    { "load", "LOAD" },
    { "gpu_use", "GPUS", .elastic = true },
    { "reason", "REASON", .elastic = true },
    { 0 },
};

static const struct attribute_heading gpu_headings[] = {
    { "host", "HOST" },
    { "index", "GPU" },
    { "model", "MODEL", .elastic = true },
    { "state", "STATE" },
    { "jobs", "JOBS", .elastic = true },
    { "users", "USERS", .elastic = true },
    { "utilisation", "BUSY" },
    { "used_memory", "USED" },
    { "memory", "MEMORY" },
    { "island", "ISLAND" },
    { 0 },
};
// clang-format on

struct listing host_listing(struct view *view, const struct host_summaries *hosts)
{
    return (struct listing){ .columns =
                                 attribute_columns(host_attributes, headings, &view->cluster->pool),
                             .rows = (const void *const *)hosts->items,
                             .count = hosts->count,
                             .context = view };
}

static struct listing gpu_listing(struct view *view, const struct host_summaries *hosts)
{
    struct pool *pool = &view->cluster->pool;
    struct gpu_rows gpus = { 0 };
    for (size_t i = 0; i < hosts->count; i++)
        gpu_rows_add(&gpus, hosts->items[i]->host, pool);

    return (struct listing){ .columns = attribute_columns(gpu_attributes, gpu_headings, pool),
                             .rows = (const void *const *)gpus.items,
                             .count = gpus.count,
                             .context = view };
}

static int refuse_names(struct view *view, const struct words *names)
{
    struct suggestion suggestion = { .kind = ERROR_NO_SUCH_HOST,
                                     .typed = words_join(names, &view->cluster->pool, " ") };
    for (size_t i = 0; i < hosts_count(&view->state); i++)
        suggestion_offer(&suggestion, host_name(hosts_at(&view->state, i)));
    return suggestion_error(&suggestion, "host or host group", view->cluster->err);
}

static int list(struct session *session, struct view *view, const struct settings *settings,
                const struct words *names)
{
    const struct host_summaries hosts =
        select_hosts(view, &(struct host_selector){ .names = *names });

    /* Whoever asks wants fresh figures next time, and only a pass can get them. */
    kick(&session->cluster);
    if (view->status_file.warning)
        complain("warning: %s", view->status_file.warning);
    if (names->count && !hosts.count)
        return refuse_names(view, names);

    const struct listing listing =
        settings->gpus ? gpu_listing(view, &hosts) : host_listing(view, &hosts);
    return listing_print(session, &listing, settings->style);
}

static int run(struct session *session, void *settings, const struct words *operands)
{
    struct words names = { 0 };
    if (value_hostlist(&names, words_join(operands, &session->pool, " "), &session->pool,
                       &session->err) < 0)
        return usage_failure(session);
    struct view view = { 0 };
    bool failed = cluster_open(&session->cluster) < 0 ||
                  view_load(&view, &session->cluster, VIEW_ALL, NULL) < 0 ||
                  list(session, &view, settings, &names) < 0;
    view_free(&view);
    return failed ? -1 : 0;
}

const struct command hosts_command = {
    .name = "hosts",
    .operands = "[HOST|GROUP...]",
    .summary = "List the hosts, as the last pass found them.",
    .example = "weir hosts 'node[01-04]'",
    .run = run,
    .options = { options, listing_options },
    .settings_size = sizeof(struct settings),
};
