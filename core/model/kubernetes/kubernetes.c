#include "core/model/kubernetes/kubernetes.h"

const struct field node_status_fields[] = {
    FIELD(struct node_status, node),    FIELD(struct node_status, labels),
    FIELD(struct node_status, taints),  FIELD(struct node_status, offers),
    FIELD(struct node_status, pods),    FIELD(struct node_status, barred),
    FIELD(struct node_status, guarded), { 0 },
};
