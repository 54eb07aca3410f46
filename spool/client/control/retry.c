#include "spool/client/control/retry.h"

#include <inttypes.h>

#include "spool/client/control/modify.h"
#include "spool/client/search.h"
#include "spool/client/submit/script_files.h"

/* Targets that take the same changes go in one request. */
static int send_gathered(struct view *view, struct request *gathered, struct outcomes *outcomes)
{
    const int result = modify_send(view, gathered, outcomes);
    gathered->targets = (struct words){ 0 };
    return result;
}

/* A job that has a script's file has changes of its own. */
static int send_with_script(struct view *view, const struct submission *submission,
                            struct request own, struct outcomes *outcomes)
{
    struct cluster *cluster = view->cluster;
    const size_t refused = outcomes->refused;
    const int has_changed = script_file_reread(cluster, submission, &own);
    if (has_changed < 0)
        outcomes_add(outcomes, &cluster->pool, own.targets.items[0], cluster->err);
    else if (modify_send(view, &own, outcomes) < 0)
        return -1;

    if (has_changed && outcomes->refused == refused)
        cluster_tell(cluster, "%s has changed, so job %" PRId64 " runs it as it is now",
                     submission_spec(submission)->script_file.path, submission->id);
    return 0;
}

int retry_send(struct view *view, const struct request *changes, const struct selection *selection,
               struct outcomes *outcomes)
{
    struct pool *pool = &view->cluster->pool;
    struct request gathered = *changes;
    gathered.verb = VERB_RETRY;

    for (size_t i = 0; i < selection->refs.count; i++) {
        const struct job_ref *ref = &selection->refs.items[i];
        const struct submission *submission = state_submission(&view->state, ref->id);
        const bool has_file = submission && submission->in_state[JOB_EXIT] &&
                              submission_spec(submission)->script_file.path;
        if (has_file && send_gathered(view, &gathered, outcomes) < 0)
            return -1;

        words_add(&gathered.targets, pool, job_ref_text(ref, pool));
        if (!has_file)
            continue;
        if (send_with_script(view, submission, gathered, outcomes) < 0)
            return -1;
        gathered.targets = (struct words){ 0 };
    }
    return send_gathered(view, &gathered, outcomes);
}
