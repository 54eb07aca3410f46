/* bmod and bswitch. */
#include <string.h>

#include "cli/lsf/control/targets.h"
#include "cli/lsf/names.h"
#include "cli/lsf/refusals.h"
#include "cli/session.h"
#include "core/request/option_fields.h"
#include "spool/client/control/modify.h"

/* The field that an option with a final "n" takes back. -rn is an option of its own. */
static const char *field_reset_by(const char *word, struct pool *pool)
{
    if (!text_matches("-*n", word) || option_named(word))
        return NULL;

    const struct option_def *def = option_named(pool_copy(pool, word, strlen(word) - 1));
    const char *fields = def ? option_fields(def) : NULL;
    return fields ? pool_copy(pool, fields, strcspn(fields, " ")) : NULL;
}

/* As whole words, before "-Wn" can be read as -W with the value "n". */
static int take_resets(struct session *session, const struct words *args, struct words *rest,
                       struct words *unset)
{
    for (size_t i = 0; i < args->count; i++) {
        const char *word = args->items[i];
        if (!strcmp(word, "-envn"))
            word = "--env=all";
        const char *field = field_reset_by(word, &session->pool);
        for (const struct option_def *def = launch_options; def->parse; def++)
            if (text_equal(def->brief, word))
                return error_set(&session->err, "%s cannot be changed after submission", word);
        words_add(field ? unset : rest, &session->pool, field ? field : word);
    }
    return 0;
}

static int send_feasible(struct session *session, struct view *view, struct lsf_order *order)
{
    struct outcomes outcomes = { 0 };
    if (modify_send(view, &order->request, &outcomes) < 0)
        return -1;
    return outcomes_print(session, &outcomes, lsf_order_tell, order);
}

static int read_changes(struct session *session, struct job_draft *draft, const struct words *args,
                        struct words *operands, struct request *request)
{
    struct words rest = { 0 };
    struct words unset = { 0 };
    struct option_list given = { 0 };
    draft->in_lsf_units = true;
    if (take_resets(session, args, &rest, &unset) < 0 ||
        command_parse_listing(session, draft, &rest, operands, &given) < 0 ||
        modify_settle(&session->cluster, draft) < 0)
        return -1;
    return modify_describe(&session->cluster, draft, &given, &unset, request);
}

static int run_bmod(struct session *session, void *draft, const struct words *args)
{
    struct words operands = { 0 };
    struct lsf_order order = { .whole_view = true,
                               .lead = "Parameters of job",
                               .done = "are being changed",
                               .undone = ". Job not modified.",
                               .send = send_feasible };
    if (read_changes(session, draft, args, &operands, &order.request) < 0) {
        const char *reason = lsf_refusal(&session->err, &session->pool);
        complain_bare("%s%s", reason ? reason : session->err.text, order.undone);
        return EXIT_LSF_FAILURE;
    }
    if (!order.request.changes)
        return usage_error(session, "say what to change");
    if (!operands.count || words_have(&operands, "0"))
        return usage_error(session, "name a job");
    return lsf_order_run(session, &order, &operands);
}

static int run_bswitch(struct session *session, void *settings, const struct words *operands)
{
    struct lsf_order *order = settings;
    if (!operands->count)
        return usage_error(session, "name the queue to switch to");
    const char *queue = operands->items[0];
    if (cluster_open(&session->cluster) < 0 ||
        lsf_check_queues(&session->cluster, &(struct words){ operands->items, 1 }) < 0)
        return -1;
    order->request =
        (struct request){ .verb = VERB_MODIFY, .changes = "queue", .spec.shape.queue = queue };
    order->selector.states = STATES_UNFINISHED;
    order->whole_view = true;
    order->done = pool_printf(&session->pool, "is switched to queue <%s>", queue);
    order->send = send_feasible;
    return lsf_order_run(session, order,
                         &(struct words){ operands->items + 1, operands->count - 1 });
}

const struct command bmod_command = {
    .name = "bmod",
    .operands = "ID...",
    .summary = "Change a job's request.",
    .details = "An option with a final n, such as -Wn, takes that request back. -J %N changes how\n"
               "many of an array's elements run at once.",
    .example = "bmod -W 4:00 -wn 12",
    .run = run_bmod,
    .options = { new_command_option, job_options, payload_options, lsf_other_options },
    .settings_size = sizeof(struct job_draft),
    .parses_itself = true,
};

const struct command bswitch_command = {
    .name = "bswitch",
    .operands = "QUEUE [ID... | 0]",
    .summary = "Move jobs to another queue.",
    .example = "bswitch -q night normal 0",
    .run = run_bswitch,
    .options = { lsf_selector_options },
    .settings_size = sizeof(struct lsf_order),
};
