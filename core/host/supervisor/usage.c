#include "core/host/supervisor/usage.h"

#include <signal.h>

#include "core/host/claims/sample.h"
#include "core/host/confine/gpu_use.h"
#include "core/host/confine/memory.h"
#include "core/host/supervisor/ending.h"

enum {
    FIRST_SAMPLE_MS = 200,
    LONGEST_SAMPLE_MS = 10 * SECOND_MS,
    LIMITED_SAMPLE_MS = SECOND_MS,
    SAMPLE_COST_SHARE = 200, /* sampling may take this fraction of a CPU */
};

static void enforce_cgroup(struct run *run)
{
    const char *reason =
        confinement_memory_kill(&run->confinement, &run->result.peak_memory, &run->pool);
    if (reason)
        run_end_for_memory(run, reason);
    confinement_limit_memory(&run->confinement, run->limits.memory);
}

static void enforce_usage(struct run *run, int64_t cpu_ms, int64_t memory)
{
    const struct run_limits *limits = &run->limits;
    if (limits->memory && memory > limits->memory && !run->confinement.enforces_memory)
        run_end_for_memory(
            run, pool_printf(&run->pool, "it used %s of memory, over its limit of %s",
                             label_memory(memory).text, label_memory(limits->memory).text));
    else if (!run->ending && limits->cpu && cpu_ms >= limits->cpu * SECOND_MS)
        run_begin_ending(run, CAUSE_CPU_LIMIT,
                         pool_printf(&run->pool, "it reached its CPU limit of %s",
                                     label_duration(limits->cpu).text),
                         SIGXCPU);
}

static void enforce_ceilings(struct run *run, int64_t memory)
{
    const char *reason = NULL;
    observed_add(&run->observed, &run->start->ceilings, &run->processes, memory);
    enum cause cause =
        run->ending || run->after_job
            ? CAUSE_NONE
            : ceilings_passed(&run->start->ceilings, &run->observed, &reason, &run->pool);
    if (cause)
        run_begin_ending(run, cause, reason, 0);
}

/* A cgroup also knows the job's files in a tmpfs that no process has mapped. */
static int64_t measure_memory(struct run *run, struct memory_use use)
{
    run->most_mapped = max64(run->most_mapped, use.most_mapped);
    if (run->confinement.enforces_memory)
        return confinement_memory(&run->confinement);

    int64_t matters_from =
        min64(run->result.peak_memory, run->limits.memory ? run->limits.memory : INT64_MAX);
    if (run->processes.count > 1 && use.own > matters_from)
        return memory_in_fair_shares(&run->processes);
    return use.own;
}

/* Samples are frequent at first, for short jobs; and then rare, unless a limit depends on them. */
static int64_t next_sample_time(const struct run *run, int64_t sample_began)
{
    const int64_t now = clock_ms();
    const bool is_limited =
        run->limits.memory || run->limits.cpu || ceilings_need_samples(&run->start->ceilings);
    const int64_t longest = is_limited ? LIMITED_SAMPLE_MS : LONGEST_SAMPLE_MS;
    const int64_t by_age = min64(max64((now - run->began) / 4, FIRST_SAMPLE_MS), longest);
    const int64_t by_cost = min64((now - sample_began) * SAMPLE_COST_SHARE, 5 * longest);
    return now + max64(by_age, by_cost);
}

void usage_begin(struct run *run)
{
    run->next_sample = run->next_refresh = clock_ms() + FIRST_SAMPLE_MS;
    enforce_cgroup(run);
}

int64_t usage_sample(struct run *run)
{
    const int64_t began = clock_ms();
    if (began < run->next_sample)
        return run->next_sample;

    processes_below(&run->processes);
    struct sample sample = { .cpu_ms = processes_reaped_cpu_ms() };
    for (size_t i = 0; i < run->processes.count; i++)
        sample.cpu_ms += run->processes.items[i].cpu_ms;
    const struct memory_use use = memory_in_use(&run->processes);
    sample.memory = measure_memory(run, use);
    run->result.peak_memory = max64(run->result.peak_memory, sample.memory);

    confinement_tend(&run->confinement, &run->processes, max64(sample.memory - use.largest, 0),
                     &run->pool);
    enforce_cgroup(run);
    const int64_t own_cpu_ms = max64(sample.cpu_ms, confinement_cpu_ms(&run->confinement));
    enforce_usage(run, own_cpu_ms + run->runner_link.news.cpu_ms, sample.memory);
    enforce_ceilings(run, sample.memory);

    gpu_use_sample(run);
    sample.peak_memory = run->result.peak_memory;
    sample_publish(run->claims, run->key, sample, &run->processes);
    run->next_sample = next_sample_time(run, began);
    return run->next_sample;
}

void usage_end(struct run *run)
{
    gpu_use_sample(run);
    enforce_cgroup(run);
}
