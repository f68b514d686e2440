/* A request to the gateway, after a line with its URL. What is accepted is written out so that it
 * reads the same again, and a renewed signature holds. */
#include "small_table.h"

#include <strings.h>

#include "gateway/naming.h"
#include "gateway/signature.h"
#include "net/http_body.h"
#include "net/proxy.h"

static void check_rewriting(const struct http_head *head)
{
    AUTO_BUF first = {0};
    AUTO_BUF second = {0};
    AUTO_HTTP_HEAD again = {0};
    http_head_write(head, &first);
    AUTO_FREE char *written = text_copy(first.data);
    enum http_parse result = http_head_take_request(&first, &again);
    if (result == HTTP_TOO_LARGE)
        return;
    require(result == HTTP_COMPLETE && !first.len);
    http_head_write(&again, &second);
    require(text_equal(written, second.data));
}

static void check_signature(struct http_head *head)
{
    struct signature signature = {0};
    bool is_in_header = http_head_get(head, "Authorization");
    if (is_in_header ? signature_of_header(head, &signature)
                     : signature_of_query(head, &signature)) {
        require(!signature_is_by(&signature, head, "payload", "unguessed"));
        signature_renew(&signature, head, "payload",
                        &(struct credential){.key_id = "id", .secret = "secret", .token = "a/b"},
                        0);
        check_rewriting(head);
        /* A signature cannot cover the header that it stands in. */
        bool covers_itself = false;
        STRV_FOREACH (name, &signature.signed_headers)
            covers_itself |= strcasecmp(name, "authorization") == 0;
        require(covers_itself || signature_is_by(&signature, head, "payload", "secret"));
    }
    signature_free(&signature);
}

/* However the bytes are cut up, the body is the same. */
static void take_body(const struct http_head *head, const struct buf *input, struct buf *content)
{
    struct http_body whole = http_body_of_request(head), in_pieces = whole;
    size_t used = http_body_take(&whole, buf_text(input), input->len, content), again = 0;
    for (size_t i = 0; i < input->len; i++)
        again += http_body_take(&in_pieces, input->data + i, 1, NULL);
    require(used == again && whole.state == in_pieces.state && content->len <= used);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct table *table = small_table();
    const char *newline = memchr(data, '\n', size);
    AUTO_FREE char *line = text_slice(data, newline ? (size_t)(newline - data) : 0);
    AUTO_URL url = {0};
    AUTO_URL proxy = {0};
    proxy_parse(line, &proxy);
    if (!newline || !url_parse(line, &url))
        return 0;
    require(!strpbrk(url.host, "/@ \r\n"));
    if (hosts_is_pattern(url.rest))
        hosts_match_pattern(url.rest, &url);
    AUTO_BUF input = {0};
    AUTO_BUF body = {0};
    AUTO_HTTP_HEAD head = {0};
    buf_add(&input, newline + 1, size - (size_t)(newline + 1 - data));
    if (http_head_take_request(&input, &head) != HTTP_COMPLETE)
        return 0;
    check_rewriting(&head);
    take_body(&head, &input, &body);
    struct operation operation =
        naming_of(&(struct naming_input){&(struct host_rules){table}, table_services(table, "s3"),
                                         &url, &head, buf_text(&body), body.len});
    require(operation.name || operation.access == ACCESS_WRITE);
    require(!operation.is_host_allowed || (url.is_secure && text_ends(url.host, ".invalid")));
    check_signature(&head);
    return 0;
}
