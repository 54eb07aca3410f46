/* What the fuzz targets share. Each NAME_fuzz.c is a target, and seeds/NAME holds its seeds. */
#ifndef WEIR_TESTS_FUZZ_FUZZ_H
#define WEIR_TESTS_FUZZ_FUZZ_H

#include "core/model/cluster/config.h"
#include "core/model/cluster/state.h"

#define FUZZ_NOW INT64_C(1900000000)

/* Each target defines this. The input is terminated, may be changed, and lasts as `pool` does. */
void fuzz(char *input, size_t length, struct pool *pool);

/* A finding that no sanitizer would see. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : panic("%s:%d: %s", __FILE__, __LINE__, #condition))

/*
 * Turns each line into a record with a right checksum. A line that starts with "!" stays as it is.
 */
void fuzz_add_records(struct buf *out, const char *lines, size_t length);

/* A directory that is removed at exit, and a file in it. */
const char *fuzz_directory(void);
void fuzz_write(const char *name, const struct buf *content);
/*
 * Makes these files there, once, for a reader that asks whether a file exists before it reads it.
 */
void fuzz_make_empty(const char *files, struct pool *pool);

/*
 * No reader reaches a real file. Form feeds cut `input` into parts, which are served under these
 * space-separated names in any directory; every other file is absent.
 */
void fuzz_serve(char *input, const char *names, struct pool *pool);
/* Reads, builds and prints the configuration at `path`, and requires that its copy restores. */
void fuzz_configuration(const char *path);

/* A small cluster with one of everything. */
const struct config *fuzz_cluster(void);
/* Requires that a new segment's opening would give the same jobs again. */
void fuzz_require_snapshot(struct state *state);

/* An event_sink that applies the event to a state by way of its record, as a reader would. */
void apply_as_written(void *state, struct event *event);

#endif
