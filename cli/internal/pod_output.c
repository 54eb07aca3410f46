#include <unistd.h>

#include "cli/commands.h"
#include "core/base/bounds.h"
#include "core/base/files/file.h"
#include "core/codec/record.h"
#include "core/kube/logs/output.h"

static int run(struct session *session, void *settings, const struct words *operands)
{
    struct buf text = { 0 };
    struct output_order order = { 0 };
    struct error *err = &session->err;
    int result = file_read_fd(STDIN_FILENO, "standard input", MAX_RECORD_BYTES, &text, err);
    struct record_cursor cursor = record_cursor_of(&text);
    if (!result)
        result = record_expect(&cursor, "output", output_order_fields, &order, &session->pool, err);
    if (!result)
        result = order.path && order.positions && order.command.count
                     ? output_copy(&order, err)
                     : error_set(err, "the order is not whole");
    buf_free(&text);
    return result;
}

const struct command pod_output_command = {
    .name = "pod-output",
    .details = "A pass runs this to copy the logs of a job's pods into its output file.",
    .example = "pgrep -af 'weir pod-output'    # the logs that are being copied",
    .run = run,
};
