#include "spool/client/control/modify.h"
#include "cli/commands.h"
#include "cli/outcomes.h"
#include "cli/weir/submit/habits.h"
#include "core/policy/admit/dependencies/conditions.h"

struct settings {
    struct job_draft draft; /* first, for the table that fills it */
    struct words unset;
    const char *note;
    bool top, bottom;
};

static const struct option_def options[] = {
    { NULL, "--top", NULL, value_on, offsetof(struct settings, top),
      "move it before your other jobs of its priority" },
    { NULL, "--bottom", NULL, value_on, offsetof(struct settings, bottom), "move it after them" },
    { NULL, "--unset", "FIELD,...", value_unset, offsetof(struct settings, unset),
      "drop a request, such as dependency or run_limit" },
    { "-C", "--reason", "TEXT", value_text, offsetof(struct settings, note),
      "why, for the record" },
    { 0 },
};

static int send_changes(struct session *session, struct view *view, const struct request *request)
{
    struct outcomes outcomes = { 0 };
    if (modify_send(view, request, &outcomes) < 0)
        return -1;
    return outcomes_print(session, &outcomes, complain_if_job_refused, NULL);
}

static int send(struct session *session, struct view *view, const struct settings *settings,
                const struct request *request)
{
    const int code = request->changes ? send_changes(session, view, request) : 0;
    if (code || !(settings->top || settings->bottom))
        return code;

    const struct request move = {
        .verb = settings->top ? VERB_TOP : VERB_BOTTOM,
        .targets = request->targets,
        .note = settings->note,
    };
    return send_and_print(session, view, &move, complain_if_job_refused, NULL);
}

static int run(struct session *session, void *data, const struct words *operands)
{
    struct settings *settings = data;
    struct selection selection = { 0 };
    if (!operands->count || (settings->top && settings->bottom))
        return usage_error(session, operands->count ? "--top and --bottom do not go together"
                                                    : "name a job");

    if (habits_check(session, &(struct words){ 0 }) < 0)
        return usage_failure(session);

    struct option_list given = { 0 };
    if (command_parse_listing(session, &(struct settings){ 0 }, &session->args,
                              &(struct words){ 0 }, &given) < 0 ||
        modify_settle(&session->cluster, &settings->draft) < 0)
        return -1;

    struct request request = { .targets = *operands, .note = settings->note };
    int listed =
        modify_describe(&session->cluster, &settings->draft, &given, &settings->unset, &request);
    if (!listed && !request.changes && !settings->top && !settings->bottom)
        return usage_error(session, "say what to change; --unset drops a request");
    if (listed < 0 || selection_parse(&selection, &session->cluster, operands) < 0)
        return usage_failure(session);

    condition_targets(request.spec.dependency, &selection.ids);
    struct view view;
    int code = view_load(&view, &session->cluster, VIEW_ALL, &selection.ids) < 0
                   ? -1
                   : send(session, &view, settings, &request);
    view_free(&view);
    selection_free(&selection);
    return code;
}

const struct command modify_command = {
    .name = "modify",
    .operands = "ID...",
    .summary = "Change a job's request, its queue, or its place in the queue.",
    .details = "A job that has started can change only its name, times, priority, project, job\n"
               "group, queue, -r and -Q. Only an administrator can then move it or give it more\n"
               "time. Only its owner can use -Z, -env, -E and -Ep. Elements, as in '12[3-5]', can\n"
               "have their own slots, memory, times, hosts, priority and files.",
    .example = "weir modify -q priority -W 30 12",
    .run = run,
    .options = { options, new_command_option, job_options, own_job_options, payload_options,
                 lsf_other_options },
    .settings_size = sizeof(struct settings),
};
