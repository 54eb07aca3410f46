#include "spool/client/wait/wait.h"

#include <poll.h>
#include <unistd.h>

#include "core/policy/admit/answers.h"
#include "core/policy/admit/dependencies/conditions.h"
#include "spool/client/logs/outputs.h"
#include "spool/client/submit/dependency_warnings.h"
#include "spool/client/wait/orphans.h"

enum {
    ORPHAN_SEARCH_MS = 2 * SECOND_MS,
    ORPHAN_REST_FACTOR = 100, /* the search takes at most one part in this many of a wait's time */
};

static bool is_bare(const struct job_wait *wait)
{
    return !wait->selection->refs.count;
}

static int start(struct job_wait *wait, struct cluster *cluster)
{
    /* Where the pass ends orphans, nobody waits for one in vain. */
    const bool orphans_stay = cluster->config.cluster.orphan_grace < 0;
    wait->next_orphan_search = orphans_stay ? clock_ms() + ORPHAN_SEARCH_MS : NEVER;
    if (!is_bare(wait))
        return job_watch_start(&wait->watch, cluster, &wait->selection->ids);

    if (bare_wait_begin(&wait->bare, cluster) < 0 ||
        job_watch_start(&wait->watch, cluster, NULL) < 0)
        return -1;
    return bare_wait_join(&wait->bare, &wait->watch.state);
}

int wait_begin(struct job_wait *wait, struct cluster *cluster, const struct selection *selection)
{
    *wait = (struct job_wait){ .watch.watch = -1, .selection = selection };
    return start(wait, cluster);
}

int wait_begin_submission(struct job_wait *wait, struct cluster *cluster, int64_t id)
{
    *wait = (struct job_wait){ .watch.watch = -1, .selection = &wait->own_selection };
    pool_push(&cluster->pool, &wait->own_selection.refs, (struct job_ref){ .id = id });
    idmap_put(&wait->own_selection.ids, id, wait);
    return start(wait, cluster);
}

static int check_bare(struct job_wait *wait)
{
    wait->unfinished = answer_awaited(&wait->watch.state, getuid(), wait->bare.own_id);
    if (wait->watch.queued || wait->unfinished)
        return 0;

    bare_wait_collect(&wait->bare, &wait->watch.state, &wait->finished);
    return 1;
}

static int check_selection(struct job_wait *wait)
{
    wait->unfinished = 0;
    for (size_t i = 0; i < wait->selection->refs.count; i++) {
        const struct submission *submission =
            state_submission(&wait->watch.state, wait->selection->refs.items[i].id);
        wait->unfinished += submission ? submission_unfinished(submission) : 0;
    }
    return job_watch_finished(&wait->watch, wait->selection, &wait->finished);
}

int wait_check(struct job_wait *wait)
{
    const int finished = is_bare(wait) ? check_bare(wait) : check_selection(wait);
    if (finished > 0)
        outputs_revalidate(wait->watch.cluster, &wait->finished);
    return finished;
}

int wait_acknowledge(const struct job_wait *wait)
{
    return is_bare(wait) && wait->finished.count ? bare_wait_record(&wait->bare) : 0;
}

void wait_free(struct job_wait *wait)
{
    job_watch_free(&wait->watch);
    selection_free(&wait->own_selection);
}

const struct job *wait_find_orphan(struct job_wait *wait)
{
    const int64_t began = clock_ms();
    if (began < wait->next_orphan_search)
        return NULL;

    const struct job *orphan = orphans_find(&wait->watch);
    const int64_t ended = clock_ms();
    const int64_t rest = max64(ORPHAN_SEARCH_MS, (ended - began) * ORPHAN_REST_FACTOR);
    wait->next_orphan_search = orphan ? NEVER : ended + rest;
    return orphan;
}

const struct job *wait_first_failure(const struct job_wait *wait)
{
    for (size_t i = 0; i < wait->finished.count; i++)
        if (wait->finished.items[i]->status->state != JOB_DONE)
            return wait->finished.items[i];
    return NULL;
}

int wait_exit_code(const struct job *job, int if_never_started)
{
    const struct job_status *status = job->status;
    if (status->state == JOB_DONE)
        return 0;
    if (!status->shares)
        return if_never_started;
    return status->exit_code ? status->exit_code : EXIT_FAILURE;
}

const char *wait_resolve_condition(struct cluster *cluster, const char *condition)
{
    const struct spec spec = { .shape.uid = getuid(), .dependency = condition };
    struct idmap ids = { 0 };
    const bool by_name = condition_targets(condition, &ids);

    struct view view;
    const char *resolved = NULL;
    if (view_load(&view, cluster, by_name ? VIEW_ALL : VIEW_SOME, &ids) == 0)
        resolved = dependency_resolve_aloud(&view, &spec, 0);
    view_free(&view);
    idmap_free(&ids);
    return resolved;
}

static int watch_condition(struct job_watch *watch, const struct dependency *dependency,
                           int64_t deadline, enum condition_end *end)
{
    do {
        const struct verdict verdict =
            condition_judge(&watch->state, dependency, (struct pairing){ 0 });
        const int64_t delay = condition_delay(&watch->state, dependency) - clock_now();
        if (verdict.holds && delay > 0 && clock_ms() < deadline) {
            (void)poll(NULL, 0, clock_timeout(min64(deadline, clock_ms() + delay * SECOND_MS)));
            *end = clock_ms() < deadline ? CONDITION_HOLDS : CONDITION_TIMED_OUT;
            return 0;
        }
        if (!watch->queued && (verdict.holds || verdict.settled)) {
            *end = verdict.holds ? CONDITION_HOLDS : CONDITION_NEVER_HOLDS;
            return 0;
        }
        if (clock_ms() >= deadline) {
            *end = CONDITION_TIMED_OUT;
            return 0;
        }
    } while (job_watch_next(watch, deadline) == 0);
    return -1;
}

static void revalidate_targets(struct job_watch *watch)
{
    struct job_list jobs = { 0 };
    for (size_t i = 0; i < watch->state.submissions.count; i++) {
        struct submission *submission = watch->state.submissions.items[i];
        for (size_t j = 0; j < submission->count; j++)
            pool_push(&watch->cluster->pool, &jobs, &submission->jobs[j]);
    }
    outputs_revalidate(watch->cluster, &jobs);
}

int wait_for_condition(struct cluster *cluster, const char *resolved, int64_t deadline,
                       enum condition_end *end)
{
    const struct dependency *dependency = dependency_parse(resolved, &cluster->pool, cluster->err);
    if (!dependency)
        return -1;

    struct idmap ids = { 0 };
    struct job_watch watch;
    condition_targets(resolved, &ids);
    int result = job_watch_start(&watch, cluster, &ids);
    if (!result)
        result = watch_condition(&watch, dependency, deadline, end);
    if (!result)
        revalidate_targets(&watch);
    job_watch_free(&watch);
    idmap_free(&ids);
    return result;
}
