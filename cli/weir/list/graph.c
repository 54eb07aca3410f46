/*
 * A submission is a row. It keeps a lane, and a line down that lane, until the last of those that
 * wait for it has been drawn. The AFTER column has the whole truth: there is no line to an earlier
 * row, which only `modify` can bring about, nor from a job for which no lane was free.
 */
#include "cli/weir/list/graph.h"

#include "cli/session.h"
#include "cli/table.h"
#include "core/policy/admit/dependencies/conditions.h"

enum { LANES = 12 };

struct node {
    const struct submission *submission;
    VEC(struct node *) parents;
    struct node *leader; /* leads, in the end, to the first of its workflow */
    int64_t undrawn_children;
    bool is_wanted; /* of a leader */
    const char *drawing;
};

struct nodes {
    struct node **items;
    size_t count, capacity;
};

static struct node *leader_of(struct node *node)
{
    while (node->leader != node)
        node = node->leader = node->leader->leader;
    return node;
}

static void join(struct node *one, struct node *other)
{
    one = leader_of(one);
    other = leader_of(other);
    one->leader = other->leader = one->submission->id < other->submission->id ? one : other;
}

static void link_parents(struct node *node, const struct idmap *by_id, struct pool *pool)
{
    struct idmap targets = { 0 };
    condition_targets(node->submission->admission.depends, &targets);
    for (size_t i = 0; i < targets.capacity; i++) {
        struct node *parent =
            targets.slots[i].value ? idmap_get(by_id, targets.slots[i].key) : NULL;
        if (!parent)
            continue;

        join(node, parent);
        if (parent->submission->id < node->submission->id) {
            pool_push(pool, &node->parents, parent);
            parent->undrawn_children++;
        }
    }
    idmap_free(&targets);
}

static int by_workflow(const void *left, const void *right)
{
    const struct node *a = *(const struct node *const *)left;
    const struct node *b = *(const struct node *const *)right;
    return a->leader != b->leader ? compare64(a->leader->submission->id, b->leader->submission->id)
                                  : compare64(a->submission->id, b->submission->id);
}

static struct nodes find_workflows(const struct state *state, const struct job_list *jobs,
                                   struct pool *pool)
{
    size_t count = state->submissions.count;
    struct node *all = pool_alloc(pool, (count + 1) * sizeof *all);
    struct idmap by_id = { 0 };
    struct nodes wanted = { 0 };

    for (size_t i = 0; i < count; i++) {
        all[i] = (struct node){ state->submissions.items[i], .leader = &all[i] };
        idmap_put(&by_id, all[i].submission->id, &all[i]);
    }

    for (size_t i = 0; i < count; i++)
        link_parents(&all[i], &by_id, pool);

    for (size_t i = 0; i < jobs->count; i++)
        leader_of(idmap_get(&by_id, jobs->items[i]->submission->id))->is_wanted = true;

    for (size_t i = 0; i < count; i++) {
        all[i].leader = leader_of(&all[i]);
        if (all[i].leader->is_wanted)
            pool_push(pool, &wanted, &all[i]);
    }

    vec_sort(&wanted, by_workflow);
    idmap_free(&by_id);
    return wanted;
}

/* What one lane does in one row. */
enum course { EMPTY, PASSES, BRANCHES, ENDS };

static void chart_courses(struct node *lanes[LANES], const struct node *node,
                          enum course courses[LANES])
{
    for (size_t lane = 0; lane < LANES; lane++)
        courses[lane] = lanes[lane] ? PASSES : EMPTY;

    for (size_t i = 0; i < node->parents.count; i++) {
        struct node *parent = node->parents.items[i];
        parent->undrawn_children--;
        for (size_t lane = 0; lane < LANES; lane++) {
            if (lanes[lane] != parent)
                continue;
            courses[lane] = parent->undrawn_children ? BRANCHES : ENDS;
            lanes[lane] = parent->undrawn_children ? parent : NULL;
        }
    }
}

/* Under a parent that is done with, so that a chain goes straight down; else in a free lane. */
static size_t choose_lane(const enum course courses[LANES])
{
    size_t free_lane = LANES - 1;
    for (size_t lane = 0; lane < LANES; lane++) {
        if (courses[lane] == ENDS)
            return lane;
        if (courses[lane] == EMPTY && lane < free_lane)
            free_lane = lane;
    }
    return free_lane;
}

static const char *glyph_of(enum course course, size_t lane, size_t first, size_t last)
{
    static const char *const glyphs[][4] = {
        /* outside the row's line, at its left end, along it, at its right end */
        [EMPTY] = { " ", "─", "─", "─" },
        [PASSES] = { "│", "│", "│", "│" },
        [BRANCHES] = { "│", "├", "┼", "┤" },
        [ENDS] = { " ", "╰", "┴", "╯" },
    };
    if (lane < first || lane > last)
        return glyphs[course][0];
    return glyphs[course][1 + (lane > first) + (lane == last)];
}

static void draw(struct node *lanes[LANES], struct node *node, struct pool *pool)
{
    enum course courses[LANES];
    chart_courses(lanes, node, courses);

    size_t own = choose_lane(courses);
    size_t first = own;
    size_t last = own;
    size_t widest = own;

    for (size_t lane = 0; lane < LANES; lane++) {
        if (courses[lane] >= BRANCHES && lane < first)
            first = lane;
        if (courses[lane] >= BRANCHES && lane > last)
            last = lane;
        if (courses[lane] != EMPTY && lane > widest)
            widest = lane;
    }

    struct buf line = { 0 };
    const char *dot = node->submission->admission.depends ? "●" : "○";
    for (size_t lane = 0; lane <= widest; lane++) {
        if (lane)
            buf_add_text(&line, lane > first && lane <= last ? "─" : " ");
        buf_add_text(&line, lane == own ? dot : glyph_of(courses[lane], lane, first, last));
    }

    node->drawing = pool_take(pool, &line);
    if (node->undrawn_children && own < LANES - 1)
        lanes[own] = node;
}

/* One word; or for an array whose elements differ, how many are in each state. */
static struct cell states_of(const struct submission *submission, struct pool *pool)
{
    struct buf counts = { 0 };
    if (submission->count == 1)
        return cell_state(job_state_names[job_shown_state(&submission->jobs[0])]);

    for (int state = 0; state < JOB_UNKWN; state++) {
        if ((size_t)submission->in_state[state] == submission->count)
            return cell_state(job_state_names[state]);
        if (submission->in_state[state]) {
            buf_separate(&counts, ", ");
            buf_printf(&counts, "%d %s", submission->in_state[state], job_state_names[state]);
        }
    }
    return cell_state(pool_take(pool, &counts));
}

static const char *name_of(const struct spec *spec, struct pool *pool)
{
    return spec->array ? pool_printf(pool, "%s[%s]", spec->name, spec->array) : spec->name;
}

#define GETTER(name, expression) COLUMN_GETTER(name, struct node, node, expression)

// clang-format off
GETTER(drawing, cell_text(node->drawing))
GETTER(id, cell_number(node->submission->id))
GETTER(name, cell_text(name_of(submission_spec(node->submission), pool)))
GETTER(state, states_of(node->submission, pool))
GETTER(after, cell_text(node->submission->admission.depends))

static const struct column columns[] = {
    { NULL, "FLOW", get_drawing },
    { NULL, "ID", get_id },
    { NULL, "NAME", get_name, true },
    { NULL, "STATE", get_state },
    { NULL, "AFTER", get_after, true },
    { 0 },
};
// clang-format on

int graph_print(struct session *session, struct view *view, const struct job_list *jobs)
{
    struct pool *pool = &view->cluster->pool;
    const struct nodes nodes = find_workflows(&view->state, jobs, pool);
    struct node *lanes[LANES] = { 0 };
    for (size_t i = 0; i < nodes.count; i++)
        draw(lanes, nodes.items[i], pool);
    return listing_print(
        session, &(struct listing){ columns, (const void *const *)nodes.items, nodes.count },
        (struct listing_style){ 0 });
}
