#include "core/policy/rules/pods/disruptions.h"

#include <string.h>

#include "core/policy/derived/host_state.h"

/* One word of a node's `guarded`. */
struct guarded_pod {
    const struct job *job; /* NULL if it is gone */
    int64_t allowed;
    const char *budget;
    size_t length;
};

/* Takes the next word off `*rest`. Returns false after the last. */
static bool next_guarded(const struct state *state, const char **rest, struct guarded_pod *pod)
{
    int64_t numbers[3];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *end = NULL;
        numbers[i] = *rest ? strtoll(*rest, &end, 10) : 0;
        if (!end || *end != ':')
            return false;
        *rest = end + 1;
    }

    *pod = (struct guarded_pod){ .job = state_job(state, numbers[0], (int32_t)numbers[1]),
                                 .allowed = numbers[2],
                                 .budget = *rest,
                                 .length = strcspn(*rest, " ") };
    *rest += pod->length;
    return true;
}

static bool is_overdrawn(const struct job *victim, const struct guarded_pod *own)
{
    const struct scheduler *scheduler = job_bucket(victim)->scheduler;
    int64_t disrupted = 0;
    for (size_t i = 0; own->allowed && i < scheduler->host_states.count; i++) {
        const char *rest = scheduler->host_states.items[i]->host->status.node.guarded;
        for (struct guarded_pod pod; next_guarded(scheduler->state, &rest, &pod);)
            disrupted += pod.job && pod.job->allocation &&
                         (pod.job == victim || pod.job->allocation->lifted) &&
                         pod.length == own->length && !memcmp(pod.budget, own->budget, own->length);
    }
    return !own->allowed || disrupted > own->allowed;
}

bool disruption_is_forbidden(const struct job *victim)
{
    const struct state *state = job_bucket(victim)->scheduler->state;
    for (size_t i = 0; i < victim->allocation->count; i++) {
        const char *rest = victim->allocation->shares[i].host->status.node.guarded;
        for (struct guarded_pod pod; next_guarded(state, &rest, &pod);)
            if (pod.job == victim && is_overdrawn(victim, &pod))
                return true;
    }
    return false;
}
