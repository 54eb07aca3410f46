/*
 * The files through which a task runner tells the job's commands of its gang. It calls the one
 * function for each roster that it gets, and the roster then lies in the runner's roster_pool.
 */
#ifndef WEIR_CORE_HOST_GANG_FILES_H
#define WEIR_CORE_HOST_GANG_FILES_H

#include "core/host/gang/runner.h"

/* Takes a new roster, and rewrites the job's files from it. */
int runner_take_roster(struct runner *runner, const struct words *members, struct error *err);

/* Writes the files of the last roster. */
int runner_write_files(struct runner *runner, struct error *err);
/* Whether all of them are in the folder. A wipe may have taken any. */
bool runner_files_exist(const char *folder, struct pool *pool);

#endif
