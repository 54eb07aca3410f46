#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "core/base/files/file.h"
#include "core/base/files/path.h"
#include "core/base/processes/child.h"
#include "core/base/processes/program_links.h"
#include "core/host/srun/step_variables.h"
#include "spool/client/lsf/lsf_site.h"

struct settings {
    bool for_csh, with_slurm;
};

static const struct option_def options[] = {
    { NULL, "--csh", NULL, value_on, offsetof(struct settings, for_csh),
      "write them for csh and tcsh" },
    { NULL, "--slurm", NULL, value_on, offsetof(struct settings, with_slurm),
      "put sbatch and Slurm's other names first in PATH too" },
    { 0 },
};

/*
 * They never lie beside weir, where they would hide a real Slurm. Each binary has its own folder.
 */
static const char *make_slurm_names(struct session *session)
{
    struct pool *pool = &session->pool;
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    const char *program = own_program(pool);
    if (!cache || *cache != '/')
        cache = path_join(pool, home && *home == '/' ? home : cluster_user(&session->cluster)->home,
                          ".cache");

    const char *folder = pool_printf(pool, "%s/weir/slurm-%08x", cache,
                                     libdeflate_crc32(0, program, strlen(program)));
    if (file_make_path(folder, &session->err) < 0 ||
        program_links_make(folder, slurm_program_names, pool, &session->err) < 0)
        return NULL;
    return folder;
}

static int run(struct session *session, void *data, const struct words *operands)
{
    const struct settings *settings = data;
    const char *folder = settings->with_slurm ? make_slurm_names(session) : NULL;
    if ((settings->with_slurm && !folder) || cluster_open(&session->cluster) < 0)
        return -1;

    /* For anybody else, the owner's passes keep the files current. */
    bool may_write = !geteuid() || geteuid() == session->cluster.spool.facts.owner;
    if (may_write && (spool_act_as_owner(&session->cluster.spool, &session->err) < 0 ||
                      site_publish(&session->cluster, &session->err) < 0))
        complain("warning: %s", session->err.text);

    site_profile(&session->cluster, settings->for_csh ? SHELL_C : SHELL_BOURNE, &session->out);
    if (folder)
        buf_printf(&session->out,
                   settings->for_csh ? "setenv PATH %s\":$PATH\";\n" : "PATH=%s:$PATH;\n",
                   words_quote(&(struct words){ &folder, 1 }, &session->pool));
    return 0;
}

const struct command env_command = {
    .name = "env",
    .summary = "Print shell commands that make this cluster the LSF or Slurm that programs find.",
    .details = "They put bsub and the other names first in PATH, and set WEIR_SPOOL, LSF_ENVDIR\n"
               "and LSF's other directories.",
    .example = "eval \"$(weir env)\"",
    .run = run,
    .options = { options },
    .settings_size = sizeof(struct settings),
};
