/* The doctor's verdicts on what an agent has found inside its host. */
#include <inttypes.h>

#include "core/host/confine/cgroup.h"
#include "core/host/systemd/shelter.h"
#include "core/model/hardware/hardware.h"
#include "spool/client/admin/doctor/checks.h"
#include "spool/client/passes/kick.h"

static const char *memory_verdict(const struct hardware *found, struct pool *pool)
{
    if (text_lists(found->cgroups, "memory"))
        return "the kernel";
    if (found->scope_trouble)
        return pool_printf(pool, "sampling (%s)", found->scope_trouble);
    return "sampling, since the agent has no group with that controller to itself";
}

void check_cgroups(struct doctor *doctor, const struct host_visit *visit)
{
    const struct hardware *found = &visit->hardware;
    const char *usable = found->cgroups;
    if (visit->conf->hardware.cpu_quota && !text_lists(usable, "cpu"))
        doctor_problem(doctor, visit->host,
                       "give its agent a cgroup with the controller `cpu`; for a user under "
                       "systemd, root adds it to Delegate= in user@.service",
                       "its cpu_quota has no effect");

    if (!visit->conf->hardware.cgroups)
        doctor_ok(doctor, visit->host,
                  "none is used (cgroups = no), so limits are enforced by sampling");
    else if (!usable || text_equal(usable, NO_CGROUPS))
        doctor_ok(doctor, visit->host, "none is writable, so limits are enforced by %s",
                  found->scope_trouble ? memory_verdict(found, doctor->pool) : "sampling");
    else
        doctor_ok(doctor, visit->host, "%s; memory limits are enforced by %s%s", usable,
                  memory_verdict(found, doctor->pool),
                  text_lists(usable, "cpuset")
                      ? ""
                      : "; with no cpuset, a job can widen the mask that binds it (for a user "
                        "under systemd, root adds cpuset to Delegate= in user@.service)");
}

/* A timer's agent may fare worse than ours, and with no kicks it has reported within the minute. */
void check_logout(struct doctor *doctor, const struct host_visit *visit)
{
    const struct host *host = state_fact(&doctor->view.state, EVENT_HOST, visit->host);
    const struct hardware *found = &visit->hardware;
    if (!found->logout_harm && host && !doctor->cluster->config.cluster.kick)
        found = &host->status.hardware;
    if (found->logout_harm && found->logout_remedy)
        doctor_problem(doctor, visit->host, found->logout_remedy, "%s", found->logout_harm);
}

static bool has_local_host(const struct state *state)
{
    for (size_t i = 0; i < hosts_count(state); i++) {
        const struct host_conf *conf = hosts_at(state, i)->conf;
        if (conf && conf->via == VIA_LOCAL)
            return true;
    }
    return false;
}

/* A follower fares as an agent on the same machine does, so where there is one, that speaks. */
void check_follower_logout(struct doctor *doctor)
{
    struct cluster *cluster = doctor->cluster;
    if (doctor->no_visits || cluster->spool.facts.shared || !kick_is_possible(cluster) ||
        has_local_host(&doctor->view.state))
        return;

    struct logout_risk risk;
    struct error err;
    const char *host = own_host_name(doctor->pool);
    if (shelter_detach(NULL, -1, &risk, doctor->pool, &err) < 0)
        doctor_skip(doctor, host, pool_text(doctor->pool, err.text));
    else if (risk.harm)
        doctor_problem(doctor, host, risk.remedy, "%s", risk.harm);
}

static const char *count_of(size_t count, const char *what, struct pool *pool)
{
    return pool_printf(pool, "%zu %s%s", count, what, plural((int64_t)count));
}

static const char *describe(const struct host_inside *inside, struct pool *pool)
{
    static const char *const names[CPU_LEVELS] = { NULL, "thread", "core", "NUMA node", "socket" };
    struct words parts = { 0 };
    for (enum cpu_level level = LEVEL_SOCKET; inside->layout && level > LEVEL_NONE; level--)
        words_add(&parts, pool, count_of(inside->layout->levels[level].count, names[level], pool));
    words_add(&parts, pool,
              inside->gpus_awaited ? "GPUs are being looked for"
                                   : count_of(inside->gpus.count, "GPU", pool));
    return words_join(&parts, pool, ", ");
}

void check_hardware(struct doctor *doctor, const struct host_visit *visit)
{
    struct pool *pool = doctor->pool;
    struct host host = { .status.hardware = visit->hardware };
    const struct host_inside found = host_inside(&host, NULL, pool);
    host.conf = visit->conf;

    const struct host_inside inside = host_inside(&host, NULL, pool);
    const char *trouble = visit->hardware.trouble;
    if (inside.layout && found.layout && !bits_within(&inside.layout->cpus, &found.layout->cpus))
        doctor_problem(doctor, visit->host, "correct its keys, or remove them",
                       "it is declared to have CPUs %s, but its agent may use only %s",
                       bits_text(&inside.layout->cpus, pool), bits_text(&found.layout->cpus, pool));
    else if (found.gpus.count && inside.gpus.count > found.gpus.count)
        doctor_problem(doctor, visit->host, "correct its `gpus`, or see `nvidia-smi` there",
                       "it is declared to have %zu GPUs, but its agent finds %zu",
                       inside.gpus.count, found.gpus.count);
    else if (trouble && inside.gpus.count && found.layout)
        doctor_problem(doctor, visit->host, "see `nvidia-smi` there", "%s", trouble);
    else
        doctor_ok(doctor, visit->host, "%s%s%s%s", describe(&inside, pool), trouble ? "; " : "",
                  trouble ? trouble : "", inside.layout ? "" : "; no job can be bound there");
}
