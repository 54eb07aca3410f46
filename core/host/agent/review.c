#include "core/host/agent/review.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/host/agent/host_report.h"
#include "core/host/agent/orphan.h"
#include "core/host/agent/told.h"
#include "core/host/claims/reserve.h"
#include "core/host/claims/room.h"
#include "core/host/claims/terms.h"

enum { UNWATCHED_REVIEW_MS = 250 };

/* Makes up for whatever has been removed from the directory. */
static int recover(struct agent *agent)
{
    if (claims_recover(&agent->claims, agent->err) < 0)
        return -1;
    if (!words_have(&agent->incarnations, agent->claims.incarnation)) {
        (void)terms_note(&agent->claims, agent->hello.term, &(struct error){ 0 });
        host_report_facts(agent);
    }
    (void)claims_renew_lease(&agent->claims, agent->lease, &(struct error){ 0 });
    return 0;
}

void review_conclude(struct agent *agent, struct run_key key, struct run_claim *claim,
                     struct result result)
{
    struct message message = message_of(MESSAGE_RESULT, key);
    result.finished = result.finished ? result.finished : clock_now();
    result.hosts = claim->running.hosts;
    message.as.result = claim->result = result;
    claim->has_result = true;
    struct error ignored;
    claim_append(&agent->claims, claim, &message, &ignored);
}

struct result review_false_start(const struct agent *agent, const struct error *failure,
                                 struct pool *pool)
{
    struct error lack;
    if (room_check(&agent->claims, &lack) < 0)
        return (struct result){ .cause = CAUSE_HOST_DIR, .reason = pool_text(pool, lack.text) };

    const bool passing = room_is_lacking(failure->code) || failure->code == ENOENT;
    return (struct result){ .cause = passing ? CAUSE_HOST_DIR : CAUSE_BAD_HOST,
                            .reason = pool_text(pool, failure->text) };
}

/* With an epilog to run, the result waits for a stand-in, so that the job keeps its slots. */
static void conclude_orphan(struct agent *agent, struct run_key key, struct run_claim *claim,
                            struct pool *pool)
{
    struct result result = orphan_clear(&agent->claims, key, claim);
    struct error failure;
    if (orphan_needs_stand_in(claim)) {
        hardware_scan_expect_job(&agent->scan, &agent->out);
        claim->supervised = orphan_hand_over(&agent->claims, key, claim, &result, &failure) == 0;
        if (claim->supervised)
            return;
        if (claim->running.around.epilog.count)
            result.epilog_failure = pool_printf(pool, "the epilog was not run: %s", failure.text);
    }

    review_conclude(agent, key, claim, result);
    agent->next_scratch_sweep = 0;
}

/* Reads a claim, first putting it back if the pass has been told of it. */
static int read_live(struct agent *agent, struct run_key key, struct run_claim *claim,
                     struct pool *pool)
{
    const struct claims *claims = &agent->claims;
    const struct told *told = told_find(agent, key);
    if (claim_read(claims, CLAIMS_LIVE, key, claim, pool, agent->err) < 0)
        return -1;
    if (claim->exists || !told || told->result)
        return 0;

    /* An agent that overlaps with this one may have retired it. */
    if (claim_read(claims, CLAIMS_PAST, key, claim, pool, agent->err) < 0 || claim->exists)
        return claim->exists ? 0 : -1;

    claims_restore_from_twins(claims);
    if (reserves_restore_claims(claims, agent->err) < 0 ||
        (told->held >= 0 && claim_restore(claims, key, told->held, agent->err) < 0) ||
        claim_read(claims, CLAIMS_LIVE, key, claim, pool, agent->err) < 0)
        return -1;
    if (!claim->exists && told->held < 0)
        review_conclude(agent, key, claim,
                        (struct result){ .cause = CAUSE_LOST, .reason = LOSS_BY_WIPE });
    return 0;
}

/* Reads a claim and settles it if its supervisor is gone. The caller holds the lock. */
static int judge(struct agent *agent, struct run_key key, struct run_claim *claim,
                 struct pool *pool)
{
    if (read_live(agent, key, claim, pool) < 0)
        return -1;
    if (!claim->exists || claim->supervised || claim->has_result)
        return 0;

    if (claim->has_running) {
        conclude_orphan(agent, key, claim, pool);
    } else if (told_find(agent, key)) {
        const struct error failure = { .text = "its supervisor could not start" };
        review_conclude(agent, key, claim, review_false_start(agent, &failure, pool));
    } else {
        claim->exists = false; /* an agent died before it forked: the pass will ask again */
        claim_retire(&agent->claims, key, false);
    }
    return 0;
}

int review_term(struct agent *agent)
{
    struct message message = message_of(MESSAGE_OUTDATED, (struct run_key){ 0 });
    if (terms_latest(&agent->claims, &message.as.outdated.term, agent->err) < 0)
        return -1;
    if (message.as.outdated.term <= agent->hello.term)
        return 0;

    message_write(&agent->out, &message);
    (void)file_write_all(STDOUT_FILENO, agent->out.data, agent->out.length);
    return error_set(agent->err, "another dispatcher has taken over");
}

int review_and_act(struct agent *agent, const struct message *message, claim_action *act)
{
    struct pool pool = { 0 };
    struct run_claim claim;
    int result = recover(agent);
    if (!result)
        result = claims_lock(&agent->claims, agent->err);
    if (!result && act)
        result = review_term(agent);
    if (!result)
        result = judge(agent, message->key, &claim, &pool);
    if (!result && !claim.exists && act)
        result = claim_read(&agent->claims, CLAIMS_PAST, message->key, &claim, &pool, agent->err);
    if (!result && act)
        result = act(agent, message, &claim, &pool);
    if (!result)
        told_report(agent, message->key, &claim);
    claims_unlock(&agent->claims);
    pool_free(&pool);
    return result;
}

static int review(struct agent *agent, const char *name)
{
    struct message about = message_of(MESSAGE_RUNNING, (struct run_key){ 0 });
    if (!run_key_parse(&about.key, name))
        return 0;
    const struct told *told = told_find(agent, about.key);
    return told && told->result ? 0 : review_and_act(agent, &about, NULL);
}

/* Adds the runs whose claims have gone, though the pass awaits their results. */
static void add_missing(const struct agent *agent, struct words *names, struct pool *pool)
{
    for (size_t i = 0; i < agent->told.count; i++) {
        const struct told *told = &agent->told.items[i];
        const struct claim_path path = claim_path(CLAIMS_LIVE, told->key);
        if (!told->result && faccessat(agent->claims.dir, path.text, F_OK, 0) < 0)
            words_add(names, pool, pool_text(pool, run_key_name(told->key).text));
    }
}

int review_all(struct agent *agent)
{
    if (recover(agent) < 0)
        return -1;
    claims_restore_from_twins(&agent->claims);

    /* The folder may be a new one. */
    struct pool pool = { 0 };
    const char *live = path_join(&pool, agent->claims.path, CLAIMS_LIVE);
    if (agent->watch >= 0 && inotify_add_watch(agent->watch, live, IN_CLOSE_WRITE | IN_DELETE) < 0)
        file_close(&agent->watch);

    struct words names = { 0 };
    int result = file_list(agent->claims.dir, CLAIMS_LIVE, &names, &pool, agent->err);
    add_missing(agent, &names, &pool);
    for (size_t i = 0; !result && i < names.count; i++)
        result = review(agent, names.items[i]);
    pool_free(&pool);
    agent->next_review =
        clock_ms() + (agent->watch < 0 ? UNWATCHED_REVIEW_MS : agent->hello.report_ms);
    return result;
}

int review_past(struct agent *agent)
{
    struct pool pool = { 0 };
    struct words names = { 0 };
    int result = file_list(agent->claims.dir, CLAIMS_PAST, &names, &pool, agent->err);
    for (size_t i = 0; !result && i < names.count; i++) {
        struct run_key key;
        struct run_claim claim = { 0 };
        if (run_key_parse(&key, names.items[i]))
            result = claim_read(&agent->claims, CLAIMS_PAST, key, &claim, &pool, agent->err);

        /* Those have been acted on, and the host may have been mended since. */
        claim.result.prolog_failure = claim.result.epilog_failure = NULL;
        if (claim.has_result)
            told_say_result(agent, key, &claim.result);
    }

    pool_free(&pool);
    return result;
}

int review_closings(struct agent *agent)
{
    _Alignas(struct inotify_event) char events[4 * KIB];
    ssize_t count = read(agent->watch, events, sizeof events);
    for (ssize_t at = 0; at < count;) {
        const struct inotify_event *event = (const void *)(events + at);
        struct run_key key;

        /* Whoever is clearing the directory gets a moment to finish. */
        if (event->len && !(event->mask & IN_DELETE) && review(agent, event->name) < 0)
            return -1;
        /* The kernel reports the close of a killed supervisor before it drops the lock. */
        const struct told *told =
            event->len && run_key_parse(&key, event->name) ? told_find(agent, key) : NULL;
        if (!event->len || (told && !told->result))
            agent->next_review = min64(agent->next_review, clock_ms() + RECHECK_MS);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return 0;
}
