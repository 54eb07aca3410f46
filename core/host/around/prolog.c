#include "core/host/around/prolog.h"

#include "core/host/around/minder.h"
#include "core/host/claims/notice.h"
#include "core/host/claims/own_claim.h"
#include "core/host/supervisor/steps/start_failure.h"
#include "core/host/supervisor/wakeups.h"

static void add_variable(struct run *run, struct minder *command, const char *name,
                         const char *value)
{
    words_add(&command->variables, &run->pool, pool_printf(&run->pool, "%s=%s", name, value));
}

static struct minder minder_for(struct run *run, const char *role, struct words argv)
{
    const struct around *around = &run->start->around;
    struct minder command = { .role = role, .argv = argv, .timeout = around->timeout };
    words_extend(&command.variables, &run->pool, &around->variables);
    if (run->scratch.path)
        add_variable(run, &command, SCRATCH_VARIABLE, run->scratch.path);
    return command;
}

static void announce(struct run *run, enum site_work work)
{
    run->notice.site_work = work;
    notice_post(run);
}

/* The texts of the order are not kept. */
static struct order last_order(struct run *run)
{
    struct pool pool = { 0 };
    struct run_claim claim;
    own_claim_read(run, &claim, &pool);
    pool_free(&pool);
    return (struct order){ .end = claim.order.end,
                           .force = claim.order.force,
                           .cause = claim.order.cause };
}

/* Sets the result if the run is to end. Returns whether the prolog was cut short for that. */
static bool await_prolog(struct run *run, const struct minder *prolog)
{
    int64_t stop_at = NEVER;
    bool is_stopped = false;
    while (!minder_is_over(prolog)) {
        if (stop_at == NEVER && last_order(run).end)
            stop_at = clock_ms() + run->start->grace * SECOND_MS;
        if (!is_stopped && clock_ms() >= stop_at) {
            minder_stop(prolog);
            is_stopped = true;
        }

        if (wakeups_wait(is_stopped ? NEVER : stop_at) == SIGTERM) {
            run->result.cause = CAUSE_LOST;
            run->result.reason = "its supervisor was told to stop, as in a shutdown";
            stop_at = clock_ms();
        }
    }
    return is_stopped || run->result.cause;
}

static bool run_own_prolog(struct run *run)
{
    struct minder prolog = minder_for(run, "prolog", run->start->around.prolog);
    struct error err;
    if (!prolog.argv.count)
        return true;

    if (minder_start(&prolog, &err) == 0) {
        const bool was_cut_short = await_prolog(run, &prolog);
        const bool has_passed = minder_finish(&prolog, &err) == 0;
        if (was_cut_short || has_passed)
            return !was_cut_short;
    }

    run->result.cause = CAUSE_PROLOG;
    run->result.reason = run->result.prolog_failure = pool_text(&run->pool, err.text);
    return false;
}

static bool fail_to_meet(struct run *run, const struct error *err)
{
    if (!run->result.cause) {
        run->result.cause = cause_of_setup_failure(err);
        run->result.reason = pool_text(&run->pool, err->text);
    }
    return false;
}

static bool run_shared_prolog(struct run *run)
{
    struct error err;
    const int found = tenancy_arrive(&run->tenancy, run->claims, run->key, &run->pool, &err);
    if (found < 0)
        return fail_to_meet(run, &err);

    /* The share that ran it gives the better cause. */
    if (found == TENANCY_SPOILT) {
        run->result.cause = CAUSE_GANG;
        run->result.reason = "the prolog did not pass";
    }

    const bool is_ready = found == TENANCY_NEW ? run_own_prolog(run) : found == TENANCY_READY;
    return tenancy_settle(&run->tenancy, is_ready, &err) < 0 ? fail_to_meet(run, &err) : is_ready;
}

bool prolog_run(struct run *run)
{
    const struct around *around = &run->start->around;
    if (!around->prolog.count && !around->epilog.count)
        return true;

    if (around->prolog.count)
        announce(run, SITE_PROLOG);
    const bool is_ready = around->is_shared ? run_shared_prolog(run) : run_own_prolog(run);

    struct result *result = &run->result;
    result->ordered = !result->cause && last_order(run).end;
    if (!is_ready || result->ordered)
        return false;

    if (around->prolog.count)
        announce(run, SITE_IDLE);
    run->began = clock_ms(); /* the run limit is for the job's own time */
    return true;
}

/* An order gives no cause if the job has gone from the journal, or another share has ended it. */
static enum cause cause_of_end(struct run *run)
{
    if (!run->result.ordered)
        return run->result.cause;

    const struct order order = last_order(run);
    if (order.cause)
        return order.cause;
    return order.force ? CAUSE_FORCE_ADMIN : CAUSE_GANG;
}

static void run_own_epilog(struct run *run)
{
    struct result *result = &run->result;
    struct minder epilog = minder_for(run, "epilog", run->start->around.epilog);
    if (!epilog.argv.count)
        return;

    add_variable(run, &epilog, "WEIR_JOB_CAUSE", cause_names[cause_of_end(run)]);
    add_variable(run, &epilog, "WEIR_JOB_EXIT_CODE",
                 result->exited ? label_number(result->exit_code).text : "");
    run->notice.contact = NULL;
    announce(run, SITE_EPILOG);

    struct error err;
    if (minder_run(&epilog, &err) < 0)
        result->epilog_failure = pool_text(&run->pool, err.text);
}

void epilog_run(struct run *run)
{
    if (!run->start->around.is_shared) {
        run_own_epilog(run);
    } else if (tenancy_leave(&run->tenancy, run->claims, run->key, &run->pool)) {
        run_own_epilog(run);
        tenancy_end(&run->tenancy);
    }
}
