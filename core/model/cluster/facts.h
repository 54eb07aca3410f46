/*
 * What the state knows besides jobs. Each fact has a name, and an event replaces it whole, so
 * one piece of code stores, applies and carries over all of them.
 *
 * The state owns its facts, and each keeps its address until the state is freed. To change one, get
 * an event from state_restate, alter it, and emit it.
 */
#ifndef WEIR_CORE_MODEL_CLUSTER_FACTS_H
#define WEIR_CORE_MODEL_CLUSTER_FACTS_H

#include "core/base/field.h"
#include "core/model/kubernetes/kubernetes.h"

/* The first member of every fact. */
struct fact {
    const char *name;
    bool gone; /* removed: look-ups miss it, and it is not carried over */
};

#define THE_CLUSTER "cluster"

struct cluster_status {
    struct fact fact;
    bool paused;
    bool sealed; /* restored, and not yet resumed: no host may be touched */
    const char *note;
    int64_t restored_after, restored_before; /* ids between them belong to a lost future */
    int64_t next_id;                         /* no new job gets a lower one */
    int64_t oldest_epoch;                    /* nonces of earlier requests are forgotten */
    int64_t oldest_id;                       /* lower ids may have left the history */

    /* What `notify` has last been told, so that it hears of each change once. */
    const char *told_pass_host, *told_config_fault;
    bool told_disk_is_low;
};

struct queue_status {
    struct fact fact;
    bool closed, inactive;
    const char *note;
};

/* What an agent has found inside its host. */
struct hardware {
    const char *layout;  /* see layout.h; "none" if it cannot be found; NULL until it has looked */
    const char *gpus;    /* see gpus.h; NULL until it has looked */
    const char *cgroups; /* "v1 memory cpuset"; "none" */
    const char *trouble; /* why some of it is missing */

    /* Under systemd: why it has no scope of its own, and what a logout would do to its jobs. */
    const char *scope_trouble, *logout_harm, *logout_remedy;
};

/* Who has closed a host, or for what fault weir has. */
enum closure {
    CLOSED_BY_ADMINISTRATOR,
    CLOSED_FOR_FAILED_STARTS,
    CLOSED_FOR_FAILED_JOBS,
    CLOSED_FOR_HEALTH_CHECK,
    CLOSED_FOR_PROLOG,
    CLOSED_FOR_EPILOG,
    CLOSED_FOR_EXIT_RATE,
    CLOSED_FOR_FAILED_WAKE,
};

extern const char *const closure_names[];

/* The runs in a row that have failed on a host within moments: see policy/health/sickness.h. */
struct streak {
    int64_t count;
    int64_t since;   /* when the first of them started */
    int64_t slowest; /* in seconds */
    int64_t job;     /* the id of the last; and when it failed */
    int64_t last;
    int64_t barred_until;    /* so long the host takes no job of that one's owner */
    int64_t acquitted_until; /* so long failures of that one's siblings are not counted */
};

/* A host on demand goes round these in order: see policy/health/power.h. */
enum power_state {
    POWER_ON,
    POWER_STOPPING, /* its power_down is due, or running */
    POWER_OFF,
    POWER_STARTING, /* its power_up is due, or running */
    POWER_BOOTING,  /* that has succeeded, and its agent has yet to answer */
};

struct power {
    enum power_state state;
    int64_t since;        /* when its sleep or its wake was decided; a command's report names it */
    int64_t ordered_at;   /* when the command for that was started; 0 while it is due */
    int64_t idle_since;   /* while it is on, and nothing keeps it so; else 0 */
    int64_t wake_seconds; /* that its last wake took */
    bool is_wanted;       /* an administrator has asked for it to be woken */
    const char *failure;  /* of its last wake or sleep */
};

struct host_status {
    struct fact fact;
    const char *group; /* for a pod or node that a section has found */
    const char *incarnation;
    const char *machine; /* that its agent is on, if that has been reached as a local one */
    int64_t cpus, memory;
    struct hardware hardware;
    bool closed;
    enum closure closure; /* while it is closed, or on probation */
    const char *note;
    int64_t closed_at; /* if weir has closed it */
    int64_t opened_at; /* when weir last opened it */
    int64_t relapses;  /* closings that came soon after weir had opened it, in a row */
    bool on_probation; /* weir has opened it, and no job has done well there since */
    struct streak streak;
    int64_t exits, exits_since;  /* failed runs, for its exit_rate */
    const char *indices;         /* that it has reported while it had a load_script */
    bool told_closed, told_lost; /* what `notify` has last been told */
    const char *unreachable;     /* the transport's own words */
    const char *dir_trouble;     /* why its directory can take no new run */
    bool unreconciled;           /* it has not answered since a restore */
    bool awaited;                /* and has not been waived either, so no job starts anywhere */
    int64_t failed_starts;       /* in a row, by its own fault */
    int64_t failed_uid;          /* only records of format 1 have it, and nothing reads it */
    struct node_status node;
    struct power power;
};

struct reservation {
    struct fact fact;
    const char *users; /* see names.h */
    const char *hosts; /* "node1:4 node2:2" */
    int64_t begin, end;
    const char *window;   /* if it recurs */
    int64_t memory, gpus; /* on each host; with 0, the same part of them as of its slots */
    bool maintenance;     /* other jobs are gone from its slots when it begins */
};

/* See job_groups.h for its name. */
struct job_group {
    struct fact fact;
    int64_t uid;
    int64_t limit; /* of its running jobs; 0 for none */
    bool for_all;  /* an administrator set it, so it binds everybody's jobs */
};

/* Named for a user of whom no job is taken or started. */
struct user_block {
    struct fact fact;
    const char *note;
};

/* Named by uid. */
struct user_status {
    struct fact fact;
    int64_t endings;                /* the number of the last end of a job of theirs */
    int64_t spell_failures;         /* format 1 has it, and nothing uses it */
    int64_t last_run, previous_run; /* seconds, to predict the next */
    const char *lookup_failure;     /* why the user database does not say who this is */
    const char *holder; /* the uid's name, or its number if it has none, while it has jobs of a
                           user with another name */
};

/* What finished jobs have used, as it stood at `as_of`. */
struct usage {
    struct fact fact;
    const char *user, *unix_groups, *queue, *group, *project, *namespace, *service_class;
    int64_t cpu_ms, gpu_ms;
    int64_t run_ms; /* times the slots that each job was billed for */
    int64_t as_of;
};

/* Named "UID KEY": the submission that a --key stands for. */
struct job_key {
    struct fact fact;
    int64_t id, made;
    const char *user; /* who had the uid then; NULL in format 1 */
};

/*
 * What a bare `wait` last answered for: its user's jobs whose `ending` is at least `first`, and
 * below `next`. It is named "UID", or "UID JOB" for the waits that run inside that job.
 */
struct wait_answer {
    struct fact fact;
    int64_t id; /* of that job; 0 outside jobs */
    int64_t first, next;
};

/* Named for a project: what it has used since its period began. See accounts.h. */
struct project_account {
    struct fact fact;
    int64_t from;   /* when the period began */
    int64_t origin; /* when the account was opened */

    /* What is used by a time is this, and each charged job's rate times the time since `origin`. */
    int64_t slot_ms, gpu_ms;
};

/* A request that has been dealt with, so that a replay of it does nothing. */
struct receipt {
    int64_t nonce, epoch;
    int64_t uid;
    const char *verb, *targets;
    const char *refusal;
};

extern const struct field hardware_fields[], cluster_status_fields[], queue_status_fields[],
    host_status_fields[], reservation_fields[], job_group_fields[], user_block_fields[],
    user_status_fields[], usage_fields[], job_key_fields[], wait_answer_fields[],
    project_account_fields[], receipt_fields[];

/* What is left of usage after `elapsed` seconds, if it falls to a tenth in `tenth_life`. */
double usage_decay(int64_t elapsed, int64_t tenth_life);

#endif
