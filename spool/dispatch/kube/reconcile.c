#include "spool/dispatch/kube/reconcile.h"

#include "core/base/files/file.h"
#include "core/base/random.h"
#include "core/kube/names.h"
#include "core/kube/pod.h"
#include "spool/dispatch/kube/calls.h"
#include "spool/dispatch/kube/cluster.h"
#include "spool/dispatch/kube/kueue_mirror.h"
#include "spool/dispatch/kube/nodes.h"
#include "spool/dispatch/kube/placement/neighbourhood.h"
#include "spool/dispatch/kube/reports/events.h"
#include "spool/dispatch/kube/reports/reasons.h"
#include "spool/dispatch/kube/reports/strangers.h"
#include "spool/dispatch/kube/workloads/admitted/admitted.h"
#include "spool/dispatch/kube/workloads/admitted/admitted_kinds.h"
#include "spool/dispatch/kube/workloads/batch_jobs.h"
#include "spool/dispatch/kube/workloads/groups.h"
#include "spool/dispatch/kube/workloads/parallel.h"
#include "spool/dispatch/kube/workloads/pods.h"
#include "spool/dispatch/kube/workloads/replacements.h"
#include "spool/dispatch/kube/workloads/submitted/submitted.h"
#include "spool/dispatch/kube/workloads/submitted/submitted_claims.h"
#include "spool/dispatch/kube/workloads/workload.h"

static const struct workload_kind *const workload_kinds[] = { &pod_workload, &group_workload,
                                                              &parallel_workload };

/* The job must be one that was made of an object. */
static const struct workload_kind *kind_of(const struct spec *spec)
{
    for (size_t i = 0; spec->origin && i < COUNT_OF(workload_kinds); i++) {
        const char *rest = text_after(spec->origin, workload_kinds[i]->name);
        if (rest && *rest == '/')
            return workload_kinds[i];
    }
    return admitted_kind_of(spec->origin) ? &admitted_workload : &pod_workload;
}

static void enter_jobs(struct kube_cluster *kube)
{
    const struct state *state = kube->pass->state;
    for (int i = 0; i < FEEDS; i++)
        for (size_t j = 0; j < kube->feeds[i].objects.count; j++)
            kube->feeds[i].objects.items[j]->claim = NULL;

    for (size_t i = 0; i < state->submissions.count; i++) {
        struct submission *submission = state->submissions.items[i];
        if (text_equal(submission->common->shape.kube_placement.cluster, kube->name))
            workload_enter(kube, kind_of(submission_spec(submission)), submission->jobs);
    }

    for (size_t i = 0; i < state->active.count; i++) {
        struct job *job = state->active.items[i];
        if (!job_spec(job)->shape.kube_placement.cluster &&
            kube_has_host(kube, job->allocation->shares[0].host))
            workload_enter(kube, &submitted_workload, job);
    }
}

static int oldest_first(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left;
    const struct object *b = *(struct object *const *)right;
    int order = compare64(pod_facts(a)->created, pod_facts(b)->created);
    return order ? order : compare64(a->first_version, b->first_version);
}

static void find_unclaimed(struct kube_cluster *kube)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    const struct feed *pods = &kube->feeds[FEED_PODS];
    for (size_t i = 0; i < pods->objects.count; i++) {
        struct object *pod = pods->objects.items[i];
        if (!pod->claim && pod_awaits_weir(pod) && kube_covers(kube, pod) &&
            !controller_of(pod->json, parallel_workload.name) && !label_of(pod->json, TAG_SPOOL) &&
            !batch_job_is_awaited(kube, pod))
            pool_push(&cycle->pool, &cycle->unclaimed, pod);
    }
    vec_sort(&cycle->unclaimed, oldest_first);
}

int reconcile_observe(struct kube_cluster *kube)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    *cycle = (struct reconcile_cycle){ .open = true,
                                       .retries = clock_ms() >= kube->next_retries,
                                       .has_news = kube->changes_seen != kube->changes_cycled,
                                       .token = label_number(random_token()),
                                       .began = clock_ms() };
    if (cycle->retries)
        kube->next_retries = kube->pass->follow ? clock_ms() + SECOND_MS : NEVER;
    kube->changes_cycled = kube->changes_seen;
    kueue_mirror(kube);
    nodes_register(kube);
    enter_jobs(kube);

    for (size_t i = 0; i < cycle->workloads.count; i++) {
        struct kube_workload *workload = cycle->workloads.items[i];
        if (!job_is_finished(workload->job) && kube_feed(kube, workload->feed))
            workload->kind->observe(kube, workload);
    }

    neighbourhood_survey(kube);
    if (parallel_take_in(kube) < 0 || admitted_take_in(kube) < 0)
        return -1;

    find_unclaimed(kube);
    if (cycle->unclaimed.count)
        replacements_find_displaced(kube);
    if (groups_take_in(kube) < 0 || pods_take_in(kube) < 0)
        return -1;

    submitted_claims_follow(kube);
    if (cycle->retries)
        replacements_take_dependents(kube);
    nodes_measure(kube);

    kube->was_uninformed = kube_is_listing(kube);
    if (kube->was_uninformed) {
        kube->epoch++;
        kube->next_retries = 0;
    }
    return 0;
}

void reconcile_act(struct kube_cluster *kube)
{
    const struct reconcile_cycle *cycle = &kube->cycle;
    /* Leftovers go first: acting can take a job back, and its pods must stay until a commit. */
    parallel_delete_leftovers(kube);
    submitted_release_leftovers(kube);

    for (size_t i = 0; i < cycle->workloads.count; i++) {
        struct kube_workload *workload = cycle->workloads.items[i];
        if (kube_feed(kube, workload->feed))
            workload->kind->act(kube, workload);
    }

    strangers_tell(kube);
    reasons_act(kube);
    events_record_bindings(kube);
    kube_calls_launch(kube);
    for (int i = 0; i < FEEDS; i++)
        feed_sweep(&kube->feeds[i]);
}

void reconcile_close(struct kube_cluster *kube)
{
    struct reconcile_cycle *cycle = &kube->cycle;
    neighbourhood_close(cycle->neighbourhood);
    idmap_free(&cycle->taken_volumes);
    map_free(&cycle->by_object);
    map_free(&cycle->pod_sets);
    map_free(&cycle->displaced);
    map_free(&cycle->hosts_by_node);
    idmap_free(&cycle->loads);
    pool_free(&cycle->pool);
    *cycle = (struct reconcile_cycle){ 0 };
}
