/*
 * The state of one run, which its supervisor holds from the fork to the result. The supervisor's
 * parts share it, and each includes only those that stand below it here:
 *
 *     supervisor.h      the life of a run, from its claim to its result
 *     pod.h, steps.h    run one step after another
 *     watch.h           the loop that waits for a step, and carries out orders
 *     usage.h           samples the job, and holds it to its limits
 *     job_signals.h     passes on users' signals
 *     ending.h          the signals that end a job, and their spacing
 *     job_processes.h   lists, signals and reaps the job's processes
 *     wakeups.h         the signals for which a supervisor waits
 *
 * Whatever a run allocates lies in its pool, and lasts until the supervisor exits.
 */
#ifndef WEIR_CORE_HOST_SUPERVISOR_RUN_H
#define WEIR_CORE_HOST_SUPERVISOR_RUN_H

#include "core/host/around/scratch.h"
#include "core/host/around/tenancy.h"
#include "core/host/claims/claims.h"
#include "core/host/confine/ceilings.h"
#include "core/host/confine/confine.h"
#include "core/host/confine/procs.h"
#include "core/host/gang/runner_link.h"
#include "core/host/staging/stage.h"
#include "core/host/supervisor/job_signals.h"
#include "core/host/systemd/shelter.h"

/* A file that has been made for the job, and is made again if it is removed. */
struct given_file {
    const char *path, *content;
    size_t length;
};

/* Times are on clock_ms, unless it says otherwise. */
struct run {
    struct claims *claims;
    const struct cgroups *cgroup_homes;
    const struct shelter *shelter;
    struct run_key key;
    const struct start *start; /* staging replaces it with one whose paths are in the sandbox */
    struct pool pool;
    struct result result;
    struct notice notice;
    int64_t started; /* on the wall clock */

    /* What the host has made for the job. */
    struct words variables; /* that every step gets */
    VEC(struct given_file) files;
    int64_t restorations; /* how often one of those has been made again */
    struct scratch scratch;
    struct tenancy tenancy;
    VEC(int) former_claims; /* descriptors of its claim's removed files, the oldest first */
    struct stage stage;
    struct confinement confinement;
    struct runner_link runner_link;

    /* Its processes. */
    pid_t group;                  /* of the present step; 0 before the first */
    struct processes processes;   /* as they were last listed */
    int64_t command_began;        /* 0 until the job's own command has been started */
    bool after_job;               /* the command is over, and only a new order counts */
    bool awaits_client;           /* the step to come is the command of an interactive job */
    const char *attached_key;     /* of the last `weir attach` that was given a console */
    VEC(pid_t) attached_consoles; /* all that were opened for that command */

    /* Its limits, and what it has used. */
    struct run_limits limits;
    int64_t began, deadline;
    int64_t others_prologs; /* what its run limit leaves out for them, in milliseconds */
    int64_t suspended_at, suspended_for; /* suspended_at is 0 while it runs */
    int64_t excused_at, excused_for; /* the same, for suspension that its run limit leaves out */
    int64_t next_stop;               /* when it is stopped again, while it is excused */
    int64_t next_sample, next_refresh;
    int64_t lease_heard; /* the latest that it has seen, in case that is removed */
    struct observed observed;
    int64_t gpus_seen;   /* when the last reading of its GPUs that it knows of was taken */
    int64_t most_mapped; /* see memory.h */

    /* Its orders and signals. */
    int32_t serial; /* of the last order that was carried out */
    enum cause ordered_cause;
    struct job_signals signals;
    int64_t spared_until; /* what a signal leaves of the command may run on until then */
    bool warned;

    /* Its ending. */
    bool ending;
    int last_signal;
    int64_t next_signal_at;
};

/* Makes one of the run's files, for its owner to read. Returns its path, or NULL if it fails. */
const char *run_give_file(struct run *run, const char *kind, const struct buf *content,
                          struct error *err);

/* Makes those again that have gone. What fails now is left to the next call. */
void run_restore_files(struct run *run);

/* Tells the task runner, if there is one, whether the run is suspended, and the rest of `word`. */
void run_tell_runner(const struct run *run, struct gang_message word);

/* These return when its run limit will end it, and when that or its deadline will; or NEVER. */
int64_t run_limit_time(const struct run *run);
int64_t run_end_time(const struct run *run);

/* Returns the seconds that the job has to act on a signal. */
int64_t run_grace(const struct run *run);

#endif
