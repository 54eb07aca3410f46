#include "spool/client/wait/orphans.h"

#include <unistd.h>

#include "core/policy/admit/dependencies/conditions.h"
#include "spool/store/cache/index.h"

/* Of an array whose elements are paired with another's, only the first that waits is judged. */
static const struct job *first_dependent(const struct job_watch *job_watch,
                                         const struct submission *submission)
{
    bool awaited = job_watch->ids ? idmap_get(job_watch->ids, submission->id) != NULL
                                  : submission->common->shape.uid == getuid();
    if (!awaited || !submission->admission.depends || submission->common->end_if_orphaned)
        return NULL;
    for (size_t i = 0; i < submission->count; i++)
        if (submission->jobs[i].status->state == JOB_PEND)
            return &submission->jobs[i];
    return NULL;
}

static bool is_orphan(const struct state *state, const struct job *job)
{
    struct pool pool = { 0 };
    const struct submission *submission = job->submission;
    const struct dependency *dependency =
        dependency_parse(submission->admission.depends, &pool, &(struct error){ 0 });
    struct verdict verdict = { 0 };
    if (dependency)
        verdict = condition_judge(state, dependency, pairing_of(job));
    pool_free(&pool);
    return verdict.settled && !verdict.holds;
}

const struct job *orphans_find(const struct job_watch *job_watch)
{
    VEC(const struct job *) dependents = { 0 };
    struct idmap targets = { 0 };
    for (size_t i = 0; i < job_watch->state.submissions.count; i++) {
        const struct job *job = first_dependent(job_watch, job_watch->state.submissions.items[i]);
        if (job)
            vec_push(&dependents, job);
        if (job && job_watch->ids)
            condition_targets(job->submission->admission.depends, &targets);
    }

    struct state others;
    state_init(&others);
    bool known = dependents.count &&
                 (!job_watch->ids || index_look_up(&job_watch->cluster->spool, &targets, &others,
                                                   NULL, &(struct error){ 0 }) == 0);
    const struct job *orphan = NULL;
    for (size_t i = 0; known && !orphan && i < dependents.count; i++)
        if (is_orphan(job_watch->ids ? &others : &job_watch->state, dependents.items[i]))
            orphan = dependents.items[i];

    state_free(&others);
    idmap_free(&targets);
    vec_free(&dependents);
    return orphan;
}
