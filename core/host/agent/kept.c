#include "core/host/agent/kept.h"

#include <string.h>

#include "core/base/files/file.h"
#include "core/base/files/filesystem.h"
#include "core/host/claims/host_root.h"

/* A directory on a file server may hold the records of runs on another machine. */
static bool has_token(const char *lock_path, const char *token)
{
    int lock = open(lock_path, O_RDONLY | O_CLOEXEC);
    const struct filesystem *filesystem = lock < 0 ? NULL : filesystem_of(lock);
    struct buf text = { 0 };
    const bool has = filesystem && filesystem->is_local &&
                     file_read_at(lock, 0, strlen(token), &text) == 0 &&
                     text_equal(buf_text(&text), token);

    buf_free(&text);
    file_close(&lock);
    return has;
}

/* Only the last part of an incarnation, the directory's token, outlasts a restart. */
int kept_check(const struct hello *hello, struct error *err)
{
    if (!hello->kept_as)
        return 0;

    struct pool pool = { 0 };
    const char *root = NULL;
    const char *dot = strrchr(hello->kept_as, '.');
    int result = host_root_make(host_root_base(hello->host_dir), &root, &pool, err);
    if (!result) {
        const char *lock = pool_printf(&pool, "%s/%s.%s/lock", root, hello->spool, hello->host);
        if (!dot || !has_token(lock, dot + 1))
            result = error_set(err, "this machine lacks the records of %s", hello->host);
    }
    pool_free(&pool);
    return result;
}
