/*
 * LSF's sections, in either of their two forms, as records of keys and values. They are made from
 * the lines of lines.h, and live in the pool that is passed. A field that nobody takes is later
 * listed as having no effect.
 */
#ifndef WEIR_CONF_READ_LSF_FORMS_H
#define WEIR_CONF_READ_LSF_FORMS_H

#include "conf/read/lsf/lines.h"

struct lsf_field {
    const char *key; /* in lower case */
    const char *value;
    struct lsf_place place;
    bool taken; /* it has been given its effect, or a note of its own */
    /*
     * What ignoring it changes, where other keys decide that; if it is taken, what is still lost.
     */
    const struct key_class *row;
};

/* A section of KEY = VALUE lines, or one row of a table. Values left at "default" are not here. */
struct lsf_record {
    const char *section;
    struct lsf_place place;
    VEC(struct lsf_field) fields;
    bool unread; /* an unknown section, of which only the name is kept */
};

struct lsf_records {
    struct lsf_record *items;
    size_t count, capacity;
};

/* Appends a record for each object between Begin and End. */
int lsf_read_sections(const struct lsf_conf_lines *lines, bool (*is_known)(const char *section),
                      struct lsf_records *records, struct pool *pool, struct error *err);
/* Adds KEY = VALUE lines to a record. */
int lsf_read_assignments(const struct lsf_conf_line *lines, size_t count, struct lsf_record *record,
                         struct pool *pool, struct error *err);

/* Returns the record's last field with this key, or NULL. */
struct lsf_field *lsf_find(const struct lsf_record *record, const char *key);
/* Returns its value, or NULL, and marks it as taken. */
const char *lsf_take(const struct lsf_record *record, const char *key);
/* Returns `text` without the quotes that enclose all of it. */
const char *lsf_unquote(const char *text, struct pool *pool);
/* Does the same, and without such parentheses. */
const char *lsf_unwrap(const char *text, struct pool *pool);

#endif
