/*
 * Removes a tree that a user has filled, and may still be changing. It is safe for root: it follows
 * no link, enters no mount, and never goes up by "..". Neither depth nor read-only folders stop it.
 */
#ifndef WEIR_CORE_HOST_AROUND_REMOVAL_H
#define WEIR_CORE_HOST_AROUND_REMOVAL_H

/* Removes all that it can of `name` in the open folder `parent`. */
void removal_run(int parent, const char *name);

#endif
