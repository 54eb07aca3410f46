#include "spool/client/logs/pod_logs.h"

#include <string.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/kube/kubectl.h"
#include "core/kube/names.h"

/* Returns the word that names a job's pods to kubectl logs; NULL if there is none. */
static const char *pods_of(struct cluster *cluster, const struct job *job)
{
    const struct spec *spec = job_spec(job);
    struct pool *pool = &cluster->pool;
    const char *name = strrchr(spec->origin, '/') + 1;
    if (text_after(spec->origin, "Pod/"))
        return pool_printf(pool, "pod/%s", name);
    if (text_after(spec->origin, "Job/")) /* For job/NAME, kubectl would choose one pod. */
        return pool_printf(pool, "--selector=batch.kubernetes.io/job-name=%s", name);
    if (text_after(spec->origin, "MPIJob/"))
        return pool_printf(pool, "job/%s-launcher", name);
    return text_after(spec->origin, "ParallelJob/")
               ? pool_printf(pool, "--selector=" TAG_JOB_ID "=%s",
                             label_number(job->submission->id).text)
               : NULL;
}

/* kubectl has the caller's own credentials, so the cluster decides what they may see. */
static int make_command(struct cluster *cluster, const struct job *job, struct log_choice choice,
                        struct words *command)
{
    const struct shape *shape = &job_spec(job)->shape;
    struct pool *pool = &cluster->pool;
    const char *pods = pods_of(cluster, job);
    const struct host_conf *conf =
        config_find(&cluster->config, SECTION_HOSTS, shape->kube_placement.cluster);

    /* The configuration names the command, and only a service account is trusted with root. */
    bool trusted = cluster->spool.facts.shared || cluster->spool.facts.owner == getuid();
    if (!conf || !pods || !trusted)
        return error_set(cluster->err, "job %s is in Kubernetes; see `kubectl logs`",
                         job_label(job).text);

    *command = kubectl_command(&(struct kubectl){ conf->kubectl, conf->context },
                               "logs --all-containers --namespace", pool);
    words_add(command, pool, shape->namespace);
    words_add(command, pool, pods);
    words_add(command, pool,
              pool_printf(pool, "--tail=%s", label_number(choice.is_cut ? choice.tail : -1).text));
    if (choice.follow) /* By default kubectl refuses to follow more than five containers. */
        words_split(command, pool, "--follow --max-log-requests=1000", " ");
    return 0;
}

int pod_logs_copy(struct cluster *cluster, const struct job *job, struct log_choice choice, int fd)
{
    struct words command = { 0 };
    if (make_command(cluster, job, choice, &command) < 0)
        return -1;
    if (kubectl_stream(&command, (int64_t)365 * DAY * SECOND_MS, fd, cluster->err) < 0)
        return error_prefix(cluster->err, "job %s is in a pod, whose log cannot be read now",
                            job_label(job).text);
    return 0;
}
