/* A pod spec's tolerations, from the API's JSON into the text of node_rules.h. */
#ifndef WEIR_CORE_MODEL_KUBERNETES_TOLERATIONS_H
#define WEIR_CORE_MODEL_KUBERNETES_TOLERATIONS_H

#include "core/codec/json.h"

int rules_add_tolerations(struct buf *rules, const json_t *spec, struct error *err);

#endif
