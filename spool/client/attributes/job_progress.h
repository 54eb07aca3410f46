/* How far a job has got: what it has used so far, and how long it should take in all. */
#ifndef WEIR_SPOOL_CLIENT_ATTRIBUTES_JOB_PROGRESS_H
#define WEIR_SPOOL_CLIENT_ATTRIBUTES_JOB_PROGRESS_H

#include "core/host/claims/sample.h"
#include "spool/client/view.h"

/*
 * Fills `sample` from the job's result, or from its supervisors' last samples, and returns whether
 * there was either. The list of processes lies in `pool`.
 */
bool job_sample(struct view *view, const struct job *job, struct sample *sample, struct pool *pool);
/* The part of its slots' time that a running job has used; negative if that is not known. */
double job_cpu_use(struct view *view, const struct job *job, struct pool *pool);

struct job_projection {
    int64_t run;   /* the seconds that it has run */
    int64_t whole; /* the seconds that it should run in all; 0 if it is not active or has no end */
    bool is_estimate; /* `whole` is its estimate, which it has not passed, and not its run limit */
};

struct job_projection job_projection(const struct view *view, const struct job *job);

#endif
