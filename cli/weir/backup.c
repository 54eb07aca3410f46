/* backup create, verify and restore. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/weir/progress_bar.h"
#include "spool/client/admin/backups.h"
#include "spool/dispatch/handover/restoration.h"

struct settings {
    int64_t keep;
    bool force;
};

static bool is_stream(const char *name)
{
    return !strcmp(name, "-");
}

static bool is_folder(const char *name)
{
    struct stat info;
    return !is_stream(name) &&
           (name[strlen(name) - 1] == '/' || (stat(name, &info) == 0 && S_ISDIR(info.st_mode)));
}

static bool names_one(const struct words *operands)
{
    return operands->count == 1 && *operands->items[0];
}

static int write_backup(struct session *session, const char *name, int64_t keep)
{
    struct cluster *cluster = &session->cluster;
    const bool is_dated = is_folder(name);
    const char *path = is_dated ? backups_name_next(cluster, name) : name;
    if (!path)
        return -1;

    struct progress bar = progress_begin("Backing up");
    const struct backup_progress progress = { .show = progress_show, .context = &bar };
    const int result = is_stream(name) ? backups_write_stream(cluster, STDOUT_FILENO, progress)
                                       : backups_write_file(cluster, path, progress);
    progress_end(&bar);
    if (result < 0)
        return error_prefix(&session->err, "cannot back up to %s",
                            is_stream(name) ? "standard output" : path);

    if (!is_stream(name))
        session_say(session, "%s", path);
    return is_dated ? backups_prune(cluster, path, keep) : 0;
}

static int create(struct session *session, void *data, const struct words *operands)
{
    const struct settings *settings = data;
    if (!names_one(operands))
        return usage_error(session, "name one file or directory, or - for standard output");
    const char *name = operands->items[0];
    if (settings->keep && !is_folder(name))
        return usage_error(session, "--keep needs a directory; end a new one's name with /");
    if (is_stream(name) && isatty(STDOUT_FILENO))
        return usage_error(session, "standard output is a terminal; name a file");

    if (cluster_open_existing(&session->cluster, NULL) < 0)
        return -1;
    return write_backup(session, name, settings->keep);
}

static int check(struct session *session, struct backup_reader *reader, const char *name)
{
    if (backup_read(reader, -1, &session->err) < 0)
        return -1;
    const struct backup_about *about = &reader->about;
    session_say(session, "%s is whole: %s's %s spool %s:%s as of %s; %zu files, %s.", name,
                about->account, about->shared ? "shared" : "personal", about->host, about->path,
                label_time(about->made).text, reader->files.count,
                label_memory(reader->tar.bytes).text);
    return 0;
}

static const char AFTER_RESTORE[] =
    "It is paused, and touches no host. Unless this is a drill, stop the old spool's passes and\n"
    "run `weir admin resume`. Jobs start once each host has answered or been waived.\n"
    "What cannot be known:\n"
    "- Jobs submitted since the backup are lost, but for those that still run.\n"
    "- Cancellations and other changes since the backup are lost.\n"
    "- A job that has run since the backup runs again if its host is waived, has been added\n"
    "  since, or has lost its records.\n";

static int restore(struct session *session, struct backup_reader *reader, bool force)
{
    struct transcript transcript = { .pool = &session->pool };
    if (restoration_run(&session->cluster, reader, force, &transcript) < 0)
        return -1;

    session_say_all(session, &transcript);
    buf_add_text(&session->out, AFTER_RESTORE);
    return 0;
}

enum { VERIFY, RESTORE };

static int read_backup(struct session *session, void *data, const struct words *operands)
{
    const struct settings *settings = data;
    if (!names_one(operands))
        return usage_error(session, "name one file, or - for standard input");
    const char *name = operands->items[0];
    if (is_stream(name) && isatty(STDIN_FILENO))
        return usage_error(session, "standard input is a terminal; name a file");
    if (is_folder(name))
        return usage_error(session, "%s is a directory; name one of the backups in it", name);

    int fd = is_stream(name) ? STDIN_FILENO : backups_open_file(&session->cluster, name);
    if (fd < 0)
        return -1;

    if (is_stream(name))
        name = "standard input";
    bool restoring = session->command->variant == RESTORE;
    struct progress bar = progress_begin(restoring ? "Restoring" : "Verifying");
    struct backup_reader reader = { .progress = { progress_show, &bar } };
    int result = backup_open(&reader, fd, &session->err);
    if (!result)
        result =
            restoring ? restore(session, &reader, settings->force) : check(session, &reader, name);

    progress_end(&bar);
    backup_close(&reader);
    file_close(&fd);
    if (result < 0)
        return error_prefix(&session->err, "cannot %s %s", restoring ? "restore" : "trust", name);
    return 0;
}

static const struct option_def create_options[] = {
    { NULL, "--keep", "N", value_positive, offsetof(struct settings, keep),
      "in DIR, remove all but the newest N backups of this spool" },
    { 0 },
};

static const struct command create_command = {
    .name = "create",
    .operands = "FILE|DIR|-",
    .summary = "Write the whole cluster to a .tar.gz, while it runs.",
    .details = "In a directory it makes a file named by the date. It prints the file's name.\n"
               "A backup holds every job's script and environment, so only its owner can read it.",
    .example = "weir backup create --keep 14 /srv/backups/",
    .run = create,
    .options = { create_options },
    .settings_size = sizeof(struct settings),
};

static const struct command verify_command = {
    .name = "verify",
    .operands = "FILE|-",
    .summary = "Check every file of a backup against its manifest.",
    .example = "weir backup verify cluster.tar.gz",
    .run = read_backup,
    .settings_size = sizeof(struct settings),
    .variant = VERIFY,
};

static const struct option_def restore_options[] = {
    { NULL, "--force", NULL, value_on, offsetof(struct settings, force),
      "set aside the spool that is there, as SPOOL.replaced-N" },
    { 0 },
};

static const struct command restore_command = {
    .name = "restore",
    .operands = "FILE|-",
    .summary = "Make a spool from a backup.",
    .details =
        "It goes where $WEIR_SPOOL says, or in the usual place, which must be new or empty.\n"
        "It is paused, and touches no host until `weir admin resume`.",
    .example = "WEIR_SPOOL=/tmp/drill weir backup restore cluster.tar.gz",
    .run = read_backup,
    .options = { restore_options },
    .settings_size = sizeof(struct settings),
    .variant = RESTORE,
};

const struct command backup_command = {
    .name = "backup",
    .summary = "Back up the cluster, check a backup, or restore one.",
    .example = "weir backup create cluster.tar.gz",
    .subcommands =
        (const struct command *const[]){ &create_command, &verify_command, &restore_command, NULL },
};
