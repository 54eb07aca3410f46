/*
 * Gives weir's long-lived processes a scope of their own, where they outlive the login or the
 * service that started them, and can make cgroups for jobs. It acts only under systemd with cgroup
 * v2; anywhere else it costs one system call.
 *
 * An agent calls shelter_seek after the hello, shelter_complete before each start, and
 * shelter_review now and then. Its supervisors call shelter_hold_owner. A command starts a follower
 * with shelter_detach; that, and its watchdog, call shelter_share.
 */
#ifndef WEIR_CORE_HOST_SYSTEMD_SHELTER_H
#define WEIR_CORE_HOST_SYSTEMD_SHELTER_H

#include "core/host/systemd/logout_risk.h"

/*
 * It starts zeroed. Its texts lie in its pool, and its hold on the user lasts as the process does.
 */
struct shelter {
    struct pool pool;
    const char *trouble;     /* why it has no scope of its own; else NULL */
    struct logout_risk risk; /* what is left of that */
    bool is_incomplete;      /* it is worth another try when a job comes */
    bool holds_user;
    bool holds_owners; /* it is root's, and logind would remove the shared memory of jobs */
};

/* A thorough one, for the doctor, does what would wait for a job, and judges cgroup v1 too. */
void shelter_seek(struct shelter *shelter, bool thorough);
/* These return whether what the shelter says may have changed. */
bool shelter_complete(struct shelter *shelter);
bool shelter_review(struct shelter *shelter);
void shelter_free(struct shelter *shelter);

/* Keeps a job's owner present until this process exits. Call it before becoming a subreaper. */
void shelter_hold_owner(const struct shelter *shelter, int64_t owner);

/*
 * As child_detach, but the command is sheltered by the time this returns, so a logout may follow at
 * once. With a command of NULL it only finds the risk, whose texts lie in `pool`.
 */
int shelter_detach(const struct words *command, int log, struct logout_risk *risk,
                   struct pool *pool, struct error *err);
/* Joins in holding the user present, until this process exits. */
void shelter_share(void);

#endif
