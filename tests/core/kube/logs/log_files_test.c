#include "core/kube/logs/log_files.h"
#include "tests/lib/check.h"

static const char *closed_among(const char *names)
{
    struct words listed = { 0 };
    struct words found = { 0 };
    struct buf listing = { 0 };
    words_split(&listed, &test_pool, names, " ");
    for (size_t i = 0; i < listed.count; i++)
        buf_printf(&listing, "<a href=\"%s\">%s</a>\n", listed.items[i], listed.items[i]);

    const struct log_files closed = log_files_closed(pool_take(&test_pool, &listing), &test_pool);
    for (size_t i = 0; i < closed.count; i++)
        words_add(&found, &test_pool, closed.items[i].name);
    if (closed.is_rotating)
        words_add(&found, &test_pool, "...");
    return words_join(&found, &test_pool, " ");
}

static void closed_files_come_in_the_order_of_their_writing(void)
{
    CHECK_TEXT(closed_among(""), "");
    CHECK_TEXT(closed_among("0.log"), "");
    CHECK_TEXT(closed_among("0.log 0.log.20261231-235959.gz 0.log.20270101-000009"),
               "0.log.20261231-235959.gz 0.log.20270101-000009");
    CHECK_TEXT(closed_among("10.log 9.log 9.log.20270101-000009"), "9.log.20270101-000009 9.log");
}

static void a_file_is_closed_only_once_the_next_is_there(void)
{
    CHECK_TEXT(closed_among("0.log.20270101-000009"), "");
}

static void a_file_that_is_being_compressed_comes_once(void)
{
    CHECK_TEXT(closed_among("0.log 0.log.20270101-000009 0.log.20270101-000009.tmp"),
               "0.log.20270101-000009 ...");
    CHECK_TEXT(closed_among("0.log 0.log.20270101-000009 0.log.20270101-000009.gz"),
               "0.log.20270101-000009.gz ...");
}

static void no_other_name_is_asked_for(void)
{
    CHECK_TEXT(closed_among("9.log ../0.log 0.log/../x 0.log.2027 0.log.20270101-000009?x .log"),
               "");
}

static void a_run_may_follow_only_the_end_of_the_one_before(void)
{
    const struct log_file_key start = { 0 };
    const struct log_file_key middle = { .restart = 1, .rotated = 20270101000009 };
    const struct log_file_key end = { .restart = 1, .rotated = INT64_MAX };
    CHECK(!log_file_skips_run(start, (struct log_file_key){ .restart = 0 }));
    CHECK(log_file_skips_run(start, end));
    CHECK(!log_file_skips_run(middle, end));
    CHECK(log_file_skips_run(middle, (struct log_file_key){ .restart = 2 }));
    CHECK(!log_file_skips_run(end, (struct log_file_key){ .restart = 2 }));
    CHECK(log_file_skips_run(end, (struct log_file_key){ .restart = 3 }));
}

RUN_TESTS(TEST(a_run_may_follow_only_the_end_of_the_one_before),
          TEST(closed_files_come_in_the_order_of_their_writing),
          TEST(a_file_is_closed_only_once_the_next_is_there),
          TEST(a_file_that_is_being_compressed_comes_once), TEST(no_other_name_is_asked_for))
