#include "core/policy/rules/holds/releases.h"

#include "core/policy/rules/holds/holds.h"
#include "core/policy/rules/rule_set.h"

struct releases {
    struct heap ends; /* of active jobs */

    /* The walk being made. */
    VEC(struct release) of_holds;
    struct heap frontier;
    VEC(const struct job *) lifted;
};

static bool sooner(const void *left, const void *right)
{
    const struct release *a = left;
    const struct release *b = right;
    if (a->when != b->when)
        return a->when < b->when;
    return a->id != b->id ? a->id < b->id : a->job && a->job->index < b->job->index;
}

static void release_moved(void *release, size_t position)
{
    ((struct release *)release)->position = position;
}

void releases_set_up(struct scheduler *scheduler)
{
    scheduler->releases = pool_alloc(&scheduler->pool, sizeof *scheduler->releases);
    *scheduler->releases = (struct releases){
        .ends = { .before = sooner, .moved = release_moved },
        .frontier = { .before = sooner },
    };
}

void releases_free(struct scheduler *scheduler)
{
    struct releases *releases = scheduler->releases;
    for (size_t i = 0; i < releases->ends.all.count; i++)
        free(releases->ends.all.items[i]);

    vec_free(&releases->ends.all);
    vec_free(&releases->of_holds);
    vec_free(&releases->frontier.all);
    vec_free(&releases->lifted);
}

void releases_tally(const struct job *job, int64_t sign)
{
    struct heap *ends = &job_bucket(job)->scheduler->releases->ends;
    struct allocation *allocation = job->allocation;
    if (sign < 0) {
        free(heap_remove(ends, allocation->release->position));
        return;
    }

    /* The end is taken as seen at time 0, not now, since the clock may be about to step back. */
    allocation->release = xcalloc(1, sizeof *allocation->release);
    *allocation->release =
        (struct release){ .when = expected_end(job, 0), .job = job, .id = job->submission->id };
    heap_push(ends, allocation->release);
}

/* Gives a new end to each job that has outlived its own. */
static void postpone_overdue(struct scheduler *scheduler)
{
    struct heap *ends = &scheduler->releases->ends;
    for (struct release *first = NULL;
         (first = heap_first(ends)) && first->when <= scheduler->now;) {
        heap_remove(ends, 0);
        first->when = expected_end(first->job, scheduler->now);
        heap_push(ends, first);
    }
}

/* The ends stay where they are: one joins the frontier when its parent in the heap is taken. */
static void reach(struct releases *releases, size_t position)
{
    if (position < releases->ends.all.count)
        heap_push(&releases->frontier, releases->ends.all.items[position]);
}

void releases_begin(struct scheduler *scheduler)
{
    struct releases *releases = scheduler->releases;
    postpone_overdue(scheduler);
    reach(releases, 0);

    const struct held_hosts held = hosts_with_holds(scheduler);
    for (size_t i = 0; i < held.count; i++) {
        const struct holds holds = holds_on(held.items[i]);
        for (size_t j = 0; j < holds.count; j++)
            vec_push(&releases->of_holds, (struct release){ .when = holds.items[j].until });
    }
    for (size_t i = 0; i < releases->of_holds.count; i++)
        heap_push(&releases->frontier, &releases->of_holds.items[i]);
}

const struct release *releases_next(const struct scheduler *scheduler)
{
    return heap_first(&scheduler->releases->frontier);
}

const struct release *releases_take(struct scheduler *scheduler)
{
    struct releases *releases = scheduler->releases;
    const struct release *release = heap_remove(&releases->frontier, 0);
    if (release->job) {
        reach(releases, 2 * release->position + 1);
        reach(releases, 2 * release->position + 2);
        lift_job(release->job, true);
        vec_push(&releases->lifted, release->job);
    }
    return release;
}

void releases_undo(struct scheduler *scheduler)
{
    struct releases *releases = scheduler->releases;
    while (releases->lifted.count)
        lift_job(releases->lifted.items[--releases->lifted.count], false);
    releases->of_holds.count = releases->frontier.all.count = 0;
}
