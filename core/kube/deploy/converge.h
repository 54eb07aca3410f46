/*
 * Makes Kubernetes hold what was rendered. Any step may be cut short, and done again.
 *
 * Read a plan, render it, and call cluster_converge. These functions wait for kubectl, and only
 * borrow the JSON that they are given.
 */
#ifndef WEIR_CORE_KUBE_DEPLOY_CONVERGE_H
#define WEIR_CORE_KUBE_DEPLOY_CONVERGE_H

#include "core/kube/deploy/render.h"

enum { DEPLOY_PATIENCE_MS = 120000 };

/* In all of these, `said` gets kubectl's line about each object. */
int objects_apply(json_t *objects, struct buf *said, struct error *err);
int objects_delete(json_t *objects, struct buf *said, struct error *err);
/* Makes the namespace if it is missing. A refusal shows only when something is put in it. */
void namespace_provide(const char *namespace, struct buf *said);
/* Returns the namespace of kubectl's context, or "default". */
const char *namespace_in_use(struct pool *pool);

/* Applies the rendering, and deletes what an earlier plan of this name had and this one has not. */
int cluster_converge(const struct deploy_plan *plan, const struct deploy_kit *kit,
                     const struct rendering *wanted, struct buf *said, struct error *err);
/* Deletes all but what is kept. */
int cluster_remove(const char *namespace, const char *name, const struct deploy_kit *kit,
                   struct buf *said, struct error *err);

/*
 * Applies all that a cluster needs for a pass to schedule its pods, but for a binding of the role.
 */
int definitions_apply(const struct deploy_kit *kit, struct buf *said, struct error *err);

#endif
