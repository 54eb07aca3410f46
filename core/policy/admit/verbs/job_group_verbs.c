/* Adds and removes job groups: the sender's own, or an administrator's for all. */
#include "core/base/bounds.h"
#include "core/model/cluster/job_groups.h"
#include "core/policy/admit/permission.h"
#include "core/policy/admit/verbs/verbs.h"

static int64_t owner_for(const struct request_context *context)
{
    const bool administers =
        may_change(context->config, context->who, (struct subject){ .owner = NOBODY });
    return administers ? ALL_USERS : context->who->uid;
}

static int64_t count_groups(const struct state *state, int64_t owner)
{
    const struct fact_list *groups = &state->facts[EVENT_JOB_GROUP];
    int64_t count = 0;
    for (size_t i = 0; i < groups->all.count; i++) {
        const struct job_group *group = (const struct job_group *)groups->all.items[i];
        count += !group->fact.gone && job_group_owner(group) == owner;
    }
    return count;
}

int request_add_job_group(const struct request_context *context, const char *path,
                          struct error *err)
{
    const struct state *state = context->ledger->state;
    const int64_t owner = owner_for(context);
    if (job_group_check(path, err) < 0)
        return -1;

    const struct job_group *present = job_group_find(state, owner, path);
    if (context->request->limit < 0 || (!present && count_groups(state, owner) >= MAX_JOB_GROUPS))
        return error_set(err, "a user can have at most %d job groups, with limits from 1 up",
                         MAX_JOB_GROUPS);

    struct event event = event_of(EVENT_JOB_GROUP);
    event.as.job_group = (struct job_group){
        .fact.name = present ? present->fact.name : job_group_name(owner, path, context->pool),
        .uid = present ? present->uid : context->who->uid,
        .limit = context->request->limit,
        .for_all = owner == ALL_USERS,
    };
    request_emit(context, &event);
    return 0;
}

static const struct job_group *group_of_user(const struct request_context *context,
                                             const char *user, const char *path)
{
    const struct fact_list *groups = &context->ledger->state->facts[EVENT_JOB_GROUP];
    for (size_t i = 0; i < groups->all.count; i++) {
        const struct job_group *group = (const struct job_group *)groups->all.items[i];
        if (!group->fact.gone && !group->for_all && text_equal(job_group_path(group), path) &&
            text_equal(context->users.find(context->users.known, group->uid)->name, user))
            return group;
    }
    return NULL;
}

int request_remove_job_group(const struct request_context *context, const char *path,
                             struct error *err)
{
    const struct state *state = context->ledger->state;
    const char *whose = context->request->whose;
    const int64_t owner = owner_for(context);
    const struct job_group *group =
        whose ? group_of_user(context, whose, path) : job_group_find(state, owner, path);
    if (!group && !whose)
        group = job_group_find(state, owner == ALL_USERS ? context->who->uid : ALL_USERS, path);

    if (!group)
        return error_refuse(err, ERROR_NO_SUCH_JOB_GROUP, path, "no such job group '%.200s'%s",
                            path,
                            owner == ALL_USERS && !whose && context->config->spool.shared
                                ? "; -u names a user whose own it is"
                                : "");
    if (owner != ALL_USERS && job_group_owner(group) != owner)
        return error_refuse(err, ERROR_NOT_ADMINISTRATOR, NULL,
                            "permission denied: %s is not an administrator", context->who->name);

    struct event event = event_of(EVENT_JOB_GROUP);
    event.as.fact = (struct fact){ .name = group->fact.name, .gone = true };
    request_emit(context, &event);
    return 0;
}
