#include "spool/dispatch/watchdog.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/processes/child.h"
#include "core/host/systemd/shelter.h"
#include "spool/client/passes/kick.h"
#include "spool/store/cache/heartbeat.h"

enum { LONGEST_DELAY_SECONDS = 10 };

/* The watchdog's input. A byte dismisses it, and an end with none means that the follower died. */
static volatile sig_atomic_t line = -1;

void watchdog_dismiss(void)
{
    if (line >= 0)
        (void)!write(line, "", 1);
}

static void on_termination(int number)
{
    watchdog_dismiss();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void watchdog_start(struct cluster *cluster)
{
    if (line >= 0)
        return;

    struct child child = { 0 };
    struct words command = { 0 };
    struct error err;
    words_add(&command, &cluster->pool, own_program(&cluster->pool));
    words_add(&command, &cluster->pool, WATCHDOG_COMMAND);
    if (child_start(&child, &command, &err) < 0) {
        cluster_tell(cluster, "warning: cannot start a watchdog: %s", err.text);
        return;
    }

    file_close(&child.out);
    file_close(&child.errors);
    line = child.in;
    (void)signal(SIGTERM, on_termination);
}

int watchdog_run(struct cluster *cluster)
{
    shelter_share();

    char byte = 0;
    ssize_t count = 0;
    do
        count = read(STDIN_FILENO, &byte, 1);
    while (count < 0 && errno == EINTR);
    if (count)
        return count < 0 ? error_sys(cluster->err, "cannot listen to the dispatcher") : 0;

    if (cluster_open_existing(cluster, NULL) < 0)
        return -1;

    struct heartbeat heartbeat = { 0 };
    heartbeat_read(&cluster->spool, &heartbeat);
    const int64_t delay = min64(heartbeat.deaths + 1, LONGEST_DELAY_SECONDS);
    pool_free(&heartbeat.pool);
    (void)poll(NULL, 0, (int)delay * SECOND_MS);

    if (access(spool_file(&cluster->spool, SPOOL_IDENTITY, &cluster->pool), F_OK) < 0)
        return 0;
    if (cluster_open_quickly(cluster) < 0)
        return -1;
    kick_if_possible(cluster);
    return 0;
}
