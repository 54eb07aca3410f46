/*
 * A hold keeps capacity on one host from other jobs for a time: for a pending job that has a
 * planned start, for a preempted job, or for an advance reservation. lending.h says when another
 * job may use that capacity meanwhile.
 *
 * Holds last for one round. The rule clears them when a round begins and lays those of the advance
 * reservations; the round adds the others as it goes. They belong to the scheduler.
 */
#ifndef WEIR_CORE_POLICY_RULES_HOLDS_HOLDS_H
#define WEIR_CORE_POLICY_RULES_HOLDS_HOLDS_H

#include "core/policy/rules/holds/reservations.h"
#include "core/policy/rules/rule.h"

struct hold {
    int64_t from, until;
    struct host_amounts kept;              /* a job's GPUs are in `grant` instead */
    const struct host_state *host_state;   /* hold_add sets this */
    const struct job *job;                 /* the job that it is for; or NULL */
    const struct reservation *reservation; /* otherwise the advance reservation that it is for */
    const struct grant *grant;             /* the cores and GPUs that it keeps; or NULL */
    const struct requirement_part *part;   /* of a planned job, for its other resources; or NULL */
    bool first;                            /* it is for that job's first share */
    int64_t lent_since;   /* if the job's start is not in sight, since when it has waited; else 0 */
    int64_t guarded_from; /* see reservation_guarded_from */

    /* What the host's jobs will still use at `from`, cached for this version of the host. */
    int64_t version;
    struct host_amounts running;
};

struct holds {
    struct hold *items;
    size_t count, capacity;
};

struct held_hosts {
    struct host_state **items;
    size_t count, capacity;
    bool lent; /* some hold has a `lent_since` */
};

void hold_add(struct host_state *host_state, struct hold hold);
/* Keeps a preempted job's slots from every job that could not have preempted it. */
void hold_for_preempted(const struct job *job, int64_t lent_since);
/* Sets `lent_since` in all the holds of a job. */
void holds_lend(struct scheduler *scheduler, const struct job *job, int64_t since);

/* These lists last until the next hold is added. */
struct holds holds_on(const struct host_state *host_state);
struct held_hosts hosts_with_holds(const struct scheduler *scheduler);

/* Narrows by what is held of a resource, of which the host has `total`. */
void holds_narrow_resource(const struct host_query *query, const char *name, double total,
                           struct capacity *capacity);

#endif
