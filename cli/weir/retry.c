#include "spool/client/control/retry.h"

#include "cli/commands.h"
#include "cli/outcomes.h"
#include "cli/weir/selector_options.h"
#include "cli/weir/submit/habits.h"
#include "cli/weir/wait.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "spool/client/control/modify.h"

struct settings {
    struct job_draft draft; /* first, for the tables that fill it */
    struct selector_options picks;
    struct words unset;
    const char *note;
};

/* These come first, so -J and -g pick jobs here, and change none. */
static const struct option_def options[] = {
    COMMON_SELECTOR_OPTIONS(offsetof(struct settings, picks)),
    { NULL, "--unset", "FIELD,...", value_unset, offsetof(struct settings, unset),
      "drop a request, such as dependency or run_limit" },
    { NULL, "--reason", "TEXT", value_text, offsetof(struct settings, note),
      "why, for the record" },
    { "-K", "--wait", NULL, value_on, offsetof(struct settings, draft.wait),
      "wait for their end, and exit as `weir wait` does" },
    { 0 },
};

static int describe_changes(struct session *session, struct settings *settings,
                            struct request *request)
{
    struct option_list given = { 0 };
    if (command_parse_listing(session, &(struct settings){ 0 }, &session->args,
                              &(struct words){ 0 }, &given) < 0)
        return -1;

    request->note = settings->note;
    return modify_describe(&session->cluster, &settings->draft, &given, &settings->unset, request);
}

/* With nothing to go by, it is what the last bare wait reported, or else the latest submission. */
static int pick(struct session *session, struct settings *settings, struct selection *selection)
{
    struct cluster *cluster = &session->cluster;
    const unsigned failed = states_for_verb(VERB_RETRY);
    if (settings->picks.states && settings->picks.states != failed)
        return error_set(&session->err, "only jobs in EXIT are retried; see `weir requeue`");
    if (selector_options_resolve(&settings->picks, session, selection, failed) < 0)
        return error_prefix(&session->err, "cannot retry");

    if (!selection->refs.count && search_reported_failures(cluster, selection) < 0)
        return -1;
    if (!selection->refs.count &&
        search_latest(cluster, &(struct selector){ .states = STATES_ALL }, selection) < 0)
        return -1;
    return selection->refs.count ? 0 : error_set(&session->err, "cannot retry: you have no job");
}

static void tell(struct session *session, const void *context, const char *target,
                 const struct error *refusal)
{
    complain_if_job_refused(session, context, target, refusal);
    if (!refusal)
        session_say(session, "%s", target);
}

/* Whoever names a whole array is told which of its elements run again. */
static void narrow_to_failures(struct view *view, struct selection *selection)
{
    const struct selector failed = { .users = { (const char *[]){ "all" }, 1 },
                                     .states = states_for_verb(VERB_RETRY) };
    for (size_t i = 0; i < selection->refs.count; i++) {
        struct job_ref *ref = &selection->refs.items[i];
        struct job_list jobs = { 0 };
        select_named_jobs(view, &failed, ref, &jobs);
        if (!jobs.count || jobs.count == jobs.items[0]->submission->count)
            continue;

        ref->indices = (struct indices){ 0 };
        for (size_t j = 0; j < jobs.count; j++)
            pool_push(&view->cluster->pool, &ref->indices, jobs.items[j]->index);
    }
}

static int send(struct session *session, const struct request *request, struct selection *selection)
{
    struct view view;
    struct outcomes outcomes = { 0 };
    int result = view_load(&view, &session->cluster, VIEW_ALL, &selection->ids);
    if (!result) {
        narrow_to_failures(&view, selection);
        result = retry_send(&view, request, selection, &outcomes);
    }
    view_free(&view);
    return result < 0 ? -1 : outcomes_print(session, &outcomes, tell, NULL);
}

static int run(struct session *session, void *data, const struct words *operands)
{
    struct settings *settings = data;
    struct selection selection = { 0 };
    struct request request = { 0 };
    if (modify_settle(&session->cluster, &settings->draft) < 0)
        return -1;
    if (habits_check(session, &(struct words){ 0 }) < 0 ||
        describe_changes(session, settings, &request) < 0 ||
        selection_parse(&selection, &session->cluster, operands) < 0)
        return usage_failure(session);

    int code = pick(session, settings, &selection);
    if (!code) {
        condition_targets(request.spec.dependency, &selection.ids);
        code = send(session, &request, &selection);
    }
    if (!code && settings->draft.wait)
        code = session_flush(session) < 0 ? -1 : wait_for_selection(session, &selection, NEVER);

    selection_free(&selection);
    return code;
}

const struct command retry_command = {
    .name = "retry",
    .operands = "[ID...]",
    .summary = "Run again what has failed, under the same ids, and print which.",
    .details =
        "With no job named or picked: those that your last bare `weir wait` reported, or\n"
        "else your latest submission. The other options change the jobs, as submit's would.\n"
        "A script of `submit -f` is read again if its file has changed.",
    .example = "weir retry -M 8G",
    .run = run,
    .options = { options, new_command_option, job_options, own_job_options, payload_options },
    .settings_size = sizeof(struct settings),
};
