#include "spool/client/admin/timer/timer.h"

#include <errno.h>
#include <unistd.h>

#include "spool/client/passes/succession.h"
#include "spool/store/lock.h"
#include "spool/store/squash.h"
#include "spool/store/term/standby_file.h"

static const struct timer_kind *const kinds[] = { &timer_by_systemd, &timer_by_cron };

/* User units need the user to linger for good, so only root gets systemd unasked. */
const struct timer_kind *timer_usual_kind(void)
{
    const bool has_system_units = !getuid() && access("/run/systemd/system", F_OK) == 0;
    return has_system_units ? &timer_by_systemd : &timer_by_cron;
}

int timer_find(const struct timer *timer, const struct timer_kind **kind,
               struct timer_status *status, struct error *err)
{
    *kind = NULL;
    for (size_t i = 0; !*kind && i < COUNT_OF(kinds); i++) {
        *status = (struct timer_status){ 0 };
        if (kinds[i]->find(timer, status, err) < 0)
            return -1;
        *kind = status->installed ? kinds[i] : NULL;
    }
    return 0;
}

/* NULL, with errno set, if the path leads nowhere. */
static const char *real_path(const char *path, struct pool *pool)
{
    char *real = realpath(path, NULL);
    const char *kept = real ? pool_text(pool, real) : NULL;
    free(real);
    return kept;
}

int timer_add_backups(struct timer *timer, const char *named, struct error *err)
{
    timer->backups = real_path(pool_printf(timer->pool, "%s/", named), timer->pool);
    if (!timer->backups || (access(timer->backups, W_OK) < 0 && !squash_applies(timer->backups))) {
        error_sys(err, "cannot put backups in %s", named);
        return error_classify_missing(err, ERROR_NO_BACKUP_DIRECTORY);
    }
    return 0;
}

static int check_installer(struct cluster *cluster)
{
    const struct site_facts *facts = &cluster->spool.facts;
    if (!cluster_is_on_spool_host(cluster) &&
        (cluster_open(cluster) < 0 || succession_check(cluster, cluster->err) < 0))
        return -1;
    if (getuid() == facts->owner || (facts->shared && !getuid()))
        return 0;

    const char *owner = identity_of(&cluster->identities, facts->owner)->name;
    if (facts->shared)
        return error_refuse(cluster->err, ERROR_NEEDS_ROOT, NULL,
                            "only root or %s can run this spool's timer", owner);
    return error_set(cluster->err, "only %s can run this spool's timer", owner);
}

/* Removes every kind but `spared`, and returns how many there were. */
static int remove_kinds(struct cluster *cluster, const struct timer *timer,
                        const struct timer_kind *spared, struct transcript *transcript)
{
    int removed = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct timer_status status = { 0 };
        if (kinds[i] != spared && kinds[i]->find(timer, &status, cluster->err) < 0)
            return -1;
        if (!status.installed)
            continue;
        if (kinds[i]->remove(timer, cluster->err) < 0)
            return error_prefix(cluster->err, "cannot remove %s", timer->name);
        transcript_add(transcript, "Removed %s from the %s.", timer->name, kinds[i]->title);
        removed++;
    }
    return removed;
}

/* A timer can be found, and removed, after its spool has gone. */
int timer_locate(struct cluster *cluster, struct timer *timer)
{
    const char *path = spool_locate(&cluster->pool, cluster->err);
    if (!path)
        return -1;
    const char *real = real_path(path, &cluster->pool);
    *timer = timer_of(real ? real : path, &cluster->pool);
    return 0;
}

/* A shared spool's follower would otherwise outlast its timer for good. */
static int dismiss_follower(struct cluster *cluster, const char *path)
{
    struct spool *spool = &cluster->spool;
    if (spool_open(spool, path, cluster->err) < 0)
        return cluster->err->code == ENOENT ? 0 : -1;
    if (!spool->facts.shared)
        return 0;
    if (spool_act_as_owner(spool, cluster->err) < 0)
        return -1;
    if (cluster_is_on_spool_host(cluster))
        return lock_dismiss_runner(spool, cluster->err);
    return standby_file_dismiss(spool, &cluster->pool, cluster->err);
}

static void keep_user_units(const struct timer *timer, struct transcript *transcript)
{
    struct error err;
    if (timer_keep_user_units(timer, &err) == 0)
        transcript_add(transcript, "Lingering is on, so the units run after you log out.");
    else
        transcript_add(transcript,
                       "The units stop when you log out (%s); have root run `loginctl "
                       "enable-linger` for you, or use --cron.",
                       err.text);
}

int timer_install(struct cluster *cluster, const struct timer *timer, const struct timer_kind *kind,
                  struct transcript *transcript)
{
    if (check_installer(cluster) < 0)
        return -1;
    if (kind->install(timer, cluster->err) < 0)
        return error_prefix(cluster->err, "cannot install the %s", kind->title);
    if (kind == &timer_by_systemd && getuid())
        keep_user_units(timer, transcript);
    return remove_kinds(cluster, timer, kind, transcript) < 0 ? -1 : 0;
}

int timer_remove(struct cluster *cluster, const struct timer *timer, struct transcript *transcript)
{
    const int removed = remove_kinds(cluster, timer, NULL, transcript);
    return removed > 0 && dismiss_follower(cluster, timer->spool) < 0 ? -1 : removed;
}
