#include "core/host/claims/sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/bounds.h"

enum { MOST_PIDS = 16, MOST_SAMPLE_BYTES = 256 };

/* The bound lets the figures of all a job's hosts be added up. */
static const int64_t LARGEST_FIGURE = INT64_MAX / MAX_HOSTS;

/* As a link's target, which is replaced in one step. */
void sample_publish(const struct claims *claims, struct run_key key, struct sample sample,
                    const struct processes *processes)
{
    struct pool pool = { 0 };
    struct buf text = { 0 };
    buf_printf(&text, "%" PRId64 ":%" PRId64 ":%" PRId64 ":", sample.cpu_ms, sample.memory,
               sample.peak_memory);
    for (size_t i = 0; i < processes->count && i < MOST_PIDS; i++)
        buf_printf(&text, "%s%d", i ? "," : "", processes->items[i].pid);

    const char *fresh = claim_file(claims, key, SAMPLE_FILE ".new", &pool);
    if (symlink(buf_text(&text), fresh) < 0 ||
        rename(fresh, claim_file(claims, key, SAMPLE_FILE, &pool)) < 0)
        (void)unlink(fresh);
    buf_free(&text);
    pool_free(&pool);
}

void sample_collect(const struct claims *claims, struct run_key key, struct buf *samples)
{
    struct pool pool = { 0 };
    char text[MOST_SAMPLE_BYTES] = { 0 };
    if (readlink(claim_file(claims, key, SAMPLE_FILE, &pool), text, sizeof text - 1) > 0)
        buf_printf(samples, ";%s=%s", run_key_name(key).text, text);
    pool_free(&pool);
}

bool sample_find(const char *samples, struct run_key key, struct sample *sample, struct pool *pool)
{
    const char *mark = pool_printf(pool, ";%s=", run_key_name(key).text);
    char *at = samples ? strstr(samples, mark) : NULL;
    if (!at)
        return false;

    at += strlen(mark);
    int64_t *const numbers[] = { &sample->cpu_ms, &sample->memory, &sample->peak_memory };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *numbers[i] = min64(max64(strtoll(at, &at, 10), 0), LARGEST_FIGURE);
        if (*at++ != ':')
            return false;
    }

    size_t length = strspn(at, "0123456789,");
    sample->pids = length ? pool_copy(pool, at, length) : NULL;
    return true;
}
