#include "core/host/claims/terms.h"

#include <inttypes.h>

#include "core/base/files/file.h"

/*
 * The number follows the token in the lock file, so it needs no new block on a disk that is full.
 */
enum { TERM_OFFSET = 8, TERM_BYTES = 20 };

int terms_latest(const struct claims *claims, int64_t *term, struct error *err)
{
    struct buf text = { 0 };
    const int result = file_read_at(claims->lock, TERM_OFFSET, TERM_BYTES, &text);
    *term = strtoll(buf_text(&text), NULL, 10);
    buf_free(&text);
    return result < 0 ? error_sys(err, "cannot read from %s", claims->path) : 0;
}

static int raise_term(const struct claims *claims, int64_t term, struct error *err)
{
    int64_t latest = 0;
    if (terms_latest(claims, &latest, err) < 0)
        return -1;
    if (term <= latest)
        return 0;

    struct buf text = { 0 };
    buf_printf(&text, "%*" PRId64, TERM_BYTES, term);
    const int result = file_write_at(claims->lock, text.data, text.length, TERM_OFFSET);
    buf_free(&text);
    return result < 0 ? error_sys(err, "cannot write to %s", claims->path) : 0;
}

int terms_note(const struct claims *claims, int64_t term, struct error *err)
{
    if (claims_lock(claims, err) < 0)
        return -1;

    const int result = raise_term(claims, term, err);
    claims_unlock(claims);
    return result;
}
