/*
 * From submission options to a request to modify jobs.
 *
 * Parse the options into an empty draft, listing those that were given. Call modify_settle and
 * modify_describe. Then load a view of every job, and call modify_send. Memory is the cluster's.
 */
#ifndef WEIR_SPOOL_CLIENT_CONTROL_MODIFY_H
#define WEIR_SPOOL_CLIENT_CONTROL_MODIFY_H

#include "core/request/submit_options.h"
#include "spool/client/control/control.h"

value_parser value_unset; /* struct words: more names of fields */

/* -Z, which only a modification has. Its target is a struct job_draft. */
extern const struct option_def new_command_option[];

/* Opens the cluster, and settles the draft. -env chooses from this process's environment. */
int modify_settle(struct cluster *cluster, struct job_draft *draft);
/*
 * Gives `request` the settled draft, and the names of the fields that the `given` options set, and
 * of those that go with the names in `unset`. They are NULL if there is none.
 */
int modify_describe(struct cluster *cluster, const struct job_draft *draft,
                    const struct option_list *given, const struct words *unset,
                    struct request *request);

/*
 * Sends a request that may have changes, and adds an outcome for every target. As a submission is,
 * a change is refused if the site's hooks refuse it, or if it would leave a job unable ever to
 * start.
 */
int modify_send(struct view *view, const struct request *request, struct outcomes *outcomes);

#endif
