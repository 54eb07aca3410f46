/*
 * Whether a host's directory will take what a job needs. These functions keep no state.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_ROOM_H
#define WEIR_CORE_HOST_CLAIMS_ROOM_H

#include "core/host/claims/claims.h"

/* Tries a write. The text of a failure stays the same for as long as its cause does. */
int room_check(const struct claims *claims, struct error *err);

/* The same for one folder, as whoever this process is. */
int room_check_folder(const char *folder, struct error *err);

/* Whether an errno value says that a file system is full, over quota or read-only. */
bool room_is_lacking(int code);

#endif
