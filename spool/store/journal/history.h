/*
 * What has happened to jobs, read from the journal's segments. Memory holds two segments' jobs at a
 * time, however long the history is.
 *
 * Call history_walk. The other functions are for its visitor, which must copy whatever it wants to
 * keep.
 */
#ifndef WEIR_SPOOL_STORE_JOURNAL_HISTORY_H
#define WEIR_SPOOL_STORE_JOURNAL_HISTORY_H

#include "spool/store/journal/journal.h"

/* One event about a job, after its submission. */
struct milestone {
    enum event_type type;
    int64_t at;
    const char *by, *why;
    struct job_status status;  /* as the event left it */
    const char *changes;       /* modify: the names of the fields that changed */
    const char *queue_before;  /* modify */
    const struct shape *shape; /* as the event left it; NULL stands for the job's last */
};

/* What happened before the first segment that was read is inferred from the job's status. */
struct job_history {
    const struct job *job; /* as it last stood */
    const struct milestone *milestones;
    size_t count;
};

/* The segments to read. Zeroed, it is all of them. */
struct history_range {
    int64_t since;           /* those that were still being written then */
    int64_t segments;        /* only the newest so many */
    int64_t last_segment;    /* none after this one; 0 for all */
    const struct idmap *ids; /* only these submissions, by its keys */
};

/* What it is given lasts only for the call. */
typedef void history_visitor(void *context, const struct job_history *history);

/*
 * Visits each job once: as they leave the live state, oldest first, and then the live ones by id.
 */
int history_walk(const struct spool *spool, struct history_range range, history_visitor *visit,
                 void *context, struct error *err);

/* The job as it stood after a milestone. One that was requeued after it ended has several ends. */
struct job history_job_at(const struct job_history *history, size_t milestone);
/* The queue that it was submitted to. */
const char *history_first_queue(const struct job_history *history);

struct state_times {
    int64_t seconds[JOB_STATES]; /* none count while it is finished */
    int64_t total;
};

struct state_times history_times(const struct job_history *history, int64_t now);

#endif
