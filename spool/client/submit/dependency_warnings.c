#include "spool/client/submit/dependency_warnings.h"

#include <inttypes.h>

#include "core/policy/admit/admit.h"
#include "core/policy/admit/dependencies/conditions.h"

enum { MOST_NAMED = 3 };

static void tell_left_out(const struct cluster *cluster, const struct state *state,
                          const struct idmap *left_out)
{
    size_t named = 0;
    for (size_t i = 0; named < left_out->count && named < MOST_NAMED; i++) {
        const struct submission *earlier = state->submissions.items[i];
        const struct submission *later = idmap_get(left_out, earlier->id);
        if (!later)
            continue;

        named++;
        bool succeeded = earlier->in_state[JOB_DONE] == (int32_t)earlier->count;
        cluster_tell(cluster,
                     "warning: job %" PRId64 " (%.200s) %s, and job %" PRId64
                     " repeats it, so the dependency leaves job %" PRId64 " out",
                     earlier->id, submission_name(earlier), succeeded ? "is DONE" : "has failed",
                     later->id, earlier->id);
    }
    if (left_out->count > named)
        cluster_tell(cluster, "warning: it leaves out %zu more in the same way",
                     left_out->count - named);
}

const char *dependency_resolve_aloud(struct view *view, const struct spec *spec, int64_t own_id)
{
    struct cluster *cluster = view->cluster;
    struct idmap left_out = { 0 };
    const char *resolved = condition_resolve_noting(&cluster->config, &view->state, spec, own_id,
                                                    &left_out, &cluster->pool, cluster->err);
    if (resolved)
        tell_left_out(cluster, &view->state, &left_out);
    idmap_free(&left_out);
    return resolved;
}

static const char *outcome_of(const struct job *job, struct pool *pool)
{
    const struct job_status *status = job->status;
    if (status->state != JOB_EXIT)
        return pool_printf(pool, "is %s", job_state_names[status->state]);
    if (status->reason)
        return pool_printf(pool, "has failed (%.200s)", status->reason);
    return pool_printf(pool, "has failed (exit code %d)", status->exit_code);
}

static const char *prospect_of(const struct cluster *cluster, const struct spec *spec,
                               const struct job *cause, struct pool *pool)
{
    if (spec->end_if_orphaned || cluster->config.cluster.orphan_grace >= 0)
        return "what waits for it will be ended";
    if (!cause->submission->admission.payload.length)
        return "what waits for it stays pending until it is modified or cancelled";
    return pool_printf(pool, "what waits for it stays pending unless you `weir requeue '%s'`",
                       job_label(cause).text);
}

void dependency_warn(struct view *view, const struct spec *spec, int64_t own_id)
{
    struct cluster *cluster = view->cluster;
    struct pool *pool = &cluster->pool;
    const char *resolved = spec->dependency ? dependency_resolve_aloud(view, spec, own_id) : NULL;
    struct dependency *dependency =
        resolved ? dependency_parse(resolved, pool, cluster->err) : NULL;
    if (!dependency)
        return;

    bool pairs = dependency_pairs_elements(dependency);
    struct indices indices = { 0 };
    if (array_expand(pairs && spec->array ? spec->array : "0", &indices, pool, cluster->err) < 0)
        return;

    const struct job *cause = NULL;
    for (size_t i = 0; !cause && i < indices.count; i++)
        cause =
            condition_spoiler(&view->state, dependency, (struct pairing){ i, indices.items[i] });
    if (cause)
        cluster_tell(cluster, "warning: the dependency can never be met%s, since job %s %s; %s",
                     pairs ? " for some of the array" : "", job_label(cause).text,
                     outcome_of(cause, pool), prospect_of(cluster, spec, cause, pool));
}
