/*
 * The directory under which an agent's user keeps everything on a host: HOST_DIR/weir-UID.
 *
 * HOST_DIR is usually writable by all, so another user may have taken that name. The agent then
 * uses weir-UID.N, and goes on using it after the other has gone.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_HOST_ROOT_H
#define WEIR_CORE_HOST_CLAIMS_HOST_ROOT_H

#include "core/base/text/text.h"

/* Others may pass through, to their own job's files, but not list. */
enum { MODE_SEARCH_ONLY = 0711 };

/* Returns the setting, or for NULL the default. */
const char *host_root_base(const char *host_dir);

/* Finds or makes it. `*root` lives in `pool`. */
int host_root_make(const char *base, const char **root, struct pool *pool, struct error *err);

/* Whether it lies on a file system that is mounted noexec. */
bool host_root_is_noexec(const char *path);

/*
 * If programs cannot run in `root`, finds or makes another in the first of the usual places where
 * they can. Returns NULL if there is no need, or no such place.
 */
const char *host_root_annex(const char *root, struct pool *pool);

#endif
