#include "gateway/waiting.h"

#include <string.h>

#include "base/fd.h"
#include "base/text.h"
#include "gateway/relay.h"

enum { MAX_READ_AHEAD = 32 * MIB, MAX_READ_AHEAD_IN_ALL = 128 * MIB, REMINDER_MS = 20000 };

/* Any HTTP client passes over this. To one that has closed its socket, the kernel answers with a
 * reset. */
static bool is_still_there(struct downstream *client)
{
    return downstream_write(client, RELAY_CONTINUE, strlen(RELAY_CONTINUE)) &&
           !(fd_poll(client->fd, POLLIN, 0) & (POLLERR | POLLHUP));
}

static enum downstream_state read_ahead(const struct request *request)
{
    struct downstream *client = request->client;
    _Atomic size_t *in_all = &request->permit->state.read_ahead;
    enum downstream_state state = DOWNSTREAM_HAS_MORE;
    while (state == DOWNSTREAM_HAS_MORE && client->input.len < MAX_READ_AHEAD &&
           *in_all < MAX_READ_AHEAD_IN_ALL) {
        size_t before = client->input.len;
        state = downstream_read_now(client);
        *in_all += client->input.len - before;
    }
    return state;
}

/* A program has only its connection to give up with, and the end of that comes after the body. So
 * the body is read ahead. botocore alone among the SDKs gives up after a minute of silence. */
static bool await_for_program(const struct request *request, int answer)
{
    struct downstream *client = request->client;
    const char *agent = http_head_get(&request->head, "User-Agent");
    struct wait_limit limit = {agent && strstr(agent, "Botocore/") ? REMINDER_MS : WAIT_FOR_EVER,
                               request->permit->link};
    for (bool is_answered = false;;) {
        enum downstream_state state = read_ahead(request);
        if (state == DOWNSTREAM_HAS_ENDED)
            return false;
        if (is_answered)
            return state == DOWNSTREAM_IS_QUIET || is_still_there(client);
        struct pollfd sender = {client->fd, state == DOWNSTREAM_IS_QUIET ? POLLIN : 0};
        enum wait_result result = wait_for_either((struct pollfd){answer, POLLIN}, sender, limit);
        if (result == WAIT_CANCELLED || (result == WAIT_TIMED_OUT && !is_still_there(client)) ||
            fd_poll(client->fd, 0, 0))
            return false;
        is_answered = fd_poll(answer, POLLIN, 0);
    }
}

bool waiting_for_answer(const struct request *request, int answer)
{
    if (request->program && request->client && !request->is_presigning) {
        size_t before = request->client->input.len;
        bool is_wanted = await_for_program(request, answer);
        request->permit->state.read_ahead -= request->client->input.len - before;
        return is_wanted;
    }
    return wait_for_either(
               (struct pollfd){answer, POLLIN}, (struct pollfd){request->conversation, POLLIN},
               (struct wait_limit){WAIT_FOR_EVER, request->permit->link}) == WAIT_READY &&
           !fd_poll(request->conversation, POLLIN, 0);
}
