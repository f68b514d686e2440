/* A request that waits for the user's yes. Whatever it holds, the question is plain ASCII, and each
 * of its fields stays on one line. */
#include "small_table.h"

#include "approval/question.h"
#include "gateway/target.h"

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++) {
        require(*text == '\n' || (*text >= ' ' && *text < '\x7F' && !strchr("<`", *text)));
        lines += *text == '\n';
    }
    return lines;
}

static void check_question(const struct request *request)
{
    AUTO_JSON *facts = json_object();
    AUTO_FREE char *bare = question_text(facts);
    json_t *target = target_of(request);
    json_object_set_new(facts, "target", target);
    AUTO_FREE char *text = question_text(facts);
    size_t fields = json_array_size(json_object_get(target, "fields"));
    size_t headings =
        (size_t)(fields > 0) + (json_integer_value(json_object_get(target, "more")) > 0);
    require(count_lines(text) == count_lines(bare) + fields + 2 * headings);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct table *table = small_table();
    struct request request = REQUEST_OF(NULL, NULL, -1);
    AUTO_BUF input = {0};
    buf_add(&input, data, size);
    require(url_parse("https://bucket.s3.us-east-1.invalid", &request.url));
    if (http_head_take_request(&input, &request.head) == HTTP_COMPLETE) {
        buf_add(&request.body.recent, buf_text(&input), input.len);
        require(spool_finish(&request.body));
        request.operation = naming_of(&(struct naming_input){
            &(struct host_rules){table}, table_services(table, "s3"), &request.url, &request.head,
            request.body.bytes, request.body.len});
        check_question(&request);
    }
    request_free(&request);
    return 0;
}
