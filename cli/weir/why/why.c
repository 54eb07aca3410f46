#include "cli/weir/why/why.h"

#include <inttypes.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/session.h"
#include "cli/weir/why/advice.h"
#include "cli/weir/why/retry_advice.h"
#include "cli/weir/why/spread.h"
#include "core/base/bounds.h"
#include "core/codec/json.h"
#include "core/host/staging/sandbox.h"
#include "core/model/hardware/grant.h"
#include "core/model/job/terms.h"
#include "core/policy/admit/feasible.h"
#include "core/policy/simulate/simulation.h"
#include "spool/client/attributes/job_progress.h"
#include "spool/client/forecast.h"
#include "spool/client/job_memory.h"
#include "spool/client/job_payload.h"
#include "spool/client/select.h"

enum { SHOWN_LINES = 5 };

struct account {
    const char *reason;
    struct words details;
    int64_t start; /* expected; NEVER if it cannot be told */
    bool is_rough;
    struct advices advices;
    struct words last_lines; /* of a failed job's output */
    struct retry_advice retry;
};

static const char *phrase_time(int64_t when, int64_t now, struct pool *pool)
{
    if (when <= now)
        return "at the next pass";
    return pool_printf(pool, "at %s, in %s", label_time(when).text,
                       label_duration(when - now).text);
}

static const char *phrase_rough_start(int64_t when, int64_t now, struct pool *pool)
{
    if (when == NEVER)
        return "Its start cannot be told: the queue is too deep to play out.";
    return pool_printf(pool, "Expected start, roughly: %s. The queue is too deep to play out.",
                       when > now ? phrase_time(when, now, pool) : "as soon as there is room");
}

static const char *why_no_start(struct view *view, const struct job *job, struct pool *pool)
{
    struct error err;
    if (check_feasible(&view->state, &view->cluster->config, job_spec(job), view->cluster->now,
                       &(struct words){ 0 }, pool, &err) < 0)
        return pool_printf(pool, "As the cluster is now, %s.", err.text);

    for (size_t i = 0; i < view->state.active.count; i++) {
        const struct job *running = view->state.active.items[i];
        if (expected_run(&view->cluster->config, running, view->cluster->now).seconds == NEVER)
            return pool_printf(pool,
                               "Its start cannot be told: job %s, for one, has no run limit (-W) "
                               "or estimate (-We).",
                               job_label(running).text);
    }
    return "Its start cannot be told: it depends on somebody acting, or on jobs of unknown length.";
}

static void account_for_tasks(const struct job *job, struct account *account, struct pool *pool)
{
    const struct words counts = job_task_counts(job, pool);
    struct words phrases = { 0 };
    for (size_t i = 0; i < counts.count; i++) {
        char *count = pool_text(pool, counts.items[i]);
        const char *phase = strsep(&count, "=");
        if (strcmp(count, "0") != 0)
            words_add(&phrases, pool, pool_printf(pool, "%s %s", count, phase));
    }
    if (phrases.count)
        words_add(&account->details, pool,
                  pool_printf(pool, "Its tasks: %s.", words_join(&phrases, pool, ", ")));
}

static void account_for_pending(struct view *view, const struct job *job, struct account *account)
{
    struct pool *pool = &view->cluster->pool;
    scheduler_explain(view_scheduler(view), job, view->cluster->now, &account->details, pool);
    if (job->status->state == JOB_PSUSP)
        return;

    /* Where passes are run by hand, the forecast holds from the next one. */
    if (view->stall.kind && view->stall.kind != STALL_NO_PASS) {
        words_add(&account->details, pool,
                  pool_printf(pool, "No start can be expected for now: %s.", view->stall.cause));
        return;
    }

    int64_t work_left = WORK_OF_AN_ANSWER;
    const struct estimate estimate = estimate_start(view, job, &work_left);
    account->start = estimate.start;
    account->is_rough = estimate.is_rough;
    if (estimate.is_rough) {
        words_add(&account->details, pool,
                  phrase_rough_start(estimate.start, view->cluster->now, pool));
        return;
    }

    words_add(&account->details, pool,
              account->start == NEVER
                  ? why_no_start(view, job, pool)
                  : pool_printf(pool, "Expected start: %s.",
                                phrase_time(account->start, view->cluster->now, pool)));
    advise(view, job, account->start, &work_left, &account->advices);
}

static void describe_grants(const struct job *job, struct words *details, struct pool *pool)
{
    for (enum granted what = GRANTED_CPUS; what <= GRANTED_GPUS; what++) {
        const struct words lists = job_granted(job, what, pool);
        if (lists.count)
            words_add(details, pool,
                      pool_printf(pool, "Its %s are %s.", what == GRANTED_CPUS ? "CPUs" : "GPUs",
                                  words_join(&lists, pool, " ")));
    }
}

static void describe_use(struct view *view, const struct job *job, struct words *details,
                         struct pool *pool)
{
    struct sample sample;
    if (!job_sample(view, job, &sample, pool))
        return;

    const int64_t asked = job_memory_asked(&view->cluster->config, job);
    words_add(details, pool,
              pool_printf(pool, "It uses %.0f%% of its %" PRId64 " slot%s, and %s of memory%s%s.",
                          100 * job_cpu_use(view, job, pool), job_slots(job),
                          plural(job_slots(job)), label_memory(sample.memory).text,
                          asked ? ", of " : "", asked ? label_memory(asked).text : ""));
}

static void account_for_active(struct view *view, const struct job *job, struct account *account)
{
    struct pool *pool = &view->cluster->pool;
    const struct words hosts = job_host_names(job, pool);
    int64_t run = job_run_time(job, view->cluster->now);
    int64_t limit = terms_of(&view->cluster->config, job_spec(job)).run_limit;

    words_add(
        &account->details, pool,
        pool_printf(
            pool, "It started at %s, after a wait of %s, with %" PRId64 " slot%s on %s.",
            label_time(job->status->started).text,
            label_duration(max64(job->status->started - job->submission->admission.submitted, 0))
                .text,
            job_slots(job), plural(job_slots(job)), words_join(&hosts, pool, ", ")));
    describe_spread(&view->cluster->config, job, &account->details, pool);
    describe_grants(job, &account->details, pool);
    words_add(&account->details, pool,
              pool_printf(pool, "It has run for %s%s%s.", label_duration(run).text,
                          limit ? ", of a limit of " : "",
                          limit ? label_duration(limit).text : ""));
    describe_use(view, job, &account->details, pool);
}

static const char *describe_memory(const struct job *job, int64_t asked, struct pool *pool)
{
    const struct label peak = label_memory(job->status->peak_memory);
    if (!asked)
        return pool_printf(pool, "Its peak memory was %s; it asked for none.", peak.text);
    return pool_printf(pool, "Its peak memory was %s: %.0f%% of the %s that it asked for.",
                       peak.text, 100 * (double)job->status->peak_memory / (double)asked,
                       label_memory(asked).text);
}

static void account_for_finished(struct view *view, const struct job *job, struct account *account)
{
    struct pool *pool = &view->cluster->pool;
    const struct job_status *status = job->status;
    if (!account->reason)
        account->reason = pool_printf(pool, "it exited with code %d", status->exit_code);
    else if (status->exited)
        words_add(&account->details, pool,
                  pool_printf(pool, "Its exit code was %d.", status->exit_code));
    if (!status->exited)
        return;

    const struct words hosts = job_host_names(job, pool);
    int64_t run = job_run_time(job, view->cluster->now);
    double cpu = (double)status->cpu_ms / SECOND_MS;
    double offered = (double)max64(run, 1) * (double)job_slots(job);

    words_add(&account->details, pool,
              pool_printf(pool, "It ran for %s on %s, and ended at %s.", label_duration(run).text,
                          words_join(&hosts, pool, ", "), label_time(status->finished).text));
    words_add(&account->details, pool,
              pool_printf(pool, "It used %.1fs of CPU time: %.0f%% of its %" PRId64 " slot%s.", cpu,
                          100 * cpu / offered, job_slots(job), plural(job_slots(job))));
    words_add(&account->details, pool,
              describe_memory(job, job_memory_asked(&view->cluster->config, job), pool));
    if (status->gpus_measured)
        words_add(&account->details, pool,
                  pool_printf(pool, "Its GPUs were busy %d%% of the time.", status->gpu_percent));
    if (status->post_failed)
        words_add(&account->details, pool, "Its post-execution command failed.");
}

static void print_json(struct session *session, const struct job *job,
                       const struct account *account)
{
    const struct item item = job_item(&session->cluster, job);
    json_t *object = json_object();
    json_t *sooner = json_array();
    json_put(object, "id", json_integer(job->submission->id));
    json_put(object, "index", json_integer_if(job_is_element(job), job->index));
    json_put(object, "item", json_text(item_text(&item, ", ", &session->pool)));
    json_put(object, "state", json_text(job_state_names[job_shown_state(job)]));
    json_put(object, "reason", json_text(account->reason));
    json_put(object, "details", json_words(&account->details));
    json_put(object, "expected_start", json_integer_if(account->start != NEVER, account->start));
    json_put(object, "expected_start_is_rough", json_boolean(account->is_rough));

    for (size_t i = 0; i < account->advices.count; i++) {
        json_t *advice = json_object();
        json_put(advice, "option", json_text(account->advices.items[i].option));
        json_put(advice, "expected_start", json_integer(account->advices.items[i].start));
        json_push(sooner, advice);
    }

    json_put(object, "sooner", sooner);
    json_put(object, "last_lines", json_words(&account->last_lines));
    json_put(object, "retry", json_text(account->retry.command));
    json_emit(object, &session->out);
}

void why_print(struct session *session, struct view *view, const struct job *job,
               const char *subject, bool json)
{
    struct account account = { view_reason(view, job, &session->pool), .start = NEVER };
    if (job_is_pending(job))
        account_for_pending(view, job, &account);
    else if (job_is_active(job))
        account_for_active(view, job, &account);
    else
        account_for_finished(view, job, &account);

    if (job->status->state == JOB_EXIT) {
        account.last_lines = logs_last_lines(view->cluster, job, SHOWN_LINES);
        account.retry = advise_retry(view, job);
    }

    account_for_tasks(job, &account, &view->cluster->pool);
    if (job->status->kept)
        words_add(&account.details, &session->pool,
                  sandbox_phrase(job->status->kept, &session->pool));
    if (json) {
        print_json(session, job, &account);
        return;
    }

    session_say(session, "%s%s%s.", subject, account.reason ? ": " : "",
                account.reason ? account.reason : "");
    for (size_t i = 0; i < account.details.count; i++)
        session_say(session, "  %s", account.details.items[i]);

    if (account.last_lines.count)
        session_say(session, "  Its output ends:");
    for (size_t i = 0; i < account.last_lines.count; i++)
        session_say(session, "    | %s", account.last_lines.items[i]);
    if (account.retry.sentence)
        session_say(session, "  %s", account.retry.sentence);
    if (account.retry.for_array)
        session_say(session, "  %s", account.retry.for_array);

    for (size_t i = 0; i < account.advices.count; i++)
        session_say(
            session, "  With %s it would start %s.", account.advices.items[i].option,
            phrase_time(account.advices.items[i].start, session->cluster.now, &session->pool));
}

static int explain(struct session *session, struct view *view, const struct selection *selection,
                   bool json)
{
    struct job_list chosen = { 0 };
    for (size_t i = 0; i < selection->refs.count; i++) {
        struct job_list jobs = { 0 };
        if (jobs_named(&session->cluster, &view->state, &selection->refs.items[i], &jobs) < 0)
            return -1;
        job_list_fold_arrays(&jobs);
        pool_push(&session->pool, &chosen, jobs.items[0]);
    }

    buf_add_text(&session->out, json ? "[\n" : "");
    for (size_t i = 0; i < chosen.count; i++) {
        const struct job *job = chosen.items[i];
        if (i)
            buf_add_text(&session->out, json ? ",\n" : "\n");
        why_print(session, view, job,
                  pool_printf(&session->pool, "Job %s is %s",
                              job_title(&session->cluster, job, &session->pool),
                              job_state_names[job_shown_state(job)]),
                  json);
    }

    buf_add_text(&session->out, json ? "\n]\n" : "");
    view_kick(view);
    return 0;
}

static int run(struct session *session, void *json, const struct words *operands)
{
    struct selection selection = { 0 };
    if (!operands->count)
        return usage_error(session, "name a job");
    if (selection_parse(&selection, &session->cluster, operands) < 0)
        return usage_error(session, "%s", session->err.text);

    struct view view = { 0 };
    bool failed = cluster_open(&session->cluster) < 0 ||
                  view_load(&view, &session->cluster, VIEW_FORECAST, &selection.ids) < 0 ||
                  explain(session, &view, &selection, *(bool *)json) < 0;

    view_free(&view);
    selection_free(&selection);
    return failed ? -1 : 0;
}

static const struct option_def options[] = {
    { NULL, "--json", NULL, value_on, 0, "an array of objects" },
    { 0 },
};

const struct command why_command = {
    .name = "why",
    .operands = "ID...",
    .summary = "Say what holds a job and when it should start, or why it ended.",
    .example = "weir why 12",
    .run = run,
    .options = { options },
    .settings_size = sizeof(bool),
};
