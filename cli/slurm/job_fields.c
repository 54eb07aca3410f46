#include "cli/slurm/job_fields.h"

#include <inttypes.h>

#include "cli/slurm/states.h"
#include "cli/slurm/words.h"
#include "core/base/clock.h"
#include "core/model/job/program/job_paths.h"
#include "core/model/job/terms.h"
#include "core/policy/admit/dependencies/verdict.h"
#include "core/policy/admit/privilege.h"
#include "core/request/slurm/slurm_dependency.h"
#include "spool/client/attributes/job.h"
#include "spool/client/forecast.h"
#include "spool/client/logs/outputs.h"

int64_t slurm_priority_of(const struct job *job, const struct view *view)
{
    const int64_t asked = job_common(job)->shape.priority;
    if (job->status->state == JOB_PSUSP)
        return 0;
    return asked ? asked : usual_priority(&view->cluster->config);
}

static int64_t limit_of(const struct job *job, const struct view *view)
{
    return terms_of(&view->cluster->config, job_spec(job)).run_limit;
}

static const char *attribute_number(const char *name, const struct job *job, struct view *view,
                                    struct pool *pool)
{
    return pool_number(
        pool, attribute_read(attribute_named(job_attributes, name), job, view, pool).number);
}

struct unmet {
    const struct job *job;
    const struct state *state;
    struct words conditions;
    struct pool *pool;
};

static int note_unmet(struct dependency *condition, void *context, struct error *err)
{
    struct unmet *unmet = context;
    const struct submission *target = state_submission(unmet->state, condition->id);
    const struct verdict verdict = condition_judge(unmet->state, condition, pairing_of(unmet->job));
    const char *text =
        slurm_condition_text(condition, target && target->common->array, unmet->pool);
    if (!verdict.holds)
        words_add(
            &unmet->conditions, unmet->pool,
            pool_printf(unmet->pool, "%s(%s)", text, verdict.settled ? "failed" : "unfulfilled"));
    return 0;
}

/* Only what it still waits for. */
static const char *dependency_of(const struct job *job, const struct view *view, struct pool *pool)
{
    const char *depends = job_is_pending(job) ? job->submission->admission.depends : NULL;
    struct unmet unmet = { .job = job, .state = &view->state, .pool = pool };
    struct error ignored;
    struct dependency *dependency = depends ? dependency_parse(depends, pool, &ignored) : NULL;
    if (!dependency || condition_judge(&view->state, dependency, pairing_of(job)).holds)
        return NULL;

    dependency_walk(dependency, note_unmet, &unmet, &ignored);
    return words_join(&unmet.conditions, pool, dependency->kind == DEPEND_ANY ? "?" : ",");
}

static int64_t eligible_time(const struct job *job, const struct view *view)
{
    struct pool pool = { 0 };
    const bool waits = job->status->state == JOB_PSUSP || dependency_of(job, view, &pool);
    pool_free(&pool);
    return waits ? 0 : max64(job->submission->admission.submitted, job_spec(job)->begin);
}

static int64_t start_time(const struct job *job, struct view *view)
{
    if (!job_is_pending(job))
        return job->status->started ? job->status->started : job->status->finished;
    return eligible_time(job, view) ? listed_start(view, job) : NEVER;
}

static int64_t end_time(const struct job *job, struct view *view)
{
    if (job_is_finished(job))
        return job->status->finished;

    const int64_t start = limit_of(job, view) ? start_time(job, view) : NEVER;
    return start == NEVER ? NEVER : start + job->status->suspended_for + limit_of(job, view);
}

static int64_t wait_status_of(const struct job *job)
{
    const struct job_status *status = job->status;
    if (slurm_state_of(job) != SLURM_FAILED)
        return 0;
    return status->killed_by ? status->killed_by : (int64_t)status->exit_code << 8;
}

static const char *hosts_or_reason(const struct job *job, struct view *view, struct pool *pool)
{
    const char *reason = slurm_reason_of(job, view);
    if (job_is_pending(job) || !text_equal(reason, "None"))
        return pool_printf(pool, "(%s)", reason);
    return slurm_hosts_of(job, pool);
}

static const char *gres_of(const struct job *job, struct slurm_listing *listing, struct pool *pool)
{
    const char *typed = slurm_terms_of(job_spec(job), pool).gres;
    const struct job_size size = slurm_size_asked(job, listing, pool);
    if (typed)
        return pool_printf(pool, "gres/%s", text_replace(typed, ",", ",gres/", pool));
    return size.gpus ? pool_printf(pool, "gres/gpu:%" PRId64, size.gpus / size.nodes) : NULL;
}

#define GETTER(name, expression) FIELD_GETTER(name, struct job_row, expression)
#define SPEC job_spec(row->job)
#define TERMS slurm_terms_of(SPEC, pool)
#define SIZE slurm_size_of(row->job, listing, pool)
#define LIMIT limit_of(row->job, listing->view)

// clang-format off
GETTER(account, SPEC->shape.project)
GETTER(alloc_nodes, SPEC->submit_host)
GETTER(array_job_id, pool_number(pool, row->job->submission->id))
GETTER(array_task_id, job_row_indices(row, pool))
GETTER(batch_flag, SPEC->interaction ? "0" : "1")
GETTER(batch_host, slurm_hosts_of(row->job, pool) ? shares_first_host(row->job->status->shares) : NULL)
GETTER(cluster, listing->view->cluster->config.cluster.name)
GETTER(command, TERMS.script ? TERMS.script : SPEC->script_file.path)
GETTER(comment, SPEC->description)
GETTER(container, SPEC->image)
GETTER(cpus_per_task, pool_number(pool, TERMS.task_slots))
GETTER(deadline, slurm_moment(SPEC->shape.deadline, pool))
GETTER(dependency, dependency_of(row->job, listing->view, pool))
GETTER(eligible, slurm_moment(eligible_time(row->job, listing->view), pool))
GETTER(end_time, slurm_moment(end_time(row->job, listing->view), pool))
GETTER(exc_nodes, TERMS.excluded_nodes)
GETTER(exit_code, pool_number(pool, wait_status_of(row->job)))
GETTER(feature, TERMS.features)
GETTER(group_id, slurm_group_of(row->job, true, listing->view, pool))
GETTER(group_name, slurm_group_of(row->job, false, listing->view, pool))
GETTER(job_array_id, job_row_label(row, pool))
GETTER(job_id, pool_number(pool, job_row_number(row)))
GETTER(licenses, TERMS.licenses)
GETTER(max_cpus, pool_number(pool, max64(SPEC->shape.slots, SPEC->shape.max_slots)))
GETTER(max_nodes, pool_number(pool, max64(SPEC->shape.most_hosts, SIZE.nodes)))
GETTER(min_cpus, pool_number(pool, TERMS.task_slots * max64(TERMS.tasks_per_node, 1)))
GETTER(min_memory, slurm_size(TERMS.memory_per_cpu ? TERMS.memory_per_cpu : SPEC->shape.memory, 'M', listing, pool))
GETTER(min_time, slurm_brief_duration(TERMS.time_min, pool))
GETTER(min_tmp_disk, slurm_size(TERMS.tmp, 'M', listing, pool))
GETTER(name, SPEC->name)
GETTER(nice, pool_number(pool, TERMS.nice))
GETTER(node_list, slurm_hosts_of(row->job, pool))
GETTER(nt_per_node, pool_number(pool, TERMS.tasks_per_node))
GETTER(num_cpus, pool_number(pool, SIZE.cpus))
GETTER(num_nodes, pool_number(pool, SIZE.nodes))
GETTER(num_tasks, pool_number(pool, SIZE.tasks))
GETTER(over_subscribe, SPEC->shape.exclusive ? "NO" : "OK")
GETTER(partition, SPEC->shape.queue)
GETTER(pending_time, attribute_number("wait", row->job, listing->view, pool))
GETTER(priority, pool_printf(pool, "%.14f", (double)slurm_priority_of(row->job, listing->view) / UINT32_MAX))
GETTER(priority_long, pool_number(pool, slurm_priority_of(row->job, listing->view)))
GETTER(qos, slurm_qos_of(row->job, pool))
GETTER(reason, slurm_reason_of(row->job, listing->view))
GETTER(reason_list, hosts_or_reason(row->job, listing->view, pool))
GETTER(req_nodes, TERMS.required_nodes)
GETTER(requeue, SPEC->not_rerunnable ? "0" : "1")
GETTER(reservation, SPEC->shape.reservation)
GETTER(restart_cnt, pool_number(pool, max64(job_runs(row->job) - !job_is_pending(row->job), 0)))
GETTER(start_time, slurm_moment(start_time(row->job, listing->view), pool))
GETTER(state, slurm_state_name(slurm_state_of(row->job)))
GETTER(state_compact, slurm_state_code(slurm_state_of(row->job)))
GETTER(stderr, output_path(listing->view->cluster, row->job, true, pool))
GETTER(stdin, SPEC->input)
GETTER(stdout, output_path(listing->view->cluster, row->job, false, pool))
GETTER(submit_time, slurm_moment(row->job->submission->admission.submitted, pool))
GETTER(system_comment, view_reason(listing->view, row->job, pool))
GETTER(time_left, LIMIT ? slurm_brief_duration(LIMIT - job_run_time(row->job, listing->view->cluster->now), pool) : NULL)
GETTER(time_limit, LIMIT ? slurm_brief_duration(LIMIT, pool) : NULL)
GETTER(time_used, slurm_brief_duration(job_run_time(row->job, listing->view->cluster->now), pool))
GETTER(tres_alloc, slurm_resources_text(SIZE, false, listing, pool))
GETTER(gres, gres_of(row->job, listing, pool))
GETTER(user_id, pool_number(pool, SPEC->shape.uid))
GETTER(user_name, SPEC->shape.user)
GETTER(wc_key, TERMS.wckey)
GETTER(work_dir, job_directory(row->job, pool))

const struct slurm_field squeue_fields[] = {
    { "Account", get_account, "(null)", "ACCOUNT", 'a' },
    { "AccrueTime", get_eligible, "N/A", "ACCRUE_TIME" },
    { "admin_comment", NULL, "(null)", "ADMIN_COMMENT" },
    { "AllocNodes", get_alloc_nodes, "(null)", "ALLOC_NODES" },
    { "AllocSID", NULL, "0", "ALLOC_SID" },
    { "ArrayJobID", get_array_job_id, NULL, "ARRAY_JOB_ID", 'F' },
    { "ArrayTaskID", get_array_task_id, "N/A", "ARRAY_TASK_ID", 'K' },
    { "AssocID", NULL, "0", "ASSOC_ID" },
    { "BatchFlag", get_batch_flag, NULL, "BATCH_FLAG" },
    { "BatchHost", get_batch_host, "n/a", "EXEC_HOST", 'B' },
    { "BoardsPerNode", NULL, "0", "BOARDS_PER_NODE" },
    { "BurstBuffer", NULL, "(null)", "BURST_BUFFER" },
    { "BurstBufferState", NULL, "(null)", "BURST_BUFFER_STATE" },
    { "Cluster", get_cluster, NULL, "CLUSTER" },
    { "ClusterFeature", NULL, "(null)", "CLUSTER_FEATURES" },
    { "Command", get_command, "(null)", "COMMAND", 'o' },
    { "Comment", get_comment, "(null)", "COMMENT", 'k' },
    { "Container", get_container, "(null)", "CONTAINER" },
    { "ContainerID", NULL, "(null)", "CONTAINER_ID" },
    { "Contiguous", NULL, "0", "CONTIGUOUS", 'O' },
    { "Cores", NULL, "*", "CORES_PER_SOCKET", 'I' },
    { "CoreSpec", NULL, "N/A", "CORE_SPEC", 'X' },
    { "cpus-per-task", get_cpus_per_task, NULL, "CPUS_PER_TASK" },
    { "cpus-per-tres", NULL, "N/A", "CPUS_PER_TRES" },
    { "Deadline", get_deadline, "N/A", "DEADLINE" },
    { "DelayBoot", NULL, "0:00", "DELAY_BOOT" },
    { "Dependency", get_dependency, "(null)", "DEPENDENCY", 'E' },
    { "DerivedEC", NULL, "0", "DERIVED_EC" },
    { "EligibleTime", get_eligible, "N/A", "ELIGIBLE_TIME" },
    { "EndTime", get_end_time, "N/A", "END_TIME", 'e' },
    { "ExcNodes", get_exc_nodes, NULL, "EXC_NODES", 'x' },
    { "exit_code", get_exit_code, NULL, "EXIT_CODE" },
    { "Feature", get_feature, "(null)", "FEATURES", 'f' },
    { "Gres", get_gres, "N/A", "GRES" },
    { "GroupID", get_group_id, "(null)", "GROUP", 'G' },
    { "GroupName", get_group_name, "(null)", "GROUP", 'g' },
    { "HetJobID", NULL, "N/A", "HET_JOB_ID" },
    { "HetJobIDSet", NULL, "N/A", "HET_JOB_ID_SET" },
    { "HetJobOffset", NULL, "N/A", "HET_JOB_OFFSET" },
    { "JobArrayID", get_job_array_id, NULL, "JOBID", 'i' },
    { "JobID", get_job_id, NULL, "JOBID", 'A' },
    { "LastSchedEval", NULL, "N/A", "LAST_SCHED_EVAL" },
    { "Licenses", get_licenses, "(null)", "LICENSES", 'W' },
    { "MaxCPUs", get_max_cpus, NULL, "MAX_CPUS" },
    { "MaxNodes", get_max_nodes, NULL, "MAX_NODES" },
    { "MCSLabel", NULL, "(null)", "MCSLABEL" },
    { "mem-per-tres", NULL, "N/A", "MEM_PER_TRES" },
    { "MinCpus", get_min_cpus, NULL, "MIN_CPUS", 'c' },
    { "MinMemory", get_min_memory, NULL, "MIN_MEMORY", 'm' },
    { "MinTime", get_min_time, NULL, "TIME_MIN" },
    { "MinTmpDisk", get_min_tmp_disk, NULL, "MIN_TMP_DISK", 'd' },
    { "Name", get_name, NULL, "NAME", 'j' },
    { "Network", NULL, "(null)", "NETWORK" },
    { "Nice", get_nice, NULL, "NICE", 'y' },
    { "NodeList", get_node_list, NULL, "NODELIST", 'N' },
    { "NTPerBoard", NULL, "0", "NTASKS_PER_BOARD" },
    { "NTPerCore", NULL, "N/A", "NTASKS_PER_CORE" },
    { "NTPerNode", get_nt_per_node, NULL, "NTASKS_PER_NODE" },
    { "NTPerSocket", NULL, "N/A", "NTASKS_PER_SOCKET" },
    { "NumCPUs", get_num_cpus, NULL, "CPUS", 'C' },
    { "NumNodes", get_num_nodes, NULL, "NODES", 'D' },
    { "NumTasks", get_num_tasks, NULL, "TASKS" },
    { "Origin", NULL, "NA", "ORIGIN" },
    { "OriginRaw", NULL, "NA", "ORIGIN_RAW" },
    { "OverSubscribe", get_over_subscribe, NULL, "OVER_SUBSCRIBE", 'h' },
    { "Partition", get_partition, NULL, "PARTITION", 'P' },
    { "PendingTime", get_pending_time, NULL, "PENDING_TIME" },
    { "PreemptTime", NULL, "N/A", "PREEMPT_TIME" },
    { "Prefer", NULL, "(null)", "PREFER" },
    { "Priority", get_priority, NULL, "PRIORITY", 'p' },
    { "PriorityLong", get_priority_long, NULL, "PRIORITY", 'Q' },
    { "Profile", NULL, "NotSet", "PROFILE" },
    { "QOS", get_qos, NULL, "QOS", 'q' },
    { "Reason", get_reason, NULL, "REASON", 'r' },
    { "ReasonList", get_reason_list, NULL, "NODELIST(REASON)", 'R' },
    { "Reboot", NULL, "0", "REBOOT" },
    { "ReqNodes", get_req_nodes, NULL, "REQ_NODES", 'n' },
    { "ReqSwitch", NULL, "0", "REQ_SWITCH" },
    { "Requeue", get_requeue, NULL, "REQUEUE" },
    { "Reservation", get_reservation, "(null)", "RESERVATION", 'v' },
    { "ResizeTime", NULL, "N/A", "RESIZE_TIME" },
    { "RestartCnt", get_restart_cnt, NULL, "RESTART_COUNT" },
    { "SchedNodes", NULL, "(null)", "SCHEDNODES", 'Y' },
    { "SCT", NULL, "*:*:*", "S:C:T", 'z' },
    { "SiblingsActive", NULL, "NA", "ACTIVE_SIBLINGS" },
    { "SiblingsActiveRaw", NULL, "NA", "ACTIVE_SIBLINGS_RAW" },
    { "SiblingsViable", NULL, "NA", "VIABLE_SIBLINGS" },
    { "SiblingsViableRaw", NULL, "NA", "VIABLE_SIBLINGS_RAW" },
    { "Sockets", NULL, "*", "SOCKETS_PER_NODE", 'H' },
    { "SPerBoard", NULL, "0", "SOCKETS_PER_BOARD" },
    { "StartTime", get_start_time, "N/A", "START_TIME", 'S' },
    { "State", get_state, NULL, "STATE", 'T' },
    { "StateCompact", get_state_compact, NULL, "ST", 't' },
    { "STDERR", get_stderr, NULL, "STDERR" },
    { "STDIN", get_stdin, "/dev/null", "STDIN" },
    { "STDOUT", get_stdout, NULL, "STDOUT" },
    { "SubmitTime", get_submit_time, NULL, "SUBMIT_TIME", 'V' },
    { "system_comment", get_system_comment, "(null)", "SYSTEM_COMMENT" },
    { "Threads", NULL, "*", "THREADS_PER_CORE", 'J' },
    { "TimeLeft", get_time_left, "UNLIMITED", "TIME_LEFT", 'L' },
    { "TimeLimit", get_time_limit, "UNLIMITED", "TIME_LIMIT", 'l' },
    { "TimeUsed", get_time_used, NULL, "TIME", 'M' },
    { "tres-alloc", get_tres_alloc, NULL, "TRES_ALLOC" },
    { "tres-bind", NULL, "N/A", "TRES_BIND" },
    { "tres-freq", NULL, "N/A", "TRES_FREQ" },
    { "tres-per-job", NULL, "N/A", "TRES_PER_JOB" },
    { "tres-per-node", get_gres, "N/A", "TRES_PER_NODE", 'b' },
    { "tres-per-socket", NULL, "N/A", "TRES_PER_SOCKET" },
    { "tres-per-task", NULL, "N/A", "TRES_PER_TASK" },
    { "UserID", get_user_id, NULL, "UID", 'U' },
    { "UserName", get_user_name, NULL, "USER", 'u' },
    { "WCKey", get_wc_key, "(null)", "WCKEY", 'w' },
    { "WorkDir", get_work_dir, NULL, "WORK_DIR", 'Z' },
    { 0 },
};
// clang-format on
