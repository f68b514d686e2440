#include "run/denial.h"

#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

#define REFUSED "the sandbox may have refused "
enum { MAX_PATHS = 40 };

static const char *const forbidden_signs[] = {"Permission denied", "Operation not permitted",
                                              "Read-only file system", "not readable", NULL};
/* To a command under bubblewrap, what is not granted is not there. */
static const char *const missing_signs[] = {"No such file", "does not exist", "not found",
                                            "Directory nonexistent", NULL};

/* The first path in the text that is there for the server, yet not writable in the jail. */
static char *find_ungranted_path(const struct denial_scene *scene, const char *errors,
                                 bool only_unreadable)
{
    AUTO_STRV words = strv_split(errors, " \n\t'\"`:,()\xE2\x80\x98\x99");
    size_t tried = 0;
    STRV_FOREACH (word, &words) {
        if (!(word[0] == '/' || text_starts(word, "../")) || text_starts(word, "//") ||
            text_starts(word, "/dev/") || tried++ > MAX_PATHS)
            continue;
        AUTO_FREE char *path =
            path_expand(word, scene->plan->options.home, scene->plan->options.workspace);
        AUTO_FREE char *folder = path_parent(path);
        bool readable = sandbox_policy_reader(scene->tool_policy, path) != NULL;
        if (!sandbox_policy_writer(scene->tool_policy, path) && path_exists(folder) &&
            !(readable && (only_unreadable || path_is_program(path))))
            return path_resolve(path, NULL);
    }
    return NULL;
}

char *denial_hint(const struct denial_scene *scene, const char *errors, bool may_be_file)
{
    if (!scene->backend)
        return NULL;
    bool forbidden = text_has_one_of(errors, forbidden_signs);
    bool hidden = scene->backend->hides_ungranted && text_has_one_of(errors, missing_signs);
    AUTO_FREE char *path =
        forbidden || hidden ? find_ungranted_path(scene, errors, !forbidden) : NULL;
    bool is_aws_file = path && credentials_are_at(&scene->plan->credentials, path);
    bool is_sealed = scene->plan->options.is_sealed;
    if (is_aws_file && is_sealed)
        return text_format(REFUSED "%s. Commands are sealed, so none may read or change the AWS "
                                   "files. aws://config/profiles lists the profiles.",
                           path);
    if (is_aws_file)
        return text_format(REFUSED "%s. Only `aws` may read the AWS files, and nothing may change "
                                   "them: that is for a terminal. The user can let other programs "
                                   "read them with AWS_MCP_TOOL_ACCESS=credentials.",
                           path);
    if (!path && !(forbidden && may_be_file))
        return NULL;
    if (scene->plan->options.only_writable)
        return text_format(REFUSED "%s. aws_cli_read can write only in $TMPDIR, and aws_cli_script "
                                   "in the workspace too. The user can grant more to read with "
                                   "AWS_MCP_READ_PATHS.",
                           path ? path : "this");
    return text_format(REFUSED "%s. Use the workspace, %s, or /tmp. The user can grant more with "
                               "AWS_MCP_READ_PATHS or AWS_MCP_WRITE_PATHS%s.",
                       path ? path : "this", scene->plan->options.workspace,
                       path || is_sealed ? ""
                                         : ", and the network with AWS_MCP_TOOL_ACCESS=network");
}
