/* What the pass and an agent say to each other, and the claim files that hold the same. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "core/base/files/file.h"
#include "core/host/claims/claims.h"

static void require_round_trip(const struct message *message, struct pool *pool)
{
    struct buf first = { 0 };
    struct buf second = { 0 };
    struct record record;
    struct message again;
    struct error err;
    message_write(&first, message);
    REQUIRE(record_open(&record, pool_text(pool, first.data), first.length - 1, &err) == 0);
    REQUIRE(message_read(&again, &record, pool, &err) == 0);
    message_write(&second, &again);
    REQUIRE(!strcmp(first.data, second.data));
    buf_free(&first);
    buf_free(&second);
}

static void read_as_claim(const struct buf *text, struct pool *pool)
{
    struct run_claim claim;
    struct error err;
    struct claims claims = { .dir = file_open(AT_FDCWD, fuzz_directory(), O_RDONLY, 0, &err) };
    fuzz_write("1.0.0.0", text);
    REQUIRE(claim_read(&claims, ".", (struct run_key){ 1 }, &claim, pool, &err) == 0 &&
            claim.exists);
    file_close(&claims.dir);
}

void fuzz(char *input, size_t length, struct pool *pool)
{
    struct buf text = { 0 };
    fuzz_add_records(&text, input, length);
    read_as_claim(&text, pool);
    struct record_cursor cursor = record_cursor_of(&text);
    struct record record;
    struct message message;
    struct error err;
    for (int found = 0; (found = record_next(&cursor, &record, &err));)
        if (found > 0 && message_read(&message, &record, pool, &err) == 0)
            require_round_trip(&message, pool);
    run_key_parse(&(struct run_key){ 0 }, input);
    buf_free(&text);
}
