#include "core/policy/schedule/running/budgets.h"

#include "core/model/cluster/accounts.h"
#include "core/policy/admit/stop.h"
#include "core/policy/rules/projects.h"

void budgets_enforce(struct scheduler *scheduler)
{
    const struct state *state = scheduler->state;
    if (!scheduler->config->sections[SECTION_PROJECT].all.count || state->cluster->sealed)
        return;

    struct pool pool = { 0 };
    for (size_t i = 0; i < state->active.count; i++) {
        struct job *job = state->active.items[i];
        const int64_t runs_out = job_is_ending(job) ? NEVER : budget_runs_out(job);
        if (runs_out > scheduler->now) {
            wake_by(scheduler, runs_out);
            continue;
        }

        const char *reason =
            pool_printf(&pool, "it has no run limit, and the budget of the project %s is used up",
                        project_name_of(&job_spec(job)->shape));
        outcome_stop(scheduler->ledger, job,
                     (struct job_status){ .cause = CAUSE_BUDGET, .reason = reason });
    }
    pool_free(&pool);
}
