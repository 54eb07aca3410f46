/*
 * Advance reservations: slots, memory and GPUs on named hosts, kept for named users, once or every
 * week. As a rule, this makes a job wait until its reservation is in force; holds.h keeps others
 * off. Reservations belong to the cluster's state.
 */
#ifndef WEIR_CORE_POLICY_RULES_HOLDS_RESERVATIONS_H
#define WEIR_CORE_POLICY_RULES_HOLDS_RESERVATIONS_H

#include "core/model/cluster/host.h"

struct scheduler;

struct period {
    int64_t from, until;
};

/* Some of one host. */
struct host_amounts {
    int64_t slots, memory, gpus;
    int64_t milli_cpus; /* only of a node, where a reservation's size is in CPUs: see host_size */
};

/* The one in force, or else the next. Both ends are NEVER if there will be no other. */
struct period reservation_occurrence(const struct reservation *reservation, int64_t when);
/* How many slots it has on that host. */
int64_t reservation_slots(const struct reservation *reservation, const char *host);
/* What it secures on a host of which it has these slots. */
struct host_amounts reservation_secures(const struct reservation *reservation,
                                        const struct host *host, int64_t slots);
/*
 * When an occurrence counts as near, for jobs of unknown length: a day before it begins, or halfway
 * from the last one if that is later.
 */
int64_t reservation_guarded_from(const struct reservation *reservation, int64_t begins);

/* The host's slots that no other reservation takes at any time of this one. */
int64_t reservable_slots(const struct state *state, const struct host *host,
                         const struct reservation *reservation, int64_t now);
/* Whether it can have these slots of the host, and what goes with them. */
int reservation_check_host(const struct state *state, const struct host *host,
                           const struct reservation *reservation, int64_t slots, int64_t now,
                           struct error *err);
/* Whether it is well formed, and its slots are there to be had. */
int reservation_check(const struct state *state, const struct reservation *reservation, int64_t now,
                      struct pool *pool, struct error *err);

/* The reservation that a job names; NULL if it names none, or if that is over. */
const struct reservation *reservation_of(const struct scheduler *scheduler,
                                         const struct shape *shape);

#endif
