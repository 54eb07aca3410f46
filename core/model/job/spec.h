/*
 * The one job request, whichever reader made it. The spec is public and goes into the journal;
 * the payload is private. Zero or NULL means "not asked for": see terms.h for what then applies.
 *
 * A reader fills in both and owns their texts; spec_check and payload_check then judge them. The
 * state keeps each spec packed (see packed_spec.h), and never changes it. To add a field, give it a
 * member here and a row in spec_fields.c.
 */
#ifndef WEIR_CORE_MODEL_JOB_SPEC_H
#define WEIR_CORE_MODEL_JOB_SPEC_H

#include "core/base/field.h"
#include "core/model/job/program/items.h"
#include "core/model/job/program/staging.h"
#include "core/model/job/retry.h"
#include "core/model/kubernetes/kubernetes.h"

/* All that decides whether and where a job can start. Jobs of one shape share a bucket. */
struct shape {
    int64_t uid; /* the pass sets these three from the request file's owner */
    const char *user;
    const char *unix_groups; /* see names.h */
    const char *queue;
    const char *group; /* the fairshare group to charge */
    const char *project;
    const char *namespace;
    const char *application;
    const char *service_class;
    const char *priority_class;
    const char *reservation;
    const char *job_group;
    const char *hosts;
    const char *resources; /* one -R string a line */
    const char *tasks;     /* see tasks.h */
    const char *gpu;       /* as bsub -gpu takes it */
    int64_t slots, max_slots;
    int32_t least_hosts, most_hosts;
    int64_t cores;       /* of its own, for each slot */
    bool local_memory;   /* only from the NUMA nodes of its cores */
    int64_t memory;      /* bytes on each host: reserved, and enforced */
    int64_t slot_memory; /* the same for each slot, if there is no `memory` */
    int64_t run_limit, estimate;
    int64_t deadline;
    int32_t priority;
    bool exclusive;
    bool contained;   /* its image is run, so it needs a container runtime; admission sets this */
    bool resizable;   /* it starts with its least slots, and grows and shrinks */
    bool needs_agent; /* for more than a pod could do; admission sets this */
    struct kube_placement kube_placement;
    struct pod_wishes pod_wishes;
    const char *gids; /* in a shared spool, the groups that it runs with, the primary one first */
    bool unconfirmed; /* `user` and `unix_groups` are only what its request said */
};

/* Limits that only the job's host looks at. Sizes are bytes. */
struct ceilings {
    int64_t core, data, file, stack;  /* of each process */
    int64_t swap, processes, threads; /* of the whole job */
};

/* How a job's own file says that it is to be ended. With no `signal`, the cluster's way applies. */
struct termination {
    int64_t signal;
    int64_t cancel_signal; /* instead of that, when it is cancelled; 0 for the same */
    int64_t grace;         /* seconds from the signal to KILL; with 0, KILL is all that it gets */
};

/* The file that a job's script was read from, so that a retry can read it again. */
struct script_file {
    const char *path;     /* absolute; NULL if there is none */
    const char *stamp;    /* its size and time when it was read */
    const char *directed; /* the names of the fields that its directives set */
    const char *typed;    /* and of those that a command line has set, which stand */
};

/* Where the command of a job with no task groups runs. */
enum each { EACH_NOT, EACH_SLOT, EACH_HOST };

extern const char *const each_names[];

/* -I, -Ip and -Is. */
enum interaction { IN_BATCH, BY_PIPES, BY_TERMINAL, BY_SHELL_TERMINAL };

struct spec {
    struct shape shape;
    const char *name;
    const char *array; /* "1-100:2,200" */
    int64_t array_limit;
    const char *dependency; /* as typed */
    const char *submit_host, *submit_dir;
    const char *cwd; /* if it differs from submit_dir */
    const char *input, *output, *error;
    const char *output_directory; /* under which a relative output or error lies, if not in cwd */
    const char *key;
    const char *origin;        /* "Kind/namespace/name" of the manifest that it came from */
    int64_t cluster;           /* the id of its file's first job, if that is another */
    const char *event_log;     /* HTCondor's */
    const char *element_paths; /* see elements.h */
    struct retry_rule retry;
    const char *image;
    enum interaction interaction;
    const char *requeue_codes;
    int64_t begin;
    int64_t cpu_limit;
    int64_t warning_signal, warning_time; /* see signal_scope.h */
    enum each each;
    struct ceilings ceilings;
    struct termination termination;
    const char *description, *license_project;
    const char *mail_user;
    bool mail_begin, mail_end, mail_failure;
    bool report; /* LSF's summary follows its output */
    bool overwrite_output, overwrite_error;
    bool hold;
    bool rerunnable, not_rerunnable;
    bool end_if_orphaned;
    bool is_singleton; /* admission makes it depend on its owner's unfinished jobs of its name */
    bool is_stray;     /* the journal had lost it, and only its hosts have told of it */
    struct kube_object kube_object;
    bool is_sweep; /* each element has an item: see items.h */
    bool notifies; /* its payload has a command to run when it ends */
    struct script_file script_file;
    const char *slurm; /* set if it came in Slurm's way: see slurm/slurm_terms.h */
};

struct payload {
    struct words argv; /* the command; or the script's arguments */
    const char *script;
    const char *input_copy; /* its standard input, unless the spec names a file */
    struct words environment;
    struct words own_variables;   /* the names of MACHINE_VARIABLES that it sets: see image.h */
    bool inherits_all;            /* so its environment holds more than it has asked for by name */
    struct words named_variables; /* those names, if so */
    int64_t umask;
    const char *ulimits; /* its submitter's: see ulimits.h */
    const char *pre_exec, *post_exec;
    const char *resize_command;
    const char *login_shell;
    const char *mail_program;   /* instead of the cluster's */
    bool command_line;          /* bsub's words, joined, are the script; or else its argv[0] */
    struct words programs;      /* of its task groups: see tasks.h */
    struct words stage;         /* as bsub -f takes them: "local > remote" */
    struct words containers;    /* a pod's others: see container.h */
    const char *pod_extras;     /* as JSON: see pod_extras.h */
    struct words element_words; /* see elements.h */
    bool has_blanks;            /* see blanks.h */
    struct transfer_wish transfer;
    const char *client_key; /* public, of whoever submitted an interactive job */
    bool entrypoint;        /* argv, which may be empty, goes to the image's own command */
    const char *notify_command;
    struct items items;
    struct words slurm_variables; /* NAME=VALUE, that tell such a job what it has asked for */
};

/* spec_fields.c has these tables, with a row for each member above. */
extern const struct field shape_fields[], spec_fields[], payload_fields[];
extern const struct field ceilings_fields[], termination_fields[];

/* The pool's one copy of an equal value. */
const struct spec *spec_intern(const struct spec *spec, struct pool *pool);
const struct shape *shape_intern(const struct shape *shape, struct pool *pool);

/* Refuses what could be an option of sendmail, or more than one header line. */
int mail_address_check(const char *address, struct error *err);
int job_group_check(const char *path, struct error *err);
/* Whether `path`, which may be NULL, is the job group `group` or lies under it. */
bool job_group_holds(const char *group, const char *path);

/* Ranges, syntax and sizes: all that can be checked without knowing the cluster. */
int spec_check(const struct spec *spec, struct error *err);
int payload_check(const struct payload *payload, struct error *err);

/* Replaces %J and %I, and gives back what item_fill_spec has hidden from such patterns. */
const char *spec_fill_in(const char *pattern, int64_t id, int32_t index, struct pool *pool);
/* A manifest's workingDir, if it lies in an image and not on the host. */
const char *spec_image_directory(const struct spec *spec);
bool spec_is_of_manifest(const struct spec *spec);
/* Where a job runs, and where its output goes: see job_paths.h for %H. */
const char *spec_directory(const struct spec *spec, int64_t id, int32_t index, struct pool *pool);
/* These are relative to the directory unless they are absolute. */
const char *spec_output(const struct spec *spec, int64_t id, int32_t index, struct pool *pool);
/* NULL if errors join the output, or there is no input. */
const char *spec_error(const struct spec *spec, int64_t id, int32_t index, struct pool *pool);
const char *spec_input(const struct spec *spec, int64_t id, int32_t index, struct pool *pool);

#endif
