/*
 * The files in which a node keeps one container's log, as its kubelet lists them. The runtime
 * writes N.log, where N counts the container's restarts. The kubelet renames a full one to
 * N.log.TIME, later compresses that to N.log.TIME.gz, and keeps only the newest few. The module is
 * pure.
 */
#ifndef WEIR_CORE_KUBE_LOGS_LOG_FILES_H
#define WEIR_CORE_KUBE_LOGS_LOG_FILES_H

#include "core/base/text/text.h"

/* A file's place in the log, which compression does not change. Zeroed, it is before all files. */
struct log_file_key {
    int64_t restart;
    int64_t rotated; /* the digits of its TIME; INT64_MAX if it has none */
};

struct log_file {
    struct log_file_key key;
    const char *name;
};

struct log_files {
    struct log_file *items;
    size_t count, capacity;
    bool is_rotating; /* the kubelet is between removing its oldest file and adding the next */
    struct log_file_key current; /* of the file that is still written; zeroed if there is none */
};

int log_file_compare(struct log_file_key a, struct log_file_key b);
/* Whether a whole run of the container, or the end of one, lies between two files. */
bool log_file_skips_run(struct log_file_key earlier, struct log_file_key later);

/* Returns the files of a listing that the runtime no longer writes, the oldest first. */
struct log_files log_files_closed(const char *listing, struct pool *pool);

#endif
