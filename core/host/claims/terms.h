/*
 * A host remembers the latest term in which a pass has greeted it, and obeys no earlier one. So a
 * dispatcher that was frozen, and has been replaced, cannot act through a link that it still has.
 *
 * The number is not synced: a host that loses power refuses old starts by its new incarnation.
 * Open the claims first.
 */
#ifndef WEIR_CORE_HOST_CLAIMS_TERMS_H
#define WEIR_CORE_HOST_CLAIMS_TERMS_H

#include "core/host/claims/claims.h"

/* Records a pass's term, unless a later one is known. It takes the claims' lock. */
int terms_note(const struct claims *claims, int64_t term, struct error *err);
/* Gives the latest that is known, or 0. */
int terms_latest(const struct claims *claims, int64_t *term, struct error *err);

#endif
