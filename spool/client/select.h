/*
 * Picks jobs by what they are: whose, where, in which state, and when. Every command that lists
 * jobs or acts on them, under any name, picks through this module.
 *
 * Fill in a selector, call selector_prepare once the cluster is open, and then ask it about any
 * number of views. A selector borrows its texts. The lists that it fills grow in the cluster's
 * pool, and their jobs belong to the view.
 */
#ifndef WEIR_SPOOL_CLIENT_SELECT_H
#define WEIR_SPOOL_CLIENT_SELECT_H

#include "core/model/cluster/request.h"
#include "core/policy/rules/holds/reservations.h"
#include "spool/client/view.h"

/* A set of states is an unsigned with this bit for each. */
#define IN_STATE(state) (1U << (state))

enum {
    STATES_PENDING = IN_STATE(JOB_PEND) | IN_STATE(JOB_PSUSP),
    STATES_SUSPENDED = IN_STATE(JOB_SSUSP) | IN_STATE(JOB_USUSP), /* after they have started */
    STATES_HELD = IN_STATE(JOB_PSUSP) | IN_STATE(JOB_USUSP),      /* until a user releases them */
    STATES_ACTIVE = IN_STATE(JOB_RUN) | STATES_SUSPENDED,
    STATES_UNFINISHED = STATES_PENDING | STATES_ACTIVE,
    STATES_FINISHED = IN_STATE(JOB_DONE) | IN_STATE(JOB_EXIT),
    STATES_ALL = STATES_UNFINISHED | STATES_FINISHED,
};

enum job_moment { MOMENT_SUBMITTED, MOMENT_STARTED, MOMENT_FINISHED, JOB_MOMENTS };

/* A member that is left zero accepts every job, except that `users` and `states` must be chosen. */
struct selector {
    struct words users; /* users, groups or "all"; if it is empty, the caller */
    struct words queues, projects;
    struct words hosts; /* hosts, groups or patterns, one of which the job has started on */
    const char *name;   /* a pattern, perhaps with a list of indices: "fit*[1-3]" */
    struct words names; /* whole, and no patterns */
    const char *job_group, *application, *service_class;
    const struct words *origins;        /* of the manifests or submit file that made the job */
    struct period periods[JOB_MOMENTS]; /* in which each moment lies */
    unsigned states;                    /* as recorded or as shown, so an UNKWN job is active too */
    int64_t since;        /* it was submitted or has ended since then, however long ago that is */
    bool with_unfinished; /* or else it has yet to end */
    /* Pods are nobody's. With this, whoever runs the spool is shown them among their own jobs. */
    bool lists_pods;

    /* selector_prepare takes `name` apart into these. */
    const char *name_pattern;
    struct indices indices;
};

/* Whether it asks for anything but states, times and pods. */
bool selector_is_set(const struct selector *selector);
bool selector_has_period(const struct selector *selector);
/* Accepts anybody's job unless users are named. A command does so when it is given ids. */
void selector_widen(struct selector *selector, struct pool *pool);
/*
 * Fails with ERROR_NO_SUCH_APPLICATION, ERROR_NO_SUCH_SERVICE_CLASS or ERROR_NO_SUCH_QUEUE, whose
 * subject is the name.
 */
int selector_prepare(struct selector *selector, struct cluster *cluster);
/* The words of `users` that name no account, no group and no owner of a job in the view. */
struct words selector_unknown_users(const struct selector *selector, const struct view *view);

/* Whether jobs of this submission may match. It is quicker than asking about each of them. */
bool selector_admits(const struct selector *selector, const struct view *view,
                     const struct submission *submission);
bool selector_admits_spec(const struct selector *selector, const struct view *view,
                          const struct spec *spec);
bool selector_accepts(const struct selector *selector, const struct view *view,
                      const struct job *job);

/* Whether one of the references names the job. With no reference, every job is named. */
bool selection_names(const struct selection *selection, const struct job *job);
/* Whether listings and counts have it: until clean_period has passed since its last job ended. */
bool submission_is_recent(const struct submission *submission, const struct cluster *cluster);

/* Adds the recent jobs that match, by id. The view must be whole. */
void select_jobs(const struct view *view, const struct selector *selector, struct job_list *jobs);
/* Adds those of a reference's jobs that match, however old they are. */
void select_named_jobs(const struct view *view, const struct selector *selector,
                       const struct job_ref *ref, struct job_list *jobs);

/* Puts the active jobs first, then the pending, then the finished, and keeps their order. */
void job_list_sort_by_progress(struct job_list *jobs, struct pool *pool);
/* Keeps only the first of each array's jobs, and none that is not in an array. */
void job_list_keep_arrays(struct job_list *jobs);
/* Whether a row for it may stand for its whole array. */
bool job_is_one_of_many(const struct job *job);
/* Keeps of each array only the element that most needs explaining. */
void job_list_fold_arrays(struct job_list *jobs);
/* Folds the arrays likewise, and parts them from the other jobs. */
void job_list_part_arrays(const struct job_list *jobs, struct job_list *singles,
                          struct job_list *arrays, struct pool *pool);
bool job_list_has_state(const struct job_list *jobs, unsigned states);

/* The states of the jobs that a request with this verb is for, unless its user says otherwise. */
unsigned states_for_verb(enum verb verb);

/*
 * The next two add a request's targets: an id where all of a submission's jobs that are in the
 * selector's states match, and otherwise a word for each job. A requeue always names each job,
 * since an id would also requeue the elements that have finished.
 */

enum target_extent { TARGET_EVERY_SUBMISSION, TARGET_NEWEST_SUBMISSION };

/* Returns whether any submission was admitted, whatever its state. The view must be whole. */
bool select_targets(const struct view *view, const struct selector *selector,
                    enum target_extent extent, struct request *request);
/* Fails with ERROR_JOB_NOT_RUNNING, ERROR_JOB_FINISHED or ERROR_NO_JOB_MATCHES if it adds none. */
int select_named_targets(const struct view *view, const struct selector *selector,
                         const struct job_ref *ref, struct request *request);

#endif
