#include "spool/dispatch/hooks/site_command.h"

#include "cli/commands.h"

static int run(struct session *session, void *settings, const struct words *operands)
{
    return site_command_run(&session->cluster);
}

const struct command site_command_runner = {
    .name = SITE_COMMAND_RUNNER,
    .details = "A pass runs this to hold one of the site's commands to its time limit.",
    .example = "pgrep -af 'weir site-command'    # one for each command that is under way",
    .run = run,
};
