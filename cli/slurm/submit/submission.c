#include "cli/slurm/submit/submission.h"

#include <stdlib.h>

#include "core/base/clock.h"
#include "core/request/slurm/slurm_settle.h"
#include "spool/client/passes/kick.h"
#include "spool/client/submit/draft.h"
#include "spool/client/submit/submit.h"

enum { EXIT_BAD_OPTION = 255 };

int submission_read_options(struct session *session, struct job_draft *settings, const char *prefix,
                            struct words *operands, struct option_list *given)
{
    struct option_set sets[MOST_OPTION_TABLES + 1] = { 0 };
    for (size_t i = 0; i < MOST_OPTION_TABLES; i++)
        sets[i] = (struct option_set){ session->command->options[i], settings };
    if (prefix && slurm_read_variables(sets, prefix, &session->pool, &session->err) < 0)
        return -1;
    if (command_parse_listing(session, settings, &session->args, operands, given) < 0)
        return -1;

    slurm_warn_of_idle_options(given, &settings->warnings, &session->pool);
    return 0;
}

void submission_warn(const struct session *session, struct job_draft *draft)
{
    for (size_t i = 0; i < draft->warnings.count; i++)
        complain_bare("%s: warning: %s", session->command->name, draft->warnings.items[i]);
    draft->warnings.count = 0;
}

int submission_prepare(struct session *session, struct job_draft *draft, enum slurm_command command,
                       struct request *request)
{
    struct cluster *cluster = &session->cluster;
    if (slurm_settle(draft, command, clock_now(), &session->pool, &session->err) < 0 ||
        draft_inherit(cluster, draft) < 0)
        return -1;

    submission_warn(session, draft);
    return cluster_open_quickly(cluster) < 0 ? -1 : draft_finish(cluster, draft, request);
}

int submission_interact(struct session *session, struct job_draft *draft,
                        enum slurm_command command, const struct start_notices *notices,
                        int64_t *id)
{
    struct submitter submitter = { .cluster = &session->cluster };
    struct request request;
    if (submission_prepare(session, draft, command, &request) < 0 ||
        submit_send(&submitter, &request, id) < 0)
        return submission_refuse(session, command == BY_SRUN ? "Unable to allocate resources"
                                                             : "Job submit/allocate failed");

    warn_if_no_pass(&session->cluster);
    return interactive_follow(&session->cluster, draft, *id, notices);
}

/* Clients look for these lines. */
static const char *slurms_reason(enum error_kind kind)
{
    static const char *const reasons[ERROR_KINDS] = {
        [ERROR_NO_SUCH_QUEUE] = "Invalid partition name specified",
        [ERROR_NO_SUCH_HOST] = "Invalid node name specified",
        [ERROR_NO_SUCH_RESERVATION] = "Requested reservation is invalid",
        [ERROR_BAD_ARRAY] = "Invalid job array specification",
        [ERROR_ARRAY_TOO_LARGE] = "Invalid job array specification",
        [ERROR_BAD_DEPENDENCY] = "Job dependency problem",
        [ERROR_DEPENDS_ON_UNKNOWN_ID] = "Job dependency problem",
        [ERROR_BAD_GPUS] = "Invalid generic resource (gres) specification",
        [ERROR_BAD_REQUIREMENT] = "Invalid feature specification",
        [ERROR_QUEUE_CLOSED] = "Required partition not available (inactive or drain)",
        [ERROR_NOT_QUEUE_USER] = "User's group not permitted to use this partition",
        [ERROR_OVER_RUN_LIMIT] = "Requested time limit is invalid (missing or exceeds some limit)",
        [ERROR_OVER_MEMORY_LIMIT] = "Memory required by task is not available",
        [ERROR_OVER_TASK_LIMIT] = "More processors requested than permitted",
        [ERROR_HOSTS_NOT_IN_QUEUE] = "Requested node configuration is not available",
        [ERROR_NEVER_ENOUGH_SLOTS] = "Requested node configuration is not available",
        [ERROR_NEVER_STARTS] = "Requested node configuration is not available",
    };
    return reasons[kind];
}

int submission_refuse(struct session *session, const char *lead)
{
    const char *reason = slurms_reason(session->err.kind);
    const char *name = session->command->name;
    session_release_warnings(session);
    if (reason)
        complain_of(session, &session->err);
    complain_bare("%s: error: %s: %s", name, lead, reason ? reason : session->err.text);
    return EXIT_FAILURE;
}

static const char *full_name_of(const struct command *command, const char *name)
{
    for (size_t i = 0; i < MOST_OPTION_TABLES && command->options[i]; i++)
        for (const struct option_def *def = command->options[i]; def->parse; def++)
            if (text_equal(def->brief, name))
                return def->full;
    return name;
}

int submission_refuse_options(struct session *session)
{
    const struct error *err = &session->err;
    const char *name = session->command->name;
    if (slurms_reason(err->kind))
        return submission_refuse(session, "Batch job submission failed");

    complain_of(session, err);
    if (err->kind == ERROR_BAD_OPTION_VALUE)
        complain_bare("%s: error: Invalid %s specification", name,
                      full_name_of(session->command, err->subject));
    else if (err->kind == ERROR_NO_SUCH_OPTION)
        complain_bare("Try \"%s --help\" for more information", name);
    return err->kind == ERROR_BAD_COUNT || err->kind == ERROR_FOREIGN_DIRECTIVE ? EXIT_FAILURE
                                                                                : EXIT_BAD_OPTION;
}
