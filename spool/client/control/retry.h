/*
 * Runs failed jobs again under their ids, with changes.
 *
 * Describe the changes with modify_describe. Load a view of every job, with those of the selection,
 * and call retry_send. Memory is the cluster's.
 */
#ifndef WEIR_SPOOL_CLIENT_CONTROL_RETRY_H
#define WEIR_SPOOL_CLIENT_CONTROL_RETRY_H

#include "spool/client/control/control.h"

/*
 * Adds an outcome for each of the selection's references. A script whose file has
 * changed is read again, and the cluster's listener is told.
 */
int retry_send(struct view *view, const struct request *changes, const struct selection *selection,
               struct outcomes *outcomes);

#endif
