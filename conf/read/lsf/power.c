/* A PowerPolicy section, with the POWER_* keys of lsb.params, into a section of hosts on demand. */
#include <string.h>

#include "conf/read/lsf/import.h"
#include "core/model/language/time/time_condition.h"

static const struct key_class no_commands = {
    .bearing = ON_BEHAVIOUR,
    .instead = "its hosts stay on, until POWER_SUSPEND_CMD and POWER_RESUME_CMD are absolute paths "
               "with no variable in them",
};

static const struct key_class no_hosts = {
    .bearing = ON_BEHAVIOUR,
    .instead = "weir switches off only hosts that are named, so give it HOSTS",
};

static const struct key_class bad_window = {
    .bearing = ON_BEHAVIOUR,
    .instead = "its hosts stay on, since weir cannot read its TIME_WINDOW or MIN_IDLE_TIME",
};

static struct lsf_field *command_of(struct lsf_import *import, const char *key)
{
    struct lsf_field *field = lsf_parameter(import, key);
    const bool is_usable =
        field && *lsf_unquote(field->value, import->pool) == '/' && !strchr(field->value, '$');
    return is_usable ? field : NULL;
}

/* Sets the place's condition to the policy's windows. Returns false if they are not valid. */
static bool narrow_to_windows(struct lsf_import *import, const char *windows,
                              struct lsf_place *place)
{
    struct pool *pool = import->pool;
    struct words terms = { 0 };
    words_split(&terms, pool, lsf_unwrap(windows, pool), BLANKS);
    for (size_t i = 0; i < terms.count; i++)
        terms.items[i] = pool_printf(pool, "time(%s)", terms.items[i]);

    const char *condition = words_join(&terms, pool, " || ");
    place->condition = place->condition
                           ? pool_printf(pool, "(%s) && (%s)", place->condition, condition)
                           : condition;
    return time_condition_parse(place->condition, pool, &(struct error){ 0 });
}

static void set_from(struct lsf_import *import, struct lsf_target hosts, const char *key,
                     struct lsf_field *field, const struct lsf_record *policy)
{
    struct lsf_place place = field->place;
    place.condition = policy->place.condition;
    field->taken = true;
    lsf_set(import, hosts, key, lsf_unquote(field->value, import->pool), &place);
}

/* Returns why the policy cannot be followed, or NULL. */
static const struct key_class *map_policy(struct lsf_import *import,
                                          const struct lsf_record *policy)
{
    struct pool *pool = import->pool;
    struct lsf_field *up = command_of(import, "power_resume_cmd");
    struct lsf_field *down = command_of(import, "power_suspend_cmd");
    struct lsf_field *timeout = lsf_parameter(import, "power_suspend_timeout");
    const char *name = lsf_take(policy, "name");
    const char *names = lsf_take(policy, "hosts");
    const char *windows = lsf_take(policy, "time_window");
    const char *idle = lsf_take(policy, "min_idle_time");
    if (!up || !down)
        return &no_commands;

    names = text_lower(pool_text(pool, names ? lsf_unwrap(names, pool) : "all"));
    if (text_lists(names, "all"))
        return &no_hosts;

    struct lsf_place sleepy = policy->place;
    int64_t minutes = 0;
    if ((windows && !narrow_to_windows(import, windows, &sleepy)) ||
        (idle && parse_integer(idle, 0, INT32_MAX, &minutes, &(struct error){ 0 }) < 0))
        return &bad_window;

    const struct lsf_target hosts = {
        .kind = SECTION_HOSTS,
        .name =
            pool_printf(pool, "power_%s",
                        name && text_is_name(name) ? name : pool_number(pool, policy->place.line))
    };
    if (!lsf_set(import, hosts, "names", lsf_unwrap(lsf_take(policy, "hosts"), pool),
                 &policy->place))
        return &no_hosts;

    set_from(import, hosts, "power_up", up, policy);
    set_from(import, hosts, "power_down", down, policy);
    if (timeout)
        set_from(import, hosts, "power_timeout", timeout, policy);
    if (windows)
        lsf_set(import, hosts, "idle_time", "never", &policy->place);
    lsf_set(import, hosts, "idle_time",
            pool_printf(pool, "%sm", pool_number(pool, max64(minutes, 1))), &sleepy);
    return NULL;
}

void lsf_map_power(struct lsf_import *import)
{
    for (size_t i = 0; i < import->records.count; i++) {
        const struct lsf_record *record = &import->records.items[i];
        const struct key_class *obstacle =
            strcasecmp(record->section, "PowerPolicy") ? NULL : map_policy(import, record);
        if (obstacle)
            lsf_ignore_section(import, record, obstacle);
    }
}
