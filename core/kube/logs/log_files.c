#include "core/kube/logs/log_files.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LINK "href=\""

enum { MOST_RESTART_DIGITS = 9, DATE_DIGITS = 8, TIME_DIGITS = 6, TIME_RANGE = 1000000 };

int log_file_compare(struct log_file_key a, struct log_file_key b)
{
    if (a.restart != b.restart)
        return a.restart < b.restart ? -1 : 1;
    return (a.rotated > b.rotated) - (a.rotated < b.rotated);
}

bool log_file_skips_run(struct log_file_key earlier, struct log_file_key later)
{
    return later.restart > earlier.restart + (earlier.rotated == INT64_MAX);
}

/* A file that has just been compressed is listed twice, and it is the longer name that stays. */
static int compare_files(const void *a, const void *b)
{
    const struct log_file *first = a;
    const struct log_file *second = b;
    const int order = log_file_compare(first->key, second->key);
    return order ? order : strcmp(second->name, first->name);
}

static bool parse_name(const char *name, struct log_file_key *key)
{
    const size_t digits = strspn(name, DIGITS);
    const char *rest = text_after(name + digits, ".log");
    if (!digits || digits > MOST_RESTART_DIGITS || !rest)
        return false;

    *key = (struct log_file_key){ .restart = strtoll(name, NULL, 10), .rotated = INT64_MAX };
    if (!*rest)
        return true;

    const char *date = text_after(rest, ".");
    const char *time =
        date && strspn(date, DIGITS) == DATE_DIGITS ? text_after(date + DATE_DIGITS, "-") : NULL;
    if (!time || strspn(time, DIGITS) != TIME_DIGITS)
        return false;
    key->rotated = strtoll(date, NULL, 10) * TIME_RANGE + strtoll(time, NULL, 10);
    return !time[TIME_DIGITS] || !strcmp(time + TIME_DIGITS, ".gz");
}

struct log_files log_files_closed(const char *listing, struct pool *pool)
{
    struct log_files all = { 0 };
    for (const char *link = strstr(listing, LINK); link; link = strstr(link, LINK)) {
        link += strlen(LINK);
        struct log_file file = { .name = pool_copy(pool, link, strcspn(link, "\"")) };
        if (parse_name(file.name, &file.key))
            pool_push(pool, &all, file);
    }
    if (!all.count)
        return all;

    /* The last is still being written, even if it has been renamed already. */
    qsort(all.items, all.count, sizeof *all.items, compare_files);
    struct log_files closed = { .current = vec_last(&all)->key };
    for (size_t i = 0; log_file_compare(all.items[i].key, closed.current); i++)
        if (!i || log_file_compare(all.items[i].key, all.items[i - 1].key))
            pool_push(pool, &closed, all.items[i]);

    /* The newest closed file is compressed only in the course of the next rotation. */
    closed.is_rotating = closed.count && (strstr(listing, ".tmp\"") ||
                                          text_matches("*.gz", vec_last(&closed)->name));
    return closed;
}
