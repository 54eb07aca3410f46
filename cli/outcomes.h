/*
 * Sends a request through spool/client/control/control.h, and reports what became of each target.
 * Every function returns a command's exit code, or -1 with the session's error set.
 */
#ifndef WEIR_CLI_OUTCOMES_H
#define WEIR_CLI_OUTCOMES_H

#include "cli/session.h"
#include "spool/client/control/control.h"

/* Words one outcome. `refusal` is NULL if the target was accepted. */
typedef void outcome_printer(struct session *session, const void *context, const char *target,
                             const struct error *refusal);

/* Says nothing of an accepted target, and "cannot COMMAND: WHY" of a refused one. */
outcome_printer complain_if_refused;
/* Does the same for a job: "cannot COMMAND: job ID: WHY". */
outcome_printer complain_if_job_refused;

int outcomes_print(struct session *session, const struct outcomes *outcomes, outcome_printer *print,
                   const void *context);

int send_and_print(struct session *session, struct view *view, const struct request *request,
                   outcome_printer *print, const void *context);
/* Sends a request whose targets are not jobs: it opens the cluster, and loads its own view. */
int send_about_cluster(struct session *session, const struct request *request,
                       outcome_printer *print, const void *context);

#endif
