#include "core/kube/logs/log_writer.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "core/base/files/file.h"
#include "core/base/processes/process.h"

enum { PROGRESS_FD = 3, LOG_FD = 4 };

struct log_progress log_progress_read(int fd)
{
    struct log_progress progress = { 0 };
    return pread(fd, &progress, sizeof progress, 0) == sizeof progress ? progress
                                                                       : (struct log_progress){ 0 };
}

int log_progress_write(int fd, const struct log_progress *progress, struct error *err)
{
    return file_write_at(fd, progress, sizeof *progress, 0) < 0
               ? error_sys(err, "cannot note how far a log has been copied")
               : 0;
}

static int open_output(const struct output_order *order, int flags, struct error *err)
{
    umask((mode_t)order->umask);
    return file_open_output(order->path, flags, 0666, err);
}

static int empty_output(const void *context, struct error *err)
{
    const struct log_writer *writer = context;
    const int fd = open_output(writer->order, O_TRUNC, err);
    if (fd < 0)
        return -1;
    if (close(fd) < 0)
        return error_sys(err, "cannot write %s", writer->order->path);
    return log_progress_write(PROGRESS_FD, &(struct log_progress){ .is_whole = true }, err);
}

/* A closed file may be compressed. zlib would hold the current one back. */
static ssize_t read_log(gzFile file, char *chunk, unsigned size)
{
    return file ? gzread(file, chunk, size) : read(LOG_FD, chunk, size);
}

static int copy_stream(const struct log_writer *writer, gzFile file, int output, struct error *err)
{
    struct log_progress progress = log_progress_read(PROGRESS_FD);
    struct log_stream stream = log_stream_from(progress.position, writer->form);
    const int64_t read_before = progress.bytes_read;
    struct buf text = { 0 };
    char chunk[2 * LONGEST_HELD_LINE];
    size_t held = 0; /* at the start of the chunk */
    ssize_t count = 1;
    int result = 0;

    while (!result && count > 0) {
        count = read_log(file, chunk + held, (unsigned)(sizeof chunk - held));
        if (count < 0)
            break;

        held += (size_t)count;
        const size_t taken = count ? log_whole_lines(chunk, held) : held;
        buf_clear(&text);
        log_stream_take(&stream, chunk, taken, &text);
        held -= taken;
        memmove(chunk, chunk + taken, held);

        progress.position = stream.passed;
        progress.bytes_read += count;
        progress.longest_stream = max64(progress.longest_stream, progress.bytes_read - read_before);
        progress.is_whole &= !text.length;
        progress.has_gap |= stream.has_skipped;
        result = file_write_all(output, buf_text(&text), text.length) < 0
                     ? error_sys(err, "cannot write %s", writer->order->path)
                     : log_progress_write(PROGRESS_FD, &progress, err);
    }
    buf_free(&text);
    if (result < 0)
        return -1;
    if (count < 0)
        return error_set(err, "the log for %s is damaged", writer->order->path);

    log_stream_end_file(&stream);
    progress.at_end.position = stream.passed;
    progress.at_end.has_gap = progress.has_gap || stream.has_skipped;
    return log_progress_write(PROGRESS_FD, &progress, err);
}

/* The process ends with this function, and so frees what it has opened. */
static int write_log(const void *context, struct error *err)
{
    const struct log_writer *writer = context;
    gzFile file = writer->form == LOG_FILE ? gzdopen(LOG_FD, "r") : NULL;
    if (writer->form == LOG_FILE && !file)
        return error_sys(err, "cannot read a log");

    const int output = open_output(writer->order, O_APPEND, err);
    if (output < 0 || copy_stream(writer, file, output, err) < 0)
        return -1;
    return close(output) < 0 ? error_sys(err, "cannot write %s", writer->order->path) : 0;
}

static int start_as_owner(struct log_writer *writer, process_function *work, int log,
                          struct error *err)
{
    const struct identity owner = identity_recorded(writer->order->uid, writer->order->gids);
    const struct process_plan plan = {
        .fds = (const int[]){ -1, -1, -1, writer->progress, log },
        .fd_count = LOG_FD + 1,
        .user = getuid() == 0 ? &owner : NULL,
        .work = work,
        .context = writer,
    };
    writer->pid = process_fork(&plan, &writer->report, err);
    return writer->pid < 0 ? -1 : 0;
}

int log_writer_start(struct log_writer *writer, struct error *err)
{
    int log[2];
    if (pipe2(log, O_CLOEXEC) < 0)
        return error_sys(err, "cannot start a writer");

    const int result = start_as_owner(writer, write_log, log[0], err);
    file_close(&log[0]);
    if (result < 0)
        file_close(&log[1]);
    writer->input = log[1];
    return result;
}

int log_writer_finish(struct log_writer *writer, struct error *err)
{
    file_close(&writer->input);
    if (waitpid(writer->pid, NULL, 0) < 0)
        return error_sys(err, "cannot wait");

    const struct process_report written = process_take_report(&writer->report);
    if (written.outcome == PROCESS_SILENT)
        return error_set(err, "the process that writes %s was killed", writer->order->path);
    if (written.outcome == PROCESS_SUCCEEDED)
        return 0;
    *err = written.err;
    return -1;
}

int log_writer_empty(const struct output_order *order, int progress, struct error *err)
{
    struct log_writer writer = { .order = order, .progress = progress, .input = -1 };
    return start_as_owner(&writer, empty_output, -1, err) < 0 ? -1
                                                              : log_writer_finish(&writer, err);
}
