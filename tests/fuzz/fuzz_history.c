/* An audit log, for `aws-mcp log` and `aws-mcp policy`, and the same bytes as a command's output.
 * The scanner is held to jansson, and nothing in a log can act on a terminal. */
#include "temp_folder.h"

#include "audit/iam_policy.h"
#include "audit/log_view.h"
#include "output/compact.h"

static void check_scanner(const char *text)
{
    AUTO_JSON *parsed = json_loads(text, JSON_ALLOW_NUL, NULL);
    AUTO_FREE char *compact = compact_json_in(text, SIZE_MAX);
    require(strlen(compact) <= strlen(text));
    if (!parsed)
        return;
    AUTO_JSON *again = json_loads(compact, JSON_ALLOW_NUL, NULL);
    require(json_equal(parsed, again));
    struct json_slice value, each;
    if (!json_scan_value((struct json_slice){text, text + strlen(text)}, &value))
        return;
    size_t count = 0;
    for (; json_scan_next(&value, NULL, &each); count++) {
        AUTO_FREE char *ours = json_scan_text(each);
        const json_t *theirs = json_array_get(parsed, count);
        require(!ours == !json_is_string(theirs));
        require(!ours || strlen(json_string_value(theirs)) != json_string_length(theirs) ||
                text_equal(ours, json_string_value(theirs)));
    }
    require(count == json_array_size(parsed));
}

static void take_run(void *policy, const struct logged_run *run)
{
    struct log_view view = {0};
    AUTO_BUF shown = {0};
    log_view_add(&view, run, &shown);
    require_utf8(shown.data);
    for (const char *at = shown.data; *at; at++)
        require(*at == '\n' || ((unsigned char)*at >= ' ' && *at != '\x7F'));
    view.as_json = true;
    log_view_add(&view, run, &shown);
    log_view_free(&view);
    iam_policy_add(policy, run);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    check_scanner(text);
    AUTO_FREE char *path = temp_file("audit.jsonl", data, size);
    struct iam_policy policy = {0};
    require(
        !log_reader_read(&(struct log_reading){.path = path, .take = take_run, .arg = &policy}));
    json_decref(iam_policy_finish(&policy));
    iam_policy_free(&policy);
    return 0;
}
