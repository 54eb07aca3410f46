#include "cli/lsf/cluster/host_rows.h"

#include "cli/lsf/load.h"
#include "cli/session.h"
#include "core/base/text/hostlist.h"
#include "spool/client/passes/kick.h"

const struct option_def lsf_host_options[] = {
    { "-l", NULL, NULL, value_on, offsetof(struct lsf_host_settings, long_form),
      "more about each" },
    { "-R", NULL, "REQUIREMENT", value_text, offsetof(struct lsf_host_settings, requirement),
      "only those that match its select[]" },
    { 0 },
};

const char *lsf_host_value(struct view *view, const struct host *host, const char *name,
                           struct pool *pool)
{
    const struct cell value = host_resource(view, host, name);
    return value.type == CELL_REAL ? pool_text(pool, lsf_load_value(name, value.real).text)
                                   : value.text;
}

const char *lsf_get_load(const struct lsf_cell *cell)
{
    const struct host_summary *row = cell->row;
    return lsf_host_value(cell->view, row->host, lsf_load_indices[cell->variant], cell->pool);
}

int lsf_pick_hosts(struct session *session, struct view *view,
                   const struct lsf_host_settings *settings, const struct words *operands,
                   struct lsf_rows *rows)
{
    struct pool *pool = &session->pool;
    struct host_selector selector = { .with_reserved = settings->with_reserved };
    if (lsf_check_long(session, settings->long_form, settings->style) < 0 ||
        value_hostlist(&selector.names, words_join(operands, pool, " "), pool, &session->err) < 0 ||
        lsf_check_hosts(view, &selector.names) < 0)
        return -1;

    struct requirement requirement = { 0 };
    if (settings->requirement) {
        if (requirement_parse(&requirement, settings->requirement, pool, &session->err) < 0)
            return error_prefix(&session->err, "Bad resource requirement syntax");
        selector.requirement = &requirement;
    }

    measure_own_load(view);
    const struct host_summaries hosts = select_hosts(view, &selector);
    *rows = (struct lsf_rows){ .items = (const void **)hosts.items, .count = hosts.count };

    /* Whoever asks wants fresh figures next time, and only a pass can get them. */
    kick(&session->cluster);
    return rows->count ? 0 : error_set(&session->err, "No matching host found");
}
