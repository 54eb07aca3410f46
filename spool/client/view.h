/*
 * A command's own copy of the state, taken without any lock: the journal, and over it the requests
 * still in the inbox that this user can read. The inbox is read first, so that a request which the
 * pass takes meanwhile is found in the journal.
 */
#ifndef WEIR_SPOOL_CLIENT_VIEW_H
#define WEIR_SPOOL_CLIENT_VIEW_H

#include "core/model/hardware/hardware.h"
#include "core/policy/schedule/scheduler.h"
#include "spool/client/cluster.h"
#include "spool/client/passes/stall.h"
#include "spool/store/cache/status_file.h"
#include "spool/store/journal/journal.h"

enum view_scope {
    /* The cluster's facts and the named jobs, at a cost that the queue's depth does not change. */
    VIEW_SOME,
    /* The same, and the jobs that they depend on: enough for the reasons that are their own. */
    VIEW_WITH_TARGETS,
    /*
     * VIEW_SOME; but if a named job is pending, VIEW_ALL, since its reason may depend on any. Where
     * the queue is deep it is VIEW_WITH_TARGETS, so that looking at one job stays quick.
     */
    VIEW_EXPLAINED,
    /* VIEW_SOME; but if a named job is pending or held, VIEW_ALL, however deep the queue is. */
    VIEW_FORECAST,
    /* Every live job, and the named ones from the history too. */
    VIEW_ALL,
};

struct view {
    struct cluster *cluster;
    struct state state;
    bool whole;       /* it has every live job */
    bool has_backlog; /* the inbox held something */
    struct status_file status_file;
    struct layout_cache layouts; /* in the cluster's pool */
    struct scheduler *scheduler;
    struct stall stall; /* in the status file's pool */
    bool has_looked_for_stall;

    /* A listing fills each of these when it first needs it. */
    bool has_samples, has_listed_starts;
    struct status_file samples_file;
    struct map samples_by_host;
    struct idmap listed_starts; /* by the job's address; they lie in the cluster's pool */
};

/* `ids` (its keys) may be NULL. Free the view after a failure too. */
int view_load(struct view *view, struct cluster *cluster, enum view_scope scope,
              const struct idmap *ids);
/*
 * VIEW_SOME, with the caller's jobs that have this key, which may be NULL, or one of these names.
 * It is VIEW_ALL wherever a name is a pattern, or several jobs have it, or no index can tell.
 */
int view_load_by_name(struct view *view, struct cluster *cluster, const struct idmap *ids,
                      const char *key, const struct words *names);
void view_free(struct view *view);

/*
 * Binds the hosts, and sizes this one if its agent has yet to. The pass does so too, or it would
 * refuse a request that a command has just accepted.
 */
void measure_own_host(struct cluster *cluster, struct state *state);

/* The policy's view of the same, made on first use. */
struct scheduler *view_scheduler(struct view *view);
/*
 * Why a job waits, was suspended or ended; NULL if there is nothing to say. A view that is not
 * whole refers to `weir why` where the rest of the queue has a bearing.
 */
const char *view_reason(struct view *view, const struct job *job, struct pool *pool);
/* The same for a pending job, as kinds. */
struct pending_reason view_pending_reason(struct view *view, const struct job *job);

/* Kicks if there is work in view, and otherwise only warns if passes make no progress. */
void view_kick(struct view *view);

/* Job operands, such as 12 and 13[1-4]. */
struct selection {
    VEC(struct job_ref) refs;
    struct idmap ids;
};

int selection_parse(struct selection *selection, struct cluster *cluster,
                    const struct words *operands);
void selection_free(struct selection *selection);

/*
 * Does view_load for a command that only shows the selected jobs. Of a large array the view may
 * have no other elements than those.
 */
int view_load_to_show(struct view *view, struct cluster *cluster, enum view_scope scope,
                      const struct selection *selection);

struct job_list {
    struct job **items;
    size_t count, capacity;
};

/* Adds the jobs that a reference names, in the cluster's pool. Fails if it names none. */
int jobs_named(struct cluster *cluster, const struct state *state, const struct job_ref *ref,
               struct job_list *jobs);

#endif
