#include "core/policy/rules/preemption.h"

#include "core/policy/rules/guarantees.h"
#include "core/policy/rules/holds/lending.h"

/* An empty list stands for every queue. */
static bool lists_queue(const struct weights *queues, const struct queue_conf *queue)
{
    return !queues->count || weights_find(queues, queue->name) || weights_find(queues, "all");
}

bool queue_may_preempt(const struct queue_conf *preemptor, const struct queue_conf *victim)
{
    if (preemptor->priority <= victim->priority)
        return false;

    return (preemptor->preemption.preemptive &&
            lists_queue(&preemptor->preemption.victims, victim)) ||
           (victim->preemption.preemptable &&
            lists_queue(&victim->preemption.preemptors, preemptor));
}

static bool pod_outranks(const struct kube_placement *preemptor,
                         const struct kube_placement *victim)
{
    return preemptor->preempts && preemptor->priority > victim->priority &&
           text_equal(preemptor->cluster, victim->cluster);
}

bool outranks(const struct bucket *preemptor, const struct job *victim)
{
    const struct bucket *theirs = job_bucket(victim);
    if (reservation_of(preemptor->scheduler, theirs->shape))
        return false;
    if (preemptor->queue_state == theirs->queue_state &&
        (bucket_outranks(preemptor, victim, preemptor->terms.queue->preempt_within) ||
         pod_outranks(&preemptor->shape->kube_placement, &theirs->shape->kube_placement)))
        return true;

    return preemptor->shape->reservation || guarantee_may_reclaim(preemptor, victim) ||
           (queue_may_preempt(preemptor->terms.queue, theirs->terms.queue) &&
            !guarantee_protects(victim));
}

bool may_preempt(const struct bucket *preemptor, const struct job *victim)
{
    return outranks(preemptor, victim) || loan_is_due(victim, bucket_first(preemptor));
}

/* Only a job that is next in line for its queue's reservation recalls its loans. */
static bool could_recall(const struct bucket *lender, const struct job *job)
{
    return !lender->queue_state->reserved && lender->terms.queue->backfill != BACKFILL_GREEDY &&
           has_loans_due(lender->scheduler, job);
}

bool could_preempt(const struct bucket *preemptor, const struct job *job)
{
    const struct kube_placement *pods = &preemptor->shape->kube_placement;
    if (pods->preempts && pods->priority > preemptor->scheduler->least_pod_priority)
        return true;

    return could_recall(preemptor, job) || preemptor->queue_state->preempts ||
           preemptor->terms.queue->preempt_within || preemptor->shape->reservation ||
           (preemptor->class && guarantees_exist(preemptor->scheduler));
}
