/*
 * Checks a configuration's files, and puts them in force. Unlike cluster_open, a check never falls
 * back on the last good configuration.
 *
 * A check replaces the cluster's source and configuration, so it may come first. Texts lie in the
 * cluster's pool.
 */
#ifndef WEIR_SPOOL_CLIENT_ADMIN_CONFIGURE_H
#define WEIR_SPOOL_CLIENT_ADMIN_CONFIGURE_H

#include "spool/client/control/control.h"

/* Reads the spool's files; or, with a path, a file or folder on its own, which needs no spool. */
int configure_check(struct cluster *cluster, const char *path);
/* Reads a path as if it were the configuration of a spool with these facts. Free both after. */
int configure_read_other(struct cluster *cluster, const char *path, const struct site_facts *facts,
                         struct source *source, struct config *config);
/* Tells what matters first. It asks the user database about every name in the source. */
void configure_tell_warnings(const struct cluster *cluster, const struct source *source,
                             const struct config *config);
/* A sentence about the configuration that has been checked. */
const char *configure_describe(struct cluster *cluster);

/* Checks the spool's files, tells their warnings, and has them adopted now. */
int configure_adopt(struct cluster *cluster, struct outcomes *outcomes);

#endif
