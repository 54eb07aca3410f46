#include "core/kube/kubectl.h"

#include <ctype.h>
#include <string.h>

#include "core/base/clock.h"
#include "core/base/files/file.h"
#include "core/protocol/transport.h"

enum { READS_AT_ONCE = 32 };

/* kubectl reports the server's answers only as sentences. An earlier row wins over a later one. */
static const struct answer {
    const char *reason; /* as in "Error from server (REASON): ..."; NULL for any line */
    const char *phrase; /* that the line must hold; may be NULL */
    enum error_kind kind;
} answers[] = {
    { .reason = "Forbidden", .phrase = "exceeded quota", .kind = ERROR_KUBE_OVER_QUOTA },
    { .reason = "Forbidden", .kind = ERROR_KUBE_REFUSED },
    { .reason = "BadRequest", .kind = ERROR_KUBE_REFUSED },
    { .reason = "Expired", .kind = ERROR_KUBE_EXPIRED },
    { .reason = "NotFound", .kind = ERROR_KUBE_NOT_FOUND },
    { .phrase = "server-side-apply/#conflicts", .kind = ERROR_KUBE_CONFLICT },
    { .phrase = " is invalid", .kind = ERROR_KUBE_REFUSED },
};

static bool is_answer(const char *line, const struct answer *answer)
{
    const char *reason = text_after(line, "Error from server (");
    const char *rest = reason && answer->reason ? text_after(reason, answer->reason) : NULL;
    if (answer->reason && (!rest || *rest != ')'))
        return false;
    return !answer->phrase || strstr(line, answer->phrase);
}

enum error_kind kubectl_classify(const char *complaints)
{
    struct pool pool = { 0 };
    struct words lines = { 0 };
    words_split(&lines, &pool, complaints, "\r\n");

    enum error_kind kind = ERROR_OTHER;
    for (size_t row = 0; kind == ERROR_OTHER && row < COUNT_OF(answers); row++)
        for (size_t i = 0; i < lines.count; i++)
            if (is_answer(lines.items[i], &answers[row]))
                kind = answers[row].kind;

    pool_free(&pool);
    return kind;
}

static int explain_exit(const struct child *child, int code, struct error *err)
{
    struct pool pool = { 0 };
    const char *complaint = transport_complaint(child, &pool);
    if (*complaint)
        error_refuse(err, kubectl_classify(buf_text(&child->complaints)), NULL, "%s", complaint);
    else
        error_set(err, "kubectl exited with code %d", code);

    pool_free(&pool);
    return -1;
}

struct words kubectl_command(const struct kubectl *kubectl, const char *arguments,
                             struct pool *pool)
{
    struct words command = transport_kubectl(&kubectl->program, pool);
    if (kubectl->context)
        words_add(&command, pool, pool_printf(pool, "--context=%s", kubectl->context));
    words_split(&command, pool, arguments, " ");
    return command;
}

int kubectl_start(struct kubectl_call *call, const struct words *command, const char *input,
                  int64_t patience_ms, struct error *err)
{
    kubectl_stop(call);
    if (child_start(&call->child, command, err) < 0)
        return -1;

    *call = (struct kubectl_call){
        .child = call->child,
        .running = true,
        .patience_ms = patience_ms,
        .last_heard = clock_ms(),
    };
    buf_add_text(&call->child.to_send, input ? input : "");
    child_flush(&call->child);
    if (!call->child.to_send.length)
        file_close(&call->child.in);
    return 0;
}

/* Returns false once kubectl's output has ended. */
static bool move_data(struct kubectl_call *call)
{
    struct child *child = &call->child;
    for (int i = 0; i < READS_AT_ONCE; i++) {
        size_t before = child->output.length;
        if (!child_pump(child))
            return false;
        if (!child->to_send.length)
            file_close(&child->in);
        if (child->output.length == before)
            break;
        call->last_heard = clock_ms();
    }
    return true;
}

int kubectl_pump(struct kubectl_call *call, struct error *err)
{
    bool alive = move_data(call);
    if (alive && clock_ms() < call->last_heard + call->patience_ms)
        return 1;

    call->running = false;
    int code = child_stop(&call->child, alive ? 0 : SECOND_MS);
    if (alive)
        return error_set(err, "kubectl did not answer for %s",
                         label_duration(call->patience_ms / SECOND_MS).text);
    if (!code)
        return 0;
    return explain_exit(&call->child, code, err);
}

void kubectl_watch(const struct kubectl_call *call, struct watchlist *list)
{
    if (call->running)
        child_watch(&call->child, list);
}

void kubectl_stop(struct kubectl_call *call)
{
    child_free(&call->child);
    call->running = false;
}

static int await_news(struct kubectl_call *call, struct error *err)
{
    if (child_await(&call->child, call->last_heard + call->patience_ms, err) < 0)
        return -1;
    return kubectl_pump(call, err);
}

int kubectl_run(const struct words *command, const char *input, int64_t patience_ms,
                struct buf *output, struct error *err)
{
    struct kubectl_call call = { 0 };
    int result = kubectl_start(&call, command, input, patience_ms, err) < 0 ? -1 : 1;
    while (result > 0)
        result = await_news(&call, err);
    if (output)
        buf_add(output, buf_text(&call.child.output), call.child.output.length);
    kubectl_stop(&call);
    return result;
}

int kubectl_stream(const struct words *command, int64_t patience_ms, int fd, struct error *err)
{
    struct kubectl_call call = { 0 };
    int result = kubectl_start(&call, command, NULL, patience_ms, err) < 0 ? -1 : 1;
    while (result > 0) {
        result = await_news(&call, err);
        if (file_write_all(fd, buf_text(&call.child.output), call.child.output.length) < 0)
            result = error_sys(err, "cannot pass on what kubectl prints");
        buf_clear(&call.child.output);
    }

    kubectl_stop(&call);
    return result;
}

void url_add(struct buf *url, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (isalnum(*at) || strchr("-_.", *at))
            buf_add_char(url, (char)*at);
        else
            buf_printf(url, "%%%02X", *at);
    }
}
