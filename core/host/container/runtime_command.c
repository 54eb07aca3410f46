/* The command line of each runtime. Variables travel by name, so no value shows in it. */
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/base/text/value.h"
#include "core/host/confine/gpu_variables.h"
#include "core/host/container/runtime.h"
#include "core/host/gang/rank_starter.h"
#include "core/host/gang/variables.h"
#include "core/model/job/image.h"

/* These name files that have been made for the job. */
#define FILE_VARIABLES                                                                             \
    "LSB_JOBFILENAME LSB_DJOB_HOSTFILE LSB_AFFINITY_HOSTFILE _CONDOR_SCRATCH_DIR _CONDOR_JOB_AD "  \
    "_CONDOR_MACHINE_AD " SCRATCH_VARIABLE " " GANG_FOLDER_VARIABLE " " RANK_STARTER_VARIABLE      \
    " " MPI_FILE_VARIABLES

enum { PODMANS_MOST_PROCESSES = 32768 }; /* it lowers its own hard limit to this */

struct builder {
    const struct containment *containment;
    const char *directory;
    struct words line;
    struct pool *pool;
};

static void add(struct builder *builder, const char *word)
{
    words_add(&builder->line, builder->pool, word);
}

static void add_all(struct builder *builder, const char *words)
{
    words_split(&builder->line, builder->pool, words, " ");
}

/* Both runtimes read the option as one line of CSV. */
static void add_mount(struct builder *builder, struct mount mount)
{
    struct pool *pool = builder->pool;
    add(builder, pool_printf(pool, "--mount=type=bind,\"source=%s\",\"destination=%s\"",
                             text_replace(mount.source, "\"", "\"\"", pool),
                             text_replace(mount.destination, "\"", "\"\"", pool)));
}

/* Adds a path that the container is to have in the same place, unless it has that already. */
static void share_path(struct mounts *mounts, const char *path, struct pool *pool)
{
    if (!path || *path != '/' || !path[1] || access(path, F_OK) < 0)
        return;
    for (size_t i = 0; i < mounts->count; i++) {
        const char *rest = text_after(path, mounts->items[i].destination);
        if (rest && (!*rest || *rest == '/'))
            return;
    }
    pool_push(pool, mounts, (struct mount){ .source = path, .destination = path });
}

static void add_mounts(struct builder *builder)
{
    struct pool *pool = builder->pool;
    struct mounts mounts = { 0 };
    struct words names = { 0 };
    words_split(&names, pool, FILE_VARIABLES, " ");
    share_path(&mounts, builder->directory, pool);
    for (size_t i = 0; i < names.count; i++)
        share_path(&mounts, getenv(names.items[i]), pool);
    if (builder->containment->tools)
        runtime_support_tools(builder->containment, &mounts, pool);

    for (size_t i = 0; i < mounts.count; i++)
        add_mount(builder, mounts.items[i]);
}

static const char *working_directory(const struct builder *builder)
{
    const char *named = builder->containment->terms.directory;
    return named ? named : builder->directory;
}

/* A name such as ubuntu:22.04 is a registry's, as it is to Podman and Kubernetes. */
static const char *apptainer_image(const char *image, struct pool *pool)
{
    bool complete = strchr("/.", *image) || strstr(image, "://") || text_matches("*.sif", image) ||
                    text_lists("docker-archive docker-daemon oci oci-archive",
                               pool_copy(pool, image, strcspn(image, ":"))) ||
                    access(image, F_OK) == 0;
    return complete ? image : pool_printf(pool, "docker://%s", image);
}

static void for_apptainer(struct builder *builder)
{
    const struct runtime_terms *terms = &builder->containment->terms;
    add(builder, "--silent");
    add(builder, builder->containment->entrypoint ? "run" : "exec");
    add(builder, "--no-eval");
    add(builder, pool_printf(builder->pool, "--pwd=%s", working_directory(builder)));
    add_mounts(builder);
    if (words_have(&builder->containment->own_variables, "HOME"))
        add_mount(builder,
                  runtime_support_script(builder->containment, SCRIPT_HOME, builder->pool));
    if (builder->containment->tools && getenv(GANG_FOLDER_VARIABLE))
        add_mount(builder,
                  runtime_support_script(builder->containment, SCRIPT_GANG, builder->pool));
    if (terms->gpus.count)
        add(builder, builder->containment->amd ? "--rocm" : "--nv");
    words_extend(&builder->line, builder->pool, &terms->options);
    add(builder, apptainer_image(terms->image, builder->pool));
}

/* Only the job's GPUs are in the container, where they are numbered afresh. */
static void add_nvidia_gpus(struct builder *builder)
{
    const struct words *gpus = &builder->containment->terms.gpus;
    struct words visible = { 0 };
    struct buf renumbered = { 0 };
    words_split(&visible, builder->pool, getenv(CUDA_VARIABLE), ",");

    bool by_hosts_numbers = !builder->containment->gpus_renumbered;
    for (size_t i = 0; i < visible.count; i++)
        by_hosts_numbers &= words_have(gpus, visible.items[i]);
    for (size_t i = 0; i < gpus->count; i++) {
        add(builder, pool_printf(builder->pool, "--device=nvidia.com/gpu=%s", gpus->items[i]));
        if (words_have(&visible, gpus->items[i]))
            buf_printf(&renumbered, "%s%zu", renumbered.length ? "," : "", i);
    }

    if (renumbered.length && by_hosts_numbers)
        add(builder, pool_printf(builder->pool, "--env=" CUDA_VARIABLE "=%s", renumbered.data));
    buf_free(&renumbered);
}

/*
 * ROCm finds every GPU that it may open, as on the host, so the job's variables hold as they are.
 */
static void add_podman_gpus(struct builder *builder)
{
    const struct containment *containment = builder->containment;
    if (!containment->amd)
        add_nvidia_gpus(builder);
    else if (containment->terms.gpus.count)
        add_all(builder, "--device=/dev/kfd --device=/dev/dri");
}

/* Podman takes the value of a variable that is only named from its own environment. */
static void add_podman_variables(struct builder *builder)
{
    const struct containment *containment = builder->containment;
    struct pool *pool = builder->pool;
    for (char **variable = environ; *variable; variable++) {
        const char *name = pool_copy(pool, *variable, strcspn(*variable, "="));
        if (*name && !text_lists(PROGRAM_VARIABLES, name) &&
            !words_have(&containment->own_variables, name))
            add(builder, pool_printf(pool, "--env=%s", name));
    }

    if (containment->variables_file)
        add(builder, pool_printf(pool, "--env-file=%s", containment->variables_file));
    if (containment->tools && !words_have(&containment->own_variables, "PATH"))
        add(builder, pool_printf(pool, "--env-merge=PATH=${PATH}:%s", containment->tools));
}

static void add_podman_limit(struct builder *builder, const char *name,
                             __rlimit_resource_t resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        add(builder, pool_printf(builder->pool, "--ulimit=%s=%ju:%ju", name,
                                 (uintmax_t)(limit.rlim_cur < most ? limit.rlim_cur : most),
                                 (uintmax_t)(limit.rlim_max < most ? limit.rlim_max : most)));
}

/* With no cgroups of its own, the container stays in the job's. */
static void for_podman(struct builder *builder)
{
    const struct containment *containment = builder->containment;
    struct pool *pool = builder->pool;
    add_all(builder, "run --rm --quiet --interactive --init --cgroups=disabled --network=host "
                     "--uts=host --log-driver=none --security-opt=label=disable "
                     "--detach-keys= " PODMAN_CGROUP_MANAGER);
    add_all(builder, geteuid() ? "--userns=keep-id --group-add=keep-groups" : "--user=0:0");

    /* MPI needs shared memory, and Podman insists on mounting the host's queues with it. */
    add_all(builder, access("/dev/mqueue", F_OK) == 0 ? "--ipc=host" : "");
    add_all(builder, containment->terminal ? "--tty" : "");
    add_all(builder, containment->entrypoint ? "" : "--entrypoint=");
    add(builder, pool_printf(pool, "--label=weir=%s", containment->mark));
    add(builder, pool_printf(pool, "--umask=%04o", present_umask()));
    add(builder, pool_printf(pool, "--workdir=%s", working_directory(builder)));
    add_podman_limit(builder, "nofile", RLIMIT_NOFILE, INT32_MAX);
    add_podman_limit(builder, "nproc", RLIMIT_NPROC, PODMANS_MOST_PROCESSES);
    add_mounts(builder);
    add_podman_variables(builder);
    add_podman_gpus(builder);
    words_extend(&builder->line, pool, &containment->terms.options);
    add(builder, containment->terms.image);
}

struct words runtime_command(const struct containment *containment, const struct words *argv,
                             const char *directory, struct pool *pool)
{
    struct builder builder = { .containment = containment, .directory = directory, .pool = pool };
    words_extend(&builder.line, pool, &containment->terms.command);
    if (runtime_kind_of(&containment->terms.command) == RUNTIME_PODMAN)
        for_podman(&builder);
    else
        for_apptainer(&builder);
    words_extend(&builder.line, pool, argv);
    return builder.line;
}
