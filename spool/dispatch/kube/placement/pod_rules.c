#include "spool/dispatch/kube/placement/pod_rules.h"

#include <string.h>

#include "core/kube/constraints.h"
#include "core/kube/node.h"
#include "core/kube/storage.h"
#include "core/model/kubernetes/labels.h"
#include "core/model/kubernetes/node_rules.h"
#include "spool/dispatch/kube/placement/volume_rules.h"

#define HOST_LABEL "kubernetes.io/hostname"

/* kube-scheduler gives such a taint more weight than any one preference can have. */
enum { WEIGHT_OF_SOFT_TAINT = -300 };

struct rule_maker {
    const struct pod_subject *subject;
    struct neighbour_rules rules;
    struct error err;

    /* If this is set, the rules count all bound pods but its own, and not just the unmarked. */
    const struct kube_workload *checked;
};

static void add(struct rule_maker *maker, struct neighbour_rule rule)
{
    pool_push(maker->subject->pool, &maker->rules, rule);
}

static void bear(struct rule_maker *maker, const char *mark)
{
    if (!neighbour_rules_bear(&maker->rules, mark))
        add(maker, (struct neighbour_rule){ .kind = NEIGHBOUR_BEARS, .mark = mark, .amount = 1 });
}

/* A pod on a node that is not weir's still counts in the zone that they share. */
static const struct object *node_for(struct rule_maker *maker, const struct resident *resident,
                                     const struct neighbour_rule *rule)
{
    struct kube_cluster *kube = maker->subject->kube;
    const struct object *node = feed_named(&kube->feeds[FEED_NODES], NULL, resident->node);
    if (node || !kube->conf->selector || rule->kind == NEIGHBOUR_SPREAD ||
        text_lists(NAME_LABEL " " HOST_LABEL, rule->label))
        return node;

    const struct feed *all = kube_need_feed(kube, FEED_ALL_NODES, &maker->err);
    return all ? feed_named(all, NULL, resident->node) : NULL;
}

static bool is_eligible(const struct neighbour_rule *rule, const struct object *node)
{
    const struct node_marks marks = node_marks_of(node);
    return node_label(node, rule->label) && rules_select(rule->where, marks.labels) &&
           !(rule->heeds_taints && rules_first_obstacle(rule->where, marks.taints));
}

static bool counts_here(const struct rule_maker *maker, const struct resident *resident,
                        const char *mark)
{
    if (maker->checked)
        return pod_facts(resident->pod)->node && resident->pod->claim != maker->checked;
    return !neighbour_rules_bear(&resident->rules, mark);
}

static void add_counted(struct rule_maker *maker, struct neighbour_rule rule,
                        const struct residents *residents)
{
    struct pool *pool = maker->subject->pool;
    struct domain_counts counts = { 0 };
    for (size_t i = 0; i < residents->count; i++) {
        if (!counts_here(maker, residents->items[i], rule.mark))
            continue;
        const struct object *node = rule.label ? node_for(maker, residents->items[i], &rule) : NULL;
        if (!rule.label || (node && is_eligible(&rule, node)))
            domain_counts_add(&counts, node ? node_label(node, rule.label) : "", 1, pool);
    }

    rule.counts = domain_counts_text(&counts, pool);
    add(maker, rule);
}

/*
 * A spread is among the nodes that have the labels of all the pod's spreads, and that it selects.
 */
static void bound_spread(struct rule_maker *maker, const struct pod_terms *terms,
                         const json_t *constraint, struct neighbour_rule *rule)
{
    const struct pod_subject *subject = maker->subject;
    const json_t *spec = json_object_get(subject->pod, "spec");
    struct error reported_elsewhere;
    struct buf where = { 0 };
    for (size_t i = 0; i < terms->count; i++)
        if (terms->items[i].kind == NEIGHBOUR_SPREAD)
            buf_printf(&where, " %s?", terms->items[i].label);
    if (!text_equal(json_path_text(constraint, "nodeAffinityPolicy"), "Ignore"))
        (void)rules_add_affinity(&where, spec, &reported_elsewhere);
    rule->heeds_taints = text_equal(json_path_text(constraint, "nodeTaintsPolicy"), "Honor");
    if (rule->heeds_taints)
        (void)rules_add_tolerations(&where, spec, &reported_elsewhere);
    rule->where = pool_take(subject->pool, &where);

    const struct feed *nodes = &subject->kube->feeds[FEED_NODES];
    struct map domains = { 0 };
    for (size_t i = 0; i < nodes->objects.count; i++) {
        struct object *node = nodes->objects.items[i];
        if (!node->gone && is_eligible(rule, node))
            map_put(&domains, node_label(node, rule->label), node);
    }
    rule->domains = max64((int64_t)domains.count,
                          json_integer_value(json_object_get(constraint, "minDomains")));
    map_free(&domains);
}

static void add_own_terms(struct rule_maker *maker, const struct pod_terms *terms)
{
    static const char *const causes[] = {
        [NEIGHBOUR_APART] = "too near a pod that its anti-affinity selects",
        [NEIGHBOUR_NEAR] = "near no pod that its affinity selects",
        [NEIGHBOUR_SPREAD] = "against its topology spread",
        [NEIGHBOUR_LIKES] = NULL,
    };

    for (size_t i = 0; i < terms->count; i++) {
        const struct pod_term *term = &terms->items[i];
        struct neighbour_rule rule = { .kind = term->kind,
                                       .mark = term->set->mark,
                                       .label = term->label,
                                       .amount = term->amount,
                                       .cause = causes[term->kind] };
        if (term->kind == NEIGHBOUR_SPREAD)
            bound_spread(maker, terms, term->source, &rule);
        if (term->kind == NEIGHBOUR_APART)
            bear(maker, aversion_mark(term, maker->subject->pool));
        add_counted(maker, rule, neighbourhood_members(maker->subject->kube, term->set));
    }
}

static bool is_in(const struct pod_subject *subject, const struct pod_set *set)
{
    return pod_set_has(set, subject->pod, subject->namespace,
                       &subject->kube->feeds[FEED_NAMESPACES]);
}

static void heed_aversion(struct rule_maker *maker, const struct aversion *aversion)
{
    const struct neighbour_rule rule = { .kind = NEIGHBOUR_APART,
                                         .mark = aversion->mark,
                                         .label = aversion->label,
                                         .cause = "too near a pod whose anti-affinity selects it" };
    if (is_in(maker->subject, aversion->set))
        add_counted(maker, rule, &aversion->residents);
}

static void add_terms_of_others(struct rule_maker *maker)
{
    const struct pod_subject *subject = maker->subject;
    const struct neighbourhood *all = subject->kube->cycle.neighbourhood;
    for (size_t i = 0; i < all->sets.count; i++)
        if (is_in(subject, all->sets.items[i]))
            bear(maker, all->sets.items[i]->mark);
    for (size_t i = 0; i < all->aversions.count; i++)
        heed_aversion(maker, all->aversions.items[i]);

    for (size_t i = 0; i < subject->of_its_job.count; i++) {
        const struct pod_term *term = &subject->of_its_job.items[i];
        if (is_in(subject, term->set))
            bear(maker, term->set->mark);
        if (term->kind == NEIGHBOUR_APART)
            heed_aversion(maker, &(struct aversion){ .mark = aversion_mark(term, subject->pool),
                                                     .set = term->set,
                                                     .label = term->label });
    }
}

static void shun(struct rule_maker *maker, const char *thing, const char *label, const char *cause)
{
    const struct neighbour_rule rule = {
        .kind = NEIGHBOUR_APART, .mark = thing, .label = label, .cause = cause
    };
    add_counted(maker, rule, neighbourhood_holders(maker->subject->kube, thing));
}

static void add_holdings(struct rule_maker *maker)
{
    struct pool *pool = maker->subject->pool;
    struct holdings holdings = { 0 };
    struct words held = { 0 };
    struct words shunned = { 0 };
    holdings_read(&holdings, json_object_get(maker->subject->pod, "spec"));
    words_split(&held, pool, holdings.held.data, " ");
    words_split(&shunned, pool, holdings.shunned.data, " ");
    holdings_free(&holdings);

    for (size_t i = 0; i < held.count; i++)
        bear(maker, held.items[i]);
    for (size_t i = 0; i < shunned.count; i++)
        shun(maker, shunned.items[i], NAME_LABEL,
             text_after(shunned.items[i], "port/") ? "with its host port in use"
                                                   : "with its disk in use");
}

static void add_sole_claims(struct rule_maker *maker, const struct pod_claims *claims)
{
    for (size_t i = 0; i < claims->count; i++) {
        const struct object *claim = claims->items[i].object;
        if (!claim || !claim_is_for_one_pod(claim->json))
            continue;
        const char *thing = pool_printf(maker->subject->pool, "claim/%s", claim->path);
        bear(maker, thing);
        shun(maker, thing, NULL, "of no use while another pod has its ReadWriteOncePod claim");
    }
}

static void prefer(struct rule_maker *maker, struct buf *where, int64_t weight)
{
    add(maker, (struct neighbour_rule){ .kind = NEIGHBOUR_PREFERS,
                                        .amount = weight,
                                        .where = pool_take(maker->subject->pool, where) });
}

static void add_preferences(struct rule_maker *maker, const char *node_rules)
{
    const json_t *weighted =
        json_path(maker->subject->pod, "spec.affinity.nodeAffinity." PREFERRED);
    for (size_t i = 0; i < json_array_size(weighted); i++) {
        const json_t *term = json_array_get(weighted, i);
        struct buf where = { 0 };
        if (rules_add_term(&where, json_object_get(term, "preference"), &(struct error){ 0 }) == 0)
            prefer(maker, &where, json_integer_value(json_object_get(term, "weight")) % 1000);
        buf_free(&where);
    }

    const struct neighbourhood *all = maker->subject->kube->cycle.neighbourhood;
    struct buf names = { 0 };
    for (size_t i = 0; i < all->shunned_nodes.count; i++) {
        const struct object *node = all->shunned_nodes.items[i];
        if (rules_first_obstacle(node_rules, node_marks_of(node).soft_taints))
            buf_printf(&names, "%s%s", names.length ? "," : NAME_LABEL "=", object_name(node));
    }
    if (names.length)
        prefer(maker, &names, WEIGHT_OF_SOFT_TAINT);
}

/* The first of a gang with an affinity for itself decides where the rest go, so all are placed at
 * once. */
static const char *togetherness_of(const struct neighbour_rules *rules, struct pool *pool)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].kind == NEIGHBOUR_NEAR && !rules->items[i].counts &&
            neighbour_rules_bear(rules, rules->items[i].mark))
            return node_label_resource(rules->items[i].label, pool);
    return NULL;
}

static void add_neighbours(struct rule_maker *maker, const struct pod_claims *claims)
{
    const struct pod_subject *subject = maker->subject;
    const struct pod_terms terms = pod_terms_read(subject->pod, subject->namespace, subject->pool);
    add_own_terms(maker, &terms);
    add_terms_of_others(maker);
    add_holdings(maker);
    add_sole_claims(maker, claims);
}

int pod_rules_make(const struct pod_subject *subject, struct pod_rules *rules, struct error *err)
{
    struct rule_maker maker = { .subject = subject };
    struct pod_claims claims = { 0 };
    struct buf nodes = { 0 };
    const bool failed =
        rules_add_pod(&nodes, json_object_get(subject->pod, "spec"), err) < 0 ||
        claims_read(subject->kube, subject->pod, subject->namespace, &claims, err) < 0 ||
        volume_rules_add(subject->kube, &claims, &nodes, &maker.rules, subject->pool, err) < 0;
    add_neighbours(&maker, &claims);
    add_preferences(&maker, nodes.data);

    struct buf line = { 0 };
    for (size_t i = 0; i < maker.rules.count; i++)
        neighbour_rule_write(&maker.rules.items[i], &line);
    *rules = (struct pod_rules){ .nodes = pool_take(subject->pool, &nodes),
                                 .neighbours = pool_take(subject->pool, &line),
                                 .together = togetherness_of(&maker.rules, subject->pool),
                                 .looks_around = maker.rules.count || claims.count };
    if (!failed && error_is_set(&maker.err))
        *err = maker.err;
    return failed || error_is_set(&maker.err) ? -1 : 0;
}

int pod_rules_check_apart(const struct pod_subject *subject, const struct kube_workload *workload,
                          const struct object *node, struct error *err)
{
    struct rule_maker maker = { .subject = subject, .checked = workload };
    struct pod_claims claims = { 0 };
    struct error is_for_the_volumes_to_say;
    (void)claims_read(subject->kube, subject->pod, subject->namespace, &claims,
                      &is_for_the_volumes_to_say);
    add_neighbours(&maker, &claims);

    for (size_t i = 0; i < maker.rules.count; i++) {
        const struct neighbour_rule *rule = &maker.rules.items[i];
        const char *domain = rule->label ? node_label(node, rule->label) : "";
        if (rule->kind == NEIGHBOUR_APART && domain && pairs_find(rule->counts, domain))
            return error_set(err, "the node is %s", rule->cause);
    }
    return 0;
}
