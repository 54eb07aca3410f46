/*
 * Picks hosts, and judges whether each takes jobs. A face only has a name for each condition.
 *
 * The view must be whole. The summaries lie in the cluster's pool, and point into the view.
 */
#ifndef WEIR_SPOOL_CLIENT_ATTRIBUTES_HOST_SUMMARY_H
#define WEIR_SPOOL_CLIENT_ATTRIBUTES_HOST_SUMMARY_H

#include "core/model/cluster/host.h"
#include "core/model/language/requirement.h"
#include "spool/client/attributes/counts.h"

/* A host is in the first of these that is true of it. */
enum host_condition {
    HOST_NEVER_REACHED, /* passes have tried it, and it has never answered */
    HOST_UNREACHABLE,
    HOST_DRAINING, /* it is closed, cordoned or no longer configured, and still has jobs */
    HOST_CLOSED,   /* the same, with no job */
    HOST_ASLEEP,   /* or being put to sleep */
    HOST_WAKING,
    HOST_UNTRIED,  /* no pass has reached it yet */
    HOST_TROUBLED, /* its directory can take no new run */
    HOST_OUT_OF_WINDOW,
    HOST_TAKEN, /* a job has it to itself */
    HOST_FULL,
    HOST_OVERLOADED,
    HOST_OPEN,
    HOST_CONDITIONS,
};

struct host_summary {
    struct state_counts slots;
    const struct host *host;
    enum host_condition condition;
    int64_t used_slots;
    bool is_up;         /* a pass has reached it, and has not lost it since */
    bool is_taken;      /* a job has it to itself */
    bool is_overloaded; /* it is past a threshold of its own */
};

struct host_summaries {
    struct host_summary **items;
    size_t count, capacity;
    int64_t slots, used_slots; /* of them all */
};

/* A zeroed selector picks every host. */
struct host_selector {
    struct words names;                    /* of hosts and groups, or patterns */
    const struct requirement *requirement; /* one of whose select[] sections must hold */
    bool with_reserved;                    /* as for cohorts_make */
};

/*
 * They come in the order of their names. A host that is gone from the configuration may have jobs.
 */
struct host_summaries select_hosts(struct view *view, const struct host_selector *selector);
/* The first word that names no host and no group, or NULL. Any view will do. */
const char *unknown_host_name(const struct view *view, const struct words *names);

/* Why it takes no job, or what else is wrong with it; NULL if there is nothing to say. */
const char *host_reason(const struct host_summary *summary);

/* An idle spool has no dispatcher, so a command on the spool's own host may measure its load. */
void measure_own_load(struct view *view);

#endif
