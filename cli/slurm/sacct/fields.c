#include "cli/slurm/sacct/fields.h"

#include <inttypes.h>

#include "cli/slurm/job_fields.h"
#include "cli/slurm/states.h"
#include "cli/slurm/words.h"
#include "core/base/clock.h"
#include "core/model/job/program/job_paths.h"
#include "core/model/job/terms.h"
#include "spool/client/attributes/job.h"

static bool has_started(const struct job *job)
{
    return !job_is_pending(job) && job->status->started;
}

static const char *of_squeue(const char *name, const struct job_row *row,
                             struct slurm_listing *listing, struct pool *pool)
{
    return field_called(squeue_fields, name)->get(row, listing, pool);
}

static const char *with_step(const char *label, const struct job_row *row, struct pool *pool)
{
    if (!row->step)
        return label;
    return pool_printf(pool, "%s.%s", label,
                       row->step->step == BATCH_STEP ? "batch"
                                                     : label_number(row->step->step).text);
}

static struct job_size size_of(const struct job_row *row, struct slurm_listing *listing,
                               struct pool *pool)
{
    if (!row->step)
        return slurm_size_of(row->job, listing, pool);
    return (struct job_size){ row->step->nodes, row->step->cpus, row->step->tasks };
}

static int64_t elapsed(const struct job_row *row, const struct slurm_listing *listing)
{
    if (row->step && row->step->step != BATCH_STEP)
        return row->step->finished - row->step->started;
    return job_run_time(row->job, listing->view->cluster->now);
}

static int64_t cpu_seconds(const struct job_row *row, struct slurm_listing *listing,
                           struct pool *pool)
{
    return elapsed(row, listing) * size_of(row, listing, pool).cpus;
}

static int64_t waited(const struct job_row *row, const struct slurm_listing *listing,
                      struct pool *pool)
{
    return attribute_read(attribute_named(job_attributes, "wait"), row->job, listing->view, pool)
        .number;
}

static const char *start_of(const struct job_row *row, struct pool *pool)
{
    if (row->step || has_started(row->job))
        return slurm_moment(row->step ? row->step->started : row->job->status->started, pool);
    return job_is_finished(row->job) ? "None" : "Unknown";
}

/*
 * A script that was ended for any reason counts as cancelled, and a job that is ending as running.
 */
static enum slurm_state step_state(const struct job_row *row)
{
    const enum slurm_state state = slurm_state_of(row->job);
    if (row->step->step == BATCH_STEP && state != SLURM_FAILED)
        return state <= SLURM_COMPLETED || state == SLURM_OUT_OF_MEMORY ? state : SLURM_CANCELLED;
    if (row->step->killed_by)
        return SLURM_CANCELLED;
    return row->step->exit_code || row->step->step == BATCH_STEP ? SLURM_FAILED : SLURM_COMPLETED;
}

static const char *state_of(const struct job_row *row, struct pool *pool)
{
    const enum slurm_state state = row->step ? step_state(row) : slurm_state_of(row->job);
    const enum cause cause = row->job->status->cause;
    if (!row->step && state == SLURM_CANCELLED &&
        (cause == CAUSE_OWNER || cause == CAUSE_FORCE_OWNER))
        return pool_printf(pool, "CANCELLED by %" PRId64, job_spec(row->job)->shape.uid);
    return slurm_state_name(state == SLURM_COMPLETING ? SLURM_RUNNING : state);
}

static const char *step_code(const struct step_record *step, struct pool *pool)
{
    return pool_printf(pool, "%" PRId64 ":%" PRId64, step->killed_by ? 0 : step->exit_code,
                       step->killed_by);
}

static const char *exit_code_of(const struct job_row *row, struct pool *pool)
{
    if (!row->step || step_state(row) == SLURM_OUT_OF_MEMORY)
        return slurm_exit_code_of(row->job, pool);
    return step_code(row->step, pool);
}

/* The highest of its steps'. */
static const char *derived_code(const struct job *job, struct pool *pool)
{
    const struct step_records steps = step_records_read(job->status->steps, pool);
    struct step_record highest = { 0 };
    for (size_t i = 0; i < steps.count; i++)
        if (steps.items[i].exit_code > highest.exit_code ||
            (!highest.exit_code && steps.items[i].killed_by > highest.killed_by))
            highest = steps.items[i];
    return step_code(&highest, pool);
}

static const char *cpu_time_text(int64_t ms, struct pool *pool)
{
    const int64_t seconds = max64(ms, 0) / SECOND_MS;
    if (ms <= 0 || seconds >= HOUR)
        return slurm_duration(seconds, pool);
    return pool_printf(pool, "%02d:%02d.%03d", (int)(seconds / MINUTE), (int)(seconds % MINUTE),
                       (int)(ms % SECOND_MS));
}

static const char *usage_of(const struct job_row *row, const struct slurm_listing *listing,
                            struct pool *pool)
{
    if (!row->step || !row->step->finished)
        return NULL;
    return pool_printf(pool, "cpu=%s,mem=%s", slurm_duration(row->step->cpu_ms / SECOND_MS, pool),
                       slurm_size(row->step->peak_memory, 'K', listing, pool));
}

#define GETTER(name, expression) FIELD_GETTER(name, struct job_row, expression)
#define SPEC job_spec(row->job)
#define TERMS slurm_terms_of(SPEC, pool)
#define ASKED slurm_size_asked(row->job, listing, pool)
#define LIMIT terms_of(&listing->view->cluster->config, SPEC).run_limit

// clang-format off
GETTER(max_rss, row->step && row->step->finished ? slurm_size(row->step->peak_memory, 'K', listing, pool) : NULL)
GETTER(submit, slurm_moment(row->step ? row->step->started : row->job->submission->admission.submitted, pool))
GETTER(account, SPEC->shape.project)
GETTER(alloc_cpus, pool_number(pool, size_of(row, listing, pool).cpus))
GETTER(alloc_nodes, pool_number(pool, has_started(row->job) ? size_of(row, listing, pool).nodes : 0))
GETTER(alloc_tres, has_started(row->job) ? slurm_resources_text(size_of(row, listing, pool), true, listing, pool) : NULL)
GETTER(ave_cpu, row->step ? slurm_duration(row->step->cpu_ms / max64(row->step->tasks, 1) / SECOND_MS, pool) : NULL)
GETTER(ave_rss, row->step && row->step->tasks == 1 ? get_max_rss(row, listing, pool) : NULL)
GETTER(cluster, listing->view->cluster->config.cluster.name)
GETTER(comment, row->step ? NULL : SPEC->description)
GETTER(constraints, row->step ? NULL : TERMS.features)
GETTER(container, row->step ? NULL : SPEC->image)
GETTER(cpu_time, slurm_duration(cpu_seconds(row, listing, pool), pool))
GETTER(cpu_time_raw, pool_number(pool, cpu_seconds(row, listing, pool)))
GETTER(derived_exit_code, row->step ? NULL : derived_code(row->job, pool))
GETTER(elapsed, slurm_duration(elapsed(row, listing), pool))
GETTER(elapsed_raw, pool_number(pool, elapsed(row, listing)))
GETTER(eligible, row->step ? get_submit(row, listing, pool) : of_squeue("EligibleTime", row, listing, pool))
GETTER(end, slurm_moment(row->step ? row->step->finished : row->job->status->finished, pool))
GETTER(exit_code, exit_code_of(row, pool))
GETTER(gid, row->step ? NULL : slurm_group_of(row->job, true, listing->view, pool))
GETTER(group, row->step ? NULL : slurm_group_of(row->job, false, listing->view, pool))
GETTER(job_id, with_step(job_row_label(row, pool), row, pool))
GETTER(job_id_raw, with_step(pool_number(pool, job_row_number(row)), row, pool))
GETTER(job_name, row->step ? row->step->name : SPEC->name)
GETTER(licenses, row->step ? NULL : TERMS.licenses)
GETTER(max_rss_node, row->step && row->step->nodes == 1 ? row->step->hosts : NULL)
GETTER(nnodes, pool_number(pool, size_of(row, listing, pool).nodes))
GETTER(node_list, row->step ? row->step->hosts : slurm_hosts_of(row->job, pool))
GETTER(ntasks, row->step ? pool_number(pool, row->step->tasks) : NULL)
GETTER(partition, row->step ? NULL : SPEC->shape.queue)
GETTER(planned, row->step ? NULL : slurm_duration(waited(row, listing, pool), pool))
GETTER(planned_cpu, row->step ? NULL : slurm_duration(waited(row, listing, pool) * ASKED.cpus, pool))
GETTER(planned_cpuraw, row->step ? NULL : pool_number(pool, waited(row, listing, pool) * ASKED.cpus))
GETTER(priority, row->step ? NULL : pool_number(pool, slurm_priority_of(row->job, listing->view)))
GETTER(qos, row->step ? NULL : slurm_qos_of(row->job, pool))
GETTER(reason, row->step ? NULL : job_is_pending(row->job) ? slurm_reason_of(row->job, listing->view) : "None")
GETTER(req_cpus, pool_number(pool, row->step ? row->step->cpus : ASKED.cpus))
GETTER(req_mem, row->step ? NULL : ASKED.memory ? slurm_size(ASKED.memory, 'M', listing, pool) : "0")
GETTER(req_nodes, pool_number(pool, row->step ? row->step->nodes : ASKED.nodes))
GETTER(req_tres, row->step ? NULL : slurm_resources_text(ASKED, true, listing, pool))
GETTER(reservation, row->step ? NULL : SPEC->shape.reservation)
GETTER(restarts, row->step ? NULL : of_squeue("RestartCnt", row, listing, pool))
GETTER(start, start_of(row, pool))
GETTER(state, state_of(row, pool))
GETTER(std_err, row->step ? NULL : of_squeue("STDERR", row, listing, pool))
GETTER(std_in, row->step ? NULL : SPEC->input)
GETTER(std_out, row->step ? NULL : of_squeue("STDOUT", row, listing, pool))
GETTER(suspended, slurm_duration(row->step ? 0 : row->job->status->suspended_for, pool))
GETTER(system_comment, row->step ? NULL : view_reason(listing->view, row->job, pool))
GETTER(timelimit, row->step ? NULL : LIMIT ? slurm_duration(LIMIT, pool) : "UNLIMITED")
GETTER(timelimit_raw, row->step ? NULL : LIMIT ? pool_number(pool, (LIMIT + MINUTE - 1) / MINUTE) : "UNLIMITED")
GETTER(total_cpu, cpu_time_text(row->step ? row->step->cpu_ms : row->job->status->cpu_ms, pool))
GETTER(tres_usage_in_max, usage_of(row, listing, pool))
GETTER(uid, row->step ? NULL : pool_number(pool, SPEC->shape.uid))
GETTER(user, row->step ? NULL : SPEC->shape.user)
GETTER(wc_key, row->step ? NULL : TERMS.wckey)
GETTER(work_dir, row->step ? NULL : job_directory(row->job, pool))

const struct slurm_field sacct_fields[] = {
    { "Account", get_account, .width = 10 },
    { "AdminComment", .width = 15 },
    { "AllocCPUS", get_alloc_cpus, .width = 10 },
    { "AllocNodes", get_alloc_nodes, .width = 10 },
    { "AllocTRES", get_alloc_tres, .width = 10 },
    { "AssocID", .width = 7 },
    { "AveCPU", get_ave_cpu, .width = 10 },
    { "AveCPUFreq", .width = 10 },
    { "AveDiskRead", .width = 14 },
    { "AveDiskWrite", .width = 14 },
    { "AvePages", .width = 10 },
    { "AveRSS", get_ave_rss, .width = 10 },
    { "AveVMSize", .width = 10 },
    { "BlockID", .width = 16 },
    { "Cluster", get_cluster, .width = 10 },
    { "Comment", get_comment, .width = 14 },
    { "Constraints", get_constraints, .width = 19 },
    { "ConsumedEnergy", .width = 14 },
    { "ConsumedEnergyRaw", .width = 17 },
    { "Container", get_container, .width = 19 },
    { "CPUTime", get_cpu_time, .width = 10 },
    { "CPUTimeRAW", get_cpu_time_raw, .width = 10 },
    { "DBIndex", .width = 10 },
    { "DerivedExitCode", get_derived_exit_code, .width = 15 },
    { "Elapsed", get_elapsed, .width = 10 },
    { "ElapsedRaw", get_elapsed_raw, .width = 10 },
    { "Eligible", get_eligible, "Unknown", .width = 19 },
    { "End", get_end, "Unknown", .width = 19 },
    { "ExitCode", get_exit_code, .width = 8 },
    { "Extra", .width = 14 },
    { "FailedNode", .width = 10 },
    { "Flags", .width = 19 },
    { "GID", get_gid, .width = 6 },
    { "Group", get_group, .width = 9 },
    { "JobID", get_job_id, .width = -12 },
    { "JobIDRaw", get_job_id_raw, .width = -12 },
    { "JobName", get_job_name, .width = 10 },
    { "Layout", .width = 9 },
    { "Licenses", get_licenses, .width = 10 },
    { "MaxDiskRead", .width = 12 },
    { "MaxDiskReadNode", .width = 15 },
    { "MaxDiskReadTask", .width = 15 },
    { "MaxDiskWrite", .width = 12 },
    { "MaxDiskWriteNode", .width = 16 },
    { "MaxDiskWriteTask", .width = 16 },
    { "MaxPages", .width = 8 },
    { "MaxPagesNode", .width = 12 },
    { "MaxPagesTask", .width = 14 },
    { "MaxRSS", get_max_rss, .width = 10 },
    { "MaxRSSNode", get_max_rss_node, .width = 10 },
    { "MaxRSSTask", .width = 10 },
    { "MaxVMSize", .width = 10 },
    { "MaxVMSizeNode", .width = 14 },
    { "MaxVMSizeTask", .width = 14 },
    { "McsLabel", .width = 12 },
    { "MinCPU", .width = 10 },
    { "MinCPUNode", .width = 10 },
    { "MinCPUTask", .width = 10 },
    { "NCPUS", get_alloc_cpus, .width = 10 },
    { "NNodes", get_nnodes, .width = 8 },
    { "NodeList", get_node_list, "None assigned", .width = 15 },
    { "NTasks", get_ntasks, .width = 8 },
    { "Partition", get_partition, .width = 10 },
    { "Planned", get_planned, .width = 10 },
    { "PlannedCPU", get_planned_cpu, .width = 10 },
    { "PlannedCPURAW", get_planned_cpuraw, .width = 10 },
    { "Priority", get_priority, .width = 10 },
    { "QOS", get_qos, .width = 10 },
    { "QOSRAW", .width = 6 },
    { "Reason", get_reason, .width = 22 },
    { "ReqCPUFreq", NULL, "Unknown", .width = 10 },
    { "ReqCPUFreqGov", NULL, "Unknown", .width = 13 },
    { "ReqCPUFreqMax", NULL, "Unknown", .width = 13 },
    { "ReqCPUFreqMin", NULL, "Unknown", .width = 13 },
    { "ReqCPUS", get_req_cpus, .width = 8 },
    { "ReqMem", get_req_mem, .width = 10 },
    { "ReqNodes", get_req_nodes, .width = 8 },
    { "ReqTRES", get_req_tres, .width = 10 },
    { "Reservation", get_reservation, .width = 20 },
    { "ReservationId", .width = 8 },
    { "Reserved", get_planned, .width = 10 },
    { "Restarts", get_restarts, .width = 8 },
    { "ResvCPU", get_planned_cpu, .width = 10 },
    { "ResvCPURAW", get_planned_cpuraw, .width = 10 },
    { "Start", get_start, .width = 19 },
    { "State", get_state, .width = 10 },
    { "StdErr", get_std_err, .width = 20 },
    { "StdIn", get_std_in, .width = 20 },
    { "StdOut", get_std_out, .width = 20 },
    { "Submit", get_submit, .width = 19 },
    { "SubmitLine", .width = 20 },
    { "Suspended", get_suspended, .width = 10 },
    { "SystemComment", get_system_comment, .width = 15 },
    { "SystemCPU", NULL, "00:00:00", .width = 10 },
    { "Timelimit", get_timelimit, .width = 10 },
    { "TimelimitRaw", get_timelimit_raw, .width = 10 },
    { "TotalCPU", get_total_cpu, .width = 10 },
    { "TRESUsageInAve", .width = 14 },
    { "TRESUsageInMax", get_tres_usage_in_max, .width = 14 },
    { "TRESUsageInMaxNode", .width = 18 },
    { "TRESUsageInMaxTask", .width = 18 },
    { "TRESUsageInMin", .width = 14 },
    { "TRESUsageInMinNode", .width = 18 },
    { "TRESUsageInMinTask", .width = 18 },
    { "TRESUsageInTot", .width = 14 },
    { "TRESUsageOutAve", .width = 15 },
    { "TRESUsageOutMax", .width = 15 },
    { "TRESUsageOutMaxNode", .width = 19 },
    { "TRESUsageOutMaxTask", .width = 19 },
    { "TRESUsageOutMin", .width = 15 },
    { "TRESUsageOutMinNode", .width = 19 },
    { "TRESUsageOutMinTask", .width = 19 },
    { "TRESUsageOutTot", .width = 15 },
    { "UID", get_uid, .width = 6 },
    { "User", get_user, .width = 9 },
    { "UserCPU", NULL, "00:00:00", .width = 10 },
    { "WCKey", get_wc_key, .width = 10 },
    { "WCKeyID", .width = 10 },
    { "WorkDir", get_work_dir, .width = 20 },
    { 0 },
};
// clang-format on
