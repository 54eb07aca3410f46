#include "core/kube/logs/log_crossing.h"
#include "tests/lib/check.h"

/* Prints a file as a kubelet does: with a stamp before each line but one that it goes on with. */
static void print_file(const char *text, int file, bool goes_on, struct buf *out)
{
    for (int i = 0; text[i]; i++) {
        if (i ? text[i - 1] == '\n' : !goes_on)
            buf_printf(out, "2027-01-01T10:00:%d0.%09dZ ", file, i + 1);
        buf_add_char(out, text[i]);
    }
}

static void a_crossing_is_found_wherever_a_line_was_split(void)
{
    for (int trial = 0; trial < 2000; trial++) {
        const char *first = pool_printf(&test_pool, "y%s", random_text("yy \n", 40));
        const char *later =
            pool_printf(&test_pool, "%s\ny%s", random_text("yy \n", 20), random_text("yy \n", 20));
        struct buf stream = { 0 };
        struct buf opening = { 0 };
        struct log_crossing crossing = { 0 };
        print_file(first, 1, false, &stream);
        print_file(later, 3, false, &opening);
        const size_t end = stream.length;
        CHECK(!log_crossing_find(&stream, &opening, &crossing));

        print_file(later, 3, first[strlen(first) - 1] != '\n', &stream);
        CHECK(log_crossing_find(&stream, &opening, &crossing));
        CHECK_INT(crossing.offset, end);
        CHECK(!crossing.is_doubtful);
        buf_free(&stream);
        buf_free(&opening);
    }
}

static const char *crossing_within_line(const char *printed, const char *later)
{
    struct buf stream = { 0 };
    struct buf opening = { 0 };
    struct log_crossing crossing = { 0 };
    print_file(printed, 1, false, &stream);
    print_file(later, 2, false, &opening);
    const bool is_found = log_crossing_find(&stream, &opening, &crossing);
    const char *rest = pool_printf(&test_pool, "%s%s", stream.data + crossing.offset,
                                   crossing.is_doubtful ? "?" : "");
    buf_free(&stream);
    buf_free(&opening);
    return is_found ? rest : "none";
}

static void without_a_stamp_text_that_repeats_is_doubtful(void)
{
    CHECK_TEXT(crossing_within_line("working... done", "done"), "done");
    CHECK_TEXT(crossing_within_line("working...", "done"), "none");
    CHECK_TEXT(crossing_within_line("done, and working...", "done"), "none");
    CHECK_TEXT(crossing_within_line("working...", ".."), "..?");
    CHECK_TEXT(crossing_within_line("working...", ""), "none");
}

RUN_TESTS(TEST(a_crossing_is_found_wherever_a_line_was_split),
          TEST(without_a_stamp_text_that_repeats_is_doubtful))
