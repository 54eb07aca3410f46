#include "spool/client/logs/log_fetch.h"

#include <string.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/host/supervisor/steps/step.h"
#include "spool/client/passes/kick.h"

enum { SILENCE_MS = 30 * SECOND_MS, EXIT_MS = SECOND_MS };

/*
 * It runs inside the job. Its arguments are the file, the number of lines or "all", and -f or
 * nothing. It prints how many bytes it skips, and then the rest.
 */
static const char READER[] =
    "skip=0; : >>\"$1\" || exit; if [ \"$2\" != all ]; then size=$(wc -c <\"$1\"); "
    "skip=$((size - $(head -c \"$size\" \"$1\" | tail -n \"$2\" | wc -c))); fi; "
    "echo $skip; exec tail $3 -c +$((skip + 1)) \"$1\"";

bool log_is_away(const struct job *job)
{
    return job->status->sandbox != NULL;
}

static struct words sandbox_command(const struct job *job, struct log_choice choice,
                                    struct pool *pool)
{
    const bool has_errors =
        choice.errors && spec_error(job_spec(job), job->submission->id, job->index, pool);
    const struct words reader = step_shell_command(READER, pool);
    struct words command = { 0 };
    words_add(&command, pool, own_program(pool));
    words_add(&command, pool, "attach");
    words_add(&command, pool, pool_text(pool, job_label(job).text));
    words_extend(&command, pool, &reader);
    words_add(&command, pool, "sh");
    words_add(&command, pool,
              path_join(pool, job->status->sandbox, has_errors ? "errors" : "output"));
    words_add(&command, pool, choice.is_cut ? pool_number(pool, choice.tail) : "all");
    words_add(&command, pool, choice.follow ? "-f" : "");
    return command;
}

/* Only a pass can let the reader in, and the timer's next one may be a minute away. */
static bool has_prompt_passes(struct cluster *cluster)
{
    struct status_file status = { 0 };
    status_file_read(&cluster->spool, &status, false);
    const bool is_following = status.is_following;
    status_file_free(&status);
    return is_following || kick_is_possible(cluster) || kick_is_needless(cluster);
}

struct log_fetch *log_fetch_start(struct cluster *cluster, const struct job *job,
                                  struct log_choice choice)
{
    /* A job that runs has a reason only while its files are copied, or its host is at work. */
    if (job->status->state != JOB_RUN || job->status->reason)
        return NULL;
    if (!choice.follow && !has_prompt_passes(cluster))
        return NULL;

    struct log_fetch *fetch = xcalloc(1, sizeof *fetch);
    const struct words command = sandbox_command(job, choice, &fetch->pool);
    if (child_start(&fetch->child, &command, cluster->err) < 0) {
        fetch->failure = pool_text(&fetch->pool, cluster->err->text);
        fetch->ended_at = clock_ms();
    }
    return fetch;
}

static void take_output(struct log_fetch *fetch, struct buf *bytes)
{
    struct buf *output = &fetch->child.output;
    if (!fetch->has_answered) {
        const char *end = memchr(buf_text(output), '\n', output->length);
        if (!end)
            return;
        fetch->reached = strtoll(output->data, NULL, 10);
        buf_drop_front(output, (size_t)(end - output->data) + 1);
        fetch->has_answered = true;
    }

    fetch->reached += (off_t)output->length;
    buf_add(bytes, buf_text(output), output->length);
    buf_clear(output);
}

static void conclude(struct log_fetch *fetch)
{
    (void)child_stop(&fetch->child, EXIT_MS);
    fetch->ended_at = clock_ms();
    if (fetch->has_answered)
        return;

    const char *complaint = child_complaint(&fetch->child, &fetch->pool);
    const char *own = text_after(complaint, "weir: ");
    fetch->failure = own ? own : complaint;
    if (!*fetch->failure)
        fetch->failure = "there was no answer";
}

bool log_fetch_take(struct log_fetch *fetch, bool to_its_end, struct buf *bytes)
{
    const int64_t deadline = clock_ms() + SILENCE_MS;
    while (!fetch->ended_at) {
        const bool is_open = child_pump(&fetch->child);
        take_output(fetch, bytes);
        if (is_open && (bytes->length || !to_its_end))
            return to_its_end;
        if (!is_open || clock_ms() >= deadline ||
            child_await(&fetch->child, deadline, &(struct error){ 0 }) < 0)
            conclude(fetch);
    }
    return false;
}

void log_fetch_free(struct log_fetch *fetch)
{
    if (!fetch)
        return;
    child_free(&fetch->child);
    pool_free(&fetch->pool);
    free(fetch);
}
