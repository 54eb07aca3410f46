/*
 * The cluster's configuration as it stands at one moment. weir.conf(5) explains each member.
 *
 * conf/build makes it, and config_free frees it with all that it points to. It does not change in
 * between: when a file or the time calls for another, a new one is built.
 */
#ifndef WEIR_CORE_MODEL_CLUSTER_CONFIG_H
#define WEIR_CORE_MODEL_CLUSTER_CONFIG_H

#include "core/base/text/text.h"
#include "core/model/cluster/transports.h"
#include "core/model/hardware/network.h"
#include "core/model/job/gang.h"
#include "core/model/language/exit_codes.h"
#include "core/model/language/requirement.h"
#include "core/model/language/time/calendar.h"
#include "core/model/language/time/window.h"

#define UNLIMITED INT64_MAX

/* "[default] maximum"; 0 where absent. */
struct bounded {
    int64_t preset, most;
};

struct slot_range {
    int64_t least, preset, most;
};

/* A name with a number: "[gold,9]" in a list of shares, "low+2" in a list of queues. */
struct weight {
    const char *name;
    double amount;
    bool percent;
};

struct weights {
    const char *text;
    struct weight *items;
    size_t count, capacity;
};

/* "r1m = 0.8/2.5". Memory is in MB. */
struct threshold {
    const char *index;
    bool has_schedule, has_stop;
    double schedule, stop;
};

struct thresholds {
    struct threshold *items;
    size_t count, capacity;
};

/* Negative where a queue leaves it to the cluster. */
struct share_factors {
    double cpu_time, run_time, run_job, committed_run_time, gpu_run_time;
};

struct ageing {
    int64_t increment, period;
};

struct cluster_conf {
    const char *name;
    const char *timezone;
    bool kick;
    struct words pass_hosts; /* that may run the passes, by name */
    int64_t takeover_after;
    struct words default_queues;
    const char *default_project, *default_application;
    struct words administrators, system_users;
    int64_t min_uid;
    int64_t max_pending_jobs, max_array_size;
    int64_t clean_period, history_period, journal_size;
    int64_t terminate_interval, max_grace_period;
    struct port_range channel_ports;
    int64_t keepalive_interval, keepalive_timeout, gang_timeout;
    int64_t connect_timeout, host_timeout, max_connections;
    bool close_sick_hosts;
    int64_t exit_rate_duration, host_retry_interval;
    struct words notify;
    int64_t notify_timeout;
    int64_t max_user_priority;
    struct words priority_users; /* empty: all */
    struct ageing ageing;
    bool newest_name_only;
    int64_t orphan_grace; /* negative: never */
    struct share_factors factors;
    int64_t usage_tenth_life;
    bool count_finished_run_time;
    bool reserve_per_task;
    const char *lsf_unit; /* see value_unit */
    bool unit_covers_tmp, parse_script;
    bool consistent_exit_code, short_host_lists; /* of bjobs */
    const char *bjobs_format;
    bool lsf_events; /* the pass writes lsb.events */
    const char *hook_directory, *mail_program;
    struct words mandatory_hooks;
    const char *gpu; /* under every request for GPUs */
    int64_t backfill_depth;
    int64_t lend_after, keep_suspended_slots;
    struct network_conf network;
};

enum run_as { RUN_AS_SUBMITTER, RUN_AS_AGENT };
enum sharing { SHARING_UNSTATED, SHARING_YES, SHARING_NO };

/* A host's own resource: "bigmem", "scratch=500" or "rack_name=r1". */
struct host_resource {
    const char *name;
    const char *value; /* NULL for a plain flag */
    bool exclusive;    /* "!bigmem": only for jobs that ask for it */
};

struct host_resources {
    struct host_resource *items;
    size_t count, capacity;
};

/* What is declared to be inside a host; zero or NULL where that is left to its agent to find. */
struct hardware_conf {
    int64_t boards, sockets, cores, threads; /* each within the one before */
    const char *layout;                      /* see layout.h */
    int64_t layout_cpus;
    const char *gpus; /* see gpus.h */
    bool cgroups, cpu_quota;
};

/* How a host is switched on and off. It is a host on demand if it has `up`. */
struct power_conf {
    struct words up, down;
    int64_t idle_time; /* NEVER if it is not put to sleep for being idle */
    int64_t timeout;   /* of a wake, and of `down` */
};

/* One host; or, with a selector, the pattern for the pods that it finds. */
struct host_conf {
    const char *name;
    struct words groups; /* the sections that name it, directly or not */
    struct words names;  /* while it stands for a section */
    size_t position;     /* among the named hosts, from 1 */
    int64_t weight;
    enum transport via;
    bool is_pass_host;    /* it is local while it runs the passes, and now is reached by ssh */
    bool via_is_set;      /* if not, a Kubernetes node of this name is taken to be the host */
    const char *hostname; /* that ssh connects to, where it is not the name */
    const char *agent;
    struct words ssh, kubectl;
    const char *user;
    const char *context, *namespace, *container, *selector;
    struct words pod_claims, pod_secrets, pod_tolerations; /* see pod_extras.h */
    const char *host_dir;
    const char *scratch_dir; /* NULL for the host_dir */
    struct words prolog, epilog;
    int64_t prolog_timeout; /* for each of the two */
    const char *address;
    enum run_as run_as;
    enum sharing shared_fs;
    struct words container_runtime, container_options;
    int64_t slots, memory; /* negative: as detected */
    int64_t user_slots;
    struct hardware_conf hardware;
    struct host_resources resources;
    struct words load_script;
    struct words health_check;
    int64_t health_interval, health_timeout;
    int64_t exit_rate; /* jobs that may fail within the cluster's exit_rate_duration */
    struct power_conf power;
    struct thresholds thresholds;
    struct windows dispatch_window;
};

struct job_controls {
    const char *suspend, *resume, *terminate; /* a signal's name or a command */
};

/* What a queue and an application profile can both say about their jobs. */
struct profile {
    struct bounded run_limit, cpu_limit, memory_limit;
    struct slot_range slots;
    int64_t estimate;
    const char *resources;
    const char *gpu;
    const char *pre_exec, *post_exec, *starter;
    struct exit_codes requeue_codes, success_codes;
    int64_t max_requeues;
    int64_t warning_signal, warning_time;
    struct job_controls controls;
    bool rerunnable;
};

struct preemption {
    const char *text;
    bool preemptive, preemptable;
    struct weights victims, preemptors; /* empty: every queue of lower, or higher, priority */
};

enum backfill { BACKFILL_EASY, BACKFILL_SMART, BACKFILL_NONE, BACKFILL_GREEDY, BACKFILL_STRICT };
/* Whom a job may preempt, by their priority beside its own. */
enum preemption_rule { PREEMPT_NONE, PREEMPT_LOWER, PREEMPT_LOWER_OR_NEWER, PREEMPT_ANY };
enum share_by { SHARE_BY_USER, SHARE_BY_PROJECT, SHARE_BY_NAMESPACE };

struct fairshare {
    enum share_by by;
    struct weights shares; /* empty: first come, first served */
};

enum queue_activity { QUEUE_ACTIVE, QUEUE_INACTIVE, QUEUE_DRAINED };

enum interactive_rule { INTERACTIVE_TOO, INTERACTIVE_NEVER, INTERACTIVE_ONLY };

/* What is reserved for a job that asks for no memory. */
struct default_memory {
    int64_t bytes;
    enum { FOR_EACH_HOST, FOR_EACH_SLOT, FOR_EACH_GPU } basis;
};

struct queue_conf {
    const char *name, *description;
    enum queue_activity state;
    int64_t priority, nice;
    struct words users, hosts, administrators; /* empty users or hosts: all */
    struct words priority_users;               /* empty: all its users */
    struct words aliases;                      /* NAMESPACE/NAME */
    struct words namespaces;                   /* empty: all */
    struct words projects;                     /* empty: all */
    int64_t slot_limit, user_slot_limit, host_slot_limit;
    double cpu_slot_limit; /* 0: none */
    enum interactive_rule interactive;
    bool exclusive, always_exclusive, exclusive_units;
    const char *exclusive_type; /* the coarsest for cu[excl]; NULL for the usual one */
    int64_t max_hosts;          /* of one job; 0 for any number */
    struct default_memory default_memory;
    struct profile profile;
    int32_t terminate_when; /* of enum suspension */
    struct thresholds thresholds;
    const struct expression *stop_condition, *resume_condition;
    struct fairshare fairshare;
    struct words fairshare_queues;
    struct share_factors factors;
    struct preemption preemption;
    enum preemption_rule preempt_within;
    enum backfill backfill;
    int64_t starvation_time;
    int64_t preempt_delay; /* 0: the cluster's terminate_interval */
    struct windows run_window, dispatch_window;
    bool ignore_deadline;
    int64_t lease;
};

struct application_conf {
    const char *name, *description;
    struct profile profile;
};

struct priority_class_conf {
    const char *name, *description;
    int64_t value;
};

struct group_conf {
    const char *name;
    struct words members;
    struct weights shares; /* empty: its members share equally */
};

/* What a project is charged for, and can have a budget of. */
enum budget_kind { BUDGET_SLOTS, BUDGET_GPUS, BUDGET_KINDS };

struct project_conf {
    const char *name, *description;
    struct words members;         /* empty: all */
    double budgets[BUDGET_KINDS]; /* slot-hours and GPU-hours in each period; negative: none */
    enum recurrence period;
    struct date start;
};

/* Named for a user, a group, each member of a group ("eng@"), or "default". */
struct user_conf {
    const char *name;
    int64_t slot_limit, max_pending_jobs;
};

enum consumer {
    BY_USER,
    BY_QUEUE,
    BY_HOST,
    BY_PROJECT,
    BY_APPLICATION,
    BY_JOB_GROUP,
    CONSUMER_KINDS,
};

struct consumers {
    struct words names; /* empty: all */
    bool each;          /* one allowance for each, not one between them */
};

struct limit_conf {
    const char *name;
    struct consumers consumers[CONSUMER_KINDS];
    const struct expression *select; /* narrows its hosts; may be NULL */
    int64_t slots, jobs;
    struct weight memory; /* bytes, or a percentage of each host's; negative: none */
    double slots_per_cpu; /* 0: none */
    struct weights resources;
};

enum resource_kind { KIND_NUMERIC, KIND_BOOLEAN, KIND_STRING };
enum reserve_method { METHOD_USUAL, METHOD_PER_JOB, METHOD_PER_HOST, METHOD_PER_TASK };

struct resource_conf {
    const char *name, *description;
    enum resource_kind kind;
    double total;       /* negative unless it is one pool, shared by `hosts` */
    struct words hosts; /* empty: all */
    bool increasing, release;
    enum reserve_method method;
};

enum goal_kind { GOAL_GUARANTEE, GOAL_VELOCITY, GOAL_THROUGHPUT, GOAL_DEADLINE };

struct goal {
    enum goal_kind kind;
    int64_t number;
    struct windows window;
};

struct goals {
    const char *text;
    struct goal *items;
    size_t count, capacity;
};

struct access_control {
    const char *text;
    struct words queues, users, projects, applications, groups; /* empty: all */
};

struct service_class_conf {
    const char *name, *description;
    int64_t priority;
    struct goals goals;
    struct access_control access;
    bool auto_attach, compulsory;
    enum preemption_rule reclaim; /* borrowers, while it stays within its guarantee */
    int64_t outbid_up_to; /* borrowers of lower priority, up to this one, though it borrows too */
};

struct loans {
    const char *text;
    struct words queues; /* empty: nothing is lent */
    int64_t duration;    /* 0: any */
    struct weight retain;
    bool close_on_demand, reclaim;
};

enum guarantee_unit { GUARANTEE_SLOTS };

struct guarantee_conf {
    const char *name, *description;
    enum guarantee_unit unit;
    const char *resource; /* "slots", "mem" in MB, or any other */
    double total;         /* a quota that binds only its classes; negative: the hosts' slots */
    struct weights lending;
    struct words hosts;
    const struct expression *select;
    struct weights distribution;
    struct loans loans;
};

/* Each kind of section has its own structure, whose first member is its name. */
enum section_kind {
    SECTION_CLUSTER,
    SECTION_HOSTS,
    SECTION_QUEUE,
    SECTION_APPLICATION,
    SECTION_GROUP,
    SECTION_USER,
    SECTION_PROJECT,
    SECTION_LIMIT,
    SECTION_RESOURCE,
    SECTION_SERVICE_CLASS,
    SECTION_GUARANTEE,
    SECTION_PRIORITY_CLASS,
    SECTION_SWITCH,
    SECTION_BLOCK,
    SECTION_COMPUTE_UNIT,
    SECTION_KINDS,
};

struct sections {
    VEC(void *) all; /* in the order of the files */
    struct map by_name;
};

/* What the configuration cannot say, because it is a property of the spool. */
struct site_facts {
    const char *host; /* where passes run: the host that `local` means */
    int64_t owner;
    bool shared;
};

struct config {
    struct pool pool;
    struct site_facts spool;
    struct cluster_conf cluster;
    struct sections sections[SECTION_KINDS];
    struct sections hosts; /* a struct host_conf for each named host */
    struct network network;
    struct words warnings; /* each with its file and line */
    int64_t next_change;   /* when a time-based part comes or goes; else NEVER */
};

void config_free(struct config *config);

/* The structure of this section; NULL if there is none, or `name` is NULL. */
void *config_find(const struct config *config, enum section_kind kind, const char *name);
void sections_add(struct sections *sections, void *section);
/* Fails with "no such queue 'x'; did you mean...". */
int config_refuse_name(const struct config *config, enum section_kind kind, const char *name,
                       struct error *err);
extern const char *const section_names[];

/*
 * Lists such as "all ~bob", of names, groups and patterns with `*`. An empty list means all.
 * A NULL name is matched only by "all". In a list of users, "none" matches nobody.
 */
bool list_is_none(const struct words *list);
bool list_has_name(const struct words *list, const char *name);
bool list_has_user(const struct config *config, const struct words *list, const char *user,
                   const char *unix_groups);
/* Whether a user is `name`, or a member of the configured or Unix group of that name. */
bool user_is(const struct config *config, const char *name, const char *user,
             const char *unix_groups);
/* Negative if the list leaves the host out; else its preference, as in "big+2 others". */
int64_t list_host_preference(const struct words *list, const char *name,
                             const struct host_conf *conf);

/* The queue that a job of this namespace means by `name`: an alias comes first. Or NULL. */
const struct queue_conf *queue_called(const struct config *config, const char *name,
                                      const char *namespace);
/* Whether both its run window and its dispatch window are open; and when that next changes. */
bool queue_in_window(const struct queue_conf *queue, int64_t when);
int64_t queue_next_window_change(const struct queue_conf *queue, int64_t when);

/* Whether the section finds its hosts, as pods or as nodes, and is the pattern for them. */
bool section_finds_hosts(const struct host_conf *section);
bool host_conf_may_run_passes(const struct config *config, const struct host_conf *host);
bool config_has_kubernetes(const struct config *config);

const struct weight *weights_find(const struct weights *weights, const char *name);
/* 0 if its processors are not declared. */
int64_t hardware_conf_cpus(const struct hardware_conf *hardware);
const struct host_resource *host_conf_resource(const struct host_conf *conf, const char *name);

#endif
