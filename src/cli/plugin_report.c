#include "cli/plugin_report.h"

#include <string.h>

#include "base/json.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"

enum { MAX_EXIT_CODE = 255, MAX_TEXT = 2000 };

static const char *const event_names[] = {
    [PLUGIN_READY] = "ready",
    [PLUGIN_STARTED] = "started",
    [PLUGIN_COMMAND] = "command",
    [PLUGIN_CONFIRM] = "confirm",
    [PLUGIN_NEEDS_CLEANUP] = "needs_cleanup",
    [PLUGIN_FINDING] = "finding",
    [PLUGIN_REQUEST] = "request",
    [PLUGIN_CHANGE] = "change",
    [PLUGIN_CHANGED] = "changed",
    [PLUGIN_HELPER] = "helper",
    [PLUGIN_ENDED] = "ended",
    NULL,
};

static const char *const result_names[] = {
    [RUN_FAILED] = "failed",     [RUN_SUCCEEDED] = "succeeded", [RUN_BAD_USAGE] = "bad_usage",
    [RUN_NO_MATCH] = "no_match", [RUN_CUT_SHORT] = "cut_short", NULL,
};

/* -1 if the value under `key` is none of the names. */
static int index_of_name(const json_t *facts, const char *key, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (text_equal(json_text_at(facts, key), names[i]))
            return i;
    return -1;
}

/* Cuts the text short, if it is long. */
static const char *text_at(json_t *facts, const char *key)
{
    AUTO_FREE char *kept =
        json_text_at(facts, key) ? utf8_abridge(json_text_at(facts, key), MAX_TEXT) : NULL;
    json_object_set_new(facts, key, json_text(kept));
    return json_text_at(facts, key);
}

static bool is_number_up_to(const json_t *value, json_int_t max)
{
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= max;
}

static bool take_command(json_t *facts, struct plugin_report *report)
{
    report->profile = text_at(facts, "profile");
    report->access_key_id = text_at(facts, "access_key_id");
    report->path = json_strings(json_object_get(facts, "path"), NULL);
    size_t i;
    json_t *number;
    json_array_foreach (json_object_get(facts, "inputs"), i, number) {
        if (!is_number_up_to(number, FD_NUMBER_LIMIT - 1))
            return false;
        report->inputs[json_integer_value(number)] = true;
    }
    const json_t *hidden = json_object_get(facts, "hidden");
    if (json_is_array(hidden))
        report->hidden = mem_alloc((json_array_size(hidden) + 1) * sizeof *report->hidden);
    json_array_foreach (hidden, i, number) {
        if (!is_number_up_to(number, INT32_MAX))
            return false;
        report->hidden[report->hidden_count++] = (size_t)json_integer_value(number);
    }
    return true;
}

static bool take_end(json_t *facts, struct plugin_report *report)
{
    const json_t *code = json_object_get(facts, "code");
    int result = index_of_name(facts, "result", result_names);
    if (result < 0 || !is_number_up_to(code, MAX_EXIT_CODE))
        return false;
    report->code = (int)json_integer_value(code);
    report->result = (enum run_result)result;
    report->unseen_error = text_at(facts, "unseen_error");
    report->problem = text_at(facts, "problem");
    report->orphans = json_is_true(json_object_get(facts, "orphans"));
    report->stays = json_is_true(json_object_get(facts, "stays")) && !report->orphans;
    return (report->code == 0) == (report->result == RUN_SUCCEEDED);
}

static bool take_helper(const json_t *facts, struct plugin_report *report)
{
    report->argv = json_strings(json_object_get(facts, "argv"), NULL);
    report->variables = json_strings(json_object_get(facts, "variables"), NULL);
    STRV_FOREACH (entry, &report->variables)
        if (!strchr(entry, '='))
            return false;
    return strv_at(&report->argv, 0)[0] == '/';
}

bool plugin_report_parse(const char *line, size_t len, struct plugin_report *report)
{
    json_t *facts = report->facts = json_loadb(line, len, JSON_ALLOW_NUL, NULL);
    int event = index_of_name(facts, "event", event_names);
    if (event < 0)
        return false;
    report->event = (enum plugin_event)event;
    switch (report->event) {
    case PLUGIN_READY:
    case PLUGIN_STARTED:
        report->reason = text_at(facts, "reason");
        report->version = text_at(facts, "version");
        report->ca_file = text_at(facts, "ca_file");
        return true;
    case PLUGIN_COMMAND:
        return take_command(facts, report);
    case PLUGIN_FINDING:
        report->finding = text_at(facts, "code");
        report->detail = text_at(facts, "detail");
        return report->finding && report->detail;
    case PLUGIN_HELPER:
        return take_helper(facts, report);
    case PLUGIN_ENDED:
        return take_end(facts, report);
    default:
        return true;
    }
}

void plugin_report_free(struct plugin_report *report)
{
    json_decref(report->facts);
    strv_free(&report->path);
    strv_free(&report->argv);
    strv_free(&report->variables);
    free(report->hidden);
    *report = (struct plugin_report){0};
}
