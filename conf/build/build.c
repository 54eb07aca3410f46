#include "conf/build/build.h"

#include <string.h>

#include "conf/build/default_queues.h"
#include "conf/build/draft.h"
#include "conf/build/network/network.h"
#include "conf/keys/keys.h"
#include "conf/read/read.h"
#include "core/model/language/time/time_condition.h"

static void *new_section(struct config *config, enum section_kind kind)
{
    const struct section_def *def = &section_defs[kind];
    void *section = pool_alloc(&config->pool, def->size);
    return def->defaults ? memcpy(section, def->defaults, def->size) : section;
}

static void *section_of(const struct config *config, const struct entry *entry)
{
    if (entry->section == SECTION_CLUSTER)
        return (void *)&config->cluster;
    return config_find(config, entry->section, entry->name);
}

/* Returns 1 if the entry is in force, 0 if its time has not come. */
static int is_in_force(const struct draft *draft, const struct entry *entry, int64_t now)
{
    if (!entry->condition)
        return 1;

    struct config *config = draft->config;
    const struct time_condition *condition =
        time_condition_parse(entry->condition, &config->pool, draft->err);
    if (!condition)
        return -1;
    config->next_change = min64(config->next_change, time_condition_next_change(condition, now));
    return time_condition_holds(condition, now);
}

static int declare(struct draft *draft, const struct entry *entry)
{
    struct config *config = draft->config;
    void *section = section_of(config, entry);
    if (!section) {
        char *name = pool_text(&config->pool, entry->name);
        bool names_people = entry->section == SECTION_USER || entry->section == SECTION_GROUP;
        if (!names_people &&
            value_name(&(const char *){ NULL }, name, &config->pool, draft->err) < 0)
            return -1;
        section = new_section(config, entry->section);
        *(const char **)section = name;
        sections_add(&config->sections[entry->section], section);
    }

    if (!draft_entries(draft, section)) {
        struct section_entries *entries = pool_alloc(&config->pool, sizeof *entries);
        entries->first = entry;
        idmap_put(&draft->entries, (intptr_t)section, entries);
    }
    return 0;
}

static void note_setting(const struct draft *draft, const void *section, const struct entry *entry)
{
    struct section_entries *entries = idmap_get(&draft->entries, (intptr_t)section);
    size_t kept = 0;
    for (size_t i = 0; i < entries->settings.count; i++)
        if (!text_equal(entries->settings.items[i]->key, entry->key))
            entries->settings.items[kept++] = entries->settings.items[i];
    entries->settings.count = kept;
    pool_push(&draft->config->pool, &entries->settings, entry);
}

/* A key that is not in force is applied to a scratch section, so that it is still checked. */
static int apply(const struct draft *draft, const struct entry *entry, bool in_force)
{
    struct config *config = draft->config;
    void *section = in_force ? section_of(config, entry) : new_section(config, entry->section);
    if (in_force)
        note_setting(draft, section, entry);
    return key_apply(config, entry->section, section, entry->key, entry->value, draft->err);
}

static int declare_if_in_force(struct draft *draft, const struct entry *entry, int64_t now)
{
    const int in_force = is_in_force(draft, entry, now);
    return in_force > 0 ? declare(draft, entry) : in_force;
}

/* Applies either the keys that have a condition, or those that have none. */
static int apply_keys(const struct draft *draft, const struct source *source, bool conditional,
                      int64_t now)
{
    for (size_t i = 0; i < source->entries.count; i++) {
        const struct entry *entry = &source->entries.items[i];
        if (!entry->key || (entry->condition != NULL) != conditional)
            continue;
        const int in_force = is_in_force(draft, entry, now);
        if (in_force < 0 || apply(draft, entry, in_force) < 0)
            return blame_entry(entry, draft->err);
    }
    return 0;
}

static int read_entries(struct draft *draft, const struct source *source, int64_t now)
{
    /* Sections come first, so that a key may name one that stands further down. */
    for (size_t i = 0; i < source->entries.count; i++)
        if (declare_if_in_force(draft, &source->entries.items[i], now) < 0)
            return blame_entry(&source->entries.items[i], draft->err);

    /* Keys that have a condition come last, so that they win. */
    if (apply_keys(draft, source, false, now) < 0)
        return -1;
    return apply_keys(draft, source, true, now);
}

int config_build(struct config *config, const struct source *source, const struct site_facts *spool,
                 int64_t now, struct error *err)
{
    *config = (struct config){ .spool = *spool, .next_change = NEVER };
    config->spool.host = pool_text(&config->pool, spool->host);
    config->cluster = *(const struct cluster_conf *)section_defs[SECTION_CLUSTER].defaults;

    for (size_t i = 0; i < source->notes.count; i++)
        words_add(&config->warnings, &config->pool,
                  pool_text(&config->pool, source->notes.items[i]));

    struct words fatal_warnings = { 0 };
    struct draft draft = { .config = config, .fatal_warnings = &fatal_warnings, .err = err };
    bool failed = read_entries(&draft, source, now) < 0 || draft_expand_hosts(&draft) < 0 ||
                  draft_check(&draft) < 0 || draft_build_network(&draft) < 0;
    idmap_free(&draft.entries);
    if (failed)
        return -1;
    return fatal_warnings.count ? error_set(err, "%s", fatal_warnings.items[0]) : 0;
}

static bool has_section(const struct source *source, enum section_kind kind)
{
    for (size_t i = 0; i < source->entries.count; i++)
        if (source->entries.items[i].section == kind &&
            !source_is_mirror(source, source->entries.items[i].file))
            return true;
    return false;
}

/* A section for "all" hosts adds none of its own. */
static bool has_hosts(const struct source *source)
{
    const char *for_all = NULL;
    for (size_t i = 0; i < source->entries.count; i++) {
        const struct entry *entry = &source->entries.items[i];
        if (text_equal(entry->key, "names") && !strcmp(entry->value, "all"))
            for_all = entry->name;
    }

    for (size_t i = 0; i < source->entries.count; i++) {
        const struct entry *entry = &source->entries.items[i];
        if (entry->section == SECTION_HOSTS && !text_equal(entry->name, for_all))
            return true;
    }
    return false;
}

int source_read_cluster(struct source *source, const char *path, struct error *err)
{
    if (source_read(source, path, err) < 0)
        return -1;
    if (!has_hosts(source))
        source_add(source, &(struct entry){ .section = SECTION_HOSTS,
                                            .name = "local",
                                            .file = "(default hosts)" });
    if (!has_section(source, SECTION_QUEUE) && default_queues_read(source, err) < 0)
        return -1;
    return default_queues_give_way(source, err);
}
