/* A container's log, as it is served and as a file; and a kubelet's listing of its files. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "core/kube/logs/log_files.h"
#include "core/kube/logs/log_stream.h"

/* The same text comes out, wherever the stream is cut in two. */
static void read_as_stream(const char *input, size_t length, enum log_form form)
{
    struct log_stream whole = log_stream_from((struct log_position){ 0 }, form);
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
    read_as_stream(input, length, LOG_SERVED);
    read_as_stream(input, length, LOG_FILE);

    const struct log_files closed = log_files_closed(pool_copy(pool, input, length), pool);
    for (size_t i = 0; i < closed.count; i++) {
        REQUIRE(text_is_name(closed.items[i].name));
        REQUIRE(!i || log_file_compare(closed.items[i - 1].key, closed.items[i].key) < 0);
    }
}
