/*
 * Suspended jobs and their slots: when such a job gives them up, how they are kept for it once it
 * could run again, and how it gets them back. All but hold_for_suspended need MODE_DISPATCH.
 */
#ifndef WEIR_CORE_POLICY_SCHEDULE_RUNNING_RESUME_H
#define WEIR_CORE_POLICY_SCHEDULE_RUNNING_RESUME_H

#include "core/policy/derived/bucket.h"

/* While other jobs wait, takes the slots of those that have been suspended for too long. */
void suspended_give_up_slots(struct scheduler *scheduler);

/* Lays the holds of all the jobs that await their slots. Call it as a round begins. */
void hold_for_suspended(struct scheduler *scheduler);

/* Resumes those of the queue's jobs whose slots are to be had again, oldest first. */
void suspended_resume(struct scheduler *scheduler, const struct queue_state *queue_state);

#endif
