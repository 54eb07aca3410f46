#include "core/host/gang/runner_link.h"

#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/base/processes/child.h"
#include "core/base/processes/program_links.h"
#include "core/host/channel/channel.h"
#include "core/host/claims/notice.h"
#include "core/host/container/runtime.h"
#include "core/host/gang/files.h"
#include "core/host/gang/rank_starter.h"
#include "core/host/gang/variables.h"
#include "core/host/srun/step_variables.h"
#include "core/host/staging/sandbox.h"
#include "core/host/supervisor/ending.h"
#include "core/host/supervisor/job_processes.h"
#include "core/host/supervisor/run.h"
#include "core/model/job/shares.h"

enum { WORD_BYTES = 8 * KIB, MOST_WORDS_AT_ONCE = 1000, LONGEST_ADDRESS = 64 };

static const char *tools_folder(struct run *run, const char *name)
{
    return path_join(&run->pool, run->claims->path, name);
}

/* A host may have the binary alone, without its other names beside it. */
static int make_tools(const char *folder, const struct start *start, struct pool *pool,
                      struct error *err)
{
    static const char *const names[] = { "blaunch", "parallel_wrapper", NULL };
    return program_links_make(folder, start->has_steps ? slurm_program_names : names, pool, err);
}

/* Slurm's names come first, since those of a real Slurm would not know of the job. */
static const char *give_tools(struct run *run, struct error *err)
{
    struct pool *pool = &run->pool;
    const bool has_steps = run->start->has_steps;
    const char *folder = tools_folder(run, has_steps ? "slurm-bin" : "bin");
    const char *path = variable_in(&run->start->payload.environment, "PATH");
    if (make_tools(folder, run->start, pool, err) < 0)
        return NULL;

    path = path ? path : "/usr/local/bin:/usr/bin:/bin";
    if (has_steps)
        path = pool_printf(pool, "%s:%s", folder,
                           text_replace(path, pool_printf(pool, "%s:", folder), "", pool));
    else
        path = pool_printf(pool, "%s:%s", path, folder);
    words_add(&run->variables, pool, pool_printf(pool, "PATH=%s", path));
    return folder;
}

static const char *give_text(struct run *run, const char *kind, const char *text, struct error *err)
{
    struct buf content = { 0 };
    buf_add_text(&content, text);
    const char *path = run_give_file(run, kind, &content, err);
    buf_free(&content);
    return path;
}

static int prepare_alone(struct run *run, const char *tools, int64_t slots, struct error *err)
{
    struct pool *pool = &run->pool;
    struct words words = { 0 };
    const struct variables variables = { .words = &words, .pool = pool };
    const struct words *submitted = &run->start->payload.environment;

    if (run->start->has_steps) {
        variables_for_mpi_by_srun(variables, submitted);
    } else {
        const struct roster roster = roster_alone("", slots, pool);
        struct mpi_paths paths = { .blaunch = path_join(pool, tools, "blaunch") };
        paths.hydra_hosts = give_text(run, "hydra", mpi_host_file(&roster, false, pool), err);
        paths.open_mpi_hosts = give_text(run, "openmpi", mpi_host_file(&roster, true, pool), err);
        if (!paths.hydra_hosts || !paths.open_mpi_hosts)
            return -1;
        variables_for_mpi(variables, &paths, submitted);
    }

    variables_list(variables, NULL);
    words_extend(&run->variables, pool, &words);
    return 0;
}

int runner_link_prepare(struct run *run, struct error *err)
{
    const struct start *start = run->start;
    const struct job_shares *shares = shares_parse(start->hosts, &run->pool);
    int64_t slots = shares ? shares->items[0].slots : 1;
    if (!start->gang && slots == 1 && !start->has_steps)
        return 0;

    const char *tools = give_tools(run, err);
    if (!tools)
        return -1;

    struct runner_plan *plan = &run->runner_link.plan;
    plan->tools = tools;
    if (!start->gang)
        return prepare_alone(run, tools, slots, err);

    return fields_read(runner_plan_fields, plan, pool_text(&run->pool, start->gang), &run->pool,
                       err);
}

/* Every share works out the same name, and nobody without the secret can. */
static const char *link_name(const struct run *run, const char *secret, struct pool *pool)
{
    struct channel_key hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const unsigned char *)secret, strlen(secret),
                       NULL, 0);
    return pool_printf(pool, "/tmp/weir-%" PRId64 "-%.16s", run->key.id,
                       channel_key_text(&hash, pool));
}

/* What the task runner says raises SIGIO, since a supervisor waits only for signals. */
static int open_line(struct runner_link *link, struct step *step, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_sys(err, "cannot make a socket for the task runner");
    link->open = true;
    link->line = ends[0];
    step->line = ends[1];
    if (fcntl(ends[0], F_SETOWN, getpid()) < 0 || fcntl(ends[0], F_SETFL, O_ASYNC | O_NONBLOCK) < 0)
        return error_sys(err, "cannot set up the socket for the task runner");
    return 0;
}

int runner_link_open(struct run *run, struct step *step, struct error *err)
{
    struct runner_link *link = &run->runner_link;
    struct runner_plan *plan = &link->plan;
    struct pool *pool = &run->pool;
    const struct channel_key secret = channel_new_secret();
    plan->secret = plan->secret ? plan->secret : channel_key_text(&secret, pool);
    plan->link = link_name(run, plan->secret, pool);
    plan->argv = step->command;
    plan->input = run->start->task_files.input;
    plan->output = run->start->task_files.output;
    plan->error = run->start->task_files.error;
    plan->prefix = runtime_exec_prefix(run);
    plan->wanted_address = run->start->address;
    plan->ports = run->start->ports;
    plan->termination = run->start->termination;
    link->folder = sandbox_make(run->claims, run->key, run->start, &plan->folder, pool, err);
    if (link->folder < 0)
        return -1;

    struct buf text = { 0 };
    fields_write(runner_plan_fields, plan, &text);
    const char *path = run_give_file(run, "plan", &text, err);
    buf_free(&text);
    if (!path || open_line(link, step, err) < 0)
        return -1;

    /* By this name even if the owner cannot reach the binary, or it has been replaced. */
    step->command = (struct words){ 0 };
    words_split(&step->command, pool, "/proc/self/exe task-runner", " ");
    words_add(&step->command, pool, path);

    /* This lets blaunch work in an attached shell too. */
    variable_set((struct variables){ .words = &run->variables, .pool = pool }, GANG_FOLDER_VARIABLE,
                 plan->folder);
    run_tell_runner(run, (struct gang_message){ 0 });
    return 0;
}

void runner_link_restore(struct run *run)
{
    struct runner_link *link = &run->runner_link;
    struct pool pool = { 0 };
    struct error ignored;
    if (link->plan.tools)
        (void)make_tools(link->plan.tools, run->start, &pool, &ignored);

    if (link->open && link->news.whole && !runner_files_exist(link->plan.folder, &pool) &&
        sandbox_remake(link->plan.folder, run->start, &link->folder, &ignored) == 0)
        run_tell_runner(run, (struct gang_message){ .cleared = true });
    pool_free(&pool);
}

/* Some causes say that this host has failed, and only a supervisor may say that. */
static enum cause cause_from_task_runner(enum cause cause)
{
    return cause == CAUSE_LOST || cause == CAUSE_BAD_HOST || cause == CAUSE_BAD_PATH ||
                   cause == CAUSE_HOST_DIR || cause == CAUSE_PROLOG
               ? CAUSE_SILENCE
               : cause;
}

static bool read_news(struct run *run)
{
    struct runner_link *link = &run->runner_link;
    char pairs[WORD_BYTES];
    ssize_t count = recv(link->line, pairs, sizeof pairs, 0);
    if (count <= 0)
        return false;

    pool_free(&link->pool);
    link->news = (struct gang_message){ 0 };
    if (fields_read(gang_message_fields, &link->news, pool_copy(&link->pool, pairs, (size_t)count),
                    &link->pool, &(struct error){ 0 }) < 0)
        link->news = (struct gang_message){ 0 };
    link->news.cpu_ms = max64(link->news.cpu_ms, 0);
    return true;
}

static void act_on_news(struct run *run)
{
    const struct gang_message *news = &run->runner_link.news;
    run->runner_link.pid = (pid_t)news->pid; /* a console may stand between us */
    if (news->whole)
        run->others_prologs = min64(run->others_prologs, clock_ms() - run->began);
    if (news->warning)
        run_signal_job(run, (int)news->warning);
    if (news->ending && !run->ending)
        run_begin_ending(run, cause_from_task_runner(news->cause),
                         pool_intern(&run->pool, news->reason), (int)news->signal);
    /* It may have started its tasks just before it heard of the suspension. */
    if (run->suspended_at && !run->ending && !run->start->controls.suspend)
        run_signal_job(run, SIGSTOP);
}

/* The claim only grows, so notices come ever more slowly. The result has the last word. */
static int64_t post_news(struct run *run)
{
    enum { NOTICES_PER_SLOWING = 100 };
    struct runner_link *link = &run->runner_link;
    const struct gang_message *news = &link->news;
    struct notice *notice = &run->notice;
    bool first = !notice->port && news->port && news->address;
    bool counts_differ =
        link->plan.has_tasks && memcmp(&notice->phases, &news->phases, sizeof notice->phases) != 0;
    if (run->key.task || (!first && !counts_differ))
        return NEVER;
    if (clock_ms() < link->next_notice)
        return link->next_notice;

    if (first) {
        notice->address = pool_printf(&run->pool, "%.*s", LONGEST_ADDRESS, news->address);
        notice->port = news->port;
        notice->secret = link->plan.secret;
    } else {
        notice->phases = news->phases;
        link->next_notice =
            clock_ms() + (int64_t)SECOND_MS * (1 + notice->serial / NOTICES_PER_SLOWING);
    }

    notice_post(run);
    return first ? 0 : NEVER;
}

int64_t runner_link_listen(struct run *run)
{
    int heard = 0;
    if (!run->runner_link.open)
        return NEVER;
    for (; heard < MOST_WORDS_AT_ONCE && read_news(run); heard++)
        act_on_news(run);
    return heard == MOST_WORDS_AT_ONCE ? 0 : post_news(run);
}

int runner_link_close(struct run *run, int code)
{
    struct runner_link *link = &run->runner_link;
    const struct gang_message *news = &link->news;
    struct result *result = &run->result;
    run->after_job = true;
    if (!link->open)
        return code;

    runner_link_listen(run);
    file_close(&link->line);
    link->pid = 0;
    link->open = false;
    result->phases = link->plan.has_tasks ? news->phases : (struct phases){ 0 };
    if (code < 0 || run->ending)
        return news->whole ? code : -1;
    if (run->awaits_client && !news->done)
        return code; /* its console has said why */

    if (!news->done) {
        result->cause = news->whole ? CAUSE_SILENCE : CAUSE_GANG;
        result->reason = pool_printf(&run->pool, "its task runner on %s ended with code %d",
                                     link->plan.self.host, code);
    } else if (news->reason) {
        result->cause = news->cause == CAUSE_BAD_COMMAND ? news->cause : CAUSE_NONE;
        result->reason = pool_text(&run->pool, news->reason);
        result->signal = (int32_t)news->killed_by;
    }
    return news->whole ? code : -1;
}

void runner_link_clean(struct run *run)
{
    struct runner_link *link = &run->runner_link;
    const struct runner_plan *plan = &link->plan;

    /* An init container has failed, and the head would wait for this share in vain. */
    if (run->key.task && !plan->folder && !run->result.cause && !run->result.ordered)
        run->result.cause = CAUSE_PRE_EXEC;
    if (!plan->folder)
        return;

    run->result.cpu_ms += max64(link->news.departed_cpu_ms, 0);
    if (!plan->self.spare) {
        (void)unlink(plan->link); /* there is none where the directories agree */
        (void)unlink(rank_starter_path(plan->link, &run->pool)); /* nor this, without GPUs */
    }

    sandbox_remove(plan->folder, run->start);
    file_close(&link->folder);
}
