#include "core/kube/logs/log_stream.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "core/base/memory/mem.h"

static const int blanks_in_head[] = { [LOG_SERVED] = 1, [LOG_FILE] = 3 };

struct log_stream log_stream_from(struct log_position position, enum log_form form)
{
    return (
        struct log_stream){ .form = form, .passed = position, .has_caught_up = !position.stamp };
}

bool log_is_between_files(const struct log_position *position)
{
    return !position->stamp || position->ended_file;
}

int64_t log_since(const struct log_position *position)
{
    return position->ended_file ? 0 : max64(position->stamp / STAMPS_PER_SECOND - 1, 0);
}

/* A kubelet writes 2027-01-01T10:00:00.123456789Z, or its own zone for the Z. 0 is no time. */
static int64_t parse_stamp(const char *text)
{
    struct tm parts = { 0 };
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest && *rest == '.')
        rest++;
    int64_t fraction = 0;
    for (int64_t unit = STAMPS_PER_SECOND / 10; rest && isdigit((unsigned char)*rest);
         rest++, unit /= 10)
        fraction += (*rest - '0') * unit;
    if (!rest || !strptime(rest, "%z", &parts))
        return 0;

    const int64_t offset = parts.tm_gmtoff;
    const int64_t seconds = timegm(&parts) - offset;
    return seconds > 0 && seconds < INT64_MAX / STAMPS_PER_SECOND
               ? seconds * STAMPS_PER_SECOND + fraction
               : 0;
}

static void begin_line(struct log_stream *stream, int64_t stamp)
{
    struct log_position *read = &stream->read;
    read->ordinal = stamp == read->stamp ? read->ordinal + 1 : 1;
    read->stamp = stamp;
    read->bytes = 0;
    if (stream->first_stamp)
        return;

    stream->first_stamp = stamp;
    stream->has_caught_up |= stream->passed.ended_file && stamp > stream->passed.ended_file;
}

/* A kubelet serves the parts of a line under the stamp of the first. */
static void end_head(struct log_stream *stream)
{
    stream->head[stream->head_length] = '\0';
    if (!stream->is_partial)
        begin_line(stream, parse_stamp(stream->head));

    const char *tags = strrchr(stream->head, ' ');
    stream->is_partial = tags && tags[1] == 'P';
    stream->head_length = 0;
    stream->blanks = 0;
    stream->in_text = true;
}

/* A line with no stamp is the kubelet's own complaint, and no part of the log. */
static void pass_on(struct log_stream *stream, const char *text, size_t length, struct buf *out)
{
    struct log_position *read = &stream->read;
    struct log_position *passed = &stream->passed;
    const bool is_last_passed = read->stamp == passed->stamp && read->ordinal == passed->ordinal;
    const int64_t known =
        is_last_passed ? min64(max64(passed->bytes - read->bytes, 0), (int64_t)length) : 0;
    read->bytes += (int64_t)length;
    stream->has_caught_up |= is_last_passed;
    if (!read->stamp || (size_t)known == length ||
        (!stream->has_caught_up && read->stamp <= passed->newest))
        return;

    buf_add(out, text + known, length - (size_t)known);
    stream->has_skipped |= !stream->has_caught_up;
    stream->has_caught_up = true;
    read->newest = max64(passed->newest, read->stamp);
    *passed = *read;
}

size_t log_whole_lines(const char *data, size_t length)
{
    size_t whole = length;
    while (whole && data[whole - 1] != '\n' && data[whole - 1] != '\r')
        whole--;
    return length - whole > LONGEST_HELD_LINE ? length : whole;
}

void log_stream_take(struct log_stream *stream, const char *data, size_t length, struct buf *out)
{
    for (const char *end = data + length; data < end;) {
        if (stream->in_text) {
            const char *newline = memchr(data, '\n', (size_t)(end - data));
            const char *next = newline ? newline + 1 : end;
            pass_on(stream, data, (size_t)(next - data) - (newline && stream->is_partial), out);
            stream->in_text = !newline;
            data = next;
        } else if ((*data == ' ' && ++stream->blanks == blanks_in_head[stream->form]) ||
                   *data == '\n' || stream->head_length == LONGEST_HEAD) {
            end_head(stream);
            data += *data == ' ';
        } else {
            stream->head[stream->head_length++] = *data++;
        }
    }
}

void log_stream_end_file(struct log_stream *stream)
{
    if (!stream->first_stamp)
        return;
    if (stream->has_caught_up)
        stream->passed.ended_file = stream->first_stamp;
    else
        stream->has_skipped = true;
}
