#include "core/kube/logs/log_crossing.h"

#include <string.h>

#include "core/kube/logs/log_stream.h"

static const char *find(const struct buf *stream, size_t from, const char *start, const char *end)
{
    return memmem(buf_text(stream) + from, stream->length - from, start, (size_t)(end - start));
}

/* Returns where the text of a line begins; NULL if its stamp is not whole. */
static const char *past_stamp(const char *line, const char *end)
{
    const char *blank = memchr(line, ' ', (size_t)(end - line));
    return blank ? blank + 1 : NULL;
}

/*
 * The stream was read before the opening, so it can have nothing after a file that is still short.
 */
static const char *find_unstamped(const struct buf *stream, const char *text, const char *end,
                                  bool is_whole_file, bool *is_doubtful)
{
    const size_t length = (size_t)(end - text);
    const char *first = length ? find(stream, 0, text, end) : NULL;
    if (!first)
        return NULL;

    *is_doubtful = find(stream, (size_t)(first - stream->data) + 1, text, end) != NULL;
    return is_whole_file ? find(stream, stream->length - length, text, end) : first;
}

bool log_crossing_find(const struct buf *stream, const struct buf *opening,
                       struct log_crossing *crossing)
{
    const char *start = buf_text(opening);
    const bool is_whole_file = opening->length < LOG_OPENING_BYTES;
    const char *end = start + (is_whole_file ? opening->length : LOG_OPENING_BYTES);
    const char *text = past_stamp(start, end);
    if (!log_first_stamp(start, opening->length))
        return false;

    *crossing = (struct log_crossing){ 0 };
    const char *newline = memchr(text, '\n', (size_t)(end - text));
    const char *second_text = newline ? past_stamp(newline, end) : NULL;
    const char *found = find(stream, 0, start, text);
    if (!found)
        found = second_text
                    ? find(stream, 0, text, second_text)
                    : find_unstamped(stream, text, end, is_whole_file, &crossing->is_doubtful);
    if (!found)
        return false;

    crossing->offset = (size_t)(found - stream->data);
    return true;
}
