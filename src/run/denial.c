#include "run/denial.h"

#include <string.h>

#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

#define REFUSED "the sandbox may have refused "
/* `aws cloudformation package` passes over a closed folder, and names its upload by this hash. */
#define EMPTY_ZIP_MD5 "76cdb2bad9582d23c1f6f4d868218d6c"
enum { MAX_PATHS = 40 };

static const char *const forbidden_signs[] = {"Permission denied", "Operation not permitted",
                                              "Read-only file system", "not readable", NULL};
/* To a command under bubblewrap, what is not granted is not there. */
static const char *const missing_signs[] = {"No such file", "does not exist", "not found",
                                            "Directory nonexistent", NULL};
static const char *const network_signs[] = {
    "Could not resolve",
    "Couldn't connect",
    "Failed to connect",
    "name resolution",
    "unable to resolve",
    "Name or service not known",
    "Network is unreachable",
    "socket",
    "urlopen",
    "getaddrinfo",
    NULL,
};

/* The first path in the text that is there for the server, yet not writable in the jail. */
static char *find_ungranted_path(const struct setup *setup, const char *errors,
                                 bool only_unreadable)
{
    AUTO_STRV words = {0};
    strv_add_split(&words, errors, " \n\t'\"`:,()\xE2\x80\x98\x99");
    size_t tried = 0;
    STRV_FOREACH (word, &words) {
        if (!(word[0] == '/' || text_starts(word, "../")) || text_starts(word, "//") ||
            text_starts(word, "/dev/fd/") || tried++ > MAX_PATHS)
            continue;
        AUTO_FREE char *path = path_expand(word, setup->options.home, setup->options.workspace);
        AUTO_FREE char *folder = path_parent(path);
        bool readable = sandbox_policy_reader(&setup->tool_policy, path) != NULL;
        if (!sandbox_policy_writer(&setup->tool_policy, path) && path_exists(folder) &&
            !(readable && (only_unreadable || path_is_program(path))))
            return path_resolve(path, NULL);
    }
    return NULL;
}

static bool holds_credentials(const struct setup *setup, const char *path)
{
    AUTO_FREE char *folder = path_join(setup->options.home, ".aws");
    for (const char *const *at = WORDS(folder, setup->config_path, setup->credentials_path); *at;
         at++) {
        AUTO_FREE char *real = path_resolve(*at, NULL);
        if (real && path_within(path, real))
            return true;
    }
    return false;
}

static char *hint_for_files(const struct run_context *context, const char *errors)
{
    const struct setup *setup = context->cli->setup;
    bool forbidden = text_has_one_of(errors, forbidden_signs);
    bool hidden = spawner_sandbox(context->cli->spawner)->backend->hides_ungranted &&
                  text_has_one_of(errors, missing_signs);
    AUTO_FREE char *path =
        forbidden || hidden ? find_ungranted_path(setup, errors, !forbidden) : NULL;
    if (path && holds_credentials(setup, path))
        return text_format(REFUSED "%s. Only `aws` may read the AWS files, and nothing may change "
                                   "them: that is for a terminal. The user can let other programs "
                                   "read them with AWS_MCP_TOOL_ACCESS=credentials.",
                           path);
    if (!path && !forbidden)
        return NULL;
    return text_format(REFUSED "%s. Use the workspace, %s, or /tmp. The user can grant more with "
                               "AWS_MCP_READ_PATHS or AWS_MCP_WRITE_PATHS%s.",
                       path ? path : "this", setup->options.workspace,
                       path ? "" : ", and the network with AWS_MCP_TOOL_ACCESS=network");
}

void denial_add_hint(struct buf *hints, const struct run_context *context, const char *errors)
{
    if (!spawner_sandbox(context->cli->spawner)->backend)
        return;
    AUTO_FREE char *hint = NULL;
    if (text_has_one_of(errors, WORDS("custom-process", "credential_process")))
        hint =
            text_copy(REFUSED "something to the profile's credential_process. The user can grant "
                              "it files with AWS_MCP_READ_PATHS and AWS_MCP_WRITE_PATHS, and "
                              "variables with AWS_MCP_PASS_ENV. Local sockets, such as a key "
                              "ring's, are never allowed.");
    else if (strstr(errors, EMPTY_ZIP_MD5))
        hint = text_copy(
            REFUSED "a folder that the template names: an EMPTY archive was uploaded, "
                    "so do not deploy it. The user can grant the folder with AWS_MCP_READ_PATHS.");
    else if (!context->cli->setup->tool_policy.network && text_has_one_of(errors, network_signs))
        hint = text_copy(REFUSED "the network: only `aws` has it. The user can give it to other "
                                 "programs with AWS_MCP_TOOL_ACCESS=network.");
    else
        hint = hint_for_files(context, errors);
    if (hint) {
        buf_separate(hints, "\n");
        buf_add_text(hints, hint);
    }
}
