#include "core/host/supervisor/steps/start_failure.h"

#include <errno.h>

#include "core/host/channel/channel.h"
#include "core/host/claims/room.h"

int start_check(const struct start *start, struct error *err)
{
    if (!start->hosts || !start->directory || !start->output)
        return error_set(err, "the start is incomplete");

    /* The limit on the environment is for what was submitted, and weir has since added its own. */
    struct payload payload = start->payload;
    payload.environment.count = 0;
    if (payload_check(&payload, err) < 0)
        return -1;

    struct channel_key key;
    return payload.client_key ? channel_key_parse(&key, payload.client_key, err) : 0;
}

enum cause cause_of_setup_failure(const struct error *err)
{
    if (room_is_lacking(err->code))
        return CAUSE_HOST_DIR;
    switch (err->code) {
    case EADDRINUSE: /* Other jobs have all the ports, so this one is tried again later. */
        return CAUSE_GANG;
    default:
        return CAUSE_BAD_HOST;
    }
}

enum cause cause_of_entry_failure(const struct start *start, const struct error *err)
{
    /* The job's own memory limit is already in force, and may be too small for anything. */
    return err->code == ENOMEM && start->limits.memory ? CAUSE_BAD_COMMAND : CAUSE_BAD_HOST;
}

enum cause cause_of_path_failure(const struct error *err)
{
    return err->code == ESTALE || err->code == ENFILE ? CAUSE_BAD_HOST : CAUSE_BAD_PATH;
}
