/*
 * Takes a container's log with a stamp before each line, and passes on each byte of the log once,
 * however often the reading is begun again.
 *
 * Make a stream from the position that was last kept, ask kubectl for the log since log_since, and
 * give its output to log_stream_take in pieces of any size. The module is pure.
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
};

enum { LONGEST_STAMP = 40, STAMPS_PER_SECOND = 1000000000 };

struct log_stream {
    struct log_position passed;
    struct log_position read; /* of the line that is being read */
    bool has_caught_up;       /* it has met the last line that was passed on */
    bool in_text;             /* the stamp of the line has been read */
    char stamp[LONGEST_STAMP + 1];
    size_t stamp_length;
};

struct log_stream log_stream_from(struct log_position position);
/* Returns the epoch second from which to ask for the log; 0 for all of it. */
int64_t log_since(const struct log_position *position);
/*
 * Returns the stamp of the line that `text` begins with; 0 if it has none, or only a part of one.
 */
int64_t log_first_stamp(const char *text, size_t length);
/* Appends what is new to `out`. */
void log_stream_take(struct log_stream *stream, const char *data, size_t length, struct buf *out);

#endif
