#include "core/policy/derived/billing.h"

#include "core/model/hardware/hardware.h"
#include "core/model/language/gpu_request.h"

/* A GPU that may be shared counts by the memory that is reserved on it, if any is. */
static double gpus_kept(const struct bucket *bucket, const struct placed *share, bool first)
{
    const struct grant *grant = share->grant;
    double count = demand_for(demand_of(bucket, share->part, GPU_RESOURCE, first), share->slots);
    if (!grant || !grant->shared || !grant->gpu_memory)
        return count;

    const struct gpus *gpus = &host_state_inside(share->host_state)->gpus;
    double kept = 0;
    for (size_t i = 0; i < gpus->count; i++) {
        int64_t memory = max64(gpus->items[i].memory, grant->gpu_memory);
        kept += grant->gpus & GPU_BIT(i) ? (double)grant->gpu_memory / (double)memory : 0;
    }
    return kept;
}

/* What is not known of a host counts for nothing, and nothing counts for more than all of it. */
static double part_of(double kept, int64_t total)
{
    if (total <= 0)
        return 0;
    return kept < (double)total ? kept / (double)total : 1;
}

static double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Even a pod that asks for nothing takes something. This is kube-scheduler's figure for it. */
static const double LEAST_CPUS_OF_POD = 0.1;

static double cpus_kept(const struct bucket *bucket, const struct placed *share, bool first)
{
    return greater(demand_for(demand_of(bucket, share->part, "cpu", first), share->slots),
                   LEAST_CPUS_OF_POD * (double)share->slots);
}

double share_billing(const struct bucket *bucket, const struct placed *share, bool first)
{
    const struct host_state *host_state = share->host_state;
    const bool is_node = host_is_node(host_state->host);
    const double size = (double)host_state->milli_size / 1000;
    double slots =
        is_node ? cpus_kept(bucket, share, first) : (double)share_kept_slots(bucket, share);
    if (bucket->shape->exclusive)
        return is_node ? size : slots;

    double memory = demand_for(demand_of(bucket, share->part, "mem", first), share->slots);
    double dominant = part_of(memory, host_state->memory);
    if (is_node) /* It also takes only so many pods. */
        dominant = greater(dominant, part_of((double)share->slots, host_state->slots));
    if (bucket->uses_gpus)
        dominant = greater(
            dominant, part_of(gpus_kept(bucket, share, first), host_gpu_count(host_state->host)));
    return greater(slots, dominant * size);
}

struct demand billing_demand(const struct bucket *bucket, struct host_state *host_state,
                             const struct requirement_part *part)
{
    const struct placed pod = { .host_state = host_state,
                                .part = part,
                                .slots = part->group ? part_grain(part) : bucket->shape->slots };
    return (struct demand){ .each = share_billing(bucket, &pod, true) / (double)pod.slots };
}

double least_billing_on(const struct host_state *host_state)
{
    if (!host_is_node(host_state->host) || !host_state->slots)
        return 1;
    const double size = (double)host_state->milli_size / 1000;
    return part_of(greater(LEAST_CPUS_OF_POD, size / (double)host_state->slots), 1);
}

double job_billing_on(const struct job *job, const struct host *host)
{
    double billing = 0;
    for (size_t i = 0; i < job->allocation->count; i++) {
        if (job->allocation->shares[i].host != host)
            continue;
        const struct placed share = job_share(job, i);
        billing += share_billing(job_bucket(job), &share, i == 0);
    }
    return billing;
}

double host_billing(const struct host *host)
{
    double billing = 0;
    for (size_t i = 0; i < host->jobs.count; i++)
        billing += job_billing_on(host->jobs.items[i], host);
    return billing;
}

void billing_assess(const struct job *job)
{
    const struct bucket *bucket = job_bucket(job);
    double slots = 0;
    for (size_t i = 0; i < job->allocation->count; i++) {
        struct placed share = job_share(job, i);
        share.grant = share_grant(job, i);
        slots += share_billing(bucket, &share, i == 0);
    }

    job->allocation->billing = (int64_t)(slots * BILLING_UNIT + 0.5);
    bucket->scheduler->billing_changed |= job->allocation->billing != job_billing(job);
}

void billing_record(struct scheduler *scheduler)
{
    const struct state *state = scheduler->state;
    for (size_t i = 0; scheduler->billing_changed && i < state->active.count; i++) {
        const struct job *job = state->active.items[i];
        if (job->allocation->billing == job_billing(job))
            continue;

        struct event event = event_about(EVENT_BILL, job);
        event.as.status.billing = job->allocation->billing;
        ledger_emit(scheduler->ledger, &event);
    }
    scheduler->billing_changed = false;
}
