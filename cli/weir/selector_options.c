#include "cli/weir/selector_options.h"

#include <string.h>

#include "cli/job_files.h"
#include "core/model/language/time/window.h"

int value_one_name(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct words *names = target;
    *names = (struct words){ 0 };
    words_add(names, pool, pool_text(pool, text));
    return 0;
}

static unsigned states_named(const char *name)
{
    static const struct {
        const char *name;
        unsigned states;
    } words[] = {
        { "pending", STATES_PENDING },     { "running", IN_STATE(JOB_RUN) },
        { "suspended", STATES_SUSPENDED }, { "held", STATES_HELD },
        { "failed", IN_STATE(JOB_EXIT) },  { "finished", STATES_FINISHED },
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(name, words[i].name))
            return words[i].states;
    return 0;
}

int value_states(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct words names = { 0 };
    words_split(&names, pool, text, BLANKS ",");
    for (size_t i = 0; i < names.count; i++) {
        const unsigned named = states_named(names.items[i]);
        const int state = named ? 0 : parse_choice(names.items[i], job_state_names, err);
        if (state < 0)
            return -1;
        *(unsigned *)target |= named ? named : IN_STATE(state);
    }
    return names.count ? 0 : error_set(err, "name a state");
}

int value_failed(void *target, const char *text, struct pool *pool, struct error *err)
{
    *(unsigned *)target |= IN_STATE(JOB_EXIT);
    return 0;
}

/* A time of day is the last such, where for a job's begin it would be the next. */
static int parse_past(const char *text, int64_t now, int64_t *when, struct pool *pool,
                      struct error *err)
{
    int64_t ago = 0;
    const bool has_unit = text[strspn(text, "0123456789")] != '\0';
    if (has_unit && value_seconds(&ago, text, pool, err) == 0) {
        *when = max64(now - ago, 1);
        return 0;
    }

    const bool is_date = strchr(text, '-') && !strchr(text, ':');
    const char *moment = is_date ? pool_printf(pool, "%s 00:00", text) : text;
    if (*text == '+' || parse_moment(moment, now - DAY + MINUTE, when, err) < 0)
        return error_set(err, "'%.80s' is not a time such as 2h, 3d, 14:00 or 2030-01-31", text);
    *when = max64(*when, 1);
    return 0;
}

int value_past(void *target, const char *text, struct pool *pool, struct error *err)
{
    if (parse_past(text, clock_now(), &(int64_t){ 0 }, pool, err) < 0)
        return -1;
    return value_text(target, text, pool, err);
}

bool selector_options_are_given(const struct selector_options *options)
{
    return options->file || options->since || options->states ||
           selector_is_set(&options->selector);
}

int selector_options_prepare(struct selector_options *options, struct session *session,
                             const struct selection *selection, unsigned usual_states)
{
    struct selector *selector = &options->selector;
    if (options->file) {
        if (job_file_load_origins(session, options->file, &options->origins) < 0)
            return -1;
        selector->origins = &options->origins;
    }
    if (options->since && parse_past(options->since, clock_now(), &selector->since, &session->pool,
                                     &session->err) < 0)
        return -1;

    if (selection->refs.count)
        selector_widen(selector, &session->pool);
    selector->states = options->states ? options->states : usual_states;
    return selector_prepare(selector, &session->cluster);
}

int selector_options_resolve(struct selector_options *options, struct session *session,
                             struct selection *selection, unsigned usual_states)
{
    struct cluster *cluster = &session->cluster;
    const bool may_be_old = !selection->refs.count && !options->since;
    if (!selector_options_are_given(options))
        return 0;

    if (selector_options_prepare(options, session, selection, usual_states) < 0 ||
        search_narrow(cluster, &options->selector, selection) < 0)
        return -1;
    if (!selection->refs.count && may_be_old && options->selector.states & STATES_FINISHED &&
        search_latest(cluster, &options->selector, selection) < 0)
        return -1;

    if (!selection->refs.count)
        return error_refuse(&session->err, ERROR_NO_JOB_MATCHES, NULL, "no job matches");
    return 0;
}
