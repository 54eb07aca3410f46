/*
 * Starts the power_up and power_down commands that the state says are due. Each reports its end as
 * a request, so it needs no pass to wait for it. A pass that dies may have one started twice.
 *
 * Call power_commands_note for each event, and power_commands_start after each commit. A zeroed
 * structure is ready for use.
 */
#ifndef WEIR_SPOOL_DISPATCH_HOOKS_POWER_COMMANDS_H
#define WEIR_SPOOL_DISPATCH_HOOKS_POWER_COMMANDS_H

#include "spool/dispatch/context.h"

struct power_commands {
    bool none_is_due; /* as of the last change to a host */
};

void power_commands_note(struct power_commands *commands, const struct event *event);
void power_commands_start(struct power_commands *commands, struct pass_context *pass);

#endif
