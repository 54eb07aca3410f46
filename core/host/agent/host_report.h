/* Tells the pass what the host is, and how busy. */
#ifndef WEIR_CORE_HOST_AGENT_HOST_REPORT_H
#define WEIR_CORE_HOST_AGENT_HOST_REPORT_H

#include "core/host/agent/context.h"

/* Due at first, and whenever the host's incarnation has changed. */
void host_report_facts(struct agent *agent);
/* It includes the runs' samples and the host's health, and sets when the next is due. */
void host_report_load(struct agent *agent);

#endif
