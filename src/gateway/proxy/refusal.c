#include "gateway/proxy/refusal.h"

#include <string.h>

#include "base/text.h"
#include "gateway/report.h"

#define CBOR "rpc-v2-cbor"
enum { CBOR_MAP_OF_TWO = 0xA2, CBOR_TEXT_WITH_TWO_BYTES_OF_LENGTH = 0x79 };
enum { MAX_MESSAGE = 4 * KIB };

enum form { FORM_JSON, FORM_CBOR, FORM_S3, FORM_EC2, FORM_QUERY };

/* Some services take several protocols, so the request counts for more than the table. */
static enum form form_of(const struct request *request)
{
    const struct http_head *head = &request->head;
    const char *name = request_signing_name(request);
    const char *protocol = request->operation.protocol;
    if (!protocol)
        protocol = json_text_at(json_array_get(table_services(request->parts->table, name), 0),
                                "protocol");
    const char *type = http_head_get(head, "Content-Type");
    if (text_equal(http_head_get(head, "Smithy-Protocol"), CBOR))
        return FORM_CBOR;
    if (http_head_get(head, "X-Amz-Target") || text_equal(protocol, "rest-json"))
        return FORM_JSON;
    if (text_equal(protocol, "ec2"))
        return FORM_EC2;
    if (signature_is_for_s3(name) && !http_head_get(head, "X-Amz-Account-Id"))
        return FORM_S3;
    return protocol || (type && strstr(type, "form")) ? FORM_QUERY : FORM_JSON;
}

static void add_cbor_text(struct buf *body, const char *text)
{
    size_t len = strlen(text);
    unsigned char head[] = {CBOR_TEXT_WITH_TWO_BYTES_OF_LENGTH, (unsigned char)(len >> 8),
                            (unsigned char)len};
    buf_add(body, head, sizeof head);
    buf_add_text(body, text);
}

static void add_xml(struct buf *body, enum form form, const char *message)
{
    static const char *const round[][2] = {
        [FORM_S3] = {"", ""},
        [FORM_EC2] = {"<Response><Errors>", "</Errors><RequestID>aws-mcp</RequestID></Response>"},
        [FORM_QUERY] = {"<ErrorResponse>", "<RequestId>aws-mcp</RequestId></ErrorResponse>"},
    };
    buf_printf(body, "%s<Error><Code>" REPORT_REFUSED "</Code><Message>", round[form][0]);
    for (; *message; message++) {
        if (strchr("<>&", *message))
            buf_add_text(body, *message == '<' ? "&lt;" : *message == '>' ? "&gt;" : "&amp;");
        else
            buf_add(body, (unsigned char)*message < ' ' ? " " : message, 1);
    }
    buf_printf(body, "</Message></Error>%s", round[form][1]);
}

void refusal_write(const struct request *request, const char *reason, struct buf *out)
{
    AUTO_FREE char *whole = text_format(REFUSED_PREFIX "%.*s", MAX_MESSAGE, reason);
    AUTO_JSON *error = json_pack("{ss so}", "__type", REPORT_REFUSED, "message", json_text(whole));
    const char *message = json_text_or_empty(error, "message"); /* as valid UTF-8 */
    enum form form = form_of(request);
    AUTO_BUF body = {0};
    if (form == FORM_JSON) {
        json_write(&body, error);
    } else if (form == FORM_CBOR) {
        buf_add(&body, &(unsigned char){CBOR_MAP_OF_TWO}, 1);
        for (const char *const *text = WORDS("__type", REPORT_REFUSED, "message", message); *text;
             text++)
            add_cbor_text(&body, *text);
    } else {
        add_xml(&body, form, message);
    }
    buf_printf(out,
               "HTTP/1.1 403 Forbidden\r\nContent-Type: application/%s\r\nContent-Length: %zu\r\n"
               "X-Amzn-ErrorType: " REPORT_REFUSED "\r\nX-Amzn-Query-Error: " REPORT_REFUSED
               ";Sender\r\n"
               "Connection: close\r\n\r\n",
               form == FORM_JSON   ? "json"
               : form == FORM_CBOR ? "cbor\r\nSmithy-Protocol: " CBOR
                                   : "xml",
               body.len);
    if (!text_equal(request->head.method, "HEAD"))
        buf_add(out, body.data, body.len);
}
