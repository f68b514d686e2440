#include "run/program_hints.h"

#include "base/text.h"
#include "run/hints.h"

/* As the SDKs for Python, Go, JavaScript and Java say it. */
static const char *const no_credentials[] = {
    "Unable to locate credentials",
    "No valid credential sources",
    "NoCredentialProviders",
    "failed to refresh cached credentials",
    "Could not load credentials from any providers",
    "Unable to load credentials from any of the providers",
    NULL,
};

static const char *const no_network[] = {
    "Could not resolve",
    "Couldn't connect",
    "Failed to connect",
    "name resolution",
    "unable to resolve",
    "Name or service not known",
    "Network is unreachable",
    "socket: ",
    "/socket.py\"",
    "urlopen error",
    "getaddrinfo",
    "dial udp",
    "UnknownHostException",
    NULL,
};

static const char *const no_terminal[] = {"failed to create pseudo-terminal", "openpty",
                                          "out of pty devices", NULL};

static const char *refusal(const struct program_context *context, const char *errors)
{
    enum tool_access access = context->basis->options.tool_access;
    bool lacks_credentials = text_has_one_of(errors, no_credentials) &&
                             !hints_have_finding(context->findings, WORDS("NoCredentialsError"));
    /* These are botocore's words for a fault beyond the gateway. */
    bool lacks_network = text_has_one_of(errors, no_network) && !context->knows_connections &&
                         !text_has_one_of(errors, WORDS("to proxy URL"));
    if (!context->is_confined)
        return NULL;
    if (access == TOOL_ACCESS_NETWORK && lacks_credentials)
        return "with AWS_MCP_TOOL_ACCESS=network only `aws` and boto3 can use the credentials. By "
               "default every SDK can, and AWS_MCP_TUNNELS opens hosts outside AWS.";
    bool is_offline = access == TOOL_ACCESS_OFFLINE;
    if (is_offline && context->proxy_way == PROXY_OUT_OF_REACH &&
        (lacks_credentials || lacks_network))
        return "on this machine only `aws` and boto3 can reach AWS, and boto3 only if Python has "
               "no -I, -E or -S and keeps its PYTHONPATH. With bubblewrap installed, most SDKs "
               "can.";
    if (is_offline && lacks_credentials)
        return "programs find the user's profiles through AWS_CONFIG_FILE and "
               "AWS_SHARED_CREDENTIALS_FILE, so leave both as they are. " HINTS_LIST_PROFILES;
    if (is_offline && lacks_network)
        return "commands have no network and no DNS, so a program has to use the proxy in "
               "HTTPS_PROXY. Node does if NODE_OPTIONS is only added to. The proxy reaches AWS, "
               "and each other host that the user adds to AWS_MCP_TUNNELS.";
    if (is_offline && context->proxy_way != PROXY_BY_SUPERVISOR &&
        context->proxy_way != PROXY_BY_LISTENER &&
        text_has_one_of(errors, WORDS("Unrecognized remote plugin message")))
        return "Terraform's providers need a local socket, which this machine's sandbox cannot "
               "allow: `aws-mcp doctor` says why. Ask the user to run it in a terminal.";
    if (text_has_one_of(errors, no_terminal))
        return "the sandbox can give no pseudo-terminal here. `aws ssm send-command` runs a "
               "command on an instance without one, and AWS_MCP_SANDBOX_BACKEND=bubblewrap has "
               "them.";
    return NULL;
}

bool program_hints_add(struct buf *hints, const struct program_context *context, const char *errors)
{
    if (text_has_one_of(errors, WORDS(": command not found")))
        buf_add_line(hints, "a program is not installed, or not on the server's PATH.");
    if (text_has_one_of(errors, WORDS("Argument list too long")))
        buf_add_line(
            hints,
            "the system limits the size of arguments. Have a script write the value to a file, "
            "and pass file://NAME.");
    const char *hint = refusal(context, errors);
    if (hint)
        buf_add_line(hints, hint);
    return hint != NULL;
}

bool program_hints_suggest_refusal(const char *errors)
{
    return text_has_one_of(
        errors, WORDS("Permission denied", "Operation not permitted", "Read-only file system"));
}
