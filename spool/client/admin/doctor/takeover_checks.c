/* Whether the passes could move to another machine, and whether one is waiting to take them. */
#include "core/base/bounds.h"
#include "spool/client/admin/doctor/checks.h"
#include "spool/client/passes/stall.h"
#include "spool/store/term/standby_file.h"

static void check_standby(struct doctor *doctor, const char *host)
{
    const struct cluster *cluster = doctor->cluster;
    const int64_t seen = standby_file_last_seen_ms(&cluster->spool, host, doctor->pool) / SECOND_MS;
    const int64_t age = clock_now() - seen;
    const char *remedy = "there, run `weir admin timer install` and then the doctor";
    const char *failure = standby_file_failure(&cluster->spool, host, doctor->pool);

    if (!seen)
        doctor_problem(doctor, host, remedy, "it has never stood by");
    else if (age > PASS_OVERDUE_SECONDS)
        doctor_problem(doctor, host, remedy, "it last stood by %s ago", label_duration(age).text);
    else if (failure)
        doctor_problem(doctor, host, "mend that; it keeps trying", "%s", failure);
    else
        doctor_ok(doctor, host, "it stands by, and takes over after %s of silence",
                  label_duration(cluster->config.cluster.takeover_after).text);
}

static void check_pass_hosts(struct doctor *doctor)
{
    const struct spool *spool = &doctor->cluster->spool;
    const struct words *hosts = &doctor->cluster->config.cluster.pass_hosts;
    if (words_have(hosts, spool->facts.host))
        doctor_ok(doctor, spool->facts.host, "it runs the passes");
    else
        doctor_problem(doctor, spool->facts.host, "list it as `uname -n` prints it",
                       "it runs the passes, but pass_hosts lacks it, so they cannot come back");

    /* A personal spool's standby is started by its owner's commands. */
    for (size_t i = 0; spool->facts.shared && i < hosts->count; i++)
        if (!text_equal(hosts->items[i], spool->facts.host))
            check_standby(doctor, hosts->items[i]);
}

void check_takeover(struct doctor *doctor)
{
    struct cluster *cluster = doctor->cluster;
    const struct spool *spool = &cluster->spool;
    const char *obstacle = filesystem_obstacle(&spool->filesystem, spool->path, doctor->pool);
    const bool is_listed = cluster->config.cluster.pass_hosts.count;
    const bool is_needed =
        is_listed || (!spool->facts.shared && !cluster_is_on_spool_host(cluster));

    if (obstacle && is_needed)
        doctor_problem(doctor, "spool",
                       "keep it on NFS with the default options, or on GPFS, Lustre or CephFS",
                       "passes cannot move to this machine: %s", obstacle);
    else if (obstacle)
        doctor_skip(
            doctor, "spool",
            pool_printf(doctor->pool, "passes stay on %s: %s", spool->facts.host, obstacle));
    else
        doctor_ok(doctor, "spool", "it is on %s, where a takeover can keep the last machine out",
                  spool->filesystem.name);
    if (is_listed)
        check_pass_hosts(doctor);
}
