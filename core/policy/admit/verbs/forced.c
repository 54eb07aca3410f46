#include "core/policy/admit/verbs/forced.h"

#include <string.h>

#include "core/base/text/hostlist.h"
#include "core/model/cluster/abilities.h"
#include "core/model/job/terms.h"
#include "core/policy/admit/ownership.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/verbs/verbs.h"

/* Lists the hosts that the request names, each once. */
static int named_hosts(const struct request_context *context, struct words *names,
                       struct error *err)
{
    const char *list = context->request->spec.shape.hosts;
    struct words listed = { 0 };
    struct map seen = { 0 };
    if (list && value_hostlist(&listed, list, context->pool, err) < 0)
        return -1;

    for (size_t i = 0; i < listed.count; i++) {
        if (!map_get(&seen, listed.items[i]))
            words_add(names, context->pool, listed.items[i]);
        map_put(&seen, listed.items[i], &seen);
    }
    map_free(&seen);
    return names->count ? 0 : error_set(err, "name the hosts that it is to run on");
}

static int check_host(const struct request_context *context, const char *name,
                      const struct shape *shape, struct error *err)
{
    const struct host *host = state_fact(context->ledger->state, EVENT_HOST, name);
    if (!host || !host->conf)
        return error_refuse(err, ERROR_NO_SUCH_HOST, name, "no such host '%.200s'", name);
    if (shape->kube_placement.cluster || !host_abilities(host)->takes_forced_jobs)
        return error_set(err, "a pod cannot be forced to run, since its node would refuse it if "
                              "it were full; give it a higher priority instead");
    if (host->status.unreachable)
        return error_set(err, "%s is unreachable: %s", name, host->status.unreachable);
    if (!host_is_up(host))
        return error_set(err, "%s is not up; see `weir admin host wake`", name);
    if (!host->status.incarnation)
        return error_set(err, "no pass has reached %s yet; run `weir dispatch`", name);
    if (shape->contained && !host->conf->container_runtime.count)
        return error_set(err, "%s has no container_runtime", name);
    return 0;
}

/* Slots can be had twice over, but particular cores and devices cannot. */
static bool needs_placement(const struct request_context *context, const struct spec *spec)
{
    const struct terms terms = terms_of(context->config, spec);
    struct requirement requirement = { 0 };
    if (spec->shape.tasks || spec->shape.resizable ||
        terms_requirement(&terms, &spec->shape, &requirement, context->pool, &(struct error){ 0 }) <
            0)
        return true;

    const struct requirement_choice *choice = requirement.choices.items;
    const struct requirement_part *part = choice->parts.items;
    for (size_t i = 0; i < part->usage.count; i++)
        if (!strcmp(part->usage.items[i].name, "ngpus_physical"))
            return true;
    return choice->parts.count > 1 || part->affinity;
}

int forced_check(const struct request_context *context, const struct submission *submission,
                 struct error *err)
{
    const struct shape *shape = &submission_spec(submission)->shape;
    struct words names = { 0 };
    if (!may_change(context->config, context->who, (struct subject){ .owner = NOBODY }))
        return error_refuse(err, ERROR_PERMISSION_DENIED, NULL,
                            "permission denied: only an administrator can force a job to run");
    if (context->ledger->state->cluster->sealed)
        return error_set(err, "the spool has been restored; run `weir admin resume` first");
    if (owner_is_in_doubt(submission))
        return error_set(err, "%s", owner_doubt(submission, context->pool));
    if (named_hosts(context, &names, err) < 0)
        return -1;

    for (size_t i = 0; i < names.count; i++)
        if (check_host(context, names.items[i], shape, err) < 0)
            return -1;

    if ((int64_t)names.count > shape->slots)
        return error_set(err, "it has fewer slots than there are hosts");
    if (needs_placement(context, submission_spec(submission)))
        return error_set(err, "it needs GPUs, cores, terms or a size that only the scheduler can "
                              "choose; give it a higher priority instead");
    return 0;
}

bool forced_start(const struct request_context *context, struct job *job)
{
    const struct spec *spec = job_spec(job);
    struct words names = { 0 };
    if (!job_is_pending(job) || named_hosts(context, &names, &(struct error){ 0 }) < 0 ||
        !names.count)
        return false;

    int64_t count = (int64_t)names.count;
    struct event event = event_about(EVENT_START, job);
    struct job_status *status = &event.as.status;

    *status = (struct job_status){
        .attempt = job->status->attempt + 1,
        .lease = (int32_t)min64(terms_of(context->config, spec).lease, INT32_MAX),
        .steadfast = context->request->force,
    };

    struct job_shares *shares = NULL;
    struct job_share share = { 0 };
    for (; share.task < count; share.task++, share.rank += share.slots) {
        share.host = names.items[share.task];
        const struct host *host = state_fact(context->ledger->state, EVENT_HOST, share.host);
        share.slots =
            (int32_t)(spec->shape.slots / count + (share.task < spec->shape.slots % count));
        share.incarnation = host->status.incarnation;
        shares = shares_add(shares, share, context->pool);
    }

    shares->is_gang = count > 1;
    status->shares = shares;
    status->incarnation = shares->items[0].incarnation;
    status->founders = status->next_task = shares->is_gang ? share.task : 0;
    request_emit(context, &event);
    return true;
}
