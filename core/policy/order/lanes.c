#include "core/policy/order/lanes.h"

#include <stdlib.h>

#include "core/model/job/spec_fields.h"
#include "core/policy/derived/queue_state.h"
#include "core/policy/order/buckets.h"

/*
 * Where no two jobs are alike, a table of all piles would outgrow the processor's cache and find
 * nothing. So it begins afresh at this size. A size that comes again then gets a second pile, which
 * takes its own place in the lane.
 */
enum { MOST_KNOWN_PILES = 12000 };

static bool waiting_before(const void *a, const void *b)
{
    return submission_compare_places(((const struct waiting *)a)->submission,
                                     ((const struct waiting *)b)->submission) < 0;
}

static void waiting_moved(void *waiting, size_t position)
{
    ((struct waiting *)waiting)->position = (uint32_t)position;
}

static bool pile_before(const void *a, const void *b)
{
    return places_compare(((const struct pile *)a)->place, ((const struct pile *)b)->place) < 0;
}

static struct shape resized(const struct shape *shape, struct pile_size size)
{
    struct shape result = *shape;
    result.memory = size.memory;
    result.slot_memory = size.slot_memory;
    result.run_limit = size.run_limit;
    result.estimate = size.estimate;
    result.resources = size.resources;
    return result;
}

/* Under backfill = smart a job's size decides its rank, so each size has a lane to itself. */
static bool ranks_by_size(const struct scheduler *scheduler, const struct shape *shape)
{
    const struct queue_conf *queue = config_find(scheduler->config, SECTION_QUEUE, shape->queue);
    return queue && queue->backfill == BACKFILL_SMART;
}

static struct lane *lane_of(struct scheduler *scheduler, const struct shape *shape,
                            const struct spec *common)
{
    struct lane *lane = idmap_get(&scheduler->lane_by_spec, (intptr_t)common);
    if (lane)
        return lane;

    const struct shape sizeless = resized(shape, (struct pile_size){ 0 });
    const bool is_of_one_size = ranks_by_size(scheduler, shape);
    const struct shape *key = shape_intern(is_of_one_size ? shape : &sizeless, &scheduler->pool);
    lane = idmap_get(&scheduler->lane_by_shape, (intptr_t)key);
    if (!lane) {
        lane = pool_alloc(&scheduler->pool, sizeof *lane);
        *lane = (struct lane){ .shape = key, .piles.before = pile_before };
        idmap_put(&scheduler->lane_by_shape, (intptr_t)key, lane);
        vec_push(&scheduler->lanes, lane);
    }
    if (common && !is_of_one_size)
        idmap_put(&scheduler->lane_by_spec, (intptr_t)common, lane);
    return lane;
}

static struct bucket *make_bucket(struct scheduler *scheduler, struct pile *pile)
{
    struct shape *shape = pool_alloc(&scheduler->pool, sizeof *shape);
    *shape = resized(pile->key.lane->shape, pile->key.size);
    pile->bucket = bucket_new(scheduler, shape, pile);
    return pile->bucket;
}

struct bucket *pile_bucket(struct pile *pile)
{
    return pile->bucket ? pile->bucket : make_bucket(pile->key.lane->sample->scheduler, pile);
}

struct pile *pile_of(struct scheduler *scheduler, const struct spec *spec,
                     const struct spec *common)
{
    const struct shape *shape = &spec->shape;
    const struct pile_key key = {
        .lane = lane_of(scheduler, shape, common),
        .size = { .memory = shape->memory,
                  .slot_memory = shape->slot_memory,
                  .run_limit = shape->run_limit,
                  .estimate = shape->estimate,
                  .resources = pool_intern(&scheduler->pool, shape->resources) },
    };
    struct pile *pile = map_get_bytes(&scheduler->piles, &key, sizeof key);
    if (pile)
        return pile;

    if (scheduler->piles.count == MOST_KNOWN_PILES)
        map_free(&scheduler->piles);
    pile = pool_alloc(&scheduler->pool, sizeof *pile);
    pile->key = key;
    pile->ready = (struct heap){ waiting_before, waiting_moved, &scheduler->pool };
    map_put_bytes(&scheduler->piles, &pile->key, sizeof key, pile);
    if (!key.lane->sample)
        key.lane->sample = make_bucket(scheduler, pile);
    return pile;
}

struct pile *pile_avoiding(struct scheduler *scheduler, const struct spec *spec, const char *avoid)
{
    struct pool pool = { 0 };
    struct words avoided = { 0 };
    words_split(&avoided, &pool, avoid, " ");

    struct spec narrowed = *spec;
    const char *hosts = spec->shape.hosts ? spec->shape.hosts : "all";
    narrowed.shape.hosts = pool_printf(&pool, "%s ~%s", hosts, words_join(&avoided, &pool, " ~"));
    struct pile *pile = pile_of(scheduler, &narrowed, NULL);
    pool_free(&pool);
    return pile;
}

/* The pile must have a job ready. */
static void join_lane(struct pile *pile)
{
    struct lane *lane = pile->key.lane;
    struct queue_state *queue_state = lane->sample->queue_state;
    if (!lane->piles.count) {
        lane->position = queue_state->lanes.count;
        pool_push(&lane->sample->scheduler->pool, &queue_state->lanes, lane);
    }

    pile->place = submission_place(pile_first(pile)->submission);
    const size_t at = sorted_insert(&lane->piles, pile);
    lane->passed = at < lane->passed ? at : lane->passed;
}

static void leave_lane(const struct pile *pile)
{
    struct lane *lane = pile->key.lane;
    struct queue_state *queue_state = lane->sample->queue_state;
    lane->passed -= sorted_remove(&lane->piles, pile) < lane->passed;
    if (lane->piles.count)
        return;

    struct lane *moved = queue_state->lanes.items[--queue_state->lanes.count];
    queue_state->lanes.items[lane->position] = moved;
    moved->position = lane->position;
}

void pile_add(struct pile *pile, struct waiting *waiting)
{
    heap_push(&pile->ready, waiting);
    if (waiting->position)
        return;
    if (pile->ready.all.count > 1)
        leave_lane(pile);
    join_lane(pile);
}

void pile_remove(struct pile *pile, const struct waiting *waiting)
{
    const bool was_first = !waiting->position;
    heap_remove(&pile->ready, waiting->position);
    if (was_first)
        leave_lane(pile);
    if (was_first && pile->ready.all.count)
        join_lane(pile);
}

struct pile *lane_next(struct lane *lane)
{
    const int64_t round = lane->sample->scheduler->round;
    if (lane->round != round) {
        lane->round = round;
        lane->passed = 0;
        lane->failures = 0;
        lane->stopped_by = NULL;
        lane->rough_reason = NULL;
    }

    for (; !lane->stopped_by && lane->passed < lane->piles.count; lane->passed++) {
        struct pile *pile = lane->piles.items[lane->passed];
        if (pile->round != round)
            return pile;
    }
    return NULL;
}

/* An amount that is not asked for may have any default, so it is comparable only with itself. */
static bool is_at_least(int64_t amount, int64_t other)
{
    return amount == other || (other && amount > other);
}

static bool is_as_large(const struct pile_size *size, const struct pile_size *other)
{
    return is_at_least(size->memory, other->memory) &&
           is_at_least(size->run_limit, other->run_limit) &&
           is_at_least(size->slot_memory, other->slot_memory) &&
           is_at_least(size->estimate, other->estimate) && size->resources == other->resources;
}

static struct refused_sizes *refused_sizes_of(struct lane *lane)
{
    struct scheduler *scheduler = lane->sample->scheduler;
    if (!lane->refused) {
        const struct shape needs = shape_without_owner(lane->shape);
        const intptr_t key = lane->sample->has_own_limits
                                 ? (intptr_t)lane
                                 : (intptr_t)shape_intern(&needs, &scheduler->pool);
        lane->refused = idmap_get(&scheduler->refused_sizes, key);
        if (!lane->refused)
            lane->refused = pool_alloc(&scheduler->pool, sizeof *lane->refused);
        idmap_put(&scheduler->refused_sizes, key, lane->refused);
    }

    if (lane->refused->as_of != scheduler->changes)
        lane->refused->count = 0;
    lane->refused->as_of = scheduler->changes;
    return lane->refused;
}

static bool refusals_cover(const struct refused_sizes *refused, const struct pile *pile)
{
    for (size_t i = 0; i < refused->count; i++)
        if (is_as_large(&pile->key.size, &refused->items[i]))
            return true;
    return false;
}

bool pile_is_refused(const struct pile *pile)
{
    return refusals_cover(refused_sizes_of(pile->key.lane), pile);
}

void pile_note_refusal(const struct pile *pile)
{
    struct refused_sizes *refused = refused_sizes_of(pile->key.lane);
    const bool is_only_its_owners =
        pile->bucket->has_own_limits && !pile->key.lane->sample->has_own_limits;
    if (is_only_its_owners || refusals_cover(refused, pile))
        return;

    size_t kept = 0;
    for (size_t i = 0; i < refused->count; i++)
        if (!is_as_large(&refused->items[i], &pile->key.size))
            refused->items[kept++] = refused->items[i];
    refused->count = kept;
    if (kept < MOST_REFUSED_SIZES)
        refused->items[refused->count++] = pile->key.size;
}

int64_t lane_pass_refused(struct lane *lane, int64_t most)
{
    const struct refused_sizes *refused = refused_sizes_of(lane);
    int64_t count = 0;
    for (; count < most && lane->passed < lane->piles.count; count++, lane->passed++)
        if (!refusals_cover(refused, lane->piles.items[lane->passed]))
            break;
    return count;
}

void lanes_free(struct scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->lanes.count; i++)
        sorted_free(&scheduler->lanes.items[i]->piles);
    vec_free(&scheduler->lanes);
    map_free(&scheduler->piles);
    idmap_free(&scheduler->lane_by_shape);
    idmap_free(&scheduler->lane_by_spec);
    idmap_free(&scheduler->pile_by_amendment);
    idmap_free(&scheduler->refused_sizes);
}
