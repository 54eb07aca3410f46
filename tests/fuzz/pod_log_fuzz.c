/* A stream of a container's log and, after a form feed, the opening of one of its later files. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "core/kube/logs/log_crossing.h"
#include "core/kube/logs/log_stream.h"

/* The same text comes out, wherever the stream is cut in two. */
static void read_as_stream(const char *input, size_t length)
{
    struct log_stream whole = log_stream_from((struct log_position){ 0 });
    struct log_stream halves = whole;
    struct buf of_whole = { 0 };
    struct buf of_halves = { 0 };
    log_stream_take(&whole, input, length, &of_whole);
    log_stream_take(&halves, input, length / 2, &of_halves);
    log_stream_take(&halves, input + length / 2, length - length / 2, &of_halves);

    REQUIRE(of_whole.length == of_halves.length);
    REQUIRE(!memcmp(buf_text(&of_whole), buf_text(&of_halves), of_whole.length));
    buf_free(&of_whole);
    buf_free(&of_halves);
}

void fuzz(char *input, size_t length, struct pool *pool)
{
    read_as_stream(input, length);

    const char *feed = memchr(input, '\f', length);
    const size_t split = feed ? (size_t)(feed - input) : 0;
    struct buf stream = { 0 };
    struct buf opening = { 0 };
    struct log_crossing crossing;
    buf_add(&stream, input, split);
    buf_add(&opening, input + split + (feed != NULL), length - split - (feed != NULL));
    if (log_crossing_find(&stream, &opening, &crossing))
        REQUIRE(crossing.offset < stream.length);
    buf_free(&stream);
    buf_free(&opening);
}
