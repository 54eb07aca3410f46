/* Greets each host's agent, and has it try two locks that are held here meanwhile. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/base/random.h"
#include "core/model/cluster/abilities.h"
#include "core/protocol/route.h"
#include "spool/client/admin/doctor/checks.h"
#include "spool/client/passes/succession.h"

enum { MOST_AT_ONCE = 128, FAREWELL_MS = 300 };

/* The locks that hosts try. They have files of their own, so a trial holds up no pass. */
struct held_locks {
    const char *paths[BY_FCNTL + 1];
    int fds[BY_FCNTL + 1];
};

/* Hidden files of the inbox are swept away if this command is killed. */
static int hold_locks(struct doctor *doctor, struct held_locks *held, struct error *err)
{
    for (enum lock_method method = BY_FLOCK; method <= BY_FCNTL; method++) {
        const char *path = pool_printf(doctor->pool, "%s/" SPOOL_INBOX "/.doctor.%" PRId64,
                                       doctor->cluster->spool.path, random_token());
        held->fds[method] = file_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL, MODE_PRIVATE, err);
        if (held->fds[method] < 0)
            return -1;
        held->paths[method] = path;
        if (file_lock(held->fds[method], method, false) < 0)
            return error_sys(err, "cannot lock a file in the spool");
    }
    return 0;
}

static void release_locks(struct held_locks *held)
{
    for (size_t i = 0; i < COUNT_OF(held->fds); i++) {
        file_close(&held->fds[i]);
        if (held->paths[i])
            (void)unlink(held->paths[i]);
    }
}

static void begin(struct doctor *doctor, struct host_visit *visit, const struct held_locks *held)
{
    const struct cluster *cluster = doctor->cluster;
    struct route route = route_to(&cluster->config, visit->conf,
                                  spool_name_on_hosts(&cluster->spool), visit->host, doctor->pool);
    route.hello.report_ms = (int64_t)HOUR * SECOND_MS;
    route.hello.for_doctor = true;

    struct error err;
    if (link_open(&visit->link, &route.command, &route.hello, &err) < 0)
        visit->failure = pool_text(doctor->pool, err.text);

    for (enum lock_method method = BY_FLOCK; !doctor->no_trials && method <= BY_FCNTL; method++) {
        struct message message = message_of(MESSAGE_TRIAL, (struct run_key){ 0 });
        message.as.trial = (struct lock_trial){ held->paths[method], cluster->spool.facts.owner,
                                                method == BY_FCNTL };
        link_send(&visit->link, &message);
    }
}

struct reception {
    struct doctor *doctor;
    struct host_visit *visit;
};

static void receive(void *context, const struct message *message)
{
    const struct reception *reception = context;
    struct host_visit *visit = reception->visit;
    if (message->type == MESSAGE_FACTS) {
        visit->uid = message->as.facts.uid;
        visit->cpus = message->as.facts.cpus;
        visit->memory = message->as.facts.memory;
        visit->noexec = message->as.facts.noexec;
        visit->annex = pool_intern(reception->doctor->pool, message->as.facts.annex);
    } else if (message->type == MESSAGE_HARDWARE) {
        fields_copy(hardware_fields, &visit->hardware, &message->as.hardware,
                    reception->doctor->pool);
    } else if (message->type == MESSAGE_LOAD) {
        visit->skew = message->as.load.time - clock_now();
        visit->trouble = pool_intern(reception->doctor->pool, message->as.load.trouble);
        visit->load_script_failed = text_lists(message->as.load.load, "load_script=failed");
    } else if (message->type == MESSAGE_READY) {
        visit->ready = true;
    } else if (message->type == MESSAGE_TRIAL) {
        const struct lock_trial *trial = &message->as.trial;
        visit->trials[trial->by_fcntl ? BY_FCNTL : BY_FLOCK] = (struct lock_trial){
            .outcome = trial->outcome,
            .failure = pool_intern(reception->doctor->pool, trial->failure),
        };
    }
}

static void tend(struct doctor *doctor, struct host_visit *visit)
{
    struct link *link = &visit->link;
    struct error err;
    int result = link_pump(link, receive, &(struct reception){ doctor, visit }, &err);
    bool done = visit->ready && (doctor->no_trials || visit->trials[BY_FCNTL].outcome);
    if (!done && !result)
        result = route_check_silence(link, route_first_answer_ms(&doctor->cluster->config), &err);
    if (done) {
        link_hang_up(link);
        link_close(link, FAREWELL_MS);
    } else if (result < 0) {
        visit->failure = pool_text(doctor->pool, err.text);
        link_close(link, 0);
    }
}

/* Waits for news from the first `begun` visits, and returns how many of them go on. */
static int await_news(struct doctor *doctor, size_t begun)
{
    const int64_t patience_ms = route_first_answer_ms(&doctor->cluster->config);
    struct watchlist list = { 0 };
    int64_t wake = NEVER;
    for (size_t i = 0; i < begun; i++) {
        const struct link *link = &doctor->visits.items[i].link;
        if (link->open) {
            child_watch(&link->child, &list);
            wake = min64(wake, link_due(link, patience_ms));
        }
    }

    const int waited = wake == NEVER ? 0 : watchlist_wait(&list, wake, doctor->cluster->err);
    watchlist_free(&list);
    if (waited < 0)
        return -1;

    int left = 0;
    for (size_t i = 0; i < begun; i++) {
        struct host_visit *visit = &doctor->visits.items[i];
        if (visit->link.open)
            tend(doctor, visit);
        left += visit->link.open;
    }
    return left;
}

static int visit_all(struct doctor *doctor, const struct held_locks *held)
{
    int64_t most = min64(doctor->cluster->config.cluster.max_connections, MOST_AT_ONCE);
    size_t begun = 0;
    int open = 0;
    do {
        for (; open < most && begun < doctor->visits.count; open++)
            begin(doctor, &doctor->visits.items[begun++], held);
        open = await_news(doctor, begun);
    } while (open > 0 || (!open && begun < doctor->visits.count));

    for (size_t i = 0; i < begun; i++)
        link_close(&doctor->visits.items[i].link, 0);
    return open;
}

int doctor_greet(struct doctor *doctor)
{
    doctor->no_trials = "none was asked for";
    return visit_all(doctor, &(struct held_locks){ 0 });
}

static int by_host(const void *a, const void *b)
{
    return strverscmp(((const struct host_visit *)a)->host, ((const struct host_visit *)b)->host);
}

/* A standby visits the hosts as it would if it had taken over. */
static int stand_in(struct doctor *doctor)
{
    struct cluster *cluster = doctor->cluster;
    if (doctor_obstacle(doctor) || cluster_is_on_spool_host(cluster))
        return 0;

    if (succession_configure_here(cluster) < 0)
        return -1;
    hosts_bind(&doctor->view.state, &cluster->config);
    return 0;
}

static void plan_visits(struct doctor *doctor)
{
    const struct state *state = &doctor->view.state;
    doctor->no_visits = doctor_obstacle(doctor);
    if (!doctor->no_visits && state->cluster->sealed)
        doctor->no_visits = "a restored spool touches no host until `weir admin resume`";
    for (size_t i = 0; !doctor->no_visits && i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        if (host->conf && host_abilities(host)->has_agent && host->status.power.state == POWER_ON)
            pool_push(doctor->pool, &doctor->visits,
                      (struct host_visit){ host->conf, host_name(host) });
    }

    if (!doctor->no_visits && !doctor->visits.count)
        doctor->no_visits = config_has_kubernetes(&doctor->cluster->config)
                                ? "nodes have no agent to visit; see `weir hosts`"
                                : "none is configured and awake, or has been found by a pass";
    vec_sort(&doctor->visits, by_host);
}

int doctor_visit_hosts(struct doctor *doctor)
{
    struct cluster *cluster = doctor->cluster;
    if (stand_in(doctor) < 0)
        return -1;
    plan_visits(doctor);
    if (doctor->no_visits)
        return 0;
    if (spool_act_as_owner(&cluster->spool, cluster->err) < 0)
        return -1;

    struct held_locks held = { .fds = { -1, -1 } };
    struct error err;
    if (hold_locks(doctor, &held, &err) < 0)
        doctor->no_trials = pool_text(doctor->pool, err.text);

    int result = visit_all(doctor, &held);
    release_locks(&held);
    return result;
}
