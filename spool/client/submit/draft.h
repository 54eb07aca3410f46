/*
 * Turns a draft, which is a job as its options and its file describe it, into a request to submit
 * it.
 *
 * Call draft_inherit before the cluster is opened, since opening it changes the environment's time
 * zone. Then open the cluster and call draft_finish. What they add to the draft lies in the
 * cluster's pool.
 */
#ifndef WEIR_SPOOL_CLIENT_SUBMIT_DRAFT_H
#define WEIR_SPOOL_CLIENT_SUBMIT_DRAFT_H

#include "core/model/cluster/request.h"
#include "core/model/language/units.h"
#include "core/request/submit_options.h"
#include "spool/client/cluster.h"

/* Gives a draft this process's directory, environment and umask. */
int draft_inherit(struct cluster *cluster, struct job_draft *draft);
/* Settles the draft, runs the site's hooks, warns, makes the request, and checks its form. */
int draft_finish(struct cluster *cluster, struct job_draft *draft, struct request *request);

/*
 * Two steps of draft_finish, which a modification takes too. The first applies the cluster's units.
 */
int draft_settle(struct cluster *cluster, struct job_draft *draft);
/* Names what was asked for and will have no effect. */
void draft_tell_warnings(const struct cluster *cluster, const struct job_draft *draft);

/* What bare sizes mean here. With no cluster to ask, they are MB. */
struct size_units cluster_units(struct cluster *cluster);

#endif
