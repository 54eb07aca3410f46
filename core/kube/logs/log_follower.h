/*
 * Follows a container's log through the kubelet's rotations.
 *
 * A kubelet serves only the current file of a log, and replaces it at most every ten seconds. A
 * stream that is behind goes from the end of its file to whichever is current by then, and so
 * misses whole files. One that is not behind leaves its file before the runtime has flushed it. But
 * a stream that is left unread keeps its file open, and gives all of it later.
 *
 * So once a log is large, the follower holds an unread stream on each file, and reads it when that
 * file has been replaced. Meanwhile a live stream gives what is new. Its output is passed on only
 * after a look has shown that the file is still the current one.
 *
 * Fill in `command` and `url`, call log_follower_copy until it returns 0 or fails, and then
 * log_follower_free, which ends its kubectls.
 */
#ifndef WEIR_CORE_KUBE_LOGS_LOG_FOLLOWER_H
#define WEIR_CORE_KUBE_LOGS_LOG_FOLLOWER_H

#include "core/kube/kubectl.h"

/* A stream that began at the start of one file of the log. */
struct log_reading {
    struct kubectl_call call;
    int64_t first_stamp; /* 0 while the file is empty */
    int64_t opened;
    bool has_failed;
    struct error failure;
};

/* Times are on clock_ms. */
struct log_follower {
    struct words command;         /* kubectl get --raw */
    const char *url;              /* of the log, with its stamps */
    VEC(struct log_reading) held; /* the oldest first */
    bool is_large;                /* it may be rotated */
    bool has_lost_live;           /* so the held stream of the current file is read in its place */
    int64_t last_output;          /* of whichever stream is being read */
    int64_t last_look;            /* when the newest held file was last known to be current */
    int64_t next_look;            /* is not before this */
    bool has_gap;                 /* a part of the log may have gone unread */
};

/*
 * Writes one stream into `fd`, from the start of a file. Returns 0 if the log ends there, and 1 if
 * another stream follows. If that is of the next file, `*next_stamp` gets the stamp of its first
 * line; it is 0 if the same file is to be read again, or the next is still empty.
 */
int log_follower_copy(struct log_follower *follower, int fd, int64_t *next_stamp,
                      struct error *err);
void log_follower_free(struct log_follower *follower);

#endif
