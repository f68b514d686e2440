#include "gateway/rehearsal.h"

#include <string.h>

#include "base/text.h"

#define ETAG "\"" REHEARSAL_UPLOAD_ID "\""
#define EMPTY_CBOR_MAP "\xA0"

bool rehearsal_has_taken(const struct request *request)
{
    return text_equal(json_text_at(request->consent, "decision"), "rehearsed");
}

/* Allocated. */
static char *xml_body(const struct request *request, const json_t *operation)
{
    const char *name = request->operation.name, *wrapper = json_text_at(operation, "wrapper");
    /* No upload in parts goes on without these. */
    if (request_is_for_s3(request, WORDS("CreateMultipartUpload")))
        return text_copy("<Result><UploadId>" REHEARSAL_UPLOAD_ID "</UploadId></Result>");
    if (request_is_for_s3(request, WORDS("UploadPartCopy")))
        return text_copy("<CopyPartResult><ETag>" ETAG "</ETag></CopyPartResult>");
    return wrapper ? text_format("<%sResponse><%s/></%sResponse>", name, wrapper, name)
                   : text_format("<%sResponse/>", name);
}

void rehearsal_write_response(const struct request *request, struct buf *out)
{
    struct model model = request_model(request);
    const json_t *operation = model_operation(model, request->operation.name);
    const json_t *output = model_structure(model, operation, "output");
    const json_t *payload =
        json_object_get(json_object_get(output, "members"), json_text_at(output, "payload"));
    bool is_cbor = http_head_get(&request->head, "Smithy-Protocol");
    bool is_json =
        http_head_get(&request->head, "X-Amz-Target") || model_speaks(model, "rest-json");
    AUTO_FREE char *body = !operation || (payload && !type_is(payload, "structure")) ? text_copy("")
                           : is_cbor ? text_copy(EMPTY_CBOR_MAP)
                           : is_json ? text_copy("{}")
                                     : xml_body(request, operation);
    buf_printf(out,
               "HTTP/1.1 200 OK\r\nContent-Type: application/%s\r\n%sContent-Length: %zu\r\n\r\n%s",
               is_cbor   ? "cbor\r\nSmithy-Protocol: rpc-v2-cbor"
               : is_json ? "json"
                         : "xml",
               request_is_for_s3(request, WORDS("UploadPart")) ? "ETag: " ETAG "\r\n" : "",
               strlen(body), body);
}
