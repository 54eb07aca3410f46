/* What can be worked out only once all of a job's options have been read. */
#include "core/request/submit_options.h"

#include <string.h>

#include "core/model/job/image.h"
#include "core/model/job/program/job_paths.h"
#include "core/model/language/time/window.h"
#include "core/request/environment.h"

/* Whole hosts, with the slots spread evenly over them. */
static int settle_nodes(struct job_draft *draft, struct pool *pool, struct error *err)
{
    struct shape *shape = &draft->spec.shape;
    shape->slots = shape->slots ? shape->slots : draft->nodes;
    if (shape->max_slots > shape->slots || shape->slots % draft->nodes)
        return error_set(err, "with -nnodes, -n must be one number that the hosts share evenly");

    for (size_t i = 0; draft->nodes > 1 && i < draft->requirements.count; i++)
        if (strstr(draft->requirements.items[i], "span["))
            return error_set(err, "-nnodes and span[] both say how to spread the job; give one");

    shape->exclusive = true;
    words_add(&draft->requirements, pool,
              pool_printf(pool, "span[ptile=%s]", label_number(shape->slots / draft->nodes).text));
    return 0;
}

/* The shell makes the rest of the environment, as at a login. */
static void settle_login(struct job_draft *draft, struct pool *pool)
{
    words_add(&draft->environment, pool,
              pool_printf(pool, "HOME, USER, LOGNAME, PATH=/usr/local/bin:/usr/bin:/bin, SHELL=%s",
                          draft->payload.login_shell));
}

/* With nothing to inherit, the lists give just the values that were typed. */
static int settle_own_variables(struct job_draft *draft, struct pool *pool, struct error *err)
{
    struct words typed = { 0 };
    if (environment_select(&typed, &(struct words){ 0 }, &draft->environment, pool, err) < 0)
        return -1;

    machine_variables_among(&draft->variables, &draft->payload.own_variables, pool);
    machine_variables_among(&typed, &draft->payload.own_variables, pool);
    return 0;
}

static int settle_named_variables(struct job_draft *draft, struct pool *pool, struct error *err)
{
    struct words names = { 0 };
    const int takes_all = environment_named(&names, &draft->environment, pool, err);
    if (takes_all <= 0)
        return takes_all;

    variables_list_names(&draft->variables, &names, pool);
    draft->payload.inherits_all = true;
    draft->payload.named_variables = names;
    return 0;
}

static int settle_environment(struct job_draft *draft, struct pool *pool, struct error *err)
{
    struct words *chosen = &draft->payload.environment;
    const struct words inherited = *chosen;
    struct words typed = { 0 };
    *chosen = (struct words){ 0 };
    if (environment_select(chosen, &inherited, &draft->environment, pool, err) < 0)
        return -1;
    if (!draft->variables.count)
        return 0;

    environment_select(&typed, &(struct words){ 0 }, &draft->environment, pool, err);
    variables_override(chosen, &draft->variables, pool);
    variables_override(chosen, &typed, pool);
    return 0;
}

static void warn_of_patterns(struct job_draft *draft, struct pool *pool)
{
    const struct spec *spec = &draft->spec;
    const char *const names[] = { spec->input, spec->output, spec->error };
    for (size_t i = 0; !spec->origin && !spec->slurm && i < COUNT_OF(names); i++) {
        const char *pattern = directory_pattern_in(names[i]);
        if (pattern)
            words_add(&draft->warnings, pool,
                      pool_printf(pool, "%s is a pattern only in -cwd and -outdir, not in '%.200s'",
                                  pattern, names[i]));
    }
}

int job_draft_settle(struct job_draft *draft, int64_t now, struct pool *pool, struct error *err)
{
    struct spec *spec = &draft->spec;
    if ((draft->begin && parse_moment(draft->begin, now, &spec->begin, err) < 0) ||
        (draft->deadline && parse_moment(draft->deadline, now, &spec->shape.deadline, err) < 0))
        return -1;
    if (draft->deadline && spec->shape.deadline <= now)
        return error_set(err, "the deadline %s has passed", label_time(spec->shape.deadline).text);
    if (draft->limit)
        spec->array_limit = draft->limit;
    if (draft->nodes && settle_nodes(draft, pool, err) < 0)
        return -1;
    if (settle_own_variables(draft, pool, err) < 0)
        return -1;

    if (draft->payload.login_shell && !draft->environment.count)
        settle_login(draft, pool);
    if (settle_named_variables(draft, pool, err) < 0)
        return -1;

    warn_of_patterns(draft, pool);
    words_extend(&draft->requirements, pool, &draft->added_requirements);
    if (draft->requirements.count)
        spec->shape.resources = words_join(&draft->requirements, pool, "\n");
    return settle_environment(draft, pool, err);
}
