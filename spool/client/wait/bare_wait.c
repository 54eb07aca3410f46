#include "spool/client/wait/bare_wait.h"

#include <unistd.h>

#include "core/policy/admit/answers.h"
#include "spool/client/passes/kick.h"
#include "spool/store/inbox/inbox.h"

/* A job may wait on another spool than its own, and is an outsider there. */
const char *bare_wait_target(struct cluster *cluster)
{
    const char *spool = getenv("WEIR_JOB_SPOOL");
    const char *label = getenv("LSB_BATCH_JID");
    const bool is_inside =
        spool && label && text_after(spool, cluster->spool.uuid) &&
        job_ref_parse(&(struct job_ref){ 0 }, label, &cluster->pool, &(struct error){ 0 }) == 0;
    return is_inside ? label : OUTSIDE_JOBS;
}

static void read_queued_answer(struct bare_wait *wait, const struct inbox_entry *entry)
{
    struct pool pool = { 0 };
    struct request request;
    int64_t owner = -1;
    enum inbox_verdict verdict =
        inbox_read(&wait->cluster->spool, entry, &request, &owner, &pool, &(struct error){ 0 });
    if (verdict == INBOX_READ && owner == getuid() && request.verb == VERB_ANSWER &&
        (words_have(&request.targets, OUTSIDE_JOBS) || words_have(&request.targets, wait->target)))
        wait->answer.first = max64(wait->answer.first, request.answer.next);
    pool_free(&pool);
}

int bare_wait_begin(struct bare_wait *wait, struct cluster *cluster)
{
    *wait = (struct bare_wait){ .cluster = cluster, .target = bare_wait_target(cluster) };
    wait->own_id = strtoll(wait->target, NULL, 10);

    struct inbox_listing listing = { 0 };
    int result = inbox_list_some(&cluster->spool, &(struct idmap){ 0 }, &listing, cluster->err);
    for (size_t i = 0; i < listing.entries.count; i++)
        read_queued_answer(wait, &listing.entries.items[i]);
    inbox_listing_free(&listing);
    return result;
}

static int send_answer(const struct bare_wait *wait, struct wait_answer answer)
{
    struct cluster *cluster = wait->cluster;
    struct request request = { .verb = VERB_ANSWER, .answer = answer };
    words_add(&request.targets, &cluster->pool, wait->target);
    if (inbox_drop(&cluster->spool, &request, &(int64_t){ 0 }, cluster->err) < 0)
        return -1;

    kick_if_possible(cluster);
    return 0;
}

int bare_wait_join(struct bare_wait *wait, const struct state *state)
{
    const struct wait_answer *outside = answer_last(state, getuid(), OUTSIDE_JOBS);
    const struct wait_answer *own = answer_last(state, getuid(), wait->target);
    if (outside)
        wait->answer.first = max64(wait->answer.first, outside->next);
    if (own)
        wait->answer.first = max64(wait->answer.first, own->next);

    /* An empty answer marks the job as one that waits. */
    return wait->own_id && !own ? send_answer(wait, (struct wait_answer){ 0 }) : 0;
}

void bare_wait_collect(struct bare_wait *wait, struct state *state, struct job_list *jobs)
{
    struct cluster *cluster = wait->cluster;
    const struct user *user = state_user(state, getuid());
    int64_t since = cluster->now - cluster->config.cluster.clean_period;
    if (!user)
        return;

    int64_t oldest = wait->answer.next = user->status.endings + 1;
    state_sort(state);
    for (size_t i = 0; i < state->submissions.count; i++) {
        struct submission *submission = state->submissions.items[i];
        if (submission->user != user || submission_finished_at(submission) < since)
            continue;
        for (struct job *job = submission->jobs; job < submission->jobs + submission->count;
             job++) {
            if (!answer_covers(&wait->answer, job))
                continue;
            oldest = min64(oldest, job->status->ending);
            pool_push(&cluster->pool, jobs, job);
        }
    }

    /* A retry takes what the answer covers, so it must not reach back to what went unreported. */
    wait->answer.first = oldest;
}

int bare_wait_record(const struct bare_wait *wait)
{
    return send_answer(wait, wait->answer);
}
