/* What a task asks of the PMI server, and the messages between srun and a node keeper. */
#include "tests/fuzz/fuzz.h"

#include <sys/socket.h>
#include <unistd.h>

#include "core/base/files/file.h"
#include "core/host/srun/pmi.h"

static void read_as_messages(const struct buf *in, struct pool *pool)
{
    struct step_message message;
    for (size_t offset = 0; step_message_next(in, &offset, &message);) {
        REQUIRE(offset <= in->length);
        (void)step_note_of(&message);
        (void)fields_read(node_plan_fields, &(struct node_plan){ 0 },
                          pool_copy(pool, message.data, message.length), pool,
                          &(struct error){ 0 });
    }
}

/* The task reads no answer, so its socket must not block the server. */
static void read_as_task(const char *input, size_t length, struct pool *pool)
{
    struct step_node node = { .plan.name = "step", .size = 1, .positions = (size_t[]){ 0 } };
    struct pmi_server server = { .node = &node };
    struct spawn spawn = { 0 };
    struct watchlist list = { 0 };
    struct error err;
    pool_push(pool, &node.ranks, 0);
    REQUIRE(pmi_add_task(&server, &spawn, &err) == 0);
    REQUIRE(fcntl(server.clients.items[0].fd, F_SETFL, O_NONBLOCK) == 0);
    REQUIRE(file_write_all(spawn.socket, input, length) == 0);
    REQUIRE(shutdown(spawn.socket, SHUT_WR) == 0);

    while (server.clients.items[0].fd >= 0) {
        pmi_watch(&server, &list);
        REQUIRE(watchlist_wait(&list, NEVER, &err) >= 0);
        pmi_pump(&server, &list);
    }
    pmi_end_fence(&server, &(struct step_message){ .data = input, .length = length });
    read_as_messages(&node.to_srun, pool);

    file_close(&spawn.socket);
    pmi_close(&server);
    watchlist_free(&list);
    buf_free(&node.to_srun);
    pool_free(&node.pool);
}

void fuzz(char *input, size_t length, struct pool *pool)
{
    read_as_messages(&(struct buf){ .data = input, .length = length }, pool);
    read_as_task(input, length, pool);
}
