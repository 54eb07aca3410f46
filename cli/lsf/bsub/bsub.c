#include "cli/lsf/bsub/bsub.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/lsf/names.h"
#include "cli/lsf/refusals.h"
#include "spool/client/passes/kick.h"
#include "spool/client/submit/submit.h"

static const struct option_def options[] = {
    { "-pack", "--pack", "FILE", value_text, offsetof(struct bsub_job, pack),
      "submit a job for each line: its options and command" },
    { "-json", NULL, "FILE", value_text, offsetof(struct bsub_job, options_file),
      "take options and the command from this file" },
    { "-yaml", NULL, "FILE", value_text, offsetof(struct bsub_job, options_file), "the same" },
    { 0 },
};

/* weir's own message precedes LSF's at a terminal, and for a file, since it names the line. */
int bsub_refuse(struct session *session, const struct bsub_job *job, const char *place)
{
    const char *reason = lsf_refusal(&session->err, &session->pool);
    session_release_warnings(session);
    if (reason && (job->in_file || isatty(STDERR_FILENO)))
        complain("%s", session->err.text);
    complain_bare("%s%s. Job not submitted.", place, reason ? reason : session->err.text);
    return EXIT_LSF_FAILURE;
}

static void announce(struct session *session, int64_t id, const char *queue, bool was_named)
{
    const char *line =
        pool_printf(&session->pool, "Job <%" PRId64 "> is submitted to %squeue <%s>.", id,
                    was_named ? "" : "default ", queue);
    if (getenv("BSUB_QUIET"))
        return;
    if (getenv("BSUB_STDERR"))
        complain_bare("%s", line);
    else
        session_say(session, "%s", line);
}

int bsub_send(struct session *session, const struct job_draft *origin, struct bsub_job *job,
              int64_t *id)
{
    struct job_draft *draft = &job->draft;
    struct request request;
    *id = 0;
    if (getenv("BSUB_CHK_RESREQ")) {
        complain_bare("Resource requirement string is valid.");
        return 0;
    }

    draft->spec.report = true;
    draft->spec.submit_dir = origin->spec.submit_dir;
    draft->spec.submit_host = origin->spec.submit_host;
    draft->payload.environment = origin->payload.environment;
    draft->payload.umask = origin->payload.umask;

    bool had_queue = draft->spec.shape.queue != NULL;
    struct submitter submitter = { .cluster = &session->cluster };
    if (draft_finish(&session->cluster, draft, &request) < 0 ||
        submit_send(&submitter, &request, id) < 0)
        return -1;

    /* A retry that its key has stopped was never given a queue. */
    const char *queue = request.spec.shape.queue;
    const char *asked = draft->spec.shape.queue;
    announce(session, *id, queue ? queue : session->cluster.config.cluster.default_queues.items[0],
             had_queue || (asked && !text_equal(asked, getenv("LSB_DEFAULTQUEUE"))));
    return 0;
}

static int submit(struct session *session, const struct job_draft *origin, struct bsub_job *job)
{
    int64_t id = 0;
    if (bsub_send(session, origin, job, &id) < 0)
        return bsub_refuse(session, job, "");

    int result = session_flush(session);
    session_release_warnings(session);
    if (id)
        warn_if_no_pass(&session->cluster);
    if (result < 0)
        return error_prefix(&session->err, "Job <%" PRId64 "> is submitted", id);
    if (id && job->draft.spec.interaction)
        return interactive_follow(&session->cluster, &job->draft, id, &bsub_notices);
    return id && job->draft.wait ? bsub_block(session, id) : 0;
}

/* Some clients merge the streams and take the first digits for the id, so warnings come last. */
static int run(struct session *session, void *settings, const struct words *args)
{
    struct bsub_job *job = settings;
    struct job_draft origin = { 0 };
    session_hold_warnings(session);
    if (draft_inherit(&session->cluster, &origin) < 0 ||
        cluster_open_quickly(&session->cluster) < 0 || bsub_read(session, job, args) < 0)
        return bsub_refuse(session, job, "");
    if (!job->pack)
        return submit(session, &origin, job);

    session_release_warnings(session);
    if (args->count > 2)
        return usage_error(session, "-pack takes no other option; put them on the file's lines");
    return bsub_pack(session, &origin, job->pack);
}

const struct command bsub_command = {
    .name = "bsub",
    .operands = "[COMMAND [ARG...]]",
    .summary = "Submit a job, as LSF's bsub does.",
    .details = "The command is run by /bin/sh. With none, a script is read from standard input,\n"
               "and its #BSUB lines give options.",
    .example = "bsub -n 4 -W 2:00 -o fit.%J.out ./fit.sh",
    .run = run,
    .options = { options, bsub_stage_option, job_options, payload_options, launch_options,
                 lsf_submission_options, lsf_other_options },
    .settings_size = sizeof(struct bsub_job),
    .rule = OPERANDS_END_OPTIONS,
    .parses_itself = true,
};
