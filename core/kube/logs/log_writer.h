/*
 * The process that writes a container's log into a job's output file, and the record of how far it
 * has got. kubectl needs our credentials and the file its owner's, so this is a process of its own.
 *
 * Lock the record's file, call log_writer_start, write one stream into `input`, and call
 * log_writer_finish.
 */
#ifndef WEIR_CORE_KUBE_LOGS_LOG_WRITER_H
#define WEIR_CORE_KUBE_LOGS_LOG_WRITER_H

#include <sys/types.h>

#include "core/kube/logs/log_files.h"
#include "core/kube/logs/log_stream.h"
#include "core/kube/logs/output.h"

/* A container's file in the spool. It is of one size, and is written in place. */
struct log_progress {
    struct log_position position;
    struct log_file_key copied; /* the newest closed file that has been copied whole */
    int64_t bytes_read;         /* so that reading a file again is seen to get on */
    int64_t longest_stream;     /* in bytes */
    int64_t is_whole;           /* the last reading went on until the log ended */
    int64_t is_unchecked;       /* and the kubelet did not list its files then */
    int64_t has_gap;            /* the kubelet may have dropped lines that nothing had read */

    /* These take the place of their namesakes if the file that was last read came whole. */
    struct {
        struct log_position position;
        int64_t has_gap;
    } at_end;
};

/* A record that has never been written is zeroed. */
struct log_progress log_progress_read(int fd);
int log_progress_write(int fd, const struct log_progress *progress, struct error *err);

struct log_writer {
    const struct output_order *order;
    int progress; /* the record's descriptor */
    enum log_form form;

    pid_t pid;
    int input, report;
};

int log_writer_start(struct log_writer *writer, struct error *err);
/* Closes `input`, and waits until all of it has been written. */
int log_writer_finish(struct log_writer *writer, struct error *err);

/* Empties the output file, and then notes in the record that this is done: see `is_whole`. */
int log_writer_empty(const struct output_order *order, int progress, struct error *err);

#endif
