/*
 * A wipe may take a job's script after its command has been started, and before the interpreter has
 * opened it. The file's time of access shows that none of the job has run then.
 *
 * Call script_watch_begin just before the command, and script_watch_end just after it.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_SCRIPT_WATCH_H
#define WEIR_CORE_HOST_CLAIMS_SCRIPT_WATCH_H

#include <stdbool.h>
#include <stdint.h>

struct run;

struct script_watch {
    bool is_on;
    int fd;               /* -1 if it was gone already */
    int64_t restorations; /* the run's, since a script that was put back is another file */
};

struct script_watch script_watch_begin(struct run *run);

/* Returns whether it is certain that the script was removed unread. */
bool script_watch_end(const struct run *run, struct script_watch *watch);

#endif
