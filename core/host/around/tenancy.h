/*
 * How the shares that a gang has on one host agree to run its prolog and its epilog once: the first
 * to arrive runs the one, and the last to leave the other. They meet at a file, whose locks end
 * with their holders, so a share that is killed has left.
 *
 * A share calls tenancy_arrive and tenancy_settle around the prolog, and tenancy_leave and
 * tenancy_end around the epilog. The first of each pair waits while another share is within one.
 */
#ifndef WEIR_CORE_HOST_AROUND_TENANCY_H
#define WEIR_CORE_HOST_AROUND_TENANCY_H

#include "core/host/claims/claims.h"

/* A zeroed one has not arrived. */
struct tenancy {
    const char *path;
    int fd;
};

enum tenancy_state { TENANCY_NEW, TENANCY_READY, TENANCY_SPOILT };

/* Returns the state that it finds, or -1. With TENANCY_NEW, the prolog is this share's to run. */
int tenancy_arrive(struct tenancy *tenancy, const struct claims *claims, struct run_key key,
                   struct pool *pool, struct error *err);
int tenancy_settle(const struct tenancy *tenancy, bool is_ready, struct error *err);

/* Returns whether the epilog is this share's to run. A killed share's stand-in has not arrived. */
bool tenancy_leave(struct tenancy *tenancy, const struct claims *claims, struct run_key key,
                   struct pool *pool);
void tenancy_end(struct tenancy *tenancy);

#endif
