#include "spool/dispatch/kube/workloads/submitted/submitted_claims.h"

#include <string.h>

#include "core/kube/constraints.h"
#include "core/model/job/program/pod_extras.h"
#include "spool/dispatch/kube/placement/claims.h"
#include "spool/dispatch/kube/workloads/submitted/submitted_pod.h"

/* Returns a pod that has nothing but the claims among the grants. The caller owns it. */
static json_t *pod_with_claims(const char *grants, struct pool *pool)
{
    struct words all = { 0 };
    json_t *volumes = json_array();
    words_split(&all, pool, grants, " ");
    for (size_t i = 0; i < all.count; i++)
        if (text_after(all.items[i], "claim:"))
            json_push(volumes, json_pack("{s{so}}", "persistentVolumeClaim", "claimName",
                                         json_text(text_after(all.items[i], "claim:"))));
    return json_pack("{s{so}}", "spec", "volumes", volumes);
}

static const char *nodes_within_reach(struct kube_cluster *kube, const struct pod_claims *claims)
{
    const struct feed *nodes = &kube->feeds[FEED_NODES];
    struct buf rule = { 0 };
    for (size_t i = 0; i < nodes->objects.count; i++)
        if (!claims_fit(kube, claims, nodes->objects.items[i]))
            buf_printf(&rule, "%s%s", rule.length ? "," : NAME_LABEL "!",
                       object_name(nodes->objects.items[i]));
    return rule.length ? pool_take(&kube->cycle.pool, &rule) : NAME_LABEL "?";
}

static void follow(struct kube_cluster *kube, const struct submission *submission)
{
    const struct spec *known = submission_spec(submission);
    json_t *pod = pod_with_claims(known->shape.pod_wishes.grants, &kube->cycle.pool);
    struct pod_claims claims = { 0 };
    struct error err;
    const bool is_usable = claims_read(kube, pod, submitted_namespace(kube), &claims, &err) == 0;
    const char *rules = is_usable ? nodes_within_reach(kube, &claims) : NULL;
    const char *obstacle = is_usable ? NULL : err.text;
    json_decref(pod);
    if (text_equal(rules, known->shape.kube_placement.rules) &&
        text_equal(obstacle, known->kube_object.obstacle))
        return;

    struct event event = event_of(EVENT_MODIFY);
    event.id = submission->id;
    event.as.submit = (struct submit_event){ .admission = submission->admission, .spec = *known };
    event.as.submit.spec.shape.kube_placement.rules = rules;
    event.as.submit.spec.kube_object.obstacle = obstacle;
    event.why = "its claims have been looked up";
    ledger_emit(&kube->pass->ledger, &event);
}

/* Where several clusters grant a job's claims, they are taken to be those of the first. */
static bool is_first_to_grant(const struct kube_cluster *kube, const struct shape *shape,
                              struct pool *pool)
{
    const struct sections *sections = &kube->pass->cluster->config.sections[SECTION_HOSTS];
    for (size_t i = 0; i < sections->all.count; i++) {
        const struct host_conf *section = sections->all.items[i];
        if (section->via == VIA_KUBERNETES &&
            !grant_withheld(section, shape->pod_wishes.grants, shape->user, pool))
            return !strcmp(section->name, kube->name);
    }
    return false;
}

void submitted_claims_follow(struct kube_cluster *kube)
{
    const struct state *state = kube->pass->state;
    for (size_t i = 0; kube->conf->pod_claims.count && i < state->submissions.count; i++) {
        const struct submission *submission = state->submissions.items[i];
        const struct shape *shape = &submission->common->shape;
        if (shape->pod_wishes.grants && strstr(shape->pod_wishes.grants, "claim:") &&
            submission->in_state[JOB_PEND] && is_first_to_grant(kube, shape, &kube->cycle.pool))
            follow(kube, submission);
    }
}
