#include "cli/lsf/control/targets.h"

#include <string.h>

#include "cli/command.h"
#include "cli/lsf/refusals.h"
#include "cli/session.h"
#include "core/policy/admit/dependencies/conditions.h"

void lsf_order_tell(struct session *session, const void *context, const char *target,
                    const struct error *refusal)
{
    const struct lsf_order *order = context;
    struct pool *pool = &session->pool;
    if (!refusal) {
        session_say(session, "%s <%s> %s", order->lead ? order->lead : "Job", target, order->done);
        return;
    }
    const char *reason = lsf_refusal(refusal, pool);
    complain_bare("%s%s%s", order->bare ? "" : pool_printf(pool, "Job <%s>: ", target),
                  reason ? reason : refusal->text, order->undone ? order->undone : "");
}

int lsf_order_send(struct session *session, struct view *view, struct lsf_order *order)
{
    return send_and_print(session, view, &order->request, lsf_order_tell, order);
}

static int pick_unnamed(struct view *view, struct lsf_order *order, enum target_extent extent)
{
    const struct selector *selector = &order->selector;
    select_targets(view, selector, extent, &order->request);
    if (order->request.targets.count)
        return 0;

    const bool is_narrowed = selector_is_set(selector) || selector->states != STATES_UNFINISHED;
    return error_set(view->cluster->err, "No %s job found",
                     is_narrowed ? "matching" : "unfinished");
}

static const char *words_for_miss(enum error_kind kind)
{
    if (kind == ERROR_JOB_FINISHED)
        return "Job has already finished";
    if (kind == ERROR_JOB_NOT_RUNNING)
        return "Job has not started yet";
    return "No matching job found";
}

/* Returns whether each operand has a job to act on. */
static bool pick_named(struct session *session, struct view *view, struct lsf_order *order,
                       const struct selection *selection, const struct words *operands)
{
    bool complete = true;
    selector_widen(&order->selector, &session->pool);

    for (size_t i = 0; i < selection->refs.count; i++) {
        if (select_named_targets(view, &order->selector, &selection->refs.items[i],
                                 &order->request) < 0) {
            struct error refusal;
            error_set(&refusal, "%s", words_for_miss(session->err.kind));
            lsf_order_tell(session, order, operands->items[i], &refusal);
            complete = false;
        }
    }
    return complete;
}

static int pick_and_send(struct session *session, struct view *view, struct lsf_order *order,
                         const struct selection *selection, const struct words *operands)
{
    if (lsf_selector_prepare(&order->selector, view) < 0)
        return -1;

    bool complete = true;
    if (!selection->refs.count) {
        if (pick_unnamed(view, order,
                         operands->count ? TARGET_EVERY_SUBMISSION : TARGET_NEWEST_SUBMISSION) < 0)
            return -1;
    } else if (order->request.verb == VERB_REQUEUE || selector_is_set(&order->selector)) {
        complete = pick_named(session, view, order, selection, operands);
    } else {
        order->request.targets = *operands;
    }

    const int code =
        order->send ? order->send(session, view, order) : lsf_order_send(session, view, order);
    return code || complete ? code : EXIT_LSF_FAILURE;
}

int lsf_order_run(struct session *session, struct lsf_order *order, const struct words *operands)
{
    struct selection selection = { 0 };

    if (!operands->count && !selector_is_set(&order->selector))
        return usage_error(session, "Job ID or one of -m, -u, -q, -g and -J must be specified");
    if (words_have(operands, "0") && operands->count > 1)
        return usage_error(session, "0 stands for all jobs, and goes with no other ID");
    if (lsf_selection_parse(&selection, session, operands) < 0)
        return -1;
    bool whole = order->whole_view || !selection.refs.count;
    condition_targets(order->request.spec.dependency, &selection.ids);
    struct view view = { 0 };
    bool failed =
        (!session->cluster.config.cluster.name && cluster_open(&session->cluster) < 0) ||
        view_load(&view, &session->cluster, whole ? VIEW_ALL : VIEW_SOME, &selection.ids) < 0;
    int code = failed ? -1 : pick_and_send(session, &view, order, &selection, operands);
    view_free(&view);
    selection_free(&selection);
    return code;
}
