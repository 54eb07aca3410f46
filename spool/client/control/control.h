/*
 * Sends any request other than a submission. Each target is first tried on the caller's view, with
 * the code that the pass will use, so a refusal is known at once. The accepted targets are queued
 * as one request.
 *
 * Load a view that has the jobs that the request names, and call control_send. Outcomes lie in the
 * cluster's pool.
 */
#ifndef WEIR_SPOOL_CLIENT_CONTROL_CONTROL_H
#define WEIR_SPOOL_CLIENT_CONTROL_CONTROL_H

#include "core/base/options.h"
#include "core/model/cluster/request.h"
#include "core/policy/admit/request_context.h"
#include "spool/client/view.h"

/* The options of a request to start a job by force. Their target is a struct request. */
extern const struct option_def forced_run_options[];

struct outcome {
    const char *target;
    const struct error *refusal; /* NULL if the target was accepted; it names no job */
};

struct outcomes {
    struct outcome *items;
    size_t count, capacity;
    size_t refused;
};

/* Adds an outcome, with a copy of `refusal`, which may be NULL. */
void outcomes_add(struct outcomes *outcomes, struct pool *pool, const char *target,
                  const struct error *refusal);

/* For trying one of the caller's own requests on a ledger. It borrows all three. */
struct request_context control_context(struct cluster *cluster, const struct ledger *ledger,
                                       const struct request *request);

/*
 * Adds an outcome for each target, and leaves the view as the request will leave the cluster. A
 * refusal is no failure. After a failure, nothing has been queued.
 */
int control_send(struct view *view, const struct request *request, struct outcomes *outcomes);
/* The same, on a view of its own with the jobs in `ids`, which may be NULL. Fails on a refusal. */
int control_send_or_fail(struct cluster *cluster, const struct request *request,
                         const struct idmap *ids);

#endif
