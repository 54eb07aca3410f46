#include "core/policy/schedule/running/suspension.h"

#include <signal.h>

#include "core/model/job/signal_scope.h"
#include "core/policy/admit/stop.h"
#include "core/policy/order/waiting.h"
#include "core/policy/rules/holds/lending.h"

bool suspension_ends_job(const struct job *job, enum suspension cause)
{
    const struct terms *terms = &job_bucket(job)->terms;
    return job_is_in_pods(job) || terms->suspension_requeues ||
           terms->queue->terminate_when & (int32_t)cause;
}

static enum cause cause_of_ending(enum suspension suspension)
{
    if (suspension == SUSPENDED_BY_WINDOW)
        return CAUSE_WINDOW;
    return suspension == SUSPENDED_BY_LOAD ? CAUSE_LOAD : CAUSE_PREEMPT;
}

const char *preemption_reason(const struct job *preemptor, const struct job *victim,
                              struct pool *pool)
{
    const struct label label = job_label(preemptor);
    if (victim && has_borrowed_from(victim, preemptor))
        return pool_printf(pool, "it had borrowed slots that were reserved for job %s", label.text);
    return pool_printf(pool, "preempted by job %s of queue %s", label.text,
                       job_spec(preemptor)->shape.queue);
}

void suspend_job(struct scheduler *scheduler, struct job *job, enum suspension cause,
                 const char *reason)
{
    const struct terms terms = terms_of(scheduler->config, job_spec(job));
    if (!suspension_ends_job(job, cause)) {
        struct event event = event_about(EVENT_SUSPEND, job);
        event.as.status.suspension = (int32_t)cause;
        event.as.status.reason = reason;
        ledger_emit(scheduler->ledger, &event);
        waiting_refresh(scheduler, job->submission->waiting);
        if (job_awaits_slots(job))
            hold_for_preempted(job, 0);
        return;
    }

    bool terminated = terms.queue->terminate_when & (int32_t)cause;
    outcome_stop(scheduler->ledger, job,
                 (struct job_status){
                     .cause = cause_of_ending(cause),
                     .reason = reason,
                     .requeue = !terminated || terms.rerunnable,
                     .signal = terminated ? 0 : (int32_t)terms.requeue_signal,
                 });
    waiting_refresh(scheduler, job->submission->waiting);
}

void evict_job(struct scheduler *scheduler, struct job *job, const char *reason)
{
    /* A warning that is for some of the job's processes would leave the others running. */
    int64_t warning = terms_of(scheduler->config, job_spec(job)).warning_signal;
    warning = warning == signal_number(warning) ? warning : 0;
    outcome_stop(scheduler->ledger, job,
                 (struct job_status){
                     .cause = CAUSE_PREEMPT,
                     .reason = reason,
                     .requeue = !job_spec(job)->not_rerunnable,
                     .signal = warning ? (int32_t)warning : SIGTERM,
                 });
    waiting_refresh(scheduler, job->submission->waiting);
}

void resume_job(struct scheduler *scheduler, struct job *job, enum suspension cause)
{
    struct event event = event_about(EVENT_RESUME, job);
    event.as.status.suspension = (int32_t)cause;
    ledger_emit(scheduler->ledger, &event);
    waiting_refresh(scheduler, job->submission->waiting);
}

/* Why the job may not run at this time; NULL if it may. */
static const char *closed_window(struct scheduler *scheduler, const struct job *job,
                                 struct pool *pool)
{
    const struct bucket *bucket = job_bucket(job);
    const struct windows *window = &bucket->terms.queue->run_window;
    const struct reservation *reservation = reservation_of(scheduler, bucket->shape);
    if (reservation && reservation_occurrence(reservation, scheduler->now).from > scheduler->now)
        return pool_printf(pool, "its reservation %s is not in force", reservation->fact.name);
    if (bucket->terms.queue->state == QUEUE_DRAINED)
        return "its queue is drained";
    if (windows_open(window, scheduler->now))
        return NULL;

    return pool_printf(pool, "its queue's run window is closed until %s",
                       label_time(windows_next_change(window, scheduler->now)).text);
}

/* Ends a job whose reservation is over; suspends or resumes any other as its window says. */
static void enforce_window_on(struct scheduler *scheduler, struct job *job, struct pool *pool)
{
    const char *reservation = job_bucket(job)->shape->reservation;
    if (reservation && !reservation_of(scheduler, job_bucket(job)->shape)) {
        outcome_stop(scheduler->ledger, job,
                     (struct job_status){
                         .cause = CAUSE_WINDOW,
                         .reason = pool_printf(pool, "its reservation %s ended", reservation),
                     });
        return;
    }

    const char *reason = job->status->steadfast ? NULL : closed_window(scheduler, job, pool);
    bool suspended = job->status->suspension & SUSPENDED_BY_WINDOW;
    if (reason && !suspended)
        suspend_job(scheduler, job, SUSPENDED_BY_WINDOW, reason);
    else if (!reason && suspended)
        resume_job(scheduler, job, SUSPENDED_BY_WINDOW);
}

void windows_enforce(struct scheduler *scheduler)
{
    bool any = scheduler->suspended || scheduler->state->facts[EVENT_RESERVATION].all.count;
    for (size_t i = 0; i < scheduler->queue_states.count; i++) {
        const struct queue_state *queue_state = scheduler->queue_states.items[i];
        any |= queue_state->active && queue_state->conf->state == QUEUE_DRAINED;
        if (queue_state->active && queue_state->conf->run_window.text) {
            wake_by(scheduler, windows_next_change(&queue_state->conf->run_window, scheduler->now));
            any |= !windows_open(&queue_state->conf->run_window, scheduler->now);
        }
    }

    struct pool pool = { 0 };
    for (size_t i = 0; any && i < scheduler->state->active.count; i++)
        if (!job_is_ending(scheduler->state->active.items[i]))
            enforce_window_on(scheduler, scheduler->state->active.items[i], &pool);
    pool_free(&pool);
}
