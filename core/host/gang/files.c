#include "core/host/gang/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/host/gang/rank_starter.h"
#include "core/host/gang/runner.h"
#include "core/host/gang/variables.h"

static struct words own_environment(void)
{
    struct words words = { .items = (const char **)environ };
    while (environ[words.count])
        words.count++;
    return words;
}

static int set_variables(struct runner *runner, struct error *err)
{
    const struct runner_plan *plan = &runner->plan;
    const struct member *head = runner->roster.members.items;
    struct pool *pool = &runner->pool;
    struct words words = { 0 };
    const struct variables variables = { .words = &words, .pool = pool };
    const struct words submitted = own_environment();
    const struct mpi_paths paths = {
        .blaunch = path_join(pool, plan->tools, "blaunch"),
        .hydra_hosts = path_join(pool, plan->folder, "hydra-hosts"),
        .open_mpi_hosts = path_join(pool, plan->folder, "openmpi-hosts"),
    };

    if (plan->has_steps) {
        variables_for_mpi_by_srun(variables, &submitted);
    } else {
        variables_for_mpi(variables, &paths, &submitted);
        variables_for_rendezvous(variables, head->address, head->rendezvous);
    }
    if (plan->prefix.count)
        variables_for_mpi_in_image(variables, &submitted);
    if (roster_has_gpus(&runner->roster)) {
        const char *rank_starter = rank_starter_path(plan->link, pool);
        if (rank_starter_make(rank_starter, err) < 0)
            return -1;
        variables_for_mpi_gpus(variables, rank_starter, &submitted);
    }

    if (tasks_are_mpi_job(plan->style))
        variables_for_mpi_job(variables, plan, &runner->roster);
    variable_set(variables, GANG_FOLDER_VARIABLE, plan->folder);
    variable_set(variables, "LSB_DJOB_HOSTFILE", path_join(pool, plan->folder, "hosts"));
    variable_set(variables, "LSB_DJOB_RANKFILE", path_join(pool, plan->folder, "hosts"));
    variables_list(variables, NULL);
    for (size_t i = 0; i < words.count; i++) {
        char *value = pool_text(pool, words.items[i]);
        const char *name = strsep(&value, "=");
        if (setenv(name, value, 1) < 0)
            return error_sys(err, "cannot set %s", name);
    }
    return 0;
}

/* Another share on this host may have made it already. Nobody else can guess its name. */
static int make_link(const struct runner *runner, struct error *err)
{
    const struct runner_plan *plan = &runner->plan;
    if (plan->self.spare || roster_has_one_directory(&runner->roster) ||
        symlink(plan->self.directory, plan->link) == 0 || errno == EEXIST)
        return 0;
    return error_sys(err, "cannot make %s", plan->link);
}

static const char *line_for_each_slot(const struct roster *roster, struct pool *pool)
{
    struct buf text = { 0 };
    for (size_t i = 0; i < roster->members.count; i++)
        for (int64_t slot = 0; slot < roster->members.items[i].offered; slot++)
            buf_printf(&text, "%s\n", roster->members.items[i].host);
    return pool_take(pool, &text);
}

/* As Horovod's --host-discovery-script wants it. */
static const char *discovery_script(const struct roster *roster, struct pool *pool)
{
    return pool_printf(pool, "#!/bin/sh\ncat <<'END'\n%sEND\n", mpi_host_file(roster, false, pool));
}

static const char *card_text(const struct runner *runner, const struct words *members,
                             struct pool *pool)
{
    const struct runner_plan *plan = &runner->plan;
    const struct gang_contact card = {
        .secret = plan->secret,
        .task = plan->self.task,
        .shared = plan->link,
        .home = plan->home,
        .interval = plan->interval,
        .timeout = plan->timeout,
        .members = *members,
        .environment = own_environment(),
    };
    struct buf text = { 0 };
    record_write(&text, "gang", gang_contact_fields, &card);
    return pool_take(pool, &text);
}

enum gang_file { ROSTER, HOSTS, HYDRA_HOSTS, OPEN_MPI_HOSTS, DISCOVERY_SCRIPT, GANG_FILES };

static const char *const file_names[GANG_FILES] = {
    [ROSTER] = "roster",
    [HOSTS] = "hosts",
    [HYDRA_HOSTS] = "hydra-hosts",
    [OPEN_MPI_HOSTS] = "openmpi-hosts",
    [DISCOVERY_SCRIPT] = "discover_hosts.sh",
};

int runner_write_files(struct runner *runner, struct error *err)
{
    struct pool *pool = &runner->roster_pool;
    const struct roster *roster = &runner->roster;
    const char *const texts[GANG_FILES] = {
        [ROSTER] = card_text(runner, &runner->members, pool),
        [HOSTS] = line_for_each_slot(roster, pool),
        [HYDRA_HOSTS] = mpi_host_file(roster, false, pool),
        [OPEN_MPI_HOSTS] = mpi_host_file(roster, true, pool),
        [DISCOVERY_SCRIPT] = discovery_script(roster, pool),
    };
    int result = 0;

    for (size_t i = 0; !result && i < GANG_FILES; i++) {
        struct buf content = { 0 };
        buf_add_text(&content, texts[i]);
        result = file_replace(AT_FDCWD, path_join(pool, runner->plan.folder, file_names[i]),
                              &content, i == DISCOVERY_SCRIPT ? 0700 : 0600, UNSYNCED, err);
        buf_free(&content);
    }
    return result;
}

bool runner_files_exist(const char *folder, struct pool *pool)
{
    for (size_t i = 0; i < GANG_FILES; i++)
        if (access(path_join(pool, folder, file_names[i]), F_OK) < 0)
            return false;
    return true;
}

int runner_take_roster(struct runner *runner, const struct words *members, struct error *err)
{
    bool first = !runner->news.whole;
    pool_free(&runner->roster_pool);
    runner->members = (struct words){ 0 };
    for (size_t i = 0; i < members->count; i++)
        words_add(&runner->members, &runner->roster_pool,
                  pool_text(&runner->roster_pool, members->items[i]));

    if (roster_read(&runner->roster, members, &runner->roster_pool, err) < 0 ||
        (first && (set_variables(runner, err) < 0 || make_link(runner, err) < 0)) ||
        runner_write_files(runner, err) < 0)
        return -1;
    runner->news.whole = true;
    runner_tell_supervisor(runner);
    return 0;
}
