#include "core/host/logins/jobs_here.h"

#include "core/base/files/file.h"
#include "core/host/claims/claims.h"

static bool is_under_way(const struct run_claim *claim)
{
    const bool awaits_prolog = claim->running.around.prolog.count && !claim->notice.serial;
    return claim->has_running && !awaits_prolog && claim->notice.site_work == SITE_IDLE &&
           !claim->has_outcome && !claim->has_result;
}

bool jobs_here_has(pid_t supervisor, int64_t uid)
{
    struct pool pool = { 0 };
    struct run_claim claim;
    claim_read_held(supervisor, &claim, &pool);

    const bool has = is_under_way(&claim) && claim.running.uid == uid;
    pool_free(&pool);
    return has;
}

pid_t jobs_here_find(int64_t uid, struct error *err)
{
    struct pool pool = { 0 };
    struct words names = { 0 };
    pid_t found = file_list(AT_FDCWD, "/proc", &names, &pool, err);

    for (size_t i = 0; !found && i < names.count; i++) {
        const pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        if (pid > 1 && jobs_here_has(pid, uid))
            found = pid;
    }
    pool_free(&pool);
    return found;
}
