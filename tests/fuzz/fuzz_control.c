/* A whole request of a sealed command: its message on the first line, and then its request. No host
 * is allowed and no resolver answers, so every request has to be refused or closed. */
#include "small_gateway.h"

#include "gateway/conversation.h"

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
    struct small_client small;
    if (!small_client_open(&small, "{}\n", data, size))
        return 0;
    conversation_serve(&small.permit, &small.fds);
    fd_map_close(&small.fds);
    AUTO_BUF said = {0};
    fd_read_some(small.conversation, &said);
    require(strstr(said.data, "\"refused\"") || strstr(said.data, "\"closed\""));
    check_reports(small.server);
    permit_free(&small.permit);
    small_client_close(&small);
    return 0;
}
