/*
 * Asks all the rules at once, and keeps the sums of slots. It knows no rule by name.
 *
 * Call rules_set_up before anything else here, and rules_free before the scheduler's pool goes. A
 * charge must be taken off with the same arguments that put it on, but for the sign.
 */
#ifndef WEIR_CORE_POLICY_RULES_RULE_SET_H
#define WEIR_CORE_POLICY_RULES_RULE_SET_H

#include "core/policy/rules/rule.h"

void rules_set_up(struct scheduler *scheduler, const struct rule_kind *const kinds[RULE_COUNT]);
void rules_free(struct scheduler *scheduler);

/* These call the member of the same name in every rule: see struct rule_kind. */
int rules_check(const struct bucket *bucket, struct error *err);
void rules_attach(struct bucket *bucket);
void rules_begin_round(struct scheduler *scheduler);
/* Returns the first obstacle that preemption cannot remove; or else the first. */
struct obstacle rules_obstacle(struct bucket *bucket);

/* Whether the host would take the part at all. The result has a refusal, or else a preference. */
struct capacity rules_admit(const struct trial *trial, struct host_state *host_state,
                            const struct requirement_part *part);
/* How many slots of the part fit on a host that admits it. */
struct capacity rules_capacity(const struct trial *trial, struct host_state *host_state,
                               const struct requirement_part *part, bool first);

void charge_share(const struct bucket *bucket, const struct placed *share, bool first,
                  enum holding holding, int64_t sign);
/* Charges every share of an active job. */
void charge_job(const struct job *job, enum holding holding, int64_t sign);
enum holding holding_of(const struct job *job);
/* Takes an active job off the sums to ask "what if?", or puts it back. */
void lift_job(const struct job *job, bool lifted);
/* The same, but it takes off only what the job would give up if it were preempted. */
void yield_job(const struct job *job, bool yielded);

#endif
