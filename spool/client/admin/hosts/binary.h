/*
 * Finds weir on a host that ssh reaches, and puts this binary there. The host needs coreutils.
 *
 * Call binary_load first. Texts lie in the cluster's pool.
 */
#ifndef WEIR_SPOOL_CLIENT_ADMIN_HOSTS_BINARY_H
#define WEIR_SPOOL_CLIENT_ADMIN_HOSTS_BINARY_H

#include "spool/client/cluster.h"

#define NAME_ANOTHER_PLACE "name another place with --agent, or in the host's `agent`"

struct binary {
    const char *sha256, *base64;
    struct words links; /* the program's other names, which the caller gives */
};

enum binary_presence {
    BINARY_SAME,
    BINARY_OTHER,
    BINARY_SCRIPT,
    BINARY_ROOM,   /* absent, and the account can put it there */
    BINARY_NOEXEC, /* absent, and no program could run there */
    BINARY_BARRED, /* absent, and the account cannot put it there */
};

struct binary_location {
    enum binary_presence presence;
    const char *path;
    const char *identity; /* of the file, alike on hosts that share it; NULL if there is none */
    const char *obstacle; /* why it does not run by itself, and what to do; or NULL */
};

/* The pass's own ssh command, with a script in place of the agent. `arguments` are quoted. */
struct words remote_script(struct cluster *cluster, const struct host_conf *conf,
                           const char *script, const char *arguments);

/* Fails, saying what to do, if it is absent and cannot be put there. */
int binary_check_place(const struct binary_location *location, struct error *err);

/* Reads this program. */
int binary_load(struct cluster *cluster, struct binary *binary);
/*
 * Looks for the last word of `agent`, a line for the login shell; NULL is the host's own setting.
 */
int binary_find(struct cluster *cluster, const struct binary *binary, const struct host_conf *conf,
                const char *agent, struct binary_location *location);
/* Fails, saying what to do, unless a copy beside `path` runs there. It leaves nothing. */
int binary_try(struct cluster *cluster, const struct binary *binary, const struct host_conf *conf,
               const char *path);
/* Replaces the file in one step, once the copy has run there, and makes the links. */
int binary_copy(struct cluster *cluster, const struct binary *binary, const struct host_conf *conf,
                const char *path);

#endif
