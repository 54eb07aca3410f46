/*
 * Keeps the verdict on a dependency up to date, at a cost that its width does not change. Each of
 * its conditions watches the job that it names, and each operator counts its operands' verdicts.
 *
 * Make a watch for a parsed dependency, pass each change of a target to watch_note_change, and ask
 * at any time. The scheduler's pool owns the watches.
 */
#ifndef WEIR_CORE_POLICY_ORDER_WATCHERS_H
#define WEIR_CORE_POLICY_ORDER_WATCHERS_H

#include "core/policy/admit/dependencies/verdict.h"
#include "core/policy/derived/bucket.h"

/* One condition or operator. */
struct watcher {
    const struct dependency *dependency;
    struct watch *watch;
    struct watcher *parent;
    struct verdict verdict; /* of a condition that pairs elements, that on its whole target */

    /* An operator's: how many of its operands hold, are settled, and decide it for good. */
    int32_t holding, settled, deciding;

    /* A condition's. */
    bool is_changed;
    struct watcher *next_changed;   /* of its watch */
    struct watcher *next_on_target; /* the scheduler's `watchers` has the first */
};

struct watch {
    struct waiting *waiting;
    struct dependency *dependency;
    struct watcher *root;
    struct watcher *changed; /* the conditions that have yet to be judged again */
    int64_t orphaned_at;     /* when the last of its targets ended; 0 until that is needed */
    bool pairs_elements, has_delay;
};

struct watch *watch_new(struct scheduler *scheduler, struct waiting *waiting,
                        struct dependency *dependency);

/* Returns the waiting job that the condition pairs with this one of its target's; or NULL. */
const struct job *watch_note_change(struct watcher *condition, const struct job *target);

/* Judges the changed conditions again. Returns whether the verdict on any of them has changed. */
bool watch_catch_up(struct watch *watch, const struct state *state);

/* The watch must have caught up. */
struct verdict watch_verdict(const struct watch *watch, const struct state *state,
                             const struct job *job);

#endif
