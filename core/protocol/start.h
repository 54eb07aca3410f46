/*
 * The message that starts one share of a job. It holds all that a host must know, so that a
 * supervisor can see the run through without the pass. spool/dispatch/start/ fills it in.
 *
 * These structures own nothing. Their texts lie in the pool of whoever built or read the message.
 */
#ifndef WEIR_CORE_PROTOCOL_START_H
#define WEIR_CORE_PROTOCOL_START_H

#include "core/model/cluster/config.h"
#include "core/model/job/gang.h"
#include "core/model/job/job.h"
#include "core/model/job/program/container.h"

/* The limits that an order may change. They are seconds and bytes, and 0 means none. */
struct run_limits {
    int64_t run, cpu, memory;
    int64_t deadline_in;
};

/* What a job's report and mail say, beyond what the host knows. */
struct report_terms {
    bool at_end, mail_begin, mail_end, mail_failure;
    bool mail_output; /* it named no file */
    const char *mail_to, *mail_program;
    const char *name, *cluster, *queue, *user, *home, *submit_host;
    int64_t submitted, memory;
    struct words success_codes;
};

/* One share's cores and GPUs. */
struct binding {
    const char *grant;        /* see grant.h; or NULL */
    const char *gpus, *uuids; /* its own, as "0,1"; and by UUID, where numbers would mislead */
    struct words denied;      /* the files of the host's other GPUs */
    bool has_amd;
    const char *grants;        /* of the whole job */
    const char *affinity_file; /* likewise, for its first share */
    int64_t cpu_quota;         /* in CPUs; 0 for none */
    int64_t reserved_memory;   /* bytes */
    bool no_cgroups;
};

/* The streams of which each task has its own: paths with %T. Rank 0's are the start's. */
struct task_files {
    const char *input, *output, *error;
    int64_t first, count; /* the ranks that read their input here */
    int64_t writers;      /* how many of all the job's ranks may have their output here */
};

/* How the host runs containers. With no command, images are not used. */
struct runtime_terms {
    struct words command, options;
    const char *image;
    const char *directory; /* within the image; NULL for the job's own */
    struct words gpus;     /* the host's indices */
};

/* How a terminal joins the job: that of an interactive job, or that of `weir attach`. */
struct console_terms {
    const char *address;             /* the host's, even if the job itself needs only loopback */
    int64_t patience;                /* seconds that a console waits for its client */
    bool keeps_output, keeps_errors; /* an interactive job's go to its files instead */
};

#define SCRATCH_VARIABLE "WEIR_SCRATCH"

/*
 * What a host does before and after a job. Its claim keeps this, in case its supervisor is killed.
 */
struct around {
    const char *scratch_dir; /* NULL for the host_dir */
    struct words prolog, epilog;
    struct words variables; /* NAME=VALUE, that tell those two of the job */
    int64_t timeout;        /* of each, in seconds */
    bool is_shared;         /* the job may have other shares here, and those two run once for all */
};

struct start {
    const char *incarnation;
    const char *hosts;
    const char *address; /* as address_own takes it */
    struct port_range ports;
    const char *gang; /* a struct runner_plan as text, if a task runner runs the command */

    int64_t uid, gid;
    const char *gids;
    bool as_agent; /* run as whoever the agent is */
    int64_t nice;

    const char *directory;
    bool directory_is_default, make_directory;
    const char *submit_dir;
    enum sharing sharing; /* whether the host has the files of the submission host */
    bool has_run_before;
    bool has_steps;                  /* it came in Slurm's way, so srun starts its tasks */
    const char *job_ad, *machine_ad; /* what HTCondor would tell its job in two files */

    const char *input, *output, *error;
    const char *output_directory; /* to be made; may be NULL */
    const char *event_log;        /* HTCondor's, for the first share; absolute */
    int64_t cluster;              /* the job's number in that */
    bool overwrite_output, overwrite_error;
    bool private_output; /* whatever the umask */
    struct task_files task_files;

    bool has_item;           /* it is of a sweep */
    struct words item_paths; /* what a sandbox gets, where the submission host has it */

    struct payload payload;
    struct runtime_terms runtime;
    struct console_terms console;
    const char *starter;
    struct words before, after; /* commands for /bin/sh */
    struct job_controls controls;
    struct around around;
    int64_t others_prologs; /* seconds for which a gang's other hosts may keep it waiting */
    const char *spec;       /* what it asks for, as text, for a spool that has lost the job */

    struct binding binding;
    struct ceilings ceilings;
    struct report_terms report;
    struct run_limits limits;

    int64_t warning_signal, warning_time;
    int64_t grace; /* between one signal and the next, when it is ended */
    struct termination termination;
    int32_t stale_orders; /* how many came before this share joined; their signals are void */
    int64_t lease;
};

extern const struct field run_limits_fields[], around_fields[], start_fields[];

#endif
