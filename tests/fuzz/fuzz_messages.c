/* What a shim and the plugin send. A request that is accepted encodes to the same bytes. */
#include "fuzz.h"

#include "audit/operations.h"
#include "audit/redact.h"
#include "aws/cli_inputs.h"
#include "aws/script_variables.h"
#include "broker/wire.h"
#include "cli/plugin_report.h"

static void check_request(const struct wire_request *request, const char *data, size_t size)
{
    AUTO_BUF again = {0};
    wire_encode(request, &again);
    require(again.len == size && memcmp(again.data, data, size) == 0);
    AUTO_STRV for_cli = {0};
    AUTO_BUF notice = {0};
    free(script_variables_forward(&for_cli, &(struct strv){0}, &request->env, "default", &notice));
    unsigned harmless = INPUT_SHARED | INPUT_SETTING | INPUT_RESTRICTION | INPUT_KEY |
                        INPUT_KEY_DETAIL | INPUT_CREDENTIAL;
    STRV_FOREACH (entry, &for_cli)
        require(cli_input_of(entry) & harmless || text_equal(entry, SCRIPT_NAMES_PROFILE "=1"));
}

static void check_report(const struct plugin_report *report)
{
    if (report->event == PLUGIN_ENDED)
        require((report->code == 0) == (report->result == RUN_SUCCEEDED));
    struct operations operations = {0};
    operations_add(&operations, report->event == PLUGIN_REQUEST ? report->facts : NULL);
    require(json_object_size(operations.entries) <= 1 && !operations.unlisted);
    operations_free(&operations);
    AUTO_STRV argv = {0};
    AUTO_STRV safe = {0};
    strv_add_all(&argv, WORDS("aws", "a", "b"));
    redact_reported(&argv, report->hidden, report->hidden_count, &safe);
    for (size_t i = 0; i < report->hidden_count; i++)
        require(report->hidden[i] >= argv.count ||
                text_equal(safe.items[report->hidden[i]], "***"));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    for (size_t count = 3; count <= 4; count++) {
        struct wire_request request = {.fds = {.count = count, .here = {-1, -1, -1, -1}}};
        if (wire_decode(data, size, &request) == WIRE_COMPLETE)
            check_request(&request, data, size);
        wire_request_free(&request);
    }
    struct plugin_report report = {0};
    if (plugin_report_parse(data, size, &report))
        check_report(&report);
    plugin_report_free(&report);
    return 0;
}
