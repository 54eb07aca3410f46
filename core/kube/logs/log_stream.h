/*
 * Takes a container's log with a stamp before each line, and passes on each byte of the log once,
 * however often the reading is begun again.
 *
 * Make a stream from the position that was last kept. Give log_stream_take, in pieces of any size,
 * either one whole file of the log, or what the kubelet serves since log_since. The module is pure.
 */
#ifndef WEIR_CORE_KUBE_LOGS_LOG_STREAM_H
#define WEIR_CORE_KUBE_LOGS_LOG_STREAM_H

#include "core/base/memory/buf.h"

/* How far a log has been passed on. Zeroed, it is its start. Times are nanoseconds. */
struct log_position {
    int64_t stamp;   /* of the last line */
    int64_t ordinal; /* which of the lines in a row with that stamp it was, from 1 */
    int64_t bytes;   /* of that line, which may not have been whole */
    int64_t newest;  /* the two outputs of a container are stamped apart, so not quite in order */

    /*
     * At the end of a file, this is the stamp of that file's first line; elsewhere it is 0. The
     * next file may begin with stamps that are earlier than `newest`.
     */
    int64_t ended_file;
};

enum log_form {
    LOG_SERVED, /* "STAMP TEXT" */
    LOG_FILE, /* "STAMP stdout F TEXT", with a P for the F if the next such line goes on with it */
};

enum { LONGEST_HEAD = 64, LONGEST_HELD_LINE = 32768, STAMPS_PER_SECOND = 1000000000 };

struct log_stream {
    enum log_form form;
    struct log_position passed;
    struct log_position read; /* of the line that is being read */
    int64_t first_stamp;
    bool has_caught_up; /* it has come to the position that it was made from, or gone past it */
    bool has_skipped;   /* it has gone past without meeting it, so lines are missing */

    bool in_text;    /* the head of the line has been read */
    bool is_partial; /* the line of a file ends with no newline of the container's */
    char head[LONGEST_HEAD + 1];
    size_t head_length;
    int blanks; /* in the head */
};

struct log_stream log_stream_from(struct log_position position, enum log_form form);
/* Whether the position is known to lie between two files, or before the first. */
bool log_is_between_files(const struct log_position *position);
/* Returns the epoch second from which to ask for the log; 0 for all of it. */
int64_t log_since(const struct log_position *position);
/*
 * Returns how much of `data` to pass on while more is to come. A line that is unfinished waits,
 * unless it is long, so that the lines of containers which share an output file stay apart.
 */
size_t log_whole_lines(const char *data, size_t length);
/* Appends what is new to `out`. */
void log_stream_take(struct log_stream *stream, const char *data, size_t length, struct buf *out);
/* Says that the stream's file has been taken whole. */
void log_stream_end_file(struct log_stream *stream);

#endif
