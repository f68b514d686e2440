/* A whole request of a sealed command: its message on the first line, and then its request. No host
 * is allowed and no resolver answers, so every request has to be refused or closed. */
#include "small_gateway.h"

#include "base/os.h"
#include "gateway/conversation.h"
#include "gateway/permit.h"

static void check_reports(int link)
{
    AUTO_BUF lines = {0};
    fd_set_nonblocking(link);
    fd_read_some(link, &lines);
    AUTO_JSON *report = json_loads(buf_text(&lines), JSON_DISABLE_EOF_CHECK, NULL);
    require(!lines.len || json_object_get(report, "refusal") ||
            text_equal(json_text_at(json_object_get(report, "request"), "decision"), "refused"));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    const char *newline = memchr(data, '\n', size);
    if (!newline || size > 64 * KIB)
        return 0;
    size_t first = (size_t)(newline + 1 - data);
    int link[2];
    require(os_socket_pair(link) && fd_write_all(link[0], "{}\n", 3));
    AUTO_FD server = link[0];
    AUTO_FD conversation = -1;
    AUTO_FD client = -1;
    struct fd_map fds = {2,
                         {filled_socket(data, first, &conversation),
                          filled_socket(newline + 1, size - first, &client)}};
    struct permit permit;
    require(permit_open(&permit, small_parts(), link[1]));
    conversation_serve(&permit, &fds);
    fd_map_close(&fds);
    AUTO_BUF said = {0};
    fd_read_some(conversation, &said);
    require(strstr(said.data, "\"refused\"") || strstr(said.data, "\"closed\""));
    check_reports(server);
    permit_free(&permit);
    return 0;
}
