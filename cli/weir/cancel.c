/* cancel, hold, release and requeue. */
#include "cli/commands.h"
#include "cli/outcomes.h"
#include "cli/session.h"
#include "cli/weir/selector_options.h"
#include "core/model/job/signal_scope.h"
#include "core/request/amounts.h"
#include "spool/client/control/modify.h"

struct settings {
    struct job_draft draft; /* first, for the table that fills it */
    struct request request;
    struct selector_options picks;
    bool all;
};

static const struct option_def options[] = {
    { NULL, "--all", NULL, value_on, offsetof(struct settings, all),
      "all your jobs that it applies to" },
    SELECTOR_OPTIONS(offsetof(struct settings, picks)),
    { "-C", "--reason", "TEXT", value_text, offsetof(struct settings, request.note),
      "why, for the record" },
    { 0 },
};

static const struct option_def cancel_options[] = {
    { NULL, "--force", NULL, value_on, offsetof(struct settings, request.force),
      "free its slots now, without waiting for its host" },
    { NULL, "--done", NULL, value_on, offsetof(struct settings, request.as_done),
      "record it as DONE, if it has started" },
    { "-s", "--signal", "SIGNAL", value_scoped_signal, offsetof(struct settings, request.signal),
      "only send it this signal" },
    { 0 },
};

/* For a job that a limit has ended. `weir retry` takes every other change too. */
static const struct option_def requeue_options[] = {
    { "-M", "--memory", "SIZE", value_memory_limit, 0, "run it with this much memory", "memory" },
    { "-W", "--run-limit", "TIME", value_run_limit, 0, "run it with this run limit", "run_limit" },
    { 0 },
};

static int take_changes(struct session *session, struct settings *settings)
{
    struct option_list given = { 0 };
    if (command_parse_listing(session, &(struct settings){ 0 }, &session->args,
                              &(struct words){ 0 }, &given) < 0)
        return -1;
    return modify_describe(&session->cluster, &settings->draft, &given, &(struct words){ 0 },
                           &settings->request);
}

static int pick_targets(struct view *view, struct settings *settings,
                        const struct selection *selection)
{
    const struct selector *selector = &settings->picks.selector;
    struct request *request = &settings->request;
    for (size_t i = 0; i < selection->refs.count; i++)
        if (select_named_targets(view, selector, &selection->refs.items[i], request) < 0 &&
            !state_submission(&view->state, selection->refs.items[i].id))
            return -1;
    if (selection->refs.count)
        return 0;

    /* It is no fault that the file's jobs have finished, just as for kubectl delete. */
    const bool has_admitted = select_targets(view, selector, TARGET_EVERY_SUBMISSION, request);
    settings->all |= has_admitted && settings->picks.file;
    return 0;
}

static int send(struct session *session, struct view *view, const struct settings *settings)
{
    const struct request *request = &settings->request;
    if (!request->targets.count && !settings->all)
        return error_refuse(&session->err, ERROR_NO_JOB_MATCHES, NULL, "cannot %s: no job matches",
                            session->command->name);

    struct outcomes outcomes = { 0 };
    if (modify_send(view, request, &outcomes) < 0)
        return -1;
    return outcomes_print(session, &outcomes, complain_if_job_refused, NULL);
}

static int run(struct session *session, void *data, const struct words *operands)
{
    struct settings *settings = data;
    struct request *request = &settings->request;
    struct selection selection = { 0 };
    bool filtered = settings->all || selector_options_are_given(&settings->picks);
    if (operands->count ? settings->all : !filtered)
        return usage_error(session,
                           "name jobs by id, or else pick them with --all, -J or the like");
    if (request->force + request->as_done + (request->signal != 0) > 1)
        return usage_error(session, "--done, --force and --signal do not go together");
    if (selection_parse(&selection, &session->cluster, operands) < 0)
        return usage_failure(session);
    if (session->command->variant == VERB_REQUEUE && take_changes(session, settings) < 0)
        return usage_failure(session);

    request->verb = request->signal ? VERB_SIGNAL : (enum verb)session->command->variant;
    if (!filtered)
        request->targets = *operands;
    struct view view = { 0 };
    struct cluster *cluster = &session->cluster;
    struct selector_options *picks = &settings->picks;
    const bool failed =
        cluster_open(cluster) < 0 ||
        selector_options_prepare(picks, session, &selection, states_for_verb(request->verb)) < 0 ||
        search_load(&view, cluster, &picks->selector, &selection, VIEW_SOME) < 0 ||
        (filtered && pick_targets(&view, settings, &selection) < 0);
    int code = failed ? -1 : send(session, &view, settings);
    view_free(&view);
    selection_free(&selection);
    return code;
}

#define ON_JOBS(verb)                                                                              \
    .operands = "[ID...]", .run = run, .settings_size = sizeof(struct settings), .variant = (verb)

const struct command cancel_command = {
    .name = "cancel",
    .summary = "End jobs.",
    .details = "A running job gets SIGINT, SIGTERM and SIGKILL, job_terminate_interval apart.\n"
               "One from a manifest or an HTCondor file gets SIGTERM and its own grace period.",
    .example = "weir cancel 12 '13[1-5]'",
    .options = { cancel_options, options },
    ON_JOBS(VERB_CANCEL),
};

const struct command hold_command = {
    .name = "hold",
    .summary = "Keep pending jobs from starting, and suspend running ones.",
    .example = "weir hold 12",
    .options = { options },
    ON_JOBS(VERB_HOLD),
};

const struct command release_command = {
    .name = "release",
    .summary = "Let held jobs go on.",
    .example = "weir release --all",
    .options = { options },
    ON_JOBS(VERB_RELEASE),
};

const struct command requeue_command = {
    .name = "requeue",
    .summary = "Run jobs again from the start, ending them first if they are running.",
    .example = "weir requeue '12[7]'",
    .options = { requeue_options, options },
    ON_JOBS(VERB_REQUEUE),
};
