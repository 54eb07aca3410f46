/*
 * What a host keeps for one spool, in a directory on its own disk:
 *
 *     live/KEY   a claim: running, orders, result. Its supervisor holds a lock on it for life.
 *     past/KEY   the same file once its result is committed: a tombstone against a second start
 *     twins/KEY  a second name of a live claim, in case the first is removed
 *     files/     the scripts and host files of running jobs, each readable by its job's owner
 *     lease      when the pass was last known to be listening
 *
 * Nothing here is synced: a host that loses power has a new incarnation, and its runs are lost.
 * While a run has its supervisor, neither a full disk nor a wipe loses its claim: see reserve.h and
 * own_claim.h.
 *
 * Call claims_open first and claims_close last. The texts of a claim that has been read, and the
 * paths that are returned, lie in the pool that the caller gives.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_CLAIMS_H
#define WEIR_CORE_HOST_CLAIMS_CLAIMS_H

#include "core/model/job/signal_queue.h"
#include "core/protocol/protocol.h"

#define CLAIMS_LIVE "live"
#define CLAIMS_PAST "past"
#define CLAIMS_TWINS "twins"
#define CLAIMS_FILES "files"

/* Whatever removes both names of the claims removes this empty file too. */
#define CLAIMS_WITNESS "twins/witness"

/* systemd-tmpfiles never removes a file that has the sticky bit. */
enum { CLAIMS_RECORD_MODE = 01600 };

struct claims {
    struct pool pool;
    const char *host_dir;
    const char *root; /* of all spools' directories */
    const char *name; /* of this one, in the root */
    const char *path;
    const char *annex; /* another root, for what must run, if this one is noexec; or NULL */
    const char *spool;
    int dir, lock;
    const char *boot;        /* changes with the boot or the container */
    const char *incarnation; /* changes with those, and when records here may have been lost */
};

int claims_open(struct claims *claims, const struct hello *hello, struct error *err);
void claims_close(struct claims *claims);

/* Makes the folders again if they have gone. It may change the paths and `dir`. */
int claims_mend(struct claims *claims, struct error *err);

/*
 * For an agent that does not hold the lock: does that, brings back the claims that supervisors
 * still hold, and renews the incarnation if others may be missing.
 */
int claims_recover(struct claims *claims, struct error *err);

/* Returns the folder under which scripts go. */
const char *claims_programs(const struct claims *claims);

/* Whether an open file still has this name. */
bool claims_file_is_at(int fd, int dir, const char *path);

/* An old agent may overlap with its successor, so each holds this while it judges a claim. */
int claims_lock(const struct claims *claims, struct error *err);
void claims_unlock(const struct claims *claims);

struct run_claim {
    bool exists, supervised;
    bool has_running, has_order, has_result;
    struct running running;
    struct order order;          /* the last */
    int32_t heard;               /* the highest serial of all its orders */
    struct signal_queue signals; /* of all its orders, with repeats */
    struct result result;
    bool has_outcome;
    struct result outcome; /* an early result, which stands if its supervisor is killed after it */
    struct notice notice;  /* the last */
    struct transfer_chunk verdict; /* on the transfer that it asks for */
};

struct claim_path {
    char text[sizeof CLAIMS_TWINS + sizeof(struct run_name)];
};

/* Relative to `dir`. */
struct claim_path claim_path(const char *folder, struct run_key key);

int claim_read(const struct claims *claims, const char *folder, struct run_key key,
               struct run_claim *claim, struct pool *pool, struct error *err);

/*
 * Reads the claim that a process holds. It does not exist unless that is a supervisor of our user.
 */
void claim_read_held(int64_t pid, struct run_claim *claim, struct pool *pool);

/* Returns a descriptor of a claim that has lost its supervisor, locked for another. */
int claim_take_over(const struct claims *claims, struct run_key key, struct error *err);

/* Makes the claim, and returns its descriptor, locked. */
int claim_create(const struct claims *claims, struct run_key key, struct error *err);
int claim_write(int fd, const struct message *message, struct error *err);

/*
 * The same to a claim that has been read, or to its supervisor's reserve. Only a result makes a
 * claim that is not there.
 */
int claim_append(const struct claims *claims, const struct run_claim *claim,
                 const struct message *message, struct error *err);

/* Gives a live claim both its names again. If it has neither, it is copied from `source`. */
int claim_restore(const struct claims *claims, struct run_key key, int source, struct error *err);

/* Does so for every claim that has only its twin. */
void claims_restore_from_twins(const struct claims *claims);

/*
 * Moves it to past/, or with `keep_tombstone` false removes it as if it had never been made. One
 * that the disk will not let go is met again at the next review.
 */
void claim_retire(const struct claims *claims, struct run_key key, bool keep_tombstone);

/* The absolute path of one of a run's files: "script" or "hosts". */
const char *claim_file(const struct claims *claims, struct run_key key, const char *kind,
                       struct pool *pool);
void claim_remove_files(const struct claims *claims, struct run_key key);

/*
 * Cleaners of temporary files go by age, so an agent keeps the directory young, and a supervisor
 * its run's files too. Each does so when that is due; `*next` is at first 0.
 */
bool claims_refresh_is_due(int64_t *next);
void claims_keep_fresh(const struct claims *claims);
void claim_keep_fresh(const struct claims *claims, struct run_key key);

/* Times are on this host's clock_ms. */
int claims_renew_lease(const struct claims *claims, int64_t heard, struct error *err);
int64_t claims_lease(const struct claims *claims);

/* Bounds the tombstones, and removes what spools that are long gone have left. At most hourly. */
void claims_sweep(const struct claims *claims, bool crowded);

#endif
