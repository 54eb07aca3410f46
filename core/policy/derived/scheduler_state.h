/*
 * What the scheduler knows. Everything in this folder is derived from the cluster's state and the
 * configuration, and is kept in step by observing the state. None of it is ever recorded.
 *
 * To ask "what if?", the policy takes jobs' charges off the sums, tries a placement, and puts the
 * charges back. Backfill, preemption and the start itself therefore all judge by the same code.
 *
 * schedule/scheduler.c builds this structure and frees it. Its pool owns every host state, queue
 * state and bucket, so none of them outlives a rebuild.
 */
#ifndef WEIR_CORE_POLICY_DERIVED_SCHEDULER_STATE_H
#define WEIR_CORE_POLICY_DERIVED_SCHEDULER_STATE_H

#include "core/model/cluster/host.h"
#include "core/model/hardware/hardware.h"
#include "core/policy/derived/pending_reason.h"

/* Runs of unknown length are taken to end after this time, in the order in which they began. */
#define UNKNOWN_END (INT64_C(1) << 50)

enum scheduler_mode {
    MODE_EXPLAIN,     /* It finds why jobs wait, and decides nothing. It rests in this mode. */
    MODE_DISPATCH,    /* It decides, and emits its decisions to the ledger. */
    MODE_FEASIBILITY, /* It judges what could ever run on idle hosts, not what can run now. */
};

/* What stops a job before any host is asked; or OBSTACLE_HOSTS, if the hosts refused it. */
struct obstacle {
    enum obstacle_kind kind;
    enum limit_kind limit;        /* where a limit that is the obstacle was set */
    int64_t until;                /* when it goes by itself; 0 if that is not known */
    bool yields_to_preemption;    /* preempting other jobs could remove it */
    bool is_for_any_size;         /* it stops every job of the lane */
    const struct rule_kind *rule; /* the rule that raised it, and can word it; or NULL */
    const void *subject;          /* for that rule's own use */
    const struct host *host;      /* for OBSTACLE_RESTORE and OBSTACLE_WAKING */
    const struct job *job;        /* for OBSTACLE_STRICT_ORDER */
};

/* What a job may take of the slots that are held for others: see rules/holds/lending.h. */
enum loan { LOAN_NONE, LOAN_SHORT, LOAN_OPEN };

/* The hosts that were chosen for one job. */
struct placement {
    int32_t choice; /* which alternative of its requirement they meet */
    enum loan loan; /* that they were chosen with */
    VEC(struct placed) shares;
};

struct scheduler {
    struct state *state;
    const struct config *config;
    struct pool pool;
    enum scheduler_mode mode;
    const struct ledger *ledger; /* only in MODE_DISPATCH */
    bool is_brief;               /* see scheduler_be_brief */
    int64_t work; /* counts the questions to hosts and the like, as a measure of time spent */

    /* Hosts, queues and accounts. */
    VEC(struct host_state *) host_states;
    VEC(struct queue_state *) queue_states; /* highest priority first */
    struct queue_state *no_queue;           /* for the jobs whose queue is gone */
    VEC(struct class_use *) classes;        /* highest priority first */
    VEC(struct share_node *) nodes;         /* of all fairshare trees */
    struct idmap usage_seen;
    struct layout_cache layouts;
    struct map grants; /* by their text */
    struct vacancies *vacancies;
    struct releases *releases;

    /* Scheduling rules: see rules/rule.h. */
    struct rule_set *rules;
    void **rule_data;
    bool starts_may_free_capacity; /* a rule keeps capacity for jobs until they start */

    /* Jobs. */
    VEC(struct lane *) lanes;
    struct map piles; /* the latest, by their keys */
    struct idmap lane_by_shape, lane_by_spec, pile_by_amendment, refused_sizes;
    struct idmap watchers; /* from a job's id to the first condition that names it */
    VEC(struct waiting *) stale, timed;
    int64_t next_timer;

    /* Sums that let a round skip work. */
    int64_t free_slots;         /* on all hosts, usable or not */
    double least_billing;       /* of one job: less than 1 only where there are nodes */
    int64_t least_host_slots;   /* of the hosts that have any */
    int64_t suspended;          /* jobs */
    int64_t borrowers;          /* active jobs that have lenders */
    int64_t resizable;          /* active jobs that can grow and shrink */
    int64_t lapsing;            /* active jobs whose reservations lapse */
    int64_t lapsed_at;          /* the time as of which the sums hold those reservations */
    int64_t least_pod_priority; /* of any bucket; never more than 0 */
    bool hosts_have_thresholds;
    bool has_hosts_on_demand; /* or some that were, and have yet to be put right */
    bool has_unmet_hosts;     /* some of those had never answered when the sums were made */
    bool awaits_hardware;     /* a job has asked for devices that some agent has yet to look for */
    bool billing_changed;     /* for some active job, since it was last recorded */
    bool outdated;            /* something that the sums are built on has changed */

    /* The round being made. */
    int64_t round, now;
    struct obstacle obstacle; /* to every job */
    int64_t started, turns;
    int64_t turns_in_order; /* a later one was taken after the round, because somebody asked */
    int64_t job_changes;    /* counts the events about jobs */
    int64_t changes;        /* counts all that could alter what the hosts answer: see note_change */
    bool newly_ready;       /* a job became ready where the round may already have looked */
    bool explained;         /* the buckets hold the reasons as of `now` */
    int64_t wording_effort; /* spent on those: see schedule/reasons.h */
    struct outlook outlook;
    VEC(struct candidate) candidates;
    struct placement placement;
    VEC(const struct bucket *) preemptors;      /* those that wait for victims to end */
    VEC(struct foreseen_share) foreseen_shares; /* see schedule/waking.h */
};

/* Asks for another pass at that time, unless one is due sooner. */
void wake_by(struct scheduler *scheduler, int64_t when);

/* Notes that the hosts may no longer give the answers that lanes remember. */
void note_change(struct scheduler *scheduler, bool may_free_capacity);

#endif
