#include <ctype.h>
#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "catalog/help_text.h"
#include "catalog/spelling.h"
#include "tools/catalog_call.h"

enum { MAX_NAMES = 300 };

static void on_answer(struct mcp_call *call, struct tools *tools, json_t *answer,
                      const char *problem)
{
    AUTO_FREE char *unknown = spelling_describe_unknown(answer);
    if (problem || unknown) {
        mcp_tool_fail(call, problem ? problem : unknown);
        return;
    }
    /* Kept on the answer, so that it lasts as long as the catalog remembers that. */
    if (!json_object_get(answer, "help_text")) {
        AUTO_FREE char *text = help_text_render(answer, tools->max_help);
        json_object_set_new(answer, "help_text", json_text(text));
    }
    mcp_tool_succeed(call, json_pack("{sO ss*}", "help_text", json_object_get(answer, "help_text"),
                                     "access", json_text_at(answer, "access")));
}

/* DescribeVpcs, describe_vpcs and --filters all name something. */
static void add_names(struct strv *names, const char *text)
{
    AUTO_STRV words = strv_split(text, " \t\r\n");
    STRV_FOREACH (word, &words) {
        struct buf name = {0};
        for (const char *at = word + strspn(word, "-"); *at; at++) {
            if (name.len && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
                buf_add_char(&name, '-');
            buf_add_char(&name, (char)(*at == '_' ? '-' : tolower((unsigned char)*at)));
        }
        if (name.len && name.data[0] != '-' && !text_is_one_of(name.data, WORDS("aws", "help")))
            strv_add(names, name.data);
        buf_free(&name);
    }
}

static void help_call(struct mcp_call *call, void *tools)
{
    const char *service = mcp_tool_string(call, "service");
    const char *command = mcp_tool_string(call, "command");
    const char *parameter = mcp_tool_string(call, "parameter");
    if (strlen(service) + strlen(command ? command : "") + strlen(parameter ? parameter : "") >
        MAX_NAMES) {
        mcp_tool_fail(call, "The names are longer than the limit of 300 bytes.");
        return;
    }
    AUTO_STRV flag = {0};
    AUTO_STRV question = {0};
    add_names(&flag, parameter);
    strv_add(&question, flag.count ? "flag" : "describe");
    add_names(&question, service);
    add_names(&question, command);
    if (flag.count)
        strv_adopt(&question, strv_join(&flag, "-"));
    catalog_call_start(call, tools, strv_items(&question), on_answer);
}

static const struct mcp_parameter help_parameters[] = {
    {.name = "service", .description = "Such as ec2 or s3api.", .required = true},
    {.name = "command", .description = "Such as describe-instances, or wait instance-running."},
    {.name = "parameter", .description = "A flag to show in full, such as filters."},
    {0},
};

const struct mcp_tool help_tool = {
    .name = "aws_cli_help",
    .title = "Look up an AWS CLI command",
    .description = "Short help from the installed AWS CLI. With a service: its commands. With a "
                   "command: every flag, the output keys and examples. With a parameter: that flag "
                   "in full, with its choices, filter names, and shorthand and JSON syntax.",
    .parameters = help_parameters,
    .output_schema = "{\"type\":\"object\",\"required\":[\"help_text\"],\"properties\":{\"help_"
                     "text\":{\"type\":\"string\"},\"access\":{\"type\":\"string\"}}}",
    .hints = MCP_READ_ONLY,
    .call = help_call,
};
