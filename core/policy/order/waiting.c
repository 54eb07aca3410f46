#include "core/policy/order/waiting.h"

#include <inttypes.h>
#include <string.h>

#include "core/policy/admit/dependencies/verdict.h"
#include "core/policy/admit/ownership.h"
#include "core/policy/admit/retries.h"
#include "core/policy/admit/stop.h"
#include "core/policy/order/lanes.h"
#include "core/policy/order/watchers.h"

static void mark_stale(struct scheduler *scheduler, struct waiting *waiting)
{
    if (!waiting->stale)
        vec_push(&scheduler->stale, waiting);
    waiting->stale = true;
}

/* Finds the pile and parses the dependency anew, where the submission has changed them. */
static void derive(struct scheduler *scheduler, struct waiting *waiting)
{
    const struct submission *submission = waiting->submission;
    if (waiting->particulars != submission->particulars) {
        struct spec_loan loan;
        const struct spec *spec = spec_borrow(&loan, submission);
        waiting->particulars = submission->particulars;
        waiting->pile = pile_of(scheduler, spec, submission->common);
        waiting->has_dependency = spec->dependency != NULL;
        spec_give_back(&loan);
    }
    if (waiting->depends == submission->admission.depends)
        return;

    struct error checked_already;
    waiting->depends = submission->admission.depends;
    struct dependency *dependency =
        waiting->depends ? dependency_parse(waiting->depends, &scheduler->pool, &checked_already)
                         : NULL;
    waiting->watch = dependency ? watch_new(scheduler, waiting, dependency) : NULL;
}

/* Has the job looked at when its submission is next refreshed. */
static void reopen(struct waiting *waiting, const struct job *job)
{
    const uint32_t position = (uint32_t)pairing_of(job).position;
    const bool none_is_open = waiting->first_open >= waiting->end_of_open;
    if (none_is_open || position < waiting->first_open)
        waiting->first_open = position;
    if (none_is_open || position >= waiting->end_of_open)
        waiting->end_of_open = position + 1;
}

static void tell_watchers(struct scheduler *scheduler, const struct job *job)
{
    for (struct watcher *watcher = idmap_get(&scheduler->watchers, job->submission->id); watcher;
         watcher = watcher->next_on_target) {
        const struct job *paired = watch_note_change(watcher, job);
        if (paired)
            reopen(watcher->watch->waiting, paired);
        mark_stale(scheduler, watcher->watch->waiting);
    }
}

void waiting_follow(struct scheduler *scheduler, struct job *job)
{
    struct submission *submission = job->submission;
    if (!submission->waiting) {
        submission->waiting = pool_alloc(&scheduler->pool, sizeof *submission->waiting);
        submission->waiting->submission = submission;
    }

    struct waiting *waiting = submission->waiting;
    const struct spec *amended = job->status->amendment.spec;
    derive(scheduler, waiting);
    if (amended && !amended_pile(job))
        idmap_put(&scheduler->pile_by_amendment, (intptr_t)amended,
                  pile_of(scheduler, amended, NULL));
    if (job_is_active(job))
        (void)pile_bucket(job_pile(job)); /* where job_bucket will look */

    if (job->status->state == JOB_PEND)
        reopen(waiting, job);
    mark_stale(scheduler, waiting);
    tell_watchers(scheduler, job);
}

void waiting_withdraw(struct waiting *waiting)
{
    struct pile *pile = waiting->ready_in;
    if (!pile)
        return;

    waiting->ready_in = NULL;
    waiting->withdrawn = true;
    pile_remove(pile, waiting);
    if (pile->key.lane->sample->class)
        pile->key.lane->sample->class->ready--;
}

/* Makes the submission stale at that time. */
static void set_timer(struct scheduler *scheduler, struct waiting *waiting, int64_t when)
{
    waiting->wake = min64(waiting->wake, when);
    scheduler->next_timer = min64(scheduler->next_timer, when);
    if (!waiting->timed)
        pool_push(&scheduler->pool, &scheduler->timed, waiting);
    waiting->timed = true;
}

static bool has_open_host(const struct bucket *bucket)
{
    const struct state *state = bucket->scheduler->state;
    for (size_t i = 0; bucket->terms.queue && i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        if (host->conf && host_slots(host) && !host->status.closed && !host->status.unreachable &&
            list_has_host(&bucket->hosts, host) && list_has_host(&bucket->terms.queue->hosts, host))
            return true;
    }
    return false;
}

/* A job that must avoid some hosts, or would rather, has for now a shape of its own. */
static struct pile *pile_for(struct scheduler *scheduler, const struct job *job)
{
    const struct job_status *status = job->status;
    if (status->shun || status->avoid)
        (void)pile_bucket(job_pile(job)); /* where job_bucket will look */
    if (status->shun) {
        struct pool pool = { 0 };
        struct pile *elsewhere = pile_avoiding(
            scheduler, job_spec(job),
            pool_printf(&pool, "%s %s", status->shun, status->avoid ? status->avoid : ""));
        pool_free(&pool);

        /* The other hosts may close meanwhile. */
        set_timer(scheduler, job->submission->waiting, scheduler->now + MINUTE);
        if (has_open_host(pile_bucket(elsewhere)))
            return elsewhere;
    }
    return status->avoid ? pile_avoiding(scheduler, job_spec(job), status->avoid) : job_pile(job);
}

/* Puts the submission among its pile's ready ones, with this job as its next. */
static void make_ready(struct scheduler *scheduler, struct waiting *waiting, struct job *job)
{
    struct pile *pile = pile_for(scheduler, job);
    scheduler->newly_ready |= waiting->last_in != pile;
    waiting->last_in = pile;
    waiting->next = (uint32_t)(job - waiting->submission->jobs);
    waiting->ready_in = pile;

    pile_add(pile, waiting);
    if (pile->key.lane->sample->class)
        pile->key.lane->sample->class->ready++;
}

static void end_pending(struct scheduler *scheduler, struct job_range jobs, enum cause cause,
                        const char *reason)
{
    if (scheduler->mode == MODE_DISPATCH)
        outcome_stop_all(scheduler->ledger, jobs,
                         (struct job_status){ .cause = cause, .reason = reason });
}

/* Moves `orphaned_at` up to the last end among this target's jobs. */
static int latest_end(struct dependency *condition, void *context, struct error *err)
{
    struct watch *watch = context;
    const struct submission *target =
        state_submission(watch->waiting->pile->key.lane->sample->scheduler->state, condition->id);
    for (size_t i = 0; target && i < target->count; i++)
        watch->orphaned_at = max64(watch->orphaned_at, target->jobs[i].status->finished);
    return 0;
}

/* The grace runs from the last end among the jobs named, so that single passes agree on it. */
static void end_orphan_in_time(struct scheduler *scheduler, struct waiting *waiting,
                               struct job_range jobs)
{
    int64_t grace =
        waiting->submission->common->end_if_orphaned ? 0 : scheduler->config->cluster.orphan_grace;
    if (grace < 0)
        return;

    struct watch *watch = waiting->watch;
    if (grace && !watch->orphaned_at)
        dependency_walk(watch->dependency, latest_end, watch, NULL);
    if (grace && scheduler->now < watch->orphaned_at + grace)
        set_timer(scheduler, waiting, watch->orphaned_at + grace);
    else
        end_pending(scheduler, jobs, CAUSE_ORPHAN, "its dependency can never be met");
}

/* Whether the dependency holds for the job. One that is unresolved does not. */
static struct verdict judge(const struct scheduler *scheduler, const struct job *job)
{
    struct waiting *waiting = job->submission->waiting;
    if (!waiting->watch)
        return (struct verdict){ .holds = !waiting->has_dependency, .settled = false };

    if (watch_catch_up(waiting->watch, scheduler->state) && waiting->watch->pairs_elements) {
        waiting->first_open = 0;
        waiting->end_of_open = job->submission->count;
    }
    return watch_verdict(waiting->watch, scheduler->state, job);
}

/* The time before which none of its jobs starts. */
static int64_t begin_of(const struct scheduler *scheduler, const struct waiting *waiting)
{
    const struct watch *watch = waiting->watch;
    return max64(waiting->submission->common->begin,
                 watch && watch->has_delay ? condition_delay(scheduler->state, watch->dependency)
                                           : 0);
}

static size_t restriction_of(const struct job *job)
{
    const struct job_status *status = job->status;
    return (status->avoid ? strlen(status->avoid) : 0) + (status->shun ? strlen(status->shun) : 0);
}

/* An element that must avoid hosts goes after those with more choice, or it could block them. */
static struct job *less_restricted(struct job *best, struct job *job)
{
    return !best || restriction_of(job) < restriction_of(best) ? job : best;
}

/* The job that may start next; or NULL. On the way it sets timers, and ends orphans. */
static struct job *find_next(struct scheduler *scheduler, struct waiting *waiting)
{
    struct submission *submission = waiting->submission;
    const bool paired = waiting->watch && waiting->watch->pairs_elements;
    const bool ends_orphans =
        submission->common->end_if_orphaned || scheduler->config->cluster.orphan_grace >= 0;
    struct verdict verdict = judge(scheduler, submission->jobs);
    if (!paired && !verdict.holds && !(verdict.settled && ends_orphans))
        return NULL;

    struct job *restricted = NULL;
    for (uint32_t i = waiting->first_open; i < waiting->end_of_open; i++) {
        struct job *job = &submission->jobs[i];
        if (paired && job->status->state == JOB_PEND)
            verdict = judge(scheduler, job);

        /* Only a change of this job or of a target can open it again. */
        if (job->status->state != JOB_PEND ||
            (!verdict.holds && !(verdict.settled && ends_orphans))) {
            waiting->first_open += i == waiting->first_open;
            continue;
        }

        /* A delay is short, so one that seems long is from before the clock stepped back. */
        int64_t longest_delay = retries_apply(job_common(job)) ? LONGEST_BACKOFF_SECONDS : MINUTE;
        bool delayed = job->status->not_before > scheduler->now &&
                       job->status->not_before <= scheduler->now + longest_delay;

        if (!verdict.holds) {
            const struct job_range orphans = jobs_alike(job, paired ? 1 : SIZE_MAX);
            i += (uint32_t)orphans.count - 1;
            end_orphan_in_time(scheduler, waiting, orphans);
        } else if (delayed) {
            set_timer(scheduler, waiting, job->status->not_before);
        } else if (restriction_of(job)) {
            restricted = less_restricted(restricted, job);
        } else {
            return job;
        }
    }
    return restricted;
}

/* Ends the submission's pending jobs if its deadline has passed, and else sets a timer for it. */
static bool is_past_deadline(struct scheduler *scheduler, struct waiting *waiting)
{
    struct submission *submission = waiting->submission;
    int64_t deadline = submission_deadline(submission);
    if (deadline > scheduler->now)
        set_timer(scheduler, waiting, deadline);
    if (!deadline || deadline > scheduler->now)
        return false;

    struct job_range alike = { 0 };
    for (size_t i = 0; i < submission->count; i += alike.count) {
        alike = jobs_alike(&submission->jobs[i], SIZE_MAX);
        if (job_is_pending(alike.first))
            end_pending(scheduler, alike, CAUSE_DEADLINE,
                        "its deadline passed before it could start");
    }
    return true;
}

static bool is_array_full(const struct submission *submission)
{
    return submission->common->array_limit &&
           submission_active(submission) >= submission->common->array_limit;
}

void waiting_refresh(struct scheduler *scheduler, struct waiting *waiting)
{
    const struct submission *submission = waiting->submission;
    if (!waiting->ready_in && !waiting->withdrawn)
        waiting->last_in = NULL;
    waiting_withdraw(waiting);
    waiting->withdrawn = false;
    waiting->wake = NEVER;

    /* A deadline also ends the jobs that are held. */
    bool has_pending = submission->in_state[JOB_PEND] || submission->in_state[JOB_PSUSP];
    if (!has_pending || is_past_deadline(scheduler, waiting))
        return;
    if (!submission->in_state[JOB_PEND] || is_array_full(submission) ||
        submission->common->kube_object.obstacle || owner_is_in_doubt(submission))
        return;

    struct job *next = find_next(scheduler, waiting);
    const int64_t begin = next ? begin_of(scheduler, waiting) : 0;
    if (begin > scheduler->now)
        set_timer(scheduler, waiting, begin);
    else if (next)
        make_ready(scheduler, waiting, next);
}

/* Makes stale the submissions whose time has come, and finds the next such time. */
static void fire_timers(struct scheduler *scheduler)
{
    size_t kept = 0;
    scheduler->next_timer = NEVER;
    for (size_t i = 0; i < scheduler->timed.count; i++) {
        struct waiting *waiting = scheduler->timed.items[i];
        waiting->timed = waiting->wake > scheduler->now && waiting->wake != NEVER;
        if (waiting->timed) {
            scheduler->timed.items[kept++] = waiting;
            scheduler->next_timer = min64(scheduler->next_timer, waiting->wake);
        } else {
            mark_stale(scheduler, waiting);
        }
    }
    scheduler->timed.count = kept;
}

void waitings_refresh(struct scheduler *scheduler)
{
    if (scheduler->now >= scheduler->next_timer || !scheduler->state->unfinished)
        fire_timers(scheduler);

    /* Ending an orphan makes its own dependents stale in turn. */
    for (size_t i = 0; i < scheduler->stale.count; i++) {
        struct waiting *waiting = scheduler->stale.items[i];
        waiting->stale = false;
        waiting_refresh(scheduler, waiting);
    }
    scheduler->stale.count = 0;
}

enum wait waiting_for(const struct scheduler *scheduler, const struct job *job)
{
    const struct submission *submission = job->submission;
    const struct spec *spec = submission->common;
    if (job->status->state == JOB_PSUSP)
        return job->status->held_because ? WAIT_OWNER : WAIT_HELD;
    if (owner_is_in_doubt(submission))
        return WAIT_OWNER;
    if (spec->kube_object.obstacle)
        return WAIT_KUBERNETES;

    const struct verdict verdict = judge(scheduler, job);
    if (!verdict.holds)
        return verdict.settled ? WAIT_ORPHANED : WAIT_DEPENDENCY;
    if (submission_deadline(submission) && submission_deadline(submission) <= scheduler->now)
        return WAIT_OVERDUE;
    if (spec->begin > scheduler->now)
        return WAIT_BEGIN;
    if (begin_of(scheduler, submission->waiting) > scheduler->now)
        return WAIT_DEPENDENCY;
    if (is_array_full(submission))
        return WAIT_ARRAY_LIMIT;
    if (job->status->not_before > scheduler->now || !submission->waiting->ready_in)
        return WAIT_RETRY;
    return WAIT_NOT;
}

const char *waiting_reason(const struct scheduler *scheduler, const struct job *job,
                           struct pool *pool)
{
    const enum wait wait = waiting_for(scheduler, job);
    if (!wait)
        return NULL;

    const struct spec *spec = job_spec(job);
    switch (wait) {
    case WAIT_HELD:
        if (job->status->restraint)
            return pool_printf(pool, "it was %s; only an administrator can release it",
                               job->status->restraint);
        return pool_printf(pool, "it is held; `weir release %" PRId64 "` lets it go",
                           job->submission->id);
    case WAIT_OWNER:
        if (job->status->held_because)
            return pool_printf(pool, "it is held: %s", job->status->held_because);
        return owner_doubt(job->submission, pool);
    case WAIT_KUBERNETES:
        return spec->kube_object.obstacle;
    case WAIT_DEPENDENCY:
        return pool_printf(pool, "its dependency is not met yet: %.200s", spec->dependency);
    case WAIT_ORPHANED:
        return pool_printf(pool, "its dependency can never be met: %.200s", spec->dependency);
    case WAIT_OVERDUE:
        return "its deadline has passed";
    case WAIT_BEGIN:
        return pool_printf(pool, "its begin time is %s", label_time(spec->begin).text);
    case WAIT_ARRAY_LIMIT:
        return pool_printf(pool, "its array is at its limit of %" PRId64 " running",
                           spec->array_limit);
    case WAIT_RETRY:
        if (job->status->failed_runs && job->status->not_before > scheduler->now)
            return pool_printf(pool, "it will be tried again in %s",
                               label_duration(job->status->not_before - scheduler->now).text);
        return "it will be tried again shortly";
    case WAIT_NOT:
        break;
    }
    return NULL;
}

void waitings_free(struct scheduler *scheduler)
{
    const struct state *state = scheduler->state;
    for (size_t i = 0; i < state->submissions.count; i++)
        state->submissions.items[i]->waiting = NULL;

    vec_free(&scheduler->stale);
    idmap_free(&scheduler->watchers);
}
