/*
 * One set of Slurm's files on its way to becoming entries. files.c owns the import, whose parts
 * live in the source's pool. It reads the lines, then the nodes and their devices, and the
 * slurm_map functions yield the entries. A pair that nobody takes is listed as having no effect.
 */
#ifndef WEIR_CONF_READ_SLURM_IMPORT_H
#define WEIR_CONF_READ_SLURM_IMPORT_H

#include "conf/read/ignored/ignored.h"
#include "core/base/text/value.h"
#include "core/host/around/slurm_program.h"

struct slurm_pair {
    const char *key, *value; /* as they were written */
    const char *file;
    int64_t line;
    bool taken; /* it has been given its effect, or a note of its own */
    /*
     * What ignoring it changes, where other keys decide that; if it is taken, what is still lost.
     */
    const struct key_class *row;
};

/* A line, whose first key says what it is about. Of pairs with one key, the last counts. */
struct slurm_line {
    struct slurm_pair **items;
    size_t count, capacity;
};

struct slurm_lines {
    struct slurm_line *items;
    size_t count, capacity;
};

/* A line of gres.conf, as it bears on a node. */
struct slurm_device {
    const struct slurm_line *line;
    int64_t count;
};

/* The pairs that decide how a node is switched on and off. Each is NULL where it does not apply. */
struct slurm_power {
    const struct slurm_pair *up, *down, *idle_time, *timeout;
    bool stays_awake;
};

struct slurm_node {
    const char *name, *hostname;
    const struct slurm_line *line; /* with its defaults; NULL if only gres.conf names the node */
    struct words features;
    VEC(struct slurm_device) devices;
    struct slurm_power power;
};

struct slurm_import {
    struct source *source;
    struct pool *pool;
    struct error *err;
    bool failed; /* the first failure is kept, and the rest of the work is harmless */

    const char *directory; /* of slurm.conf; NULL if that is not being read */
    struct slurm_lines main, gres, topology;
    struct slurm_line settings;    /* the pairs of slurm.conf that are about the whole cluster */
    struct slurm_lines partitions; /* each with its defaults */
    VEC(struct slurm_node *) nodes;
    struct map node_by_name, sets;
};

/* A section of weir.conf. */
struct slurm_target {
    enum section_kind kind;
    const char *name;
};

/* Appends the file's lines, with those of the files that it includes. */
void slurm_read_lines(struct slurm_import *import, const char *path, struct slurm_lines *lines);

/*
 * These look at a line's keys. `keys` are a key's names between spaces, the one that counts most
 * first.
 */
bool slurm_is_about(const struct slurm_line *line, const char *key);
struct slurm_pair *slurm_find(const struct slurm_line *line, const char *keys);
/* Does the same, and marks them as taken. */
const struct slurm_pair *slurm_take(const struct slurm_line *line, const char *keys);
/* Gives all of those pairs this row. */
void slurm_class(const struct slurm_line *line, const char *keys, const struct key_class *row);
/* Returns whether the pair, which may be NULL, has this text in its value, in any letter case. */
bool slurm_says(const struct slurm_pair *pair, const char *text);
/*
 * Returns the lines about `key`, each over the DEFAULT lines before it. The first pair stays the
 * first.
 */
struct slurm_lines slurm_with_defaults(struct slurm_import *import, const char *key);

/* Makes the import's error that of the pair, unless there has been one already. */
void slurm_fail(struct slurm_import *import, const struct slurm_pair *pair,
                const struct error *why);
void slurm_note(struct slurm_import *import, const struct slurm_pair *pair, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Yields an entry, in weir.conf's terms, from the pair's place. */
void slurm_set(struct slurm_import *import, struct slurm_target target, const char *key,
               const char *value, const struct slurm_pair *pair);

/*
 * These read values. Each gives 0, or nothing, for a NULL pair, for UNLIMITED, and after a failure.
 */
int64_t slurm_number(struct slurm_import *import, const struct slurm_pair *pair);
/* A count, where K, M, G, T and P are powers of 1024. */
int64_t slurm_count(struct slurm_import *import, const struct slurm_pair *pair, const char *text);
int64_t slurm_minutes(struct slurm_import *import, const struct slurm_pair *pair);
bool slurm_yes(struct slurm_import *import, const struct slurm_pair *pair);
struct words slurm_names(struct slurm_import *import, const struct slurm_pair *pair);
const char *slurm_text(struct slurm_import *import, int64_t number, const char *unit);

/* These collect the nodes, and turn them into [hosts] sections. */
struct slurm_node *slurm_add_node(struct slurm_import *import, const char *name,
                                  const struct slurm_pair *pair);
void slurm_read_nodes(struct slurm_import *import);
void slurm_map_nodes(struct slurm_import *import);

/* These collect the NodeSet lines, once the nodes are known, and turn them into host groups. */
void slurm_read_sets(struct slurm_import *import);
void slurm_map_sets(struct slurm_import *import);
/* Returns the nodes and sets that the pair names, and notes the names that are neither. */
struct words slurm_members(struct slurm_import *import, const struct slurm_pair *nodes);
/* Returns the nodes that such names, or ALL, stand for. */
struct words slurm_without_sets(struct slurm_import *import, const struct words *names);
void slurm_map_group(struct slurm_import *import, const char *name, const struct words *members,
                     const struct slurm_pair *place);

/* Returns the cluster's pair with this key; NULL if there is none, or weir cannot use its path. */
const struct slurm_pair *slurm_find_path(struct slurm_import *import, const char *key);
/* Returns the command that runs these programs as Slurm would. */
const char *slurm_command(struct slurm_import *import, enum slurm_role role,
                          const struct words *paths);
/* Yields the keys that are the same for all nodes. Returns whether there are any. */
bool slurm_map_programs(struct slurm_import *import, struct slurm_target hosts);

/* The first gives each node its `power`, once the sets and partitions are known. */
void slurm_read_power(struct slurm_import *import);
bool slurm_power_is_alike(const struct slurm_power *a, const struct slurm_power *b);
void slurm_map_power(struct slurm_import *import, struct slurm_target hosts,
                     const struct slurm_power *power);

/* Gives the nodes their lines of gres.conf. */
void slurm_read_devices(struct slurm_import *import);
/* Returns the value of the key `gpus`, or ""; other generic resources are added to `resources`. */
const char *slurm_node_gres(struct slurm_import *import, const struct slurm_node *node,
                            struct words *resources);

/* These yield the cluster's settings, the queues, their order, and the network. */
void slurm_map_settings(struct slurm_import *import);
void slurm_map_partitions(struct slurm_import *import);
void slurm_map_priority(struct slurm_import *import);
void slurm_map_topology(struct slurm_import *import);

#endif
