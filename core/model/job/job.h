/*
 * A submission is what one id names. It holds one job, or one for each element of its array.
 *
 * The state owns them all, and only state_apply changes them. A job keeps its address until the
 * state is freed, but its `status` and `allocation` may be replaced by any event. The functions
 * here only read, apart from job_status_copy.
 */
#ifndef WEIR_CORE_MODEL_JOB_JOB_H
#define WEIR_CORE_MODEL_JOB_JOB_H

#include "core/model/job/amendment.h"
#include "core/model/job/packed_spec.h"
#include "core/model/job/shares.h"
#include "core/model/language/array.h"

enum job_state {
    JOB_PEND,
    JOB_PSUSP,
    JOB_RUN,
    JOB_SSUSP,
    JOB_USUSP,
    JOB_DONE,
    JOB_EXIT,
    JOB_UNKWN, /* only shown, for a job whose host cannot be reached; never recorded */
    JOB_STATES,
};

/* Why a run ended, or is being ended. */
enum cause {
    CAUSE_NONE, /* the command exited by itself */
    CAUSE_OWNER,
    CAUSE_ADMIN,
    CAUSE_FORCE_OWNER,
    CAUSE_FORCE_ADMIN,
    CAUSE_REQUEUE,
    CAUSE_RUN_LIMIT,
    CAUSE_CPU_LIMIT,
    CAUSE_MEMORY_LIMIT,
    CAUSE_DEADLINE,
    CAUSE_PREEMPT,
    CAUSE_WINDOW,
    CAUSE_LOAD,
    CAUSE_ORPHAN,
    CAUSE_REFUSED,
    CAUSE_LOST, /* its host, pod or supervisor went away */
    CAUSE_LEASE,
    CAUSE_PRE_EXEC,
    CAUSE_BAD_COMMAND,
    CAUSE_BAD_PATH,
    CAUSE_BAD_HOST, /* the host could start nothing */
    CAUSE_STAGING,  /* a file could not be copied in or out */
    CAUSE_SWAP_LIMIT,
    CAUSE_PROCESS_LIMIT,
    CAUSE_THREAD_LIMIT,
    CAUSE_SIBLINGS,     /* its array has failed too often */
    CAUSE_AS_DONE,      /* cancelled, to be recorded as DONE */
    CAUSE_SILENCE,      /* one of a gang's hosts stopped answering the others */
    CAUSE_GANG,         /* not all of its hosts got ready, so nothing ran */
    CAUSE_NO_DIRECTORY, /* one of its hosts lacks its directory, so nothing ran */
    CAUSE_HOST_DIR,     /* a host's directory had no room or was cleared, so nothing ran */
    CAUSE_BUDGET,       /* it has no run limit, and its project's budget is used up */
    CAUSE_PROLOG,       /* the prolog of one of its hosts failed, so nothing ran */
};

/* Why a job is suspended: it runs again once none is left. */
enum suspension {
    SUSPENDED_BY_USER = 1,
    SUSPENDED_BY_PREEMPTION = 2,
    SUSPENDED_BY_WINDOW = 4,
    SUSPENDED_BY_LOAD = 8,
    SUSPENDED_FOR_SLOTS = 16, /* it gave them up while it was suspended for another cause */

    SUSPENDED_WITHOUT_SLOTS = SUSPENDED_BY_PREEMPTION | SUSPENDED_FOR_SLOTS,
};

extern const char *const job_state_names[], *const cause_names[];

/* How many of its tasks are where, as its head last said. */
struct phases {
    int32_t running, succeeded, failed;
};

struct job_status {
    enum job_state state;
    int32_t attempt; /* counts its starts */
    int64_t token;   /* of this start, while it is active: see core/protocol/run_key.h */
    const struct job_shares *shares; /* where it runs, or ran; NULL if it has not started */
    int32_t gpus;            /* how many its shares have in all; worked out, and not recorded */
    int64_t billing;         /* see job_billing; 0 if that is just its slots */
    const char *incarnation; /* of the first host, when it started */
    int32_t founders;        /* of a gang: how many shares it started with */
    int32_t next_task;       /* above every task number that this attempt has used */
    struct phases phases;
    int32_t choice;      /* which alternative of its requirement it got */
    int32_t lease;       /* seconds, as its supervisor was told; 0 for none */
    const char *lenders; /* the ids of the waiting jobs whose slots it has borrowed; or NULL */
    int64_t loan_end;    /* from then on it gives way to them */
    int32_t suspension;
    int64_t started, finished;
    int64_t suspended_at, suspended_for;
    bool suspended_by_owner;     /* SUSPENDED_BY_USER is its owner's doing, in a shared spool */
    int64_t owner_suspended_for; /* the part of suspended_for that had no other cause than that */
    int32_t orders;      /* counts what its supervisor has been told, so that each is done once */
    int32_t signal;      /* that goes with the last order, or begins its end */
    const char *signals; /* that have yet to reach all its hosts: see signal_queue.h */
    enum cause cause;
    int32_t exit_code;
    int32_t killed_by; /* the signal that its command died of, unless weir was ending it */
    bool exited;       /* exit_code is known */
    bool requeue;      /* it is being ended only to go back to PEND */
    bool steadfast;    /* it was forced to run, and no window or load suspends it */
    bool post_failed;
    bool gpus_measured;   /* gpu_percent is known */
    bool reserving;       /* it holds a slot reservation until it starts */
    int32_t failures;     /* starts in a row that came to nothing */
    int32_t false_starts; /* those of its attempts that found its directory missing */
    int32_t void_starts;  /* those that a host spoilt, which count for nothing */
    const char *reason;
    const char *remark; /* only of a result: outcome_conclude adds it to whatever the reason is */
    const char *held_because; /* set if the pass has held it */
    const char *restraint;    /* "held by root: WHY": an administrator's, which binds its owner */
    int64_t cpu_ms, peak_memory;
    int32_t gpu_percent; /* how busy its GPUs were, on average */
    int32_t failed_runs; /* that count under its retry rule */
    int32_t requeues;    /* for an exit code or a lost host, since somebody last asked for a run */
    int64_t first_started; /* of its first run, once it has been requeued */
    int64_t not_before;
    int64_t ending;      /* its end's number among its owner's, from 1; see struct wait_answer */
    const char *guest;   /* the public key of the last to attach */
    const char *contact; /* where a terminal can join it: see core/host/channel/console.h */
    const char *sandbox; /* on its first host, where its streams are while it runs; or NULL */
    const char *avoid;   /* hosts that it may not use again */
    const char *shun;    /* hosts that it uses again only if no other is open to it */
    struct amendment amendment;
    const char *steps; /* that its last run has had: see slurm/step_record.h */
    const char *kept;  /* "HOST:PATH, ...": sandboxes with files that did not come back */
};

extern const struct field job_status_fields[], phases_fields[];

/* A share of an active job, as its status has it, but with the host looked up. */
struct host_share {
    struct host *host;
    int64_t slots;
    int32_t task; /* names its claim */
    int32_t part; /* of the requirement, in a gang */
    int32_t rank; /* of its first task; or of its first slot, in a job with no task groups */
    const char *incarnation;
    const char *grant; /* see grant.h; NULL if it has no cores or GPUs */
};

/* Where an active job is. */
struct allocation {
    size_t position;         /* in the state's list of active jobs */
    bool lifted;             /* the scheduler is asking what would fit without it */
    bool yielded;            /* or what would fit if it were suspended */
    struct release *release; /* the scheduler's note of when it will end */
    int64_t billing;         /* as the scheduler has it, which the status follows */
    size_t count;
    struct host_share shares[];
};

struct job {
    struct submission *submission;
    struct allocation *allocation; /* NULL unless it is active */
    int32_t index;                 /* 0 outside arrays; but an array may have that index too */
    bool has_own_status; /* those to which the same has happened share one: a deep queue is small */
    const struct job_status *status;
};

/* Where a payload lies in the spool. */
struct payload_ref {
    int64_t position, length;
};

/* What the pass decided when it accepted a submission. */
struct admission {
    int64_t submitted;
    int64_t nonce, epoch; /* of its request */
    struct payload_ref payload;
    const char *depends; /* the dependency, with ids for names */
    int64_t rank, nudge; /* its place in the queue; rank 0 stands for its id */
    bool moved_by_owner; /* and not by an administrator */
    bool revised;        /* its payload is no longer that of its request */
};

extern const struct field admission_fields[];

struct submission {
    int64_t id;

    /* Its spec: see packed_spec.h. Read a field that is not a particular straight from `common`. */
    const struct spec *common;
    const char *particulars;
    const struct spec *unpacked; /* NULL until submission_spec needs it */
    struct pool *pool;           /* the state's, for that */

    struct admission admission;
    struct user *user;
    struct waiting *waiting;            /* the scheduler's, while one is attached */
    int64_t last_record;                /* the position in the journal of its newest record */
    int64_t failed_runs, first_started; /* of all its jobs */
    int32_t in_state[JOB_UNKWN];
    int32_t last_index;
    bool is_partial; /* it lacks some elements, and its counts do too: see struct state */
    uint32_t count;
    struct job jobs[]; /* by ascending index */
};

/* What it asks for. The state keeps this from then on, unless there is a loan. */
const struct spec *submission_spec(const struct submission *submission);

static inline const char *submission_name(const struct submission *submission)
{
    return submission->particulars;
}

/*
 * Whoever goes through a deep queue borrows each spec in turn, so that the state need not keep them
 * all unpacked. Until it is given back, submission_spec and job_spec may return the loan's own
 * copy. So keep no pointer to that, though its texts do last.
 */
struct spec_loan {
    struct submission *lender; /* NULL if its spec was unpacked already */
    struct spec spec;
};

const struct spec *spec_borrow(struct spec_loan *loan, const struct submission *submission);
void spec_give_back(const struct spec_loan *loan);

/* What the job asks for: its submission's request, with any amendment of its own. */
static inline const struct spec *job_spec(const struct job *job)
{
    const struct spec *amended = job->status->amendment.spec;
    return amended ? amended : submission_spec(job->submission);
}

/* The same, for a field that is not a particular. It unpacks nothing. */
static inline const struct spec *job_common(const struct job *job)
{
    return job->status->amendment.spec ? job->status->amendment.spec : job->submission->common;
}

static inline bool job_is_element(const struct job *job)
{
    return job->submission->common->array != NULL;
}

/* The shared status of a job that has only been submitted. */
const struct job_status *job_status_at_first(const struct spec *spec);

/* Copies a status, with all that it points to interned in `pool`. */
void job_status_copy(struct job_status *to, const struct job_status *from, struct pool *pool);

bool job_is_pending(const struct job *job); /* PEND or PSUSP */
bool job_is_active(const struct job *job);  /* RUN, SSUSP or USUSP */
bool job_is_finished(const struct job *job);
/* Active, and told to end. */
bool job_is_ending(const struct job *job);
/* Ended, or told to end, to make way and for no fault of its own. */
bool job_is_displaced(const struct job *job);
/* Displaced, and a controller in Kubernetes is to make the pods of another job in its place. */
bool job_is_to_be_replaced(const struct job *job);
/* Active, with a supervisor for each of its shares. */
bool job_is_gang(const struct job *job);
bool job_holds_slots(const struct job *job);
/* Suspended, and would run again if only it had its slots back. */
bool job_awaits_slots(const struct job *job);
/* Its attempts, but for those that found its directory missing. */
int32_t job_runs(const struct job *job);
int64_t job_slots(const struct job *job);

/* What its present or last run keeps from others, in thousandths of a slot: see billing.h. */
enum { BILLING_UNIT = 1000 };
int64_t job_billing(const struct job *job);
double job_billed_slots(const struct job *job);

/* Seconds of its present or last run, less those spent suspended. */
int64_t job_run_time(const struct job *job, int64_t now);
/*
 * Seconds that count against its run limit, and that it is charged for: its run time, and the time
 * for which only its owner has kept it suspended.
 */
int64_t job_counted_time(const struct job *job, int64_t now);
bool status_is_suspended_by_owner_alone(const struct job_status *status);
/* Whether its counted time stands still now. */
bool job_clock_is_stopped(const struct job *job);
/* When its present run would have begun, if its clock had never been stopped. */
int64_t job_counted_from(const struct job *job);
struct label job_label(const struct job *job);
/* The hosts of its shares, once each. */
struct words job_host_names(const struct job *job, struct pool *pool);

/* Neighbours in one submission. */
struct job_range {
    struct job *first;
    size_t count;
};

/* Those whose indices lie between the two, which are included. */
struct job_range submission_jobs(struct submission *submission, int32_t first, int32_t last);

/*
 * The job and those next after it that share its status, `most` in all at most. One event can be
 * about them all, unless it makes them active.
 */
struct job_range jobs_alike(struct job *first, size_t most);

struct job *submission_job(struct submission *submission, int32_t index);
int64_t submission_active(const struct submission *submission);
int64_t submission_unfinished(const struct submission *submission);
/* When its jobs are ended, started or not; 0 for never. */
int64_t submission_deadline(const struct submission *submission);

struct queue_place {
    int64_t rank, nudge, id;
};

struct queue_place submission_place(const struct submission *submission);
int places_compare(struct queue_place a, struct queue_place b);
/* By their places in the queue, whatever their priorities. */
int submission_compare_places(const struct submission *a, const struct submission *b);
/* When its last job finished; NEVER if one has not. */
int64_t submission_finished_at(const struct submission *submission);

#endif
