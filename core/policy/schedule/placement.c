#include "core/policy/schedule/placement.h"

#include "core/model/job/program/tasks.h"
#include "core/policy/derived/host_state.h"
#include "core/policy/rules/tasks.h"
#include "core/policy/schedule/part_search.h"

/* After a try that placed the first part but not all, gives that part other hosts in turn. */
static bool place_from_elsewhere(struct trial trial, const struct requirement_choice *choice)
{
    const struct placement *placement = &trial.bucket->scheduler->placement;
    struct tactic tactic = { .sharing = true };
    trial.refusal_counts = NULL;
    while (placement->shares.count && tactic.passed_over_count < MOST_PASSED_OVER) {
        tactic.passed_over[tactic.passed_over_count++] = placement->shares.items[0].host_state;
        if (place_choice(&trial, choice, &tactic))
            return true;
    }
    return false;
}

/*
 * An early part may have taken what a later one needs, so a second try spares that. Plain parts get
 * hosts of their own if they can; task groups say how they are to be spread.
 */
static bool place_parts(const struct trial *trial, const struct requirement_choice *choice)
{
    if (choice->parts.count == 1)
        return place_choice(trial, choice, &(struct tactic){ 0 });

    const bool are_tasks = choice->parts.items[0].group != NULL;
    for (int sharing = are_tasks; sharing <= 1; sharing++)
        if (place_choice(trial, choice, &(struct tactic){ .sharing = sharing }) ||
            place_choice(trial, choice, &(struct tactic){ .sparing = true, .sharing = sharing }))
            return true;
    return !are_tasks && place_from_elsewhere(*trial, choice);
}

/* Tries each kind of host in turn, where all of a job's task groups must be on one kind. */
static bool place_alike(struct trial trial, const struct requirement_choice *choice)
{
    const struct scheduler *scheduler = trial.bucket->scheduler;
    const struct tasks *tasks = choice->parts.items[0].tasks;
    if (!tasks || !tasks->spread.same)
        return place_parts(&trial, choice);

    VEC(const struct host_state *) tried = { 0 };
    bool placed = false;
    for (size_t i = 0; !placed && i < scheduler->host_states.count; i++) {
        trial.anchor = scheduler->host_states.items[i];
        bool is_new = trial.anchor->used_slots < trial.anchor->slots &&
                      host_states_suit_all_groups(trial.anchor, trial.anchor, tasks);
        for (size_t j = 0; is_new && j < tried.count; j++)
            is_new = !host_states_suit_all_groups(tried.items[j], trial.anchor, tasks);
        if (is_new)
            vec_push(&tried, trial.anchor);
        placed = is_new && place_parts(&trial, choice);
    }

    if (!tried.count)
        place_parts(&trial, choice); /* it fails too, but fills in the refusal counts */
    vec_free(&tried);
    return placed;
}

/* Only the first alternative's refusals are kept: it is the one that the user would rather have. */
bool place(const struct trial *trial)
{
    struct scheduler *scheduler = trial->bucket->scheduler;
    const struct requirement *requirement = &trial->bucket->requirement;
    struct trial each = *trial;
    scheduler->placement.loan = trial->loan;
    for (size_t i = 0; i < requirement->choices.count; i++, each.refusal_counts = NULL) {
        const struct requirement_choice *choice = &requirement->choices.items[i];
        scheduler->placement.choice = (int32_t)i;
        if (place_alike(each, choice))
            return true;
    }
    return false;
}

bool place_if_slots_suffice(const struct trial *trial)
{
    return trial->bucket->scheduler->free_slots >= trial->bucket->shape->slots && place(trial);
}
