#include "cli/slurm/scontrol/scontrol.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/slurm/job_rows.h"
#include "cli/slurm/names.h"
#include "cli/slurm/orders.h"
#include "cli/slurm/states.h"
#include "cli/slurm/words.h"
#include "spool/client/control/modify.h"
#include "spool/client/passes/kick.h"
#include "spool/client/passes/stall.h"

bool is_keyword(const char *word, const char *keyword, size_t least)
{
    return strlen(word) >= least && !strncasecmp(word, keyword, strlen(word));
}

int scontrol_open(struct session *session, const struct scontrol_settings *settings)
{
    return cluster_open(&session->cluster) < 0 ? -1
                                               : slurm_check_clusters(&settings->clusters, session);
}

static bool allows_requeue(const struct job_list *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (job_spec(jobs->items[i])->not_rerunnable)
            return false;
    return true;
}

/*
 * weir's hold and release reach pending and running jobs alike, where Slurm has a word for each. So
 * `states` narrows the reference; and if that leaves nothing, there is nothing to do.
 */
static void add_target(struct request *request, const struct job_ref *ref, unsigned states,
                       struct view *view, struct outcomes *outcomes)
{
    struct pool *pool = &view->cluster->pool;
    struct selection one = { .refs = { (struct job_ref[]){ *ref }, 1 } };
    struct job_filter filter = { 0 };
    selector_widen(&filter.selector, pool);
    const struct job_list all = slurm_pick_jobs(&filter, &one, view);
    struct error refusal;

    if (request->verb == VERB_REQUEUE && !allows_requeue(&all)) {
        error_set(&refusal, "Requested operation is presently disabled");
        outcomes_add(outcomes, pool, pool_number(pool, ref->id), &refusal);
    } else if (!states || !job_list_has_state(&all, STATES_UNFINISHED)) {
        order_add_selection(request, &one, pool);
    } else {
        filter.selector.states = states;
        if (select_named_targets(view, &filter.selector, ref, request) < 0 &&
            request->verb == VERB_HOLD)
            complain_bare("scontrol: warning: job %s is not %s, so this has no effect",
                          label_number(ref->id).text,
                          states & STATES_PENDING ? "pending" : "running");
    }
}

static int send_narrowed(struct session *session, struct request *request, const struct words *ids,
                         unsigned states)
{
    struct selection selection = { 0 };
    struct view view = { 0 };
    struct outcomes outcomes = { 0 };
    int result = slurm_selection_parse(&selection, ids, session);
    if (!result)
        result = view_load(&view, &session->cluster, request->changes ? VIEW_ALL : VIEW_SOME,
                           &selection.ids);
    for (size_t i = 0; !result && i < selection.refs.count; i++)
        add_target(request, &selection.refs.items[i], states, &view, &outcomes);
    if (!result)
        result = modify_send(&view, request, &outcomes);

    for (size_t i = 0; !result && i < outcomes.count; i++)
        if (outcomes.items[i].refusal)
            complain_bare("%s for job %s", order_refusal_text(outcomes.items[i].refusal),
                          order_target_text(outcomes.items[i].target, &session->pool));
    view_free(&view);
    selection_free(&selection);
    return result < 0 ? -1 : outcomes.refused > 0;
}

int scontrol_send(struct session *session, struct request *request, const struct words *ids)
{
    return send_narrowed(session, request, ids, 0);
}

static int ping(struct session *session, const struct scontrol_settings *settings,
                struct words words)
{
    if (scontrol_open(session, settings) < 0)
        return -1;

    const bool is_stalled = stall_find(&session->cluster, &session->pool).kind;
    session_say(session, "Slurmctld(primary) at %s is %s", session->cluster.spool.facts.host,
                is_stalled ? "DOWN" : "UP");
    warn_if_no_pass(&session->cluster);
    return is_stalled;
}

static const struct keyword {
    const char *name;
    size_t least;
    int (*run)(struct session *session, const struct scontrol_settings *settings,
               struct words words);
    /* One with no function of its own sends this about the jobs that are in these states. */
    enum verb verb;
    unsigned states;
} keywords[] = {
    { "show", 3, scontrol_show },
    { "update", 1, scontrol_update },
    { "ping", 3, ping },
    { "hold", 4, .verb = VERB_HOLD, STATES_PENDING },
    { "uhold", 5, .verb = VERB_HOLD, STATES_PENDING },
    { "release", 3, .verb = VERB_RELEASE, IN_STATE(JOB_PSUSP) },
    { "suspend", 2, .verb = VERB_HOLD, STATES_ACTIVE },
    { "resume", 3, .verb = VERB_RELEASE, IN_STATE(JOB_USUSP) },
    { "requeue", 3, .verb = VERB_REQUEUE },
    { "top", 3, .verb = VERB_TOP },
};

static int order(struct session *session, const struct scontrol_settings *settings,
                 const struct keyword *keyword, struct words ids)
{
    if (!ids.count) {
        complain_bare("too few arguments for keyword:%s", keyword->name);
        return EXIT_FAILURE;
    }

    for (size_t i = 0; i < ids.count; i++)
        if (!strncasecmp(ids.items[i], "job", strlen("job")) && strchr(ids.items[i], '='))
            ids.items[i] = strchr(ids.items[i], '=') + 1;
    if (order_spare_self(session) < 0 || scontrol_open(session, settings) < 0)
        return -1;
    return send_narrowed(session, &(struct request){ .verb = keyword->verb }, &ids,
                         keyword->states);
}

static int run(struct session *session, void *settings, const struct words *operands)
{
    if (!operands->count)
        return usage_error(session, "give a keyword, such as show");

    const struct words rest = { operands->items + 1, operands->count - 1 };
    for (const struct keyword *keyword = keywords; keyword < keywords + COUNT_OF(keywords);
         keyword++)
        if (is_keyword(operands->items[0], keyword->name, keyword->least))
            return keyword->run ? keyword->run(session, settings, rest)
                                : order(session, settings, keyword, rest);

    complain_bare("invalid keyword: %s", operands->items[0]);
    return EXIT_FAILURE;
}

static const struct option_def options[] = {
    { "-o", "--oneliner", NULL, value_on, offsetof(struct scontrol_settings, is_one_line),
      "show each record on one line" },
    { "-M", "--clusters", "NAME", value_slurm_list, offsetof(struct scontrol_settings, clusters),
      "this cluster" },
    { "-d", "--details", NULL, value_as_usual },
    { "-a", "--all", NULL, value_as_usual },
    { NULL, "--hide", NULL, value_as_usual },
    { NULL, "--local", NULL, value_as_usual },
    { 0 },
};

const struct command scontrol_command = {
    .name = "scontrol",
    .operands = "show|update|hold|release|requeue|suspend|resume|top|ping [ID...]",
    .summary = "Show and change jobs, nodes and queues, as Slurm's scontrol does.",
    .details = "show takes job, node, partition, reservation, config, hostnames or hostlist.\n"
               "update takes JobId=, NodeName= or PartitionName=, and then KEY=VALUE words.",
    .example = "scontrol update JobId=12 TimeLimit=4:00:00",
    .run = run,
    .options = { options },
    .settings_size = sizeof(struct scontrol_settings),
};
