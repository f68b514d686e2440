/* What a script can send on a feed, with two sockets. No program passes for the CLI in the log. */
#include "fuzz.h"

#include <sys/socket.h>

#include "base/os.h"
#include "proxy/feed_reader.h"
#include "proxy/program_runs.h"

static void take(void *arg, struct feed_message *message)
{
    bool has_socket = message->event == FEED_CONNECTION || message->event == FEED_LISTENER;
    require(has_socket == (message->socket >= 0) && message->code >= 0 && message->code < 256);
    require(message->event != FEED_REFUSAL || message->address);
    AUTO_JSON *program = program_runs_describe(message->program, &message->argv);
    AUTO_STRV argv = json_strings(json_object_get(program, "argv"), NULL);
    require(argv.count >= 1 && argv.count <= 2 && !text_equal(argv.items[0], "aws"));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    int ends[2];
    if (!size || size > 64 * KIB)
        return 0;
    require(os_socket_pair(ends));
    AUTO_FD script = ends[0];
    AUTO_FD server = ends[1];
    AUTO_FD nothing = fd_open_null();
    require(fd_send(script, data, size, (int[]){nothing, nothing}, 2) == (ssize_t)size);
    shutdown(script, SHUT_WR);
    struct feed_reader reader = {0};
    while (feed_reader_read(&reader, server, take, NULL) != FEED_HAS_ENDED)
        continue;
    feed_reader_free(&reader);
    return 0;
}
