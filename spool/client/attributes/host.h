/* The attributes of a host. A row is a struct host_summary, from select_hosts. */
#ifndef WEIR_SPOOL_CLIENT_ATTRIBUTES_HOST_H
#define WEIR_SPOOL_CLIENT_ATTRIBUTES_HOST_H

#include "spool/client/attributes/attribute.h"
#include "spool/client/attributes/host_summary.h"

extern const struct attribute host_attributes[];

/*
 * A load index as the host reported it, or another resource as select[] sees it: a real or a text.
 */
struct cell host_resource(struct view *view, const struct host *host, const char *name);

#endif
