/* The doctor's checks that need no host. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spool/client/admin/doctor/checks.h"
#include "spool/client/admin/timer/timer.h"
#include "spool/client/passes/kick.h"
#include "spool/client/passes/stall.h"
#include "spool/client/passes/succession.h"
#include "spool/store/inbox/floor.h"

struct mode_rule {
    mode_t needed, forbidden;
};

enum exposure { OPEN_FOLDER, OPEN_FILE, CLOSED_FOLDER, CLOSED_FILE, TOP, INBOX };

/*
 * The first rule is for a personal spool, whose top folder hides the rest; the second for a shared.
 */
static const struct mode_rule rules[][2] = {
    [OPEN_FOLDER] = { { 0700, 0 }, { 0755, 0022 } },
    [OPEN_FILE] = { { 0600, 0 }, { 0644, 0022 } },
    [CLOSED_FOLDER] = { { 0700, 0 }, { 0700, 0077 } },
    [CLOSED_FILE] = { { 0600, 0 }, { 0600, 0077 } },
    [TOP] = { { 0700, 0077 }, { 0755, 0022 } },
    [INBOX] = { { 02700, 0 }, { 03777, 0 } },
};

static const struct part {
    const char *name;
    enum exposure exposure;
    bool holds_open_files;
} parts[] = {
    { SPOOL_INBOX, INBOX },           { SPOOL_JOURNAL, OPEN_FOLDER, true },
    { SPOOL_PAYLOAD, CLOSED_FOLDER }, { SPOOL_IDENTITY, OPEN_FILE },
    { SPOOL_ADOPTED, OPEN_FILE },     { SPOOL_FLOOR, OPEN_FILE },
    { SPOOL_STATUS_FILE, OPEN_FILE }, { "index", OPEN_FILE },
    { SPOOL_LOG, CLOSED_FILE },       { "runner", CLOSED_FILE },
    { "runner.fcntl", CLOSED_FILE },  { "lock", CLOSED_FILE },
    { "lock.fcntl", CLOSED_FILE },    { SPOOL_RELAYS, CLOSED_FILE },
};

static const char *quoted(struct doctor *doctor, const char *path)
{
    return words_quote(&(struct words){ &path, 1 }, doctor->pool);
}

static const char *user_name(struct doctor *doctor, int64_t uid)
{
    return identity_of(&doctor->cluster->identities, uid)->name;
}

static void check_mode(struct doctor *doctor, const char *path, mode_t mode, struct mode_rule rule)
{
    mode_t right = (mode | rule.needed) & ~rule.forbidden;
    if (mode != right)
        doctor_problem(
            doctor, path, pool_printf(doctor->pool, "chmod %04o %s", right, quoted(doctor, path)),
            "its mode %04o %s", mode,
            mode & rule.forbidden ? "opens it to other users" : "lacks bits that weir needs");
}

static void check_owner(struct doctor *doctor, const char *path, int64_t uid)
{
    const char *owner = user_name(doctor, doctor->cluster->spool.facts.owner);
    if (uid != doctor->cluster->spool.facts.owner)
        doctor_problem(doctor, path,
                       pool_printf(doctor->pool, "chown %s %s", owner, quoted(doctor, path)),
                       "it belongs to %s, and the inbox to %s", user_name(doctor, uid), owner);
}

/* Many parts are made only when they are first needed. */
static void check_part(struct doctor *doctor, const char *path, enum exposure exposure)
{
    struct stat info;
    if (stat(path, &info) == 0) {
        check_owner(doctor, path, info.st_uid);
        check_mode(doctor, path, info.st_mode & 07777,
                   rules[exposure][doctor->cluster->spool.facts.shared]);
    } else if (errno != ENOENT) {
        doctor_skip(doctor, path,
                    pool_printf(doctor->pool, "cannot examine it: %s", strerror(errno)));
    }
}

static void check_parts(struct doctor *doctor)
{
    const struct spool *spool = &doctor->cluster->spool;
    check_part(doctor, spool->path, TOP);
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        const char *path = spool_file(spool, part->name, doctor->pool);
        struct words names = { 0 };
        struct error err;
        check_part(doctor, path, part->exposure);
        if (part->holds_open_files && file_list(AT_FDCWD, path, &names, doctor->pool, &err) < 0)
            doctor_skip(doctor, path, pool_text(doctor->pool, err.text));
        for (size_t i = 0; i < names.count; i++)
            check_part(doctor, path_join(doctor->pool, path, names.items[i]), OPEN_FILE);
    }
}

/* Whoever can change the configuration chooses what agents run. Every user's commands read it. */
static void check_configuration_files(struct doctor *doctor)
{
    const struct words *paths = &doctor->cluster->source.paths;
    for (size_t i = 0; i < paths->count; i++) {
        struct stat info;
        if (stat(paths->items[i], &info) == 0)
            check_mode(doctor, paths->items[i], info.st_mode & 07777,
                       (struct mode_rule){ S_ISDIR(info.st_mode) ? 0555 : 0444, S_IWOTH });
    }
}

static void check_way_in(struct doctor *doctor)
{
    for (const char *path = doctor->cluster->spool.path; strcmp(path, "/") != 0;) {
        struct stat info;
        path = path_parent(doctor->pool, path);
        if (stat(path, &info) == 0)
            check_mode(doctor, path, info.st_mode & 07777,
                       (struct mode_rule){ S_IXOTH, info.st_mode & S_ISVTX ? 0 : S_IWOTH });
    }
}

static void check_inbox_group(struct doctor *doctor)
{
    const struct spool *spool = &doctor->cluster->spool;
    const char *inbox = spool_file(spool, SPOOL_INBOX, doctor->pool);
    const char *other = group_other_member(spool->group, spool->facts.owner, doctor->pool);
    if (other)
        doctor_problem(doctor, inbox, "give the service account and the inbox a group of their own",
                       "%s is in its group, and so can read other users' scripts and environments",
                       other);
}

void check_permissions(struct doctor *doctor)
{
    const struct spool *spool = &doctor->cluster->spool;
    size_t before = doctor->findings.count;
    check_parts(doctor);
    if (spool->facts.shared) {
        check_configuration_files(doctor);
        check_way_in(doctor);
        check_inbox_group(doctor);
    }
    if (doctor->findings.count == before)
        doctor_ok(doctor, "spool", "%s is a %s spool of %s", spool->path,
                  spool->facts.shared ? "shared" : "personal",
                  user_name(doctor, spool->facts.owner));
}

void check_configuration(struct doctor *doctor)
{
    if (error_is_set(&doctor->config_fault))
        doctor_problem(doctor, "files", "mend that, and run `weir admin reconfig`", "%s",
                       doctor->config_fault.text);
    else
        doctor_ok(doctor, "files", "they are valid");
}

static bool needs_timer(const struct doctor *doctor)
{
    return doctor->cluster->spool.facts.shared || !doctor->cluster->config.cluster.kick;
}

const char *doctor_obstacle(const struct doctor *doctor)
{
    const struct site_facts *facts = &doctor->cluster->spool.facts;
    if (!succession_includes_us(doctor->cluster))
        return pool_printf(doctor->pool, "passes run on %s; run this there", facts->host);
    if (getuid() != facts->owner && (getuid() || !facts->shared))
        return "run this as the user who runs the passes";
    return NULL;
}

void check_timer(struct doctor *doctor)
{
    const char *user = cluster_user(doctor->cluster)->name;
    const struct timer timer = timer_of(doctor->cluster->spool.path, doctor->pool);
    const struct timer_kind *kind = NULL;
    struct timer_status status;
    struct error err;
    if (doctor_obstacle(doctor))
        doctor_skip(doctor, user, doctor_obstacle(doctor));
    else if (timer_find(&timer, &kind, &status, &err) < 0)
        doctor_skip(doctor, user, pool_text(doctor->pool, err.text));
    else if (kind && status.fault)
        doctor_problem(doctor, user, "run `weir admin timer install` again",
                       "%s is in the %s, but %s", timer.name, kind->title, status.fault);
    else if (kind)
        doctor_ok(doctor, user, "%s is in the %s", timer.name, kind->title);
    else if (needs_timer(doctor))
        doctor_problem(doctor, user,
                       "run `weir admin timer install`; or if another user has the timer, run the "
                       "doctor as that user",
                       "this user has no timer for the spool");
    else
        doctor_ok(doctor, user, "none is needed: commands start passes themselves");
}

void check_last_pass(struct doctor *doctor)
{
    const struct spool *spool = &doctor->cluster->spool;
    const struct stall stall = stall_find(doctor->cluster, doctor->pool);
    if (stall.kind && stall.kind != STALL_NO_PASS) {
        doctor_problem(doctor, spool->facts.host, stall.remedy, "%s, so nothing starts or ends",
                       stall.cause);
        return;
    }

    struct status_file status_file = { 0 };
    status_file_read(spool, &status_file, false);
    int64_t age = clock_now() - status_file.at;
    const char *said = "none has run yet";
    if (status_file.at && age < -PASS_OVERDUE_SECONDS)
        said =
            pool_printf(doctor->pool, "the last is dated %s from now", label_duration(-age).text);
    else if (status_file.at)
        said = pool_printf(doctor->pool, "the last ran %s ago", label_duration(max64(age, 0)).text);

    if (needs_timer(doctor) && llabs(age) > PASS_OVERDUE_SECONDS)
        doctor_problem(doctor, spool->facts.host,
                       "see that the timer is installed and that cron or systemd is running there; "
                       "`weir dispatch` shows what stops a pass",
                       "%s", said);
    else
        doctor_ok(doctor, spool->facts.host, "%s", said);
    status_file_free(&status_file);
}
