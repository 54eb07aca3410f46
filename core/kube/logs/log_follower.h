/*
 * Reads a container's log through the kubelet's rotations.
 *
 * A pod's `log` is only the current file, and a stream of it drops lines, or whole files, when it
 * goes on to the next. So what that stream gives is passed on only once a listing of the node's
 * files shows that there has been no rotation. A file that has been closed is fetched whole from
 * the node. It is opened as soon as it is seen, since the kubelet soon removes it.
 *
 * Fill in the first members, and call log_follower_copy until it returns 0 or fails. Before each
 * call, log_follower_file says what it will write. log_follower_free ends the kubectls.
 */
#ifndef WEIR_CORE_KUBE_LOGS_LOG_FOLLOWER_H
#define WEIR_CORE_KUBE_LOGS_LOG_FOLLOWER_H

#include "core/kube/kubectl.h"
#include "core/kube/logs/log_files.h"

/* A closed file, which an unread kubectl keeps open. */
struct held_file {
    struct log_file_key key;
    struct kubectl_call call;
    bool may_follow_gap; /* the kubelet may have removed an earlier file that nothing had read */
};

struct log_follower {
    struct words command;       /* kubectl get --raw */
    const char *url;            /* of the log, with its stamps */
    const char *node;           /* the URL of its kubelet */
    const char *folder;         /* beneath that, with a slash at each end */
    struct log_file_key copied; /* the newest file that has been written whole */
    int64_t patience_ms;
    /*
     * Otherwise it writes only what the log has now, and prints a dot at each listing, for the pass
     * that waits for it.
     */
    bool follows;

    VEC(struct held_file) held; /* the oldest first */
    int64_t next_listing;       /* on clock_ms */
    int failures;               /* to read a file, since one was last read */
    bool lacks_run;             /* a run of the container before the current one has left no file */
    bool is_blind; /* the last listing failed, so a rotation would not have been seen */
};

/* Returns the closed file that is to be written next; NULL for the current one, as it is served. */
const struct held_file *log_follower_file(const struct log_follower *follower);

/*
 * Writes one stream into `fd`. Returns 0 if the log ends there, and 1 if another stream follows. If
 * it has written a file whole, `copied` has moved on. `since` is as log_since gives it.
 */
int log_follower_copy(struct log_follower *follower, int64_t since, int fd, struct error *err);
void log_follower_free(struct log_follower *follower);

#endif
