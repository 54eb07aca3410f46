/*
 * Tells the site's `notify` command what has changed. The journal has what it was last told, and
 * that is recorded after the telling, so a pass that is killed repeats an alert rather than lose
 * it.
 *
 * Zero the structure. Call alerts_note for each event, and alerts_send after each commit.
 */
#ifndef WEIR_SPOOL_DISPATCH_HOOKS_ALERTS_H
#define WEIR_SPOOL_DISPATCH_HOOKS_ALERTS_H

#include "spool/dispatch/context.h"

struct alerts {
    bool hosts_are_told;     /* no host has changed since they were last looked through */
    int64_t next_disk_check; /* on clock_ms */
};

void alerts_note(struct alerts *alerts, const struct event *event);

/* `config_fault` is NULL while the files are valid. A failure is logged, and tried again. */
void alerts_send(struct alerts *alerts, struct pass_context *pass, const char *config_fault);

#endif
