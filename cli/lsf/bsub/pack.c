#include <inttypes.h>
#include <string.h>

#include "cli/command.h"
#include "cli/lsf/bsub/bsub.h"
#include "core/base/files/user_file.h"
#include "spool/client/passes/kick.h"

struct pack {
    const struct job_draft *origin;
    int64_t lines, jobs, errors;
};

static int submit_line(struct session *session, const char *line, const char *place,
                       struct pack *pack)
{
    struct bsub_job job = { 0 };
    struct words args = { 0 };
    int64_t id = 0;
    int result = words_split_quoted(&args, &session->pool, line, &session->err);
    if (!result && !args.count)
        return 0;

    pack->lines++;
    session_hold_warnings(session);
    if (result < 0 || bsub_read_packed(session, &job, &args) < 0 ||
        bsub_send(session, pack->origin, &job, &id) < 0) {
        bsub_refuse(session, &job, place);
        pack->errors++;
    }

    pack->jobs += id != 0;
    result = session_flush(session);
    session_release_warnings(session);
    return result;
}

static int submit_lines(struct session *session, const char *path, char *rest, struct pack *pack)
{
    const char *skip = getenv("LSB_PACK_SKIP_ERROR");
    bool goes_on = skip && !strcasecmp(skip, "y");
    size_t number = 0;
    for (const char *line = NULL; (goes_on || !pack->errors) && (line = text_next_line(&rest));)
        if (submit_line(session, line, pool_printf(&session->pool, "%s:%zu: ", path, ++number),
                        pack) < 0)
            return -1;
    return 0;
}

int bsub_pack(struct session *session, const struct job_draft *origin, const char *path)
{
    struct pack pack = { origin };
    char *lines = user_file_text(path, MAX_SCRIPT_BYTES, &session->pool, &session->err);
    int result = lines ? submit_lines(session, path, lines, &pack) : -1;
    if (pack.jobs)
        warn_if_no_pass(&session->cluster);
    if (result < 0)
        return -1;
    complain_bare("%" PRId64 " lines parsed, %" PRId64 " jobs submitted, %" PRId64 " errors found.",
                  pack.lines, pack.jobs, pack.errors);
    return pack.errors || !pack.lines ? EXIT_LSF_FAILURE : 0;
}
