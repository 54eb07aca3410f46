#include "core/request/submit_options.h"

#include <string.h>

#include "core/base/bounds.h"
#include "core/base/text/hostlist.h"
#include "core/model/job/image.h"
#include "core/model/job/signal_scope.h"
#include "core/model/language/array.h"
#include "core/model/language/dependency.h"
#include "core/model/language/exit_codes.h"
#include "core/model/language/gpu_request.h"
#include "core/model/language/requirement.h"
#include "core/model/language/time/window.h"
#include "core/request/amounts.h"
#include "core/request/environment.h"
#include "core/request/lsf/esub.h"

#define DRAFT(member) offsetof(struct job_draft, member)
#define SPEC(member) DRAFT(spec.member)
#define SHAPE(member) DRAFT(spec.shape.member)
#define WHOLE_DRAFT 0

/* Gives an error this kind unless it has a more exact one. Returns -1. */
static int classify_rest(struct error *err, enum error_kind kind)
{
    if (err->kind == ERROR_OTHER || err->kind == ERROR_UNEXPECTED_TEXT)
        error_classify(err, kind, NULL);
    return -1;
}

static bool begins_at_zero(const char *array, struct pool *pool)
{
    struct indices indices = { 0 };
    return array_expand(array, &indices, pool, &(struct error){ 0 }) == 0 && !indices.items[0];
}

/* A later name leaves an earlier array as it is, and a later array an earlier name. */
static int value_job_name(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct job_draft *draft = target;
    struct spec *spec = &draft->spec;
    if (!*text)
        return error_refuse(err, ERROR_BAD_JOB_NAME, NULL, "the name is empty");

    const char *name = NULL;
    const char *array = NULL;
    int64_t limit = 0;
    if (array_split_name(text, &name, &array, &limit, pool, err) < 0)
        return classify_rest(err, ERROR_BAD_JOB_NAME);
    if (array && draft->in_lsf_units && begins_at_zero(array, pool))
        return error_refuse(err, ERROR_BAD_JOB_NAME, NULL,
                            "'[%.200s]' has the index 0, and LSF's go from 1 up", array);

    if (name)
        spec->name = name;
    if (array) {
        spec->array = array;
        spec->array_limit = limit;
    }
    return 0;
}

static int value_slots(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct shape *shape = target;
    char *most = pool_text(pool, text);
    shape->max_slots = 0;
    if (parse_integer(strsep(&most, ","), 1, MAX_SLOTS, &shape->slots, err) < 0)
        return -1;
    return most ? parse_integer(most, shape->slots, MAX_SLOTS, &shape->max_slots, err) : 0;
}

static int value_each(void *target, const char *text, struct pool *pool, struct error *err)
{
    int choice = parse_choice(text, each_names, err);
    *(enum each *)target = choice < 0 ? EACH_NOT : (enum each)choice;
    return choice < 0 ? -1 : 0;
}

static int value_priority(void *target, const char *text, struct pool *pool, struct error *err)
{
    int64_t priority = 0;
    int result = value_positive(&priority, text, pool, err);
    *(int32_t *)target = (int32_t)priority;
    return result;
}

static int value_hosts(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct words hosts = { 0 };
    if (value_hostlist(&hosts, text, pool, err) < 0)
        return -1;
    return value_text(target, hosts.count ? text : "", pool, err);
}

static int value_dependency(void *target, const char *text, struct pool *pool, struct error *err)
{
    return dependency_parse(text, pool, err) ? value_text(target, text, pool, err) : -1;
}

static int value_resources(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct job_draft *draft = target;
    if (requirement_parse(&(struct requirement){ 0 }, text, pool, err) < 0)
        return classify_rest(err, ERROR_BAD_REQUIREMENT);
    draft->lsf_requirements = draft->in_lsf_units;
    return value_repeated(&draft->requirements, text, pool, err);
}

static int add_unit_request(struct job_draft *draft, const char *type, const char *most,
                            struct pool *pool, struct error *err)
{
    if (value_name(&type, type, pool, err) < 0 ||
        (most && parse_integer(most, 1, MAX_HOSTS, &(int64_t){ 0 }, err) < 0))
        return -1;

    const char *text = pool_printf(pool, "cu[type=%s:pref=bestfit%s%s]", type,
                                   most ? ":maxcus=" : "", most ? most : "");
    if (requirement_parse(&(struct requirement){ 0 }, text, pool, err) < 0)
        return -1;
    return value_repeated(&draft->added_requirements, text, pool, err);
}

static int value_within(void *draft, const char *text, struct pool *pool, struct error *err)
{
    return add_unit_request(draft, text, "1", pool, err);
}

static int value_near(void *draft, const char *text, struct pool *pool, struct error *err)
{
    return add_unit_request(draft, text, NULL, pool, err);
}

static int value_switches(void *draft, const char *text, struct pool *pool, struct error *err)
{
    return add_unit_request(draft, "switch", text, pool, err);
}

static int value_gpu_count(void *target, const char *text, struct pool *pool, struct error *err)
{
    int64_t count = 0;
    if (parse_integer(text, 0, MAX_HOST_GPUS, &count, err) < 0)
        return -1;
    *(const char **)target = pool_printf(pool, "num=%d:j_exclusive=yes", (int)count);
    return 0;
}

static int value_environment(void *target, const char *text, struct pool *pool, struct error *err)
{
    const struct words one = { .items = &text, .count = 1 };
    if (environment_select(&(struct words){ 0 }, &(struct words){ 0 }, &one, pool, err) < 0)
        return -1;
    return value_repeated(target, text, pool, err);
}

static int value_codes(void *target, const char *text, struct pool *pool, struct error *err)
{
    if (value_exit_codes(&(struct exit_codes){ 0 }, text, pool, err) < 0)
        return -1;
    return value_text(target, text, pool, err);
}

static int value_moment(void *target, const char *text, struct pool *pool, struct error *err)
{
    if (parse_moment(text, 0, &(int64_t){ 0 }, err) < 0)
        return -1;
    return value_text(target, text, pool, err);
}

static int value_job_group(void *target, const char *text, struct pool *pool, struct error *err)
{
    if (job_group_check(text, err) < 0)
        return -1;
    return value_text(target, text, pool, err);
}

static int value_output(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct spec *spec = target;
    spec->overwrite_output = false;
    return value_text(&spec->output, text, pool, err);
}

static int value_new_output(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct spec *spec = target;
    spec->overwrite_output = true;
    return value_text(&spec->output, text, pool, err);
}

static int value_error(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct spec *spec = target;
    spec->overwrite_error = false;
    return value_text(&spec->error, text, pool, err);
}

static int value_new_error(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct spec *spec = target;
    spec->overwrite_error = true;
    return value_text(&spec->error, text, pool, err);
}

static int value_rerun(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct spec *spec = target;
    spec->rerunnable = true;
    spec->not_rerunnable = false;
    return 0;
}

static int value_address(void *target, const char *text, struct pool *pool, struct error *err)
{
    return mail_address_check(text, err) < 0 ? -1 : value_text(target, text, pool, err);
}

static int value_shell(void *target, const char *text, struct pool *pool, struct error *err)
{
    if (*text != '/')
        return error_set(err, "'%.200s' is not a path such as /bin/bash", text);
    return value_text(target, text, pool, err);
}

static int value_nodes(void *target, const char *text, struct pool *pool, struct error *err)
{
    return parse_integer(text, 1, MAX_HOSTS, target, err);
}

int value_by_pipes(void *target, const char *text, struct pool *pool, struct error *err)
{
    *(enum interaction *)target = BY_PIPES;
    return 0;
}

int value_by_terminal(void *target, const char *text, struct pool *pool, struct error *err)
{
    *(enum interaction *)target = BY_TERMINAL;
    return 0;
}

int value_by_shell(void *target, const char *text, struct pool *pool, struct error *err)
{
    *(enum interaction *)target = BY_SHELL_TERMINAL;
    return 0;
}

const struct option_def job_options[] = {
    { "-q", "--queue", "NAME", value_text, SHAPE(queue),
      "the queue; of several, the first that takes it" },
    { "-J", "--name", "NAME", value_job_name, WHOLE_DRAFT,
      "its name; NAME[1-100:2]%10 makes an array", "name array_limit" },
    { "-n", "--slots", "MIN[,MAX]", value_slots, DRAFT(spec.shape), "how many slots it takes",
      "slots max_slots" },
    { "-M", "--memory", "SIZE", value_memory_limit, WHOLE_DRAFT,
      "memory to reserve on each host, and its limit", "memory" },
    { "-W", "--run-limit", "TIME", value_run_limit, WHOLE_DRAFT,
      "end it after [HOURS:]MINUTES, or 90s, 2h", "run_limit" },
    { "-We", "--estimate", "TIME", value_estimate, WHOLE_DRAFT,
      "how long it should take; ends nothing", "estimate" },
    { "-c", "--cpu-limit", "TIME", value_cpu_limit, WHOLE_DRAFT, "end it after this much CPU time",
      "cpu_limit" },
    { "-m", "--hosts", "LIST", value_hosts, SHAPE(hosts),
      "the hosts or host groups that it may use" },
    { "-R", "--resources", "STRING", value_resources, WHOLE_DRAFT,
      "select[] order[] rusage[] span[] same[] cu[]", "resources" },
    { NULL, "--within", "TYPE", value_within, WHOLE_DRAFT,
      "wait to fit in one switch, block, rack or zone", "resources" },
    { NULL, "--near", "TYPE", value_near, WHOLE_DRAFT, "prefer the fewest and closest of those",
      "resources" },
    { NULL, "--switches", "N", value_switches, WHOLE_DRAFT, "wait to fit on at most N switches",
      "resources" },
    { NULL, "--cores", "N", value_positive, SHAPE(cores), "bind each slot to N cores of its own" },
    { NULL, "--local-memory", NULL, value_on, SHAPE(local_memory),
      "use only the memory that is next to its cores" },
    { NULL, "--gpus", "N", value_gpu_count, SHAPE(gpu), "GPUs of its own on each host" },
    { "-gpu", "--gpu-request", "STRING", value_gpu_request, SHAPE(gpu),
      "GPUs, as in num=2:gmodel=A100:glink=yes" },
    { "-x", "--exclusive", NULL, value_on, SHAPE(exclusive), "share its hosts with no other job" },
    { "-w", "--dependency", "CONDITION", value_dependency, SPEC(dependency),
      "wait for, say, 'done(12) && ended(prep)'" },
    { "-ti", "--end-orphan", NULL, value_on, SPEC(end_if_orphaned),
      "end it if that condition can never hold" },
    { "-b", "--begin", "WHEN", value_moment, DRAFT(begin),
      "start no sooner than [YYYY-MM-DD] HH:MM, or +2h", "begin" },
    { "-t", "--deadline", "WHEN", value_moment, DRAFT(deadline), "end it then, started or not",
      "deadline" },
    { "-o", "--output", "FILE", value_output, DRAFT(spec),
      "append its output here; %J is its id, %I its index", "output overwrite_output" },
    { "-oo", "--overwrite-output", "FILE", value_new_output, DRAFT(spec),
      "the same, replacing the file", "output overwrite_output" },
    { "-e", "--error", "FILE", value_error, DRAFT(spec),
      "append its errors here, not to the output", "error overwrite_error" },
    { "-eo", "--overwrite-error", "FILE", value_new_error, DRAFT(spec),
      "the same, replacing the file", "error overwrite_error" },
    { "-i", "--input", "FILE", value_text, SPEC(input), "its standard input" },
    { "-cwd", "--cwd", "DIR", value_text, SPEC(cwd), "the directory that it runs in" },
    { "-outdir", "--output-dir", "DIR", value_text, SPEC(output_directory),
      "make this directory, and put its output files there" },
    { "-sp", "--priority", "N", value_priority, SHAPE(priority),
      "its priority within the queue, 1 to 100" },
    { NULL, "--priority-class", "NAME", value_name, SHAPE(priority_class),
      "add this class's value to its priority" },
    { "-G", "--group", "NAME", value_text, SHAPE(group), "the fairshare group to charge" },
    { "-P", "--project", "NAME", value_text, SHAPE(project), "the project to charge" },
    { NULL, "--namespace", "NAME", value_name, SHAPE(namespace), "the namespace to charge" },
    { "-g", "--job-group", "PATH", value_job_group, SHAPE(job_group),
      "the job group, such as /study/run1" },
    { "-app", "--application", "NAME", value_name, SHAPE(application), "the application profile" },
    { "-sla", "--service-class", "NAME", value_name, SHAPE(service_class), "the service class" },
    { "-U", "--reservation", "NAME", value_name, SHAPE(reservation),
      "run within this advance reservation" },
    { "-r", "--rerunnable", NULL, value_rerun, DRAFT(spec), "run it again if its host fails",
      "rerunnable not_rerunnable" },
    { "-rn", "--not-rerunnable", NULL, value_on, SPEC(not_rerunnable),
      "never do that, whatever the queue says" },
    { "-Q", "--requeue-on", "CODES", value_codes, SPEC(requeue_codes),
      "run it again if it exits with one of these" },
    { "-wa", "--warning-signal", "SIGNAL", value_scoped_signal, SPEC(warning_signal),
      "send this before its time is up" },
    { "-wt", "--warning-time", "TIME", value_minutes, SPEC(warning_time), "that long before" },
    { "-Jd", "--description", "TEXT", value_text, SPEC(description),
      "a description, for listings" },
    { "-Lp", "--license-project", "NAME", value_text, SPEC(license_project),
      "a label for listings and hooks; it limits nothing" },
    { "-C", "--core-limit", "SIZE", value_core_limit, WHOLE_DRAFT, "the largest core file",
      "core_limit" },
    { "-D", "--data-limit", "SIZE", value_data_limit, WHOLE_DRAFT,
      "each process's largest data segment", "data_limit" },
    { "-F", "--file-limit", "SIZE", value_file_limit, WHOLE_DRAFT,
      "the largest file that it may write", "file_limit" },
    { "-S", "--stack-limit", "SIZE", value_stack_limit, WHOLE_DRAFT, "each process's largest stack",
      "stack_limit" },
    { "-v", "--swap-limit", "SIZE", value_swap_limit, WHOLE_DRAFT,
      "end it past this much virtual memory in all", "swap_limit" },
    { "-p", "--process-limit", "N", value_positive, SPEC(ceilings.processes),
      "end it past this many processes" },
    { "-T", "--thread-limit", "N", value_positive, SPEC(ceilings.threads),
      "end it past this many threads" },
    { "-B", "--mail-begin", NULL, value_on, SPEC(mail_begin), "send mail when it starts" },
    { "-N", "--mail-end", NULL, value_on, SPEC(mail_end), "mail its report when it ends",
      "mail_end mail_failure" },
    { "-Ne", "--mail-failure", NULL, value_on, SPEC(mail_failure), "the same, only if it fails",
      "mail_failure mail_end" },
    { "-u", "--mail-user", "ADDRESS", value_address, SPEC(mail_user),
      "where mail goes; to you by default" },
    { NULL, "--report", NULL, value_on, SPEC(report),
      "end its output with LSF's job report, as bsub does" },
    { 0 },
};

const struct option_def payload_options[] = {
    { "-env", "--env", "LIST", value_environment, DRAFT(environment),
      "all (the default), none, NAME, ~NAME, NAME=VALUE",
      "env own_variable inherits_all named_variable" },
    { "-E", "--pre-exec", "COMMAND", value_text, DRAFT(payload.pre_exec),
      "run this first; if it fails, try the job later" },
    { "-Ep", "--post-exec", "COMMAND", value_text, DRAFT(payload.post_exec),
      "run this after the job" },
    { 0 },
};

const struct option_def launch_options[] = {
    { NULL, "--stage", "'LOCAL > REMOTE'", value_stage_rule, DRAFT(payload.stage),
      "copy a file in; out with <, or << to append; both with ><" },
    { NULL, "--image", "IMAGE", value_image, SPEC(image), "run it in this container image" },
    { NULL, "--task-per", "slot|host", value_each, SPEC(each),
      "run the command once for each, and not just once" },
    { "-ar", "--resizable", NULL, value_on, SHAPE(resizable),
      "start with the least of -n MIN,MAX; grow and shrink" },
    { "-rnc", "--resize-command", "COMMAND", value_text, DRAFT(payload.resize_command),
      "run this whenever it has grown or shrunk" },
    { "-nnodes", "--nodes", "N", value_nodes, DRAFT(nodes), "take this many whole hosts" },
    { "-L", "--login-shell", "PATH", value_shell, DRAFT(payload.login_shell),
      "take its environment from this login shell" },
    { "-a", "--esub", "'NAME...'", value_esub_calls, DRAFT(hooks),
      "pass it through the site's hooks of these names" },
    { "-H", "--hold", NULL, value_on, SPEC(hold), "hold it until `weir release`" },
    { "-I", "--interactive", NULL, value_by_pipes, SPEC(interaction),
      "connect it to this command's streams, and exit as it does" },
    { "-Ip", "--pty", NULL, value_by_terminal, SPEC(interaction), "the same, on a terminal" },
    { "-Is", "--shell-pty", NULL, value_by_shell, SPEC(interaction), "the same, for a shell" },
    { "-K", "--wait", NULL, value_on, DRAFT(wait), "wait for its end, and exit as it does" },
    { NULL, "--key", "TEXT", value_text, SPEC(key),
      "a retry with the same key makes no second job" },
    { 0 },
};

static int value_retries(void *target, const char *text, struct pool *pool, struct error *err)
{
    enum { MOST_RETRIES = 1000 };
    int64_t retries = 0;
    if (parse_integer(text, 0, MOST_RETRIES, &retries, err) < 0)
        return -1;
    *(int64_t *)target = retries + 1;
    return 0;
}

static int value_growth(void *target, const char *text, struct pool *pool, struct error *err)
{
    double factor = 0;
    if (value_factor(&factor, text, pool, err) < 0 || factor < 1.01 || factor > 100)
        return error_set(err, "'%.80s' is not a factor between 1.01 and 100", text);
    *(int64_t *)target = (int64_t)(factor * 100 + 0.5);
    return 0;
}

static int value_lines(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct item_list *list = target;
    list->has_rows = false;
    return value_text(&list->path, text, pool, err);
}

static int value_rows(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct item_list *list = target;
    list->has_rows = true;
    return value_text(&list->path, text, pool, err);
}

static int value_spread(void *target, const char *text, struct pool *pool, struct error *err)
{
    struct shape *shape = target;
    char *rest = pool_text(pool, text);
    int64_t least = 0;
    if (parse_integer(strsep(&rest, ","), 1, MAX_HOSTS, &least, err) < 0)
        return -1;

    int64_t most = least;
    if (rest && parse_integer(rest, least, MAX_HOSTS, &most, err) < 0)
        return -1;
    shape->least_hosts = (int32_t)least;
    shape->most_hosts = (int32_t)most;
    return 0;
}

const struct option_def own_job_options[] = {
    { NULL, "--spread", "MIN[,MAX]", value_spread, DRAFT(spec.shape),
      "put its slots on this many hosts", "least_hosts most_hosts" },
    { NULL, "--slot-memory", "SIZE", value_memory, SHAPE(slot_memory),
      "as --memory, but for each slot on the host" },
    { NULL, "--limit", "N", value_positive, DRAFT(limit), "run at most N of its array at once",
      "array_limit" },
    { NULL, "--retries", "N", value_retries, SPEC(retry.max_failures_each),
      "if it fails, try again up to N times, ever later" },
    { NULL, "--grow", "FACTOR", value_growth, SPEC(retry.growth_percent),
      "for each of those, multiply the limit that ended it" },
    { 0 },
};

const struct option_def own_launch_options[] = {
    { NULL, "--each", "FILE", value_lines, DRAFT(list),
      "run it for each line of this file, or -, with that for {}" },
    { NULL, "--each-row", "FILE", value_rows, DRAFT(list),
      "for each row of a CSV or TSV file, with {COLUMN}" },
    { NULL, "--singleton", NULL, value_on, SPEC(is_singleton),
      "wait for the end of your earlier jobs of its name" },
    { NULL, "--notify", "COMMAND", value_text, DRAFT(payload.notify_command),
      "run this when all of it has ended, with the outcome as JSON" },
    { 0 },
};

const struct option_def bsub_stage_option[] = {
    { "-f", NULL, "'LOCAL > REMOTE'", value_stage_rule, DRAFT(payload.stage), "as --stage" },
    { 0 },
};
