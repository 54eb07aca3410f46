/*
 * Users and groups by name: who is known, which limits apply to them, and what they run. What is
 * returned lies in the cluster's pool or in its configuration.
 */
#ifndef WEIR_SPOOL_CLIENT_ATTRIBUTES_USER_H
#define WEIR_SPOOL_CLIENT_ATTRIBUTES_USER_H

#include "spool/client/attributes/counts.h"

struct user_summary {
    struct job_counts counts;
    const char *name;
    const struct user_conf *conf;       /* NULL if no [user] section covers the name */
    const struct limit_conf *cpu_limit; /* on slots for each CPU; may be NULL */
};

struct user_summary user_summary_of(struct cluster *cluster, const struct cohorts *cohorts,
                                    const char *name);

/*
 * The caller, the owners of the cohorts and the configured users and groups: sorted, with repeats.
 */
struct words known_user_names(struct cluster *cluster, const struct cohorts *cohorts);
/* Whether this machine has a user or a group of this name. */
bool account_exists(const char *name);

/* Whether a list of users and groups has the user of this name, by this machine's groups too. */
bool list_has_account(struct cluster *cluster, const struct words *list, const char *name);
/* Whether a limit binds the user, queue, host, project or application of this name. */
bool limit_binds(const struct view *view, const struct limit_conf *limit, enum consumer kind,
                 const char *name);

#endif
