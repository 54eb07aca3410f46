#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/slurm/names.h"
#include "cli/slurm/submit/submission.h"
#include "cli/slurm/words.h"
#include "core/base/bounds.h"
#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/base/files/path.h"
#include "core/base/files/user_file.h"
#include "core/request/script.h"
#include "spool/client/forecast.h"
#include "spool/client/passes/kick.h"
#include "spool/client/submit/submit.h"
#include "spool/client/wait/wait.h"

#define REFUSAL "Batch job submission failed"

struct settings {
    struct job_draft draft; /* first, for the tables that fill it */
    const char *wrapped;
    bool only_tests;
};

static const struct option_def options[] = {
    { NULL, "--wrap", "COMMAND", value_text, offsetof(struct settings, wrapped),
      "run this with /bin/sh, in place of a script" },
    { NULL, "--test-only", NULL, value_on, offsetof(struct settings, only_tests),
      "only say when it would start" },
    { 0 },
};

/* `path` is "-" for standard input. */
static int load_script(struct session *session, const char *path, struct buf *text)
{
    struct error *err = &session->err;
    if (user_file_read(path, MAX_SCRIPT_BYTES, text, err) < 0)
        return error_prefix(err, "Unable to open file %.200s", path);
    if (text_normalize(text, err) < 0)
        return error_prefix(err, "%s", user_file_name(path));

    const char *start = text_skip_blanks(buf_text(text));
    if (!*start)
        return error_set(err, "Batch script is empty!");
    if (!text_after(start, "#!"))
        return error_set(err, "%s:1: a batch script must begin with a line such as #!/bin/bash",
                         user_file_name(path));
    return 0;
}

static int describe_script(struct session *session, struct settings *settings,
                           const struct words *operands)
{
    struct job_draft *draft = &settings->draft;
    struct pool *pool = &session->pool;
    const char *name = settings->wrapped ? "wrap" : "sbatch";
    if (settings->wrapped)
        draft->payload.script = pool_printf(pool, "#!/bin/sh\n%s\n", settings->wrapped);

    if (operands->count) {
        const char *directory = present_directory(pool, &session->err);
        if (!directory)
            return -1;
        name = basename(operands->items[0]);
        draft->slurm.terms.script = path_join(pool, directory, operands->items[0]);
        draft->payload.argv = (struct words){ operands->items + 1, operands->count - 1 };
    }
    draft->spec.name = draft->spec.name ? draft->spec.name : name;
    return 0;
}

/* The command line wins over the variables, and they over the script. Returns an exit code. */
static int read_job(struct session *session, struct settings *settings)
{
    struct settings typed = { 0 };
    struct words operands = { 0 };
    if (command_parse(session, &typed, &session->args, &operands) < 0)
        return submission_refuse_options(session);
    if (typed.wrapped && operands.count)
        return error_set(&session->err, "Script arguments not permitted with --wrap option");

    const char *path = operands.count ? operands.items[0] : "-";
    struct buf text = { 0 };
    int code = typed.wrapped ? 0 : load_script(session, path, &text);
    if (!code && !typed.wrapped &&
        script_read(&settings->draft, FOR_SBATCH, user_file_name(path), &text, &session->pool,
                    &session->err) < 0)
        code = submission_refuse_options(session);
    buf_free(&text);

    if (!code && submission_read_options(session, &settings->draft, "SBATCH", &(struct words){ 0 },
                                         &(struct option_list){ 0 }) < 0)
        code = submission_refuse_options(session);
    return code ? code : describe_script(session, settings, &operands);
}

static int rehearse(struct session *session, struct request *request)
{
    struct cluster *cluster = &session->cluster;
    struct submitter submitter = { .cluster = cluster };
    struct view view = { 0 };
    const struct job *job =
        cluster_open(cluster) < 0 || view_load(&view, cluster, VIEW_ALL, NULL) < 0
            ? NULL
            : submit_rehearse(&submitter, &view, request);
    if (job) {
        const char *start = slurm_moment(
            estimate_start(&view, job, &(int64_t){ WORK_OF_AN_ANSWER }).start, &session->pool);
        complain_bare("sbatch: Job %" PRId64 " to start at %s using %" PRId64
                      " processors in partition %s",
                      job->submission->id, start ? start : "Unknown", request->spec.shape.slots,
                      request->spec.shape.queue);
    }
    view_free(&view);
    session_release_warnings(session);
    return job ? 0 : submission_refuse(session, "allocation failure");
}

static void announce(struct session *session, const struct job_draft *draft, int64_t id)
{
    const char *cluster = draft->lsf.clusters ? session->cluster.config.cluster.name : "";
    if (draft->slurm.is_parsable)
        session_say(session, "%" PRId64 "%s%s", id, *cluster ? ";" : "", cluster);
    else if (!draft->slurm.is_quiet)
        session_say(session, "Submitted batch job %" PRId64 "%s%s", id,
                    *cluster ? " on cluster " : "", cluster);
}

/* Returns the highest exit code of its jobs. */
static int await_end(struct session *session, int64_t id)
{
    struct job_wait wait;
    int result = wait_begin_submission(&wait, &session->cluster, id);
    while (!result && !(result = wait_check(&wait)))
        result = job_watch_next(&wait.watch, NEVER);

    int code = result < 0 ? -1 : 0;
    for (size_t i = 0; code >= 0 && i < wait.finished.count; i++) {
        const struct job *job = wait.finished.items[i];
        const bool was_ended = job->status->killed_by || job->status->cause;
        const int own = wait_exit_code(job, EXIT_FAILURE);
        code = (int)max64(code, own && was_ended ? EXIT_FAILURE : own);
    }
    wait_free(&wait);
    return code;
}

/* A client that merges the two streams takes the first or the last word of them for the id. */
static bool is_read_merged(void)
{
    struct stat output;
    struct stat errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           !S_ISCHR(output.st_mode) && output.st_dev == errors.st_dev &&
           output.st_ino == errors.st_ino;
}

static int run(struct session *session, void *data, const struct words *args)
{
    struct settings *settings = data;
    struct job_draft *draft = &settings->draft;
    const int code = read_job(session, settings);
    if (code)
        return code;

    struct submitter submitter = { .cluster = &session->cluster };
    struct request request;
    int64_t id = 0;
    session_hold_warnings(session);
    if (submission_prepare(session, draft, BY_SBATCH, &request) < 0)
        return submission_refuse(session, REFUSAL);
    if (settings->only_tests)
        return rehearse(session, &request);
    if (submit_send(&submitter, &request, &id) < 0)
        return submission_refuse(session, REFUSAL);

    announce(session, draft, id);
    if (session_flush(session) < 0)
        return error_prefix(&session->err, "job %" PRId64 " is submitted", id);

    /* These are about the cluster and not the job's options, so squeue tells of them too. */
    warn_if_no_pass(&session->cluster);
    if (session->held_warnings.length && !is_read_merged())
        session_release_warnings(session);
    return draft->wait ? await_end(session, id) : 0;
}

const struct command sbatch_command = {
    .name = "sbatch",
    .operands = "[FILE [ARG...]]",
    .summary = "Submit a script, as Slurm's sbatch does.",
    .details = "With no FILE it is read from standard input. Its #SBATCH lines give options.",
    .example = "sbatch -n 4 -t 2:00:00 --mem 8G fit.sh",
    .run = run,
    .options = { options, sbatch_options, SLURM_JOB_TABLES },
    .settings_size = sizeof(struct settings),
    .rule = OPERANDS_END_OPTIONS,
    .parses_itself = true,
};
