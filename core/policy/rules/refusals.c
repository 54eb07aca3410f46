#include "core/policy/rules/refusals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/model/job/program/tasks.h"
#include "core/model/language/units.h"
#include "core/policy/rules/holds/lending.h"
#include "core/policy/rules/network/search.h"

static void describe_select(const struct capacity *nearest, const struct requirement_part *part,
                            struct buf *out)
{
    struct pool pool = { 0 };
    const char *select = units_show_requirement(expression_text(part->select, &pool), &pool);
    buf_printf(out, "not matching select[%.200s]", select);
    pool_free(&pool);
}

static void describe_taint(const struct capacity *nearest, const struct requirement_part *part,
                           struct buf *out)
{
    buf_printf(out, "with a taint that it does not tolerate (%.*s)",
               (int)strcspn(nearest->subject, " "), nearest->subject);
}

static void describe_trouble(const struct capacity *nearest, const struct requirement_part *part,
                             struct buf *out)
{
    buf_printf(out, "taking no jobs (%s)", nearest->subject);
}

static void describe_load(const struct capacity *nearest, const struct requirement_part *part,
                          struct buf *out)
{
    const char *index = nearest->subject;
    if (isnan(nearest->free)) {
        buf_printf(out, "no longer reporting %s, which has a threshold", index);
        return;
    }
    buf_printf(out, "past a load threshold (%s is %s, against %s)", index,
               units_label(index, nearest->free).text, units_label(index, nearest->wanted).text);
}

static void describe_shortage(const struct capacity *nearest, const struct requirement_part *part,
                              struct buf *out)
{
    const char *resource = nearest->subject;
    const char *shown = resource;
    if (text_equal(resource, "mem"))
        shown = "memory";
    else if (text_equal(resource, GPU_RESOURCE))
        shown = "GPUs";

    buf_printf(out, "short of %s (it needs %s, and at most %s is free", shown,
               label_demand(resource, nearest->wanted).text,
               label_demand(resource, nearest->free).text);
    if (nearest->detail)
        buf_printf(out, ": %s", nearest->detail);
    buf_add_text(out, ")");
}

static void describe_limit(const struct capacity *nearest, const struct requirement_part *part,
                           struct buf *out)
{
    buf_printf(out, "held to the %s", nearest->subject);
}

static void describe_guarantee(const struct capacity *nearest, const struct requirement_part *part,
                               struct buf *out)
{
    buf_printf(out, "kept for the guarantee %s", nearest->subject);
}

static void describe_hold(const struct capacity *nearest, const struct requirement_part *part,
                          struct buf *out)
{
    const struct hold *hold = nearest->hold;
    if (hold->reservation)
        buf_printf(out, "kept for the reservation %s from %s", hold->reservation->fact.name,
                   label_time(hold->from).text);
    else if (job_is_active(hold->job))
        buf_printf(out, "kept for the suspended job %s", job_label(hold->job).text);
    else if (hold->from < UNKNOWN_END)
        buf_printf(out, "reserved for job %s from %s", job_label(hold->job).text,
                   label_time(hold->from).text);
    else
        buf_printf(out, "reserved for job %s", job_label(hold->job).text);

    if (hold->lent_since)
        buf_printf(out, ", which lends to jobs with a run limit of up to %s",
                   label_duration(SHORT_LOAN).text);
}

/* Hosts that are off the job's list, or only lack slots, go without saying and have no row. */
static const struct refusal_words shared_words[REFUSED_BY_RULE] = {
    [REFUSED_BY_SELECT] = { .describe = describe_select },
    [REFUSED_NO_RUNTIME] = { .text = "with no container runtime" },
    [REFUSED_NOT_A_POD] = { .text = "only for jobs that have an image and can run as pods" },
    [REFUSED_BY_AFFINITY] = { .text = "not matching its node selector or affinity" },
    [REFUSED_BY_TAINT] = { .describe = describe_taint },
    [REFUSED_CLOSED] = { .text = "closed" },
    [REFUSED_UNREACHABLE] = { .text = "unreachable" },
    [REFUSED_BY_HOST_DIR] = { .describe = describe_trouble },
    [REFUSED_BY_WINDOW] = { .text = "outside its dispatch window" },
    [REFUSED_BY_LOAD] = { .describe = describe_load },
    [REFUSED_EXCLUSIVE] = { .text = "not to be shared (an exclusive job)" },
    [REFUSED_MEMORY] = { .describe = describe_shortage },
    [REFUSED_RESOURCE] = { .describe = describe_shortage },
    [REFUSED_BY_LIMIT] = { .describe = describe_limit },
    [REFUSED_BY_GUARANTEE] = { .describe = describe_guarantee },
    [REFUSED_BY_HOLD] = { .describe = describe_hold },
    [REFUSED_BY_SPREAD] = { .text = "held back by the placement of its tasks" },
};

static const struct refusal_words *words_for(int refusal)
{
    if (refusal >= REFUSED_BY_RULE)
        return &rule_kinds[refusal - REFUSED_BY_RULE]->refusal;
    return &shared_words[refusal];
}

void refusal_counts_add(struct refusal_counts *counts, const struct capacity *answer)
{
    counts->offered += answer->slots;
    counts->widest = max64(counts->widest, answer->slots);

    struct capacity *nearest = &counts->nearest[answer->refusal];
    bool is_nearer = answer->slots > nearest->slots ||
                     (answer->slots == nearest->slots && answer->free > nearest->free);
    if (!counts->hosts[answer->refusal] || is_nearer)
        *nearest = *answer;
    counts->hosts[answer->refusal]++;
}

static bool has_worded_refusal(const struct refusal_counts *counts)
{
    for (int refusal = REFUSED_BY_LIST + 1; refusal < REFUSAL_PLACES; refusal++)
        if (counts->hosts[refusal] && (words_for(refusal)->text || words_for(refusal)->describe))
            return true;
    return false;
}

/* Says how many slots the job needs, and how many it could have. Returns whether too few. */
static bool describe_slots(const struct refusal_counts *counts, const struct bucket *bucket,
                           struct buf *out)
{
    const struct requirement_part *part = counts->part;
    if (part->group)
        buf_printf(out, "for its task group %s, in tasks of %" PRId64 " slot%s, ",
                   part->group->name, part_grain(part), plural(part_grain(part)));

    bool one_host = part->span.hosts == 1 && counts->wanted > 1;
    int64_t offered = one_host ? counts->widest : counts->offered;
    const char *are_free = offered == 1 ? "is free" : "are free";
    if (has_worded_refusal(counts))
        are_free = "can be had"; /* Slots may be free on a host that lacks something else. */
    if (bucket->scheduler->mode == MODE_FEASIBILITY)
        are_free = "could ever be had";
    buf_printf(out, "it needs %" PRId64 " slot%s%s, and %" PRId64 " %s", counts->wanted,
               plural(counts->wanted), one_host ? " on one host" : "", offered, are_free);

    if (offered >= counts->wanted && !describe_network_demand(bucket, part, out))
        buf_add_text(out, ", but not in the way that its span[], same[] or a limit asks");
    return offered < counts->wanted;
}

enum error_kind refusal_counts_describe(const struct refusal_counts *counts,
                                        const struct bucket *bucket, struct buf *out)
{
    const bool only_lacks_slots =
        describe_slots(counts, bucket, out) && !counts->part->group && !has_worded_refusal(counts);

    int64_t allowed_hosts = 0;
    for (int refusal = REFUSED_BY_LIST + 1; refusal < REFUSAL_PLACES; refusal++) {
        const struct refusal_words *words = words_for(refusal);
        int64_t hosts = counts->hosts[refusal];
        allowed_hosts += hosts;
        if (!hosts || (!words->text && !words->describe))
            continue;

        buf_printf(out, "; %" PRId64 " host%s ", hosts, plural(hosts));
        if (words->text)
            buf_add_text(out, words->text);
        else
            words->describe(&counts->nearest[refusal], counts->part, out);
    }

    if (!allowed_hosts) {
        buf_add_text(out, "; no host is allowed by both the job and its queue");
        return ERROR_HOSTS_NOT_IN_QUEUE;
    }
    return only_lacks_slots ? ERROR_NEVER_ENOUGH_SLOTS : ERROR_NEVER_STARTS;
}

struct pending_reason refusal_counts_reason(const struct refusal_counts *counts)
{
    struct pending_reason reason = { .obstacle = OBSTACLE_HOSTS };
    reason.is_over_quota = counts->hosts[REFUSED_BY_LIMIT] || counts->hosts[REFUSED_BY_GUARANTEE];
    for (int refusal = 0; refusal < REFUSED_BY_RULE; refusal++) {
        reason.refusals[refusal].hosts = counts->hosts[refusal];
        reason.refusals[refusal].subject = counts->nearest[refusal].subject;
    }

    for (int refusal = REFUSED_BY_RULE; refusal < REFUSAL_PLACES; refusal++)
        reason.refusals[REFUSED_BY_RULE].hosts += counts->hosts[refusal];
    return reason;
}
