/*
 * The cluster as a fold of its events. state_apply is the only way that it changes.
 *
 * Call state_init, apply events, and call state_free. The state owns all that its functions return.
 * Submissions, jobs and facts keep their addresses until then; only the pass and the simulator emit
 * events, through a ledger.
 */
#ifndef WEIR_CORE_MODEL_CLUSTER_STATE_H
#define WEIR_CORE_MODEL_CLUSTER_STATE_H

#include "core/model/cluster/event.h"
#include "core/model/cluster/job_names.h"
#include "core/model/language/array.h"

struct host {
    struct host_status status;
    VEC(struct job *) jobs; /* the active ones that have a share of it */

    /* Not recorded: bound from the configuration, and reported by the host's agent. */
    const struct host_conf *conf;  /* NULL if it is not configured */
    const char *load;              /* "r1m=0.25 mem=1024"; NULL if unknown */
    bool ready;                    /* a start would reach it now */
    struct host_state *host_state; /* the scheduler's, while one is attached */
};

struct user {
    struct user_status status;
    int64_t unfinished, pending; /* jobs */
};

/* Told of every change to a job, just before and just after, to keep its own sums exact. */
struct state_observer {
    void (*leaving)(void *context, struct job *job);
    void (*entered)(void *context, struct job *job);
    void (*fact_changed)(void *context, enum event_type kind, struct fact *fact);
    void *context;
};

struct fact_list {
    VEC(struct fact *) all; /* oldest first, with those that are gone */
    struct map by_name;
};

struct nonce_use {
    int64_t nonce, epoch, id;
};

/*
 * The requests that have been dealt with. Most readers ask of few or none, so they are indexed
 * late.
 */
struct receipts {
    VEC(struct nonce_use) all;
    size_t questions, indexed;
    struct idmap by_nonce; /* to a position in `all`, counted from 1 */
};

struct state {
    struct pool pool;
    struct fact_list facts[FACT_KINDS];
    const struct cluster_status *cluster;
    VEC(struct submission *) submissions; /* nearly by id; state_sort makes it so */
    struct idmap id_pages;                /* see state_submission */
    struct idmap users_by_uid;
    VEC(struct job *) active;
    struct receipts receipts;
    struct job_names *names;
    int64_t next_id;    /* above every id used */
    int64_t unfinished; /* jobs */
    struct state_observer observer;

    /*
     * A reader that only shows some elements may set this first, to map ids to their struct
     * indices. Of a large array, the state then holds just those, and passes over events about the
     * others.
     */
    const struct idmap *only_elements;
};

void state_init(struct state *state);
void state_free(struct state *state);

/* Fails, changing nothing, if the event does not fit the state. Keeps no pointer into it. */
int state_apply(struct state *state, const struct event *event, struct error *err);

struct submission *state_submission(const struct state *state, int64_t id);
struct job *state_job(const struct state *state, int64_t id, int32_t index);
/* The jobs that an event is about; none unless it is of a job's kind, and they are here. */
struct job_range state_jobs_of(const struct state *state, const struct event *event);
/* The only elements that the state would hold of this submission; NULL for all. */
const struct indices *state_only_elements(const struct state *state, int64_t id,
                                          const struct spec *spec);
void state_sort(struct state *state);
/* NULL unless the request with this nonce has been dealt with. It lasts until the next event. */
const struct nonce_use *state_receipt(struct state *state, int64_t nonce);

/* The structure of this kind of fact; NULL if there is none or it is gone. */
void *state_fact(const struct state *state, enum event_type kind, const char *name);
/* The same, made blank if need be. A blank fact says nothing, so this records nothing. */
void *state_fact_or_blank(struct state *state, enum event_type kind, const char *name);
/* An event that restates a fact, for the caller to alter and emit. */
struct event state_restate(struct state *state, enum event_type kind, const char *name);

/* What administrators have switched, together with what its configuration says. */
struct queue_conf;
struct queue_status state_queue(const struct state *state, const struct queue_conf *conf);

struct user *state_user(const struct state *state, int64_t uid);
/* For a state that has the submission but not all the facts: makes its --key stand for it. */
void state_remember_key(struct state *state, const struct submission *submission);
/* Returns the key itself, and sets whose it is. */
const char *job_key_split(const struct job_key *key, int64_t *uid);
/* The id that this user's --key stands for, or 0. A NULL `user` is any holder of the uid. */
int64_t state_keyed_id(const struct state *state, int64_t uid, const char *user, const char *key);
/* The state that users see, which is UNKWN while the job's first host cannot be reached. */
enum job_state job_shown_state(const struct job *job);

/* Gives an end that is about to be recorded its `ending`. Other events are left as they are. */
void state_number_ending(const struct state *state, struct event *event);

/* Applies events as they are decided, and hands each to whoever keeps the record. */
struct ledger {
    struct state *state;
    int64_t now;
    void (*record)(void *context, struct event *event); /* may be NULL */
    void *context;
    bool is_simulated; /* its runs have had no real host, so their failures tell against none */
};

void ledger_emit(const struct ledger *ledger, struct event *event);

#endif
