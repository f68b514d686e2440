#include "proxy/feed_reader.h"

#include <string.h>

#include "base/mem.h"

enum { MAX_LINE = 64 * KIB, MAX_ADDRESS = 200, MAX_EXIT_CODE = 255 };

static bool take_socket(struct feed_reader *reader, struct feed_message *message)
{
    struct fd_map *sockets = &reader->sockets;
    if (!sockets->count)
        return false;
    message->socket = sockets->here[0];
    memmove(sockets->here, sockets->here + 1, --sockets->count * sizeof message->socket);
    return true;
}

static bool parse(struct feed_reader *reader, const json_t *facts, struct feed_message *message)
{
    const json_t *program = json_object_get(facts, "program"),
                 *code = json_object_get(facts, "exit");
    const char *refused = json_text_at(facts, "refused");
    message->program = json_integer_value(program);
    message->address = refused ? refused : json_text_at(facts, "address");
    if (message->address && strlen(message->address) > MAX_ADDRESS)
        return false;
    if (refused) {
        message->event = FEED_REFUSAL;
        return true;
    }
    if (json_object_get(facts, "listener")) {
        message->event = FEED_LISTENER;
        return take_socket(reader, message);
    }
    if (code) {
        message->event = FEED_EXIT;
        message->code = (int)(json_integer_value(code) & MAX_EXIT_CODE);
        return true;
    }
    message->event = FEED_CONNECTION;
    message->argv = json_strings(json_object_get(facts, "argv"), NULL);
    message->variables = json_object_get(facts, "variables");
    message->awaits_welcome = json_is_true(json_object_get(facts, "awaits_welcome"));
    return json_is_integer(program) && take_socket(reader, message);
}

enum feed_state feed_reader_read(struct feed_reader *reader, int fd,
                                 void (*take)(void *arg, struct feed_message *message), void *arg)
{
    struct buf *incoming = &reader->incoming;
    ssize_t got = fd_receive(fd, incoming, MAX_LINE, &reader->sockets);
    if (got <= 0)
        return got < 0 && fd_would_block() ? FEED_IS_QUIET : FEED_HAS_ENDED;
    bool is_valid = true;
    for (const char *end; is_valid && (end = memchr(incoming->data, '\n', incoming->len));) {
        size_t len = (size_t)(end + 1 - incoming->data);
        AUTO_JSON *facts = json_loadb(incoming->data, len, 0, NULL);
        buf_consume(incoming, len);
        struct feed_message message = {.socket = -1};
        is_valid = parse(reader, facts, &message);
        if (is_valid)
            take(arg, &message);
        fd_close(&message.socket);
        strv_free(&message.argv);
    }
    return is_valid && incoming->len <= MAX_LINE ? FEED_HAS_MORE : FEED_HAS_ENDED;
}

void feed_reader_free(struct feed_reader *reader)
{
    buf_free(&reader->incoming);
    fd_map_close(&reader->sockets);
}
