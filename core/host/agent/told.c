#include "core/host/agent/told.h"

#include <unistd.h>

#include "core/base/bounds.h"
#include "core/base/files/file.h"

enum { MOST_DESCRIPTORS = 512 }; /* past which no more claims are held open */

struct told *told_find(const struct agent *agent, struct run_key key)
{
    for (size_t i = 0; i < agent->told.count; i++)
        if (run_key_equal(agent->told.items[i].key, key))
            return &agent->told.items[i];
    return NULL;
}

void told_forget(struct agent *agent, struct run_key key)
{
    struct told *told = told_find(agent, key);
    if (told) {
        file_close(&told->held);
        *told = agent->told.items[--agent->told.count];
    }
}

void told_hold(const struct agent *agent, struct told *told, const char *path)
{
    int fd = openat(agent->claims.dir, path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fd < MOST_DESCRIPTORS) {
        file_close(&told->held);
        told->held = fd;
    } else {
        file_close(&fd);
    }
}

void told_say_running(struct agent *agent, struct run_key key, struct running running)
{
    struct message message = message_of(MESSAGE_RUNNING, key);
    message.as.running = running;
    message_write(&agent->out, &message);
    vec_push(&agent->told, (struct told){ .key = key, .held = -1 });
}

void told_say_result(struct agent *agent, struct run_key key, const struct result *result)
{
    struct message message = message_of(MESSAGE_RESULT, key);
    if (result->cause == CAUSE_HOST_DIR)
        agent->next_report = 0; /* so that the pass stops sending jobs */
    message.as.result = *result;
    message.as.result.finished = result->finished ? max64(clock_now() - result->finished, 0) : 0;
    message_write(&agent->out, &message);
}

void told_report(struct agent *agent, struct run_key key, const struct run_claim *claim)
{
    if (!told_find(agent, key) && claim->has_result)
        vec_push(&agent->told, (struct told){ .key = key, .held = -1 });
    else if (!told_find(agent, key) && claim->exists)
        told_say_running(agent, key,
                         (struct running){ .hosts = claim->running.hosts,
                                           .grants = claim->running.grants,
                                           .uid = claim->running.uid,
                                           .spec = claim->running.spec,
                                           .heard = claim->heard });

    struct told *told = told_find(agent, key);
    if (claim->has_result && !told->result) {
        told_say_result(agent, key, &claim->result);
        told->result = true;
    }

    if (told && !told->result) {
        told->supervisor = claim->running.pid;
        told_hold(agent, told, claim_path(CLAIMS_LIVE, key).text);
    }
    if (told)
        notice_relay(&told->notice, key, claim, agent->hello.report_ms, &agent->out);
}

size_t told_count_running(const struct agent *agent)
{
    size_t runs = 0;
    for (size_t i = 0; i < agent->told.count; i++)
        runs += !agent->told.items[i].result;
    return runs;
}
