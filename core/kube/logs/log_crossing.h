/*
 * Finds where a stream that follows a log, with its stamps, passes from one of a kubelet's files
 * into another, given how a stream of that other file opens. Nothing in the stream marks the place,
 * and a line that the rotation has split goes on there without a stamp. The module is pure.
 */
#ifndef WEIR_CORE_KUBE_LOGS_LOG_CROSSING_H
#define WEIR_CORE_KUBE_LOGS_LOG_CROSSING_H

#include "core/base/bounds.h"
#include "core/base/memory/buf.h"

/* So much of a file is enough to know it by. A shorter opening must be all that the file has. */
enum { LOG_OPENING_BYTES = 64 * KIB };

struct log_crossing {
    size_t offset;    /* in the stream, where the earlier file ends */
    bool is_doubtful; /* no stamp is near, and the same text comes more than once */
};

bool log_crossing_find(const struct buf *stream, const struct buf *opening,
                       struct log_crossing *crossing);

#endif
