#include "cli/commands.h"
#include "spool/client/passes/succession.h"

static int run(struct session *session, void *settings, const struct words *operands)
{
    struct cluster *cluster = &session->cluster;
    if (cluster_open_existing(cluster, NULL) < 0 || cluster_open(cluster) < 0)
        return -1;

    const char *former = cluster->spool.facts.host;
    const int taken = succession_take_over(cluster);
    if (taken < 0)
        return -1;
    if (!taken) {
        session_say(session, "Passes run on %s already.", former);
        return 0;
    }

    session_say(session, "Passes have moved from %s to %s.", former, cluster->spool.facts.host);
    if (cluster->spool.facts.shared && !succession_has_standby_here(cluster))
        session_say(session, "They go on once it has a timer: see `weir admin timer status`.");
    return 0;
}

const struct command takeover_command = {
    .name = "takeover",
    .summary = "Move the passes to this machine, now.",
    .details = "It is safe whether the machine that has them is alive, dead or frozen.\n"
               "Jobs keep their ids, and running ones are followed to their ends.",
    .example = "sudo weir admin takeover",
    .run = run,
};
