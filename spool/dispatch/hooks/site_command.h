/*
 * Runs a command of the site's own, such as `notify`, on the machine of the passes. The pass never
 * waits for one. It starts a runner, which outlives it, holds the command to its time limit, and
 * logs a failure. The command runs as the dispatcher's real user, with no shell.
 *
 * The pass calls site_command_start, and the runner site_command_run.
 */
#ifndef WEIR_SPOOL_DISPATCH_HOOKS_SITE_COMMAND_H
#define WEIR_SPOOL_DISPATCH_HOOKS_SITE_COMMAND_H

#include "core/model/cluster/request.h"
#include "spool/client/cluster.h"

/* The subcommand of this program that calls site_command_run. */
#define SITE_COMMAND_RUNNER "site-command"

/* The request by which a runner tells the pass of a command's end, with any failure as its note. */
struct site_report {
    const char *host; /* NULL if nothing is to be reported */
    enum verb verb;
    int64_t power_since;
};

struct site_command {
    const char *purpose; /* for the log */
    struct words words;
    struct words inputs; /* it runs once for each, with that on its standard input */
    int64_t time_limit;  /* of each run, in seconds; then its process group is killed */
    struct site_report report;
};

/* Fails if no runner could be started. */
int site_command_start(const struct cluster *cluster, const struct site_command *command,
                       struct error *err);

/* Reads its command on standard input. The cluster must not be open yet. */
int site_command_run(struct cluster *cluster);

#endif
