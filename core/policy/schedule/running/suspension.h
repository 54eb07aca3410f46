/*
 * Suspends and resumes jobs, with what JOB_CONTROLS and TERMINATE_WHEN make of that, and enforces
 * run windows. All but the first two of these functions emit events, and need MODE_DISPATCH.
 */
#ifndef WEIR_CORE_POLICY_SCHEDULE_RUNNING_SUSPENSION_H
#define WEIR_CORE_POLICY_SCHEDULE_RUNNING_SUSPENSION_H

#include "core/policy/derived/bucket.h"

/* Whether the job is ended, and perhaps requeued, where another would be suspended. */
bool suspension_ends_job(const struct job *job, enum suspension cause);

/* The words for its victim's status. `victim` may be NULL. */
const char *preemption_reason(const struct job *preemptor, const struct job *victim,
                              struct pool *pool);

void suspend_job(struct scheduler *scheduler, struct job *job, enum suspension cause,
                 const char *reason);
/*
 * Warns a job, ends it after its grace time, and requeues it unless it has asked never to be rerun.
 * Only so are its memory and its GPUs freed.
 */
void evict_job(struct scheduler *scheduler, struct job *job, const char *reason);
void resume_job(struct scheduler *scheduler, struct job *job, enum suspension cause);

/* Suspends and resumes jobs as their run windows and advance reservations close and open. */
void windows_enforce(struct scheduler *scheduler);

#endif
