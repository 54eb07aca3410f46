/*
 * The one way to call kubectl. Objects travel on its standard input, never on its command line. A
 * call fails in kubectl's own words, with one of the ERROR_KUBE kinds if the server's answer has
 * one.
 *
 * kubectl_run and kubectl_stream wait for the end. A loop that must not block calls kubectl_start,
 * then kubectl_watch and kubectl_pump until the call is over, and kubectl_stop to free it.
 */
#ifndef WEIR_CORE_KUBE_KUBECTL_H
#define WEIR_CORE_KUBE_KUBECTL_H

#include "core/base/processes/child.h"
#include "core/base/processes/watchlist.h"

/* Zeroed, it is the `kubectl` on the PATH, with its current context. */
struct kubectl {
    struct words program;
    const char *context;
};

/* `arguments` is our own text, and is split at spaces. Add other words to the result. */
struct words kubectl_command(const struct kubectl *kubectl, const char *arguments,
                             struct pool *pool);

/* Runs one to its end. `input` and `output` may be NULL. Fails in kubectl's own words. */
int kubectl_run(const struct words *command, const char *input, int64_t patience_ms,
                struct buf *output, struct error *err);

/* Runs one to its end, and writes its output to `fd` as it comes. */
int kubectl_stream(const struct words *command, int64_t patience_ms, int fd, struct error *err);

/* A call that never blocks. Zeroed, it is idle. What it prints gathers in child.output. */
struct kubectl_call {
    struct child child;
    bool running;
    int64_t patience_ms, last_heard; /* it is killed after so long a silence */
};

int kubectl_start(struct kubectl_call *call, const struct words *command, const char *input,
                  int64_t patience_ms, struct error *err);
/* Returns 1 while it runs, 0 once it has succeeded, and -1 once it has failed. */
int kubectl_pump(struct kubectl_call *call, struct error *err);
/* Adds the descriptors of a call that is running. */
void kubectl_watch(const struct kubectl_call *call, struct watchlist *list);
void kubectl_stop(struct kubectl_call *call);

/* Returns the kind of failure that kubectl has reported on its standard error. */
enum error_kind kubectl_classify(const char *complaints);

/* Appends text as one part of a URL. */
void url_add(struct buf *url, const char *text);

#endif
