/* A request, after a line with its service. It has parameters or a problem, and what the encoder
 * can write of those parameters decodes to the same again. It is also read as a reply. */
#include "small_table.h"

#include "model/arns.h"
#include "model/decode.h"
#include "model/encode.h"

static void check_writing(struct model model, json_t *parameters)
{
    AUTO_HTTP_HEAD head = {0};
    AUTO_BUF body = {0};
    /* The encoder writes no empty values into a form, and reads have none. */
    if (!model_speaks(model, "json") || !encode_request(model, "Put", parameters, &head, &body))
        return;
    struct decoded again = decode_request(
        &(struct decode_input){model, "Put", &head, head.target, buf_text(&body), body.len});
    require(again.is_whole && json_equal(again.parameters, parameters));
    json_decref(again.parameters);
}

static void check_result(struct decoded decoded)
{
    require(!decoded.parameters != !decoded.problem && (decoded.parameters || !decoded.is_whole));
    AUTO_FREE char *text = json_dumps(decoded.parameters, 0);
    require(!text == !decoded.parameters);
    AUTO_JSON *report = json_pack("{s{ss ss}}", "request", "service", "s3", "operation", "Put");
    arns_add(report, decoded.parameters);
    json_decref(decoded.parameters);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    const char *newline = memchr(data, '\n', size);
    if (!newline)
        return 0;
    AUTO_FREE char *service = text_slice(data, (size_t)(newline - data));
    AUTO_BUF rest = {0};
    AUTO_HTTP_HEAD head = {0};
    buf_add(&rest, newline + 1, size - (size_t)(newline + 1 - data));
    if (http_head_take_request(&rest, &head) != HTTP_COMPLETE)
        return 0;
    struct decode_input input = {{small_table(), service}, "Put",   &head, head.target,
                                 buf_text(&rest),          rest.len};
    struct decoded request = decode_request(&input);
    if (request.is_whole)
        check_writing(input.model, request.parameters);
    check_result(request);
    check_result(decode_reply(&input));
    return 0;
}
