#include "run/program_hints.h"

#include "base/text.h"
#include "run/hints.h"

#define BOTO3_NEEDS "For boto3, run Python without -I, -E or -S, and only add to PYTHONPATH."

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
    "Could not resolve",      "Couldn't connect",  "Failed to connect",
    "name resolution",        "unable to resolve", "Name or service not known",
    "Network is unreachable", "socket: ",          "/socket.py\"",
    "urlopen error",          "getaddrinfo",       NULL,
};

static const char *const no_terminal[] = {"failed to create pseudo-terminal", "openpty",
                                          "out of pty devices", NULL};

static void add(struct buf *hints, const char *hint)
{
    buf_separate(hints, "\n");
    buf_add_text(hints, hint);
}

static const char *refusal(const struct program_scene *scene, const char *errors)
{
    enum tool_access access = scene->plan->options.tool_access;
    bool lacks_credentials = text_has_one_of(errors, no_credentials) &&
                             !hints_have_finding(scene->findings, WORDS("NoCredentialsError"));
    /* These are botocore's words for a fault beyond the gateway. */
    bool lacks_network =
        text_has_one_of(errors, no_network) && !text_has_one_of(errors, WORDS("to proxy URL"));
    if (scene->plan->options.is_sealed && (lacks_credentials || lacks_network))
        return "commands are sealed: only `aws`, called by that plain name, and boto3 can reach "
               "AWS, and nothing has the keys or the network. " BOTO3_NEEDS;
    if (access != TOOL_ACCESS_CREDENTIALS && lacks_credentials)
        return "only `aws`, called by that plain name, and boto3 can use the "
               "credentials. " BOTO3_NEEDS
               " The user can give them to other programs, with the network, by "
               "AWS_MCP_TOOL_ACCESS=credentials.";
    if (!scene->is_confined)
        return NULL;
    if (access == TOOL_ACCESS_OFFLINE && lacks_network)
        return "the sandbox may have refused the network: only `aws` has it. The user can give it "
               "to other programs with AWS_MCP_TOOL_ACCESS=network.";
    if (text_has_one_of(errors, no_terminal))
        return "the sandbox can give no pseudo-terminal here. `aws ssm send-command` runs a "
               "command on an instance without one, and AWS_MCP_SANDBOX_BACKEND=bubblewrap has "
               "them.";
    return NULL;
}

bool program_hints_add(struct buf *hints, const struct program_scene *scene, const char *errors)
{
    if (text_has_one_of(errors, WORDS(": command not found")))
        add(hints, "a program is not installed, or not on the server's PATH.");
    if (text_has_one_of(errors, WORDS("Argument list too long")))
        add(hints, "the system limits the size of arguments. Write the value to a file in "
                   "aws_cli_script, and pass file://NAME.");
    const char *hint = refusal(scene, errors);
    if (hint)
        add(hints, hint);
    return hint != NULL;
}

bool program_hints_suggest_refusal(const char *errors)
{
    return text_has_one_of(
        errors, WORDS("Permission denied", "Operation not permitted", "Read-only file system"));
}
