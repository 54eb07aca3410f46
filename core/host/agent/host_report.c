#include "core/host/agent/host_report.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/bounds.h"
#include "core/host/claims/host_root.h"
#include "core/host/claims/room.h"
#include "core/host/claims/sample.h"

enum { TROUBLED_REPORT_MS = SECOND_MS };

void host_report_facts(struct agent *agent)
{
    struct message facts = message_of(MESSAGE_FACTS, (struct run_key){ 0 });
    facts.as.facts = (struct host_facts){
        .incarnation = agent->claims.incarnation,
        .cpus = probe_cpus(),
        .memory = probe_memory(),
        .uid = geteuid(),
        .noexec = host_root_is_noexec(agent->claims.root),
        .annex = agent->claims.annex,
    };
    message_write(&agent->out, &facts);
    words_add(&agent->incarnations, &agent->pool, agent->claims.incarnation);
}

void host_report_load(struct agent *agent)
{
    struct buf load = { 0 };
    struct error failure;

    /* The script's words come first, so that they can stand in for ours. */
    if (agent->hello.load_script.count &&
        probe_script(&agent->hello.load_script, &load, &failure) < 0)
        buf_add_text(&load, " load_script=failed");
    probe_load(&agent->meter, &load);
    hardware_scan_add_load(&agent->scan, &load);

    struct buf samples = { 0 };
    for (size_t i = 0; i < agent->told.count; i++)
        sample_collect(&agent->claims, agent->told.items[i].key, &samples);

    /* A directory that has just been cleared is no trouble: the next review makes it again. */
    struct error lack;
    const bool troubled = room_check(&agent->claims, &lack) < 0 && lack.code != ENOENT;
    struct message message = message_of(MESSAGE_LOAD, (struct run_key){ 0 });
    message.as.load = (struct load_report){
        .load = text_skip_blanks(buf_text(&load)),
        .clock_ms = clock_ms(),
        .time = clock_now(),
        .samples = samples.data,
        .trouble = troubled ? lack.text : NULL,
    };
    health_check_describe(&agent->health, &message.as.load);
    message_write(&agent->out, &message);
    buf_free(&load);
    buf_free(&samples);
    agent->next_report =
        clock_ms() + min64(agent->hello.report_ms, troubled ? TROUBLED_REPORT_MS : NEVER);
}
