/*
 * Copies the logs of a job's pods into its output file, which is opened only as its owner.
 *
 * A kubelet keeps only the newest part of a log, so a container that runs is followed by a process
 * that outlives the pass. Each container has a file in the spool that says how far its log has been
 * copied, and whoever copies it holds a lock on that file.
 */
#ifndef WEIR_CORE_KUBE_LOGS_OUTPUT_H
#define WEIR_CORE_KUBE_LOGS_OUTPUT_H

#include "core/base/field.h"

struct output_order {
    /* This is kubectl get --raw, since `kubectl logs` holds back a line until its end. */
    struct words command;
    const char *namespace;
    struct words pod_names, pod_uids, pod_nodes; /* in one order */

    /* Each of these is POD/CONTAINER, which is also its file's path in `positions`. */
    struct words ended;   /* to be copied to their ends */
    struct words running; /* to be followed, unless they are already */
    bool is_urgent;   /* their pods are about to be deleted, so what they have is copied first */
    bool are_deleted; /* the logs of those that have ended may be gone */

    const char *positions; /* a folder */
    int64_t spool_owner, spool_group;
    int64_t patience_ms;
    int64_t uid, umask;
    const char *gids; /* as struct identity has them */
    const char *path;
    const char *first; /* if the file is to be emptied at first: the name of the job's first pod */
};

extern const struct field output_order_fields[];

int output_copy(const struct output_order *order, struct error *err);

#endif
