#include "core/host/claims/own_claim.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/host/claims/reserve.h"
#include "core/host/container/runtime.h"
#include "core/host/supervisor/run.h"

enum { MOST_FORMER_CLAIMS = 64 };

static bool is_in_place(const struct run *run)
{
    return claims_file_is_at(SUPERVISOR_CLAIM_FD, run->claims->dir,
                             claim_path(CLAIMS_LIVE, run->key).text);
}

static bool is_retired(const struct run *run)
{
    return faccessat(run->claims->dir, claim_path(CLAIMS_PAST, run->key).text, F_OK, 0) == 0;
}

/* An agent may still hold the removed file, and another wipe may take its successor unread. */
static void keep_former_claim(struct run *run)
{
    const int former = fcntl(SUPERVISOR_CLAIM_FD, F_DUPFD_CLOEXEC, SUPERVISOR_RESERVE_FD + 1);
    if (former < 0)
        return;

    if (run->former_claims.count < MOST_FORMER_CLAIMS) {
        pool_push(&run->pool, &run->former_claims, former);
    } else {
        file_close(vec_last(&run->former_claims));
        *vec_last(&run->former_claims) = former;
    }
}

/* An agent may have put a copy in its place already, and added to that. */
static int reattach(struct run *run, struct error *err)
{
    if (claims_mend(run->claims, err) < 0)
        return -1;
    if (is_retired(run))
        return 0;
    if (claim_restore(run->claims, run->key, SUPERVISOR_CLAIM_FD, err) < 0)
        return -1;
    if (is_in_place(run))
        return 0;

    const struct claim_path path = claim_path(CLAIMS_LIVE, run->key);
    int fd = file_open(run->claims->dir, path.text, O_RDWR | O_APPEND, 0, err);
    if (fd < 0)
        return -1;
    keep_former_claim(run);
    const bool failed = flock(fd, LOCK_EX) < 0 || dup2(fd, SUPERVISOR_CLAIM_FD) < 0;
    const int result = failed ? error_sys(err, "cannot take over %s", path.text) : 0;
    file_close(&fd);
    return result;
}

/* If it fails, the old claim serves on, and the next call tries again. */
static bool try_to_reattach(struct run *run)
{
    return reattach(run, &(struct error){ 0 }) == 0;
}

void own_claim_read(struct run *run, struct run_claim *claim, struct pool *pool)
{
    (void)try_to_reattach(run);
    (void)claim_read(run->claims, CLAIMS_LIVE, run->key, claim, pool, &(struct error){ 0 });
}

/* The agent watches for a claim to be closed. Without that, it looks at its next review. */
static void wake_agent(const struct run *run)
{
    int fd = openat(run->claims->dir, claim_path(CLAIMS_LIVE, run->key).text, O_WRONLY | O_CLOEXEC);
    file_close(&fd);
}

int own_claim_append(struct run *run, const struct message *message, struct error *err)
{
    int result = 0;
    if (!try_to_reattach(run) || reserve_has_records(SUPERVISOR_RESERVE_FD) ||
        claim_write(SUPERVISOR_CLAIM_FD, message, err) < 0)
        result = claim_write(SUPERVISOR_RESERVE_FD, message, err);
    wake_agent(run);
    return result;
}

void own_claim_restore_files(struct run *run)
{
    if (claims_mend(run->claims, &(struct error){ 0 }) < 0)
        return;
    run_restore_files(run);
    scratch_mend(&run->scratch, run->start);
    runner_link_restore(run);
    (void)runtime_give_support(run, &(struct error){ 0 });
}

bool own_claim_tend(struct run *run)
{
    if (!claims_refresh_is_due(&run->next_refresh))
        return true;

    struct pool pool = { 0 };
    struct run_claim claim;
    own_claim_read(run, &claim, &pool);
    pool_free(&pool);
    own_claim_restore_files(run);
    claim_keep_fresh(run->claims, run->key);
    return !claim.has_result && !is_retired(run);
}

bool own_claim_is_undisturbed(const struct run *run)
{
    for (size_t i = 0; i < run->files.count; i++)
        if (access(run->files.items[i].path, F_OK) < 0)
            return false;
    return is_in_place(run) &&
           faccessat(run->claims->dir, CLAIMS_FILES, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

int64_t own_claim_lease(struct run *run)
{
    const int64_t heard = max64(claims_lease(run->claims), reserve_lease(SUPERVISOR_RESERVE_FD));
    run->lease_heard = max64(run->lease_heard, heard);
    return run->lease_heard;
}

static bool has_name(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 && info.st_nlink;
}

static void write_to_removed_claims(const struct run *run, const struct message *result)
{
    struct error ignored;
    for (size_t i = 0; i < run->former_claims.count; i++)
        (void)claim_write(run->former_claims.items[i], result, &ignored);
    if (!has_name(SUPERVISOR_CLAIM_FD))
        (void)claim_write(SUPERVISOR_CLAIM_FD, result, &ignored);
}

void own_claim_conclude(struct run *run, const struct message *result)
{
    write_to_removed_claims(run, result);

    struct error ignored;
    for (bool is_in_reserve = false;; sleep(1)) {
        if (try_to_reattach(run) && claim_write(SUPERVISOR_CLAIM_FD, result, &ignored) == 0 &&
            (has_name(SUPERVISOR_CLAIM_FD) || is_retired(run)))
            return;

        if (!is_in_reserve) {
            is_in_reserve = claim_write(SUPERVISOR_RESERVE_FD, result, &ignored) == 0;
            wake_agent(run);
        }
    }
}
