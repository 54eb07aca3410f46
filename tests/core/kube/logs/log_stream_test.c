#include "core/base/text/value.h"
#include "core/kube/feed.h"
#include "core/kube/logs/log_stream.h"
#include "tests/lib/check.h"

enum { FIRST_SECOND = 1800000000, LINES = 40 };

struct line {
    int64_t second, nanosecond;
    const char *text;
};

/* Some lines share a stamp, some are a little out of order, and some are empty. */
static void make_lines(struct line lines[LINES], struct buf *whole)
{
    int64_t ticks = 10;
    for (size_t i = 0; i < LINES; i++) {
        ticks += (int64_t)random_below(4);
        const bool is_late = i && !random_below(6);
        lines[i] =
            (struct line){ .second = FIRST_SECOND + ticks / 3,
                           .nanosecond = ticks % 3 * 1000 + (is_late ? (int64_t)i : 500),
                           .text = random_below(5) ? pool_printf(&test_pool, "a line %zu\n", i)
                                                   : "\n" };
        if (i && lines[i].nanosecond % 1000 == 500 && lines[i - 1].nanosecond % 1000 != 500)
            lines[i].second = FIRST_SECOND + (ticks += 3) / 3;
        buf_add_text(whole, lines[i].text);
    }
}

static void print_since(const struct line lines[LINES], int64_t since, struct buf *out)
{
    for (size_t i = 0; i < LINES; i++)
        if (lines[i].second >= since)
            buf_printf(out, "%.19s.%09" PRId64 "Z %s", api_time_label(lines[i].second).text,
                       lines[i].nanosecond, lines[i].text);
}

static void a_log_arrives_once_however_its_readings_are_cut(void)
{
    for (int trial = 0; trial < 300; trial++) {
        struct line lines[LINES];
        struct buf whole = { 0 };
        struct buf got = { 0 };
        struct log_position position = { 0 };
        make_lines(lines, &whole);

        for (int readings_left = 5; readings_left >= 0; readings_left--) {
            struct log_stream stream = log_stream_from(position, LOG_SERVED);
            struct buf printed = { 0 };
            print_since(lines, log_since(&position), &printed);
            const size_t end = readings_left ? random_below(printed.length) : printed.length;
            for (size_t at = 0, piece = 0; at < end; at += piece) {
                piece = (size_t)min64(1 + (int64_t)random_below(70), (int64_t)(end - at));
                log_stream_take(&stream, printed.data + at, piece, &got);
            }
            CHECK(!stream.has_skipped);
            position = stream.passed;
            buf_free(&printed);
        }
        CHECK_TEXT(pool_take(&test_pool, &got), pool_take(&test_pool, &whole));
    }
}

static const char *taken(struct log_stream *stream, const char *printed)
{
    struct buf out = { 0 };
    log_stream_take(stream, printed, strlen(printed), &out);
    return pool_take(&test_pool, &out);
}

static void a_gap_is_seen_and_a_kubelets_own_words_are_dropped(void)
{
    struct log_stream stream = log_stream_from((struct log_position){ 0 }, LOG_SERVED);
    CHECK_TEXT(taken(&stream, "2027-01-01T12:00:00.5+02:00 one\nunable to retrieve logs\n"),
               "one\n");
    CHECK_INT(log_since(&stream.passed), api_time("2027-01-01T09:59:59Z"));

    stream = log_stream_from(stream.passed, LOG_SERVED);
    CHECK_TEXT(taken(&stream, "2027-01-01T10:00:09.0Z nine"), "nine");
    CHECK(stream.has_skipped);
}

#define FIRST_FILE                                                                                 \
    "2027-01-01T10:00:01Z stdout F one\n"                                                          \
    "2027-01-01T10:00:02.5Z stdout P tw\n"                                                         \
    "2027-01-01T10:00:03Z stdout F o\n"                                                            \
    "2027-01-01T10:00:04Z stderr F \n"                                                             \
    "2027-01-01T10:00:06Z stdout P thr\n"

static void a_file_goes_on_from_wherever_its_served_stream_was_cut(void)
{
    static const char served[] = "2027-01-01T10:00:01.000000000Z one\n"
                                 "2027-01-01T10:00:02.500000000Z two\n"
                                 "2027-01-01T10:00:04.000000000Z \n"
                                 "2027-01-01T10:00:06.000000000Z thr";
    for (size_t cut = 0; cut < sizeof served; cut++) {
        struct log_stream stream = log_stream_from((struct log_position){ 0 }, LOG_SERVED);
        const char *before = taken(&stream, pool_copy(&test_pool, served, cut));
        stream = log_stream_from(stream.passed, LOG_FILE);
        CHECK_TEXT(pool_printf(&test_pool, "%s%s", before, taken(&stream, FIRST_FILE)),
                   "one\ntwo\n\nthr");
        log_stream_end_file(&stream);
        CHECK(!stream.has_skipped && log_is_between_files(&stream.passed));
    }
}

static void the_next_file_may_begin_earlier_but_the_same_one_adds_nothing(void)
{
    struct log_stream stream = log_stream_from((struct log_position){ 0 }, LOG_FILE);
    (void)taken(&stream, FIRST_FILE);
    log_stream_end_file(&stream);
    const struct log_position end = stream.passed;
    CHECK_INT(log_since(&end), 0);

    stream = log_stream_from(end, LOG_FILE);
    CHECK_TEXT(taken(&stream, FIRST_FILE), "");
    stream = log_stream_from(end, LOG_SERVED);
    CHECK_TEXT(taken(&stream, "2027-01-01T10:00:05Z ee\n"), "ee\n");
    CHECK(!stream.has_skipped && !log_is_between_files(&stream.passed));
}

static void a_file_that_the_reading_has_already_left_is_a_gap(void)
{
    struct log_stream stream = log_stream_from((struct log_position){ 0 }, LOG_SERVED);
    (void)taken(&stream, "2027-01-01T10:00:09Z nine\n");
    stream = log_stream_from(stream.passed, LOG_FILE);
    CHECK_TEXT(taken(&stream, FIRST_FILE), "");
    log_stream_end_file(&stream);
    CHECK(stream.has_skipped && !log_is_between_files(&stream.passed));
}

static void an_unfinished_line_waits_unless_it_is_long(void)
{
    static char text[LONGEST_HELD_LINE + 3] = "a\n";
    CHECK(log_whole_lines("one\ntwo\nthr", 11) == 8);
    CHECK(log_whole_lines("10%\r20", 6) == 4);
    CHECK(log_whole_lines("one", 3) == 0);
    CHECK(log_whole_lines(text, sizeof text - 1) == 2);
    CHECK(log_whole_lines(text, sizeof text) == sizeof text);
}

RUN_TESTS(TEST(an_unfinished_line_waits_unless_it_is_long),
          TEST(a_file_goes_on_from_wherever_its_served_stream_was_cut),
          TEST(the_next_file_may_begin_earlier_but_the_same_one_adds_nothing),
          TEST(a_file_that_the_reading_has_already_left_is_a_gap),
          TEST(a_log_arrives_once_however_its_readings_are_cut),
          TEST(a_gap_is_seen_and_a_kubelets_own_words_are_dropped))
