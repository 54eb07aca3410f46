#include "core/policy/health/sickness.h"

#include <inttypes.h>

#include "core/model/job/terms.h"
#include "core/policy/admit/retries.h"
#include "core/policy/health/closure.h"
#include "core/policy/health/streaks.h"

enum {
    STREAK_TO_JUDGE = 5,
    PROOF_SECONDS = 10, /* a sibling does well once it has run for so long, */
    PROOF_FACTOR = 3,   /* and for so many times as long as the failures took */
    SAME_TIME_SECONDS = 2,
    MOST_EXCUSES = 10, /* for one job */
};

/* What has become of the failed jobs' siblings on other hosts. The maps are sets of hosts. */
struct evidence {
    const struct state *state;
    const struct host *suspect;
    const struct submission *failed; /* the last of the streak */
    int64_t now;

    struct idmap good, failing;
    bool has_older_witness; /* one does well, but it started before the streak did */
    int64_t next_proof;     /* when one that is still young will have run for long enough */
};

/* The host of a job that is or was on only one; or NULL. */
static const struct host *only_host(const struct state *state, const struct job *job)
{
    const struct job_shares *shares = job->status->shares;
    for (size_t i = 1; i < shares_count(shares); i++)
        if (!text_equal(shares->items[i].host, shares->items[0].host))
            return NULL;
    return shares_count(shares) ? state_fact(state, EVENT_HOST, shares->items[0].host) : NULL;
}

static bool has_failed_quickly(const struct job *job, int64_t since)
{
    const struct job_status *status = job->status;
    return status->state == JOB_EXIT && cause_is_own_failure(status->cause) &&
           status->started >= since && job_run_time(job, status->finished) <= QUICK_SECONDS;
}

static void add_host(struct idmap *set, const struct host *host)
{
    idmap_put(set, (intptr_t)host, set);
}

static void hear_witness(struct evidence *evidence, const struct job *job)
{
    const struct streak *streak = &evidence->suspect->status.streak;
    const int64_t since = streak->since - SAME_TIME_SECONDS;
    if (!job->status->started || (job_is_finished(job) && job->status->finished < since))
        return;

    const struct host *host = only_host(evidence->state, job);
    if (!host || host == evidence->suspect || host_is_closed_by_weir(host))
        return;

    const int64_t lacks =
        max64(PROOF_SECONDS, PROOF_FACTOR * streak->slowest) - job_run_time(job, evidence->now);
    const bool runs = job->status->state == JOB_RUN && host->ready;
    if (has_failed_quickly(job, since))
        add_host(&evidence->failing, host);
    else if (!runs && job->status->state != JOB_DONE)
        return;
    else if (job->status->started < since)
        evidence->has_older_witness = true;
    else if (runs && lacks > 0)
        evidence->next_proof = min64(evidence->next_proof, evidence->now + lacks);
    else
        add_host(&evidence->good, host);
}

/* Whether the host's last failure was of a sibling. A job that is tried again leaves only that. */
static bool has_like_streak(const struct evidence *evidence, const struct host *host)
{
    const struct streak *streak = &host->status.streak;
    return !host->status.closed && streak->last >= evidence->suspect->status.streak.since &&
           are_siblings(evidence->failed, state_submission(evidence->state, streak->job));
}

static void gather(struct evidence *evidence)
{
    const struct state *state = evidence->state;
    for (size_t i = 0; i < state->submissions.count; i++) {
        const struct submission *submission = state->submissions.items[i];
        const bool is_sibling = are_siblings(evidence->failed, submission);
        for (size_t j = 0; is_sibling && j < submission->count; j++)
            hear_witness(evidence, &submission->jobs[j]);
    }

    for (size_t i = 0; i < hosts_count(state); i++) {
        const struct host *host = hosts_at(state, i);
        if (host != evidence->suspect && has_like_streak(evidence, host))
            add_host(&evidence->failing, host);
    }
}

/* One on which siblings both fail and do well shows that the jobs differ, and not the hosts. */
static void count_hosts(const struct evidence *evidence, int64_t *good, int64_t *failing)
{
    for (size_t i = 0; i < hosts_count(evidence->state); i++) {
        const intptr_t host = (intptr_t)hosts_at(evidence->state, i);
        if (idmap_get(&evidence->failing, host))
            ++*failing;
        else if (idmap_get(&evidence->good, host))
            ++*good;
    }
}

static void excuse(const struct ledger *ledger, const struct job *job, const struct host *host,
                   struct pool *pool)
{
    const struct job_status *status = job->status;
    struct words shunned = { 0 };
    struct words others = { 0 };
    words_split(&shunned, pool, status->shun, " ");
    for (size_t i = 0; i < shunned.count; i++)
        if (!text_equal(shunned.items[i], host_name(host)))
            words_add(&others, pool, shunned.items[i]);

    struct event event = event_about(EVENT_EXCUSE, job);
    event.as.status = (struct job_status){
        .failures = status->failures - (status->failures > 0),
        .failed_runs = status->failed_runs - (status->failed_runs > 0),
        .void_starts = status->void_starts + 1,
        .shun = others.count ? words_join(&others, pool, " ") : NULL,
    };
    ledger_emit(ledger, &event);
}

static bool may_run_again(const struct config *config, const struct job *job)
{
    const struct spec *spec = job_spec(job);
    const bool never_ran = job->status->cause != CAUSE_NONE && !job->status->exited;
    return job->submission->admission.payload.length && !spec->kube_object.once &&
           !spec->interaction &&
           (never_ran || terms_of(config, spec).rerunnable || retries_apply(spec));
}

/* A victim that is being tried again already has the host among those that it shuns. */
static void redress(const struct ledger *ledger, const struct config *config,
                    const struct host *host, const struct job *job)
{
    struct pool pool = { 0 };
    const bool has_ended_there =
        has_failed_quickly(job, host->status.streak.since) && only_host(ledger->state, job) == host;
    if (has_ended_there && may_run_again(config, job)) {
        struct event event = event_about(EVENT_REQUEUE, job);
        event.as.status.cause = CAUSE_REQUEUE;
        event.as.status.reason =
            pool_printf(&pool, "it failed on %s, which was sick", host_name(host));
        ledger_emit(ledger, &event);
        excuse(ledger, job, host, &pool);
    } else if (!job_is_finished(job) && text_lists(job->status->shun, host_name(host))) {
        excuse(ledger, job, host, &pool);
    }
    pool_free(&pool);
}

/* Makes up for the failures of the host's streak, and ends it. */
static void redress_streak(const struct ledger *ledger, const struct config *config,
                           const struct host *host)
{
    const struct state *state = ledger->state;
    for (size_t i = 0; i < state->submissions.count; i++) {
        const struct submission *submission = state->submissions.items[i];
        for (size_t j = 0; j < submission->count; j++)
            if (submission->jobs[j].status->attempt &&
                submission->jobs[j].status->void_starts < MOST_EXCUSES)
                redress(ledger, config, host, &submission->jobs[j]);
    }

    struct event event = state_restate(ledger->state, EVENT_HOST, host_name(host));
    event.as.host.streak = (struct streak){ 0 };
    ledger_emit(ledger, &event);
}

static void convict(const struct ledger *ledger, const struct config *config,
                    const struct host *host)
{
    const struct streak *streak = &host->status.streak;
    struct pool pool = { 0 };
    host_close_for(ledger, host, CLOSED_FOR_FAILED_JOBS,
                   pool_printf(&pool,
                               "closed after %" PRId64
                               " job%s in a row failed within moments, while "
                               "others like job %" PRId64 " did well elsewhere",
                               streak->count, plural(streak->count), streak->job));
    pool_free(&pool);
    redress_streak(ledger, config, host);
}

static void acquit_one(const struct ledger *ledger, const struct host *host, int64_t until)
{
    struct event event = state_restate(ledger->state, EVENT_HOST, host_name(host));
    event.as.host.streak = (struct streak){
        .job = host->status.streak.job,
        .last = host->status.streak.last,
        .acquitted_until = until,
    };
    ledger_emit(ledger, &event);
}

/* The verdict holds for every host that fails these jobs, which spares a search for each. */
static void acquit(const struct ledger *ledger, const struct evidence *evidence, int64_t until)
{
    for (size_t i = 0; i < hosts_count(ledger->state); i++) {
        const struct host *host = hosts_at(ledger->state, i);
        if (host != evidence->suspect && host->status.streak.count &&
            has_like_streak(evidence, host))
            acquit_one(ledger, host, until);
    }
    acquit_one(ledger, evidence->suspect, until);
}

static void bar(const struct ledger *ledger, const struct host *host, int64_t until)
{
    if (host->status.streak.barred_until)
        return;

    struct event event = state_restate(ledger->state, EVENT_HOST, host_name(host));
    event.as.host.streak.barred_until = until;
    ledger_emit(ledger, &event);
}

/* A bar that has run out is renewed only by another failure. */
static bool awaits_verdict(const struct host *host, int64_t now)
{
    const struct streak *streak = &host->status.streak;
    const bool was_sick =
        host->status.on_probation && host->status.closure == CLOSED_FOR_FAILED_JOBS;
    return streak->count >= (was_sick ? 1 : STREAK_TO_JUDGE) &&
           (!streak->barred_until || now < streak->barred_until);
}

int64_t sickness_review(const struct ledger *ledger, const struct config *config,
                        const struct host *host)
{
    /* Runs that were under way when the host was convicted may fail afterwards. */
    if (host->status.streak.count && host_is_closed_by_weir(host) &&
        host->status.closure == CLOSED_FOR_FAILED_JOBS)
        redress_streak(ledger, config, host);
    if (!awaits_verdict(host, ledger->now) || !config->cluster.close_sick_hosts)
        return NEVER;

    struct evidence evidence = {
        .state = ledger->state,
        .suspect = host,
        .failed = state_submission(ledger->state, host->status.streak.job),
        .now = ledger->now,
        .next_proof = NEVER,
    };
    int64_t good = 0;
    int64_t failing = 0;
    gather(&evidence);
    count_hosts(&evidence, &good, &failing);

    /* Young siblings may yet outweigh another host that is sick too. */
    const int64_t pause = max64(config->cluster.host_retry_interval, PROOF_FACTOR * QUICK_SECONDS);
    const bool is_open = evidence.next_proof != NEVER || (evidence.has_older_witness && !failing);
    const bool is_common = failing * 2 >= (int64_t)hosts_count(ledger->state);
    if (good && good >= failing)
        convict(ledger, config, host);
    else if (is_open && !is_common)
        bar(ledger, host, ledger->now + pause);
    else
        acquit(ledger, &evidence, ledger->now + config->cluster.host_retry_interval);

    idmap_free(&evidence.good);
    idmap_free(&evidence.failing);
    const int64_t barred_until = host->status.streak.barred_until;
    return barred_until ? min64(barred_until, evidence.next_proof) : NEVER;
}
