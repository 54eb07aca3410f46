#include "core/host/agent/runs.h"

#include <signal.h>
#include <stdio.h>

#include "core/base/files/file.h"
#include "core/host/agent/review.h"
#include "core/host/agent/told.h"
#include "core/host/supervisor/steps/start_failure.h"
#include "core/host/supervisor/supervisor.h"
#include "core/host/supervisor/wakeups.h"

enum { RETIREMENTS_PER_SWEEP = 10000 };

static int fork_supervisor(struct agent *agent, const struct message *message, struct error *err)
{
    int claim = claim_create(&agent->claims, message->key, err);
    if (claim < 0)
        return -1;

    const int result =
        supervisor_start(&agent->claims, &agent->scan, claim, message, agent->lease, err);

    /* Its name may have gone already, and this descriptor would keep it locked. */
    if (!result) {
        char path[sizeof "/proc/self/fd/2147483647"];
        snprintf(path, sizeof path, "/proc/self/fd/%d", claim);
        told_say_running(agent, message->key, (struct running){ .hosts = message->as.start.hosts });
        told_hold(agent, vec_last(&agent->told), path);
    }
    file_close(&claim);
    return result;
}

static int start_unless_claimed(struct agent *agent, const struct message *message,
                                struct run_claim *claim, struct pool *pool)
{
    struct error failure;
    if (claim->exists) {
        told_forget(agent, message->key); /* the pass waits for an answer to every start */
        return 0;
    }

    /* A start that was sent before the pass heard of a wipe has not been carried out either. */
    const char *meant_for = message->as.start.incarnation;
    if (!meant_for || !words_have(&agent->incarnations, meant_for))
        review_conclude(
            agent, message->key, claim,
            (struct result){ .cause = CAUSE_LOST,
                             .reason = incarnation_loss(meant_for, agent->claims.incarnation) });
    else if (start_check(&message->as.start, &failure) < 0)
        review_conclude(
            agent, message->key, claim,
            (struct result){ .cause = CAUSE_REFUSED, .reason = pool_text(pool, failure.text) });
    else if (fork_supervisor(agent, message, &failure) < 0)
        review_conclude(agent, message->key, claim, review_false_start(agent, &failure, pool));
    return 0;
}

static int pass_on_order(struct agent *agent, const struct message *message,
                         struct run_claim *claim, struct pool *pool)
{
    if (!claim->exists && message->as.order.end) {
        /* A tombstone, in case the start is still on its way. */
        review_conclude(agent, message->key, claim, (struct result){ .ordered = true });
        return 0;
    }
    if (!claim->exists || claim->has_result)
        return 0;
    /* A supervisor that has not yet written its pid reads its orders after doing so. */
    if (claim_append(&agent->claims, claim, message, agent->err) < 0 ||
        claim_read(&agent->claims, CLAIMS_LIVE, message->key, claim, pool, agent->err) < 0)
        return -1;

    /* Its number may be another process's in a container that shares the directory. */
    const bool is_in_reach =
        incarnation_is_same_boot(claim->running.incarnation, agent->claims.incarnation);
    if (claim->supervised && is_in_reach && claim->running.pid > 1)
        (void)kill((pid_t)claim->running.pid, SIGNAL_NEW_ORDER); /* it may just have ended */

    /* The pass keeps a signal until the run has been reported again, with that in its claim. */
    if (message->as.order.signal && !message->as.order.end)
        told_forget(agent, message->key);
    return 0;
}

int runs_start(struct agent *agent, const struct message *start)
{
    hardware_scan_expect_job(&agent->scan, &agent->out);
    return review_and_act(agent, start, start_unless_claimed);
}

int runs_order(struct agent *agent, const struct message *order)
{
    return review_and_act(agent, order, pass_on_order);
}

void runs_retire(struct agent *agent, struct run_key key)
{
    told_forget(agent, key);
    claims_sweep(&agent->claims, ++agent->retirements % RETIREMENTS_PER_SWEEP == 0);
    claim_retire(&agent->claims, key, true);
}
