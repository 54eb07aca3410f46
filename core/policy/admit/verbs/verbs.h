/*
 * What the files that carry out a request's verb share. Only request_context.c calls into them.
 * Each applies its verb to one target, or changes nothing and says why.
 */
#ifndef WEIR_CORE_POLICY_ADMIT_VERBS_VERBS_H
#define WEIR_CORE_POLICY_ADMIT_VERBS_VERBS_H

#include "core/policy/admit/request_context.h"

/* job_verbs.c */
int request_apply_to_jobs(const struct request_context *context, const char *target,
                          struct error *err);
/* These two return false if the job has finished. */
bool request_cancel(const struct request_context *context, struct job *job);
bool request_hold(const struct request_context *context, struct job *job);

/* Some of a submission's jobs, by ascending index. The list lies in the context's pool. */
struct chosen_jobs {
    struct job **items;
    size_t count, capacity;
};

/* The jobs that exist of these indices; or all, if there is no index. */
struct chosen_jobs request_choose(const struct request_context *context,
                                  struct submission *submission, const struct indices *indices);

/* modification.c */
int request_modify(const struct request_context *context, struct submission *submission,
                   const struct indices *indices, struct error *err);
/*
 * Makes the request's changes. Those that an element can have for itself go to `chosen` alone,
 * unless that is NULL, and the rest to the whole submission.
 */
int request_change(const struct request_context *context, struct submission *submission,
                   const struct chosen_jobs *chosen, struct error *err);
int request_move(const struct request_context *context, struct submission *submission,
                 const struct indices *indices, struct error *err);

/* reruns.c */
int request_requeue(const struct request_context *context, struct submission *submission,
                    const struct indices *indices, struct error *err);
int request_retry(const struct request_context *context, struct submission *submission,
                  const struct indices *indices, struct error *err);

/* job_group_verbs.c */
int request_add_job_group(const struct request_context *context, const char *path,
                          struct error *err);
int request_remove_job_group(const struct request_context *context, const char *path,
                             struct error *err);

/* cluster_verbs.c */
int request_apply_to_cluster(const struct request_context *context, const char *target,
                             struct error *err);
/* revision.c. Applies the request's changes to a job's payload, and notes that in `changed`. */
int request_revise_payload(const struct request_context *context,
                           const struct submission *submission, struct submit_event *changed,
                           struct error *err);

/* request_context.c. Whether the sender administers the cluster, or the job's queue. */
bool request_administers(const struct request_context *context, const struct shape *shape);
/* A change is judged by the owner's rights, and not by those of whoever has the uid now. */
int request_check_owner_present(const struct request_context *context, const struct identity *owner,
                                const struct shape *shape, struct error *err);
/* "held by ann: NOTE", in the context's pool. */
const char *request_deed(const struct request_context *context, const char *deed);
void request_emit_about(const struct request_context *context, enum event_type type,
                        const struct job *job, struct job_status status);

/* Signs an event with the request's sender and note, and emits it. */
static inline void request_emit(const struct request_context *context, struct event *event)
{
    event->by = context->who->name;
    event->why = context->request->note;
    ledger_emit(context->ledger, event);
}

#endif
