/*
 * Configuration as its readers yield it: a source, which is a list of entries that nothing has
 * interpreted yet. The source owns every text of its entries, until source_free.
 *
 * Fill a zeroed source with source_read (conf/read/read.h) or source_restore, and then hand it to
 * config_build (conf/build/build.h). Entries are in weir.conf's terms, whichever file they came
 * from.
 */
#ifndef WEIR_CONF_ENTRY_H
#define WEIR_CONF_ENTRY_H

#include <sys/types.h>

#include "core/base/bounds.h"
#include "core/model/cluster/config.h"

/*
 * With the name of a [hosts] section, the spool's file of the objects of Kueue's in that cluster.
 */
#define KUEUE_MIRROR "kueue."

struct entry {
    enum section_kind section;
    const char *name; /* of the section; NULL for the cluster's */
    const char *key;  /* in lower case; NULL if the entry only says that the section exists */
    const char *value;
    const char *condition; /* "time(18:30-7:00)", or NULL */
    const char *file;
    int64_t line;
    bool imported;        /* from another scheduler's file; not saved */
    bool strict;          /* what would be a warning about it is an error; not saved */
    int64_t xml_checksum; /* of the XML file that it was worked out from; else 0 */
};

struct file_identity {
    dev_t device;
    ino_t inode;
};

/* A zeroed source is empty. */
struct source {
    struct pool pool;
    VEC(struct entry) entries;
    struct words paths;    /* every file and directory that was read, or tried */
    struct words notes;    /* the readers' warnings, each with its file and line */
    struct words unusable; /* those about what a reader had to go on without; not saved */
    VEC(struct ignored_key *) ignored; /* see conf/read/ignored/ignored.h; not saved */
    struct kueue_objects *kueue;       /* that have yet to become entries */
    const char *adopted; /* a saved source that may spare reading XML again; or NULL */
    const char *mirrors; /* the path of a spool's KUEUE_MIRROR; or NULL */
    int depth;           /* of includes */
    struct file_identity open[MAX_NESTING]; /* the files being read, outermost first */
};

/* Returns, for a reader, a file's text with LF line ends, in the source's pool; NULL on failure. */
char *source_load_text(struct source *source, const char *path, struct error *err);
/* Adds a copy of the entry and its texts. */
void source_add(struct source *source, const struct entry *entry);

/* Whether the entry makes its section a Kubernetes cluster. */
bool entry_is_via_kubernetes(const struct entry *entry);
/* Whether an entry or an object of that file was found in Kubernetes. */
bool source_is_mirror(const struct source *source, const char *file);

/* Returns the last unconditional value of a key of the cluster's section, or NULL. */
const char *source_cluster_value(const struct source *source, const char *key);
/* Writes a text that changes when one of the source's files does. */
void source_stamp(const struct source *source, struct buf *stamp);

/*
 * These write the source as records, and read it back. That is the copy that stays in force after a
 * bad edit.
 */
void source_save(const struct source *source, struct buf *out);
int source_restore(struct source *source, struct buf *saved, struct error *err);

/* Writes it as weir.conf, with each section once and without the values that later ones replace. */
void source_print(const struct source *source, struct buf *out);

void source_free(struct source *source);

#endif
