#include "core/policy/derived/bucket.h"

#include "core/policy/derived/scheduler_state.h"

struct pile *amended_pile(const struct job *job)
{
    const struct lane *lane = job->submission->waiting->pile->key.lane;
    return idmap_get(&lane->sample->scheduler->pile_by_amendment, (intptr_t)job_spec(job));
}

struct job *pile_first(const struct pile *pile)
{
    const struct waiting *first = heap_first(&pile->ready);
    return first ? &first->submission->jobs[first->next] : NULL;
}

struct job *bucket_first(const struct bucket *bucket)
{
    return pile_first(bucket->pile);
}

int64_t public_class_priority(const struct bucket *bucket)
{
    return bucket->may_overtake ? bucket->class_priority : min64(bucket->class_priority, 0);
}

bool bucket_outranks(const struct bucket *preemptor, const struct job *victim,
                     enum preemption_rule rule)
{
    const struct bucket *theirs = job_bucket(victim);
    int order = compare64(preemptor->class_priority, theirs->class_priority);
    if (!text_equal(preemptor->shape->user, theirs->shape->user))
        order = compare64(public_class_priority(preemptor), public_class_priority(theirs));

    if (rule == PREEMPT_LOWER_OR_NEWER && !order && bucket_first(preemptor))
        order = submission_compare_places(victim->submission, bucket_first(preemptor)->submission);
    return rule == PREEMPT_ANY || (rule != PREEMPT_NONE && order > 0);
}

/* The result never falls as time passes, and stays the same until its own time comes. */
int64_t expected_end(const struct job *job, int64_t now)
{
    const struct bucket *bucket = job_bucket(job);
    const struct job_status *status = job->status;
    if (job_is_ending(job))
        return now + 1;

    int64_t end = job_counted_from(job) + bucket->bound;
    /* An estimate that has been overrun says nothing any more. */
    const bool is_stopped = job_clock_is_stopped(job) || job->allocation->yielded;
    if (!bucket->bound || is_stopped || (end <= now && !bucket->terms.run_limit))
        end = UNKNOWN_END + status->started;
    if (bucket->shape->deadline)
        end = min64(end, bucket->shape->deadline);
    return max64(end, now + 1);
}

struct class_use *service_class_named(const struct scheduler *scheduler, const char *name)
{
    for (size_t i = 0; name && i < scheduler->classes.count; i++)
        if (text_equal(scheduler->classes.items[i]->conf->name, name))
            return scheduler->classes.items[i];
    return NULL;
}
