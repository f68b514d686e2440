#include "run/denial.h"

#include <string.h>

#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "run/hints.h"

enum { MAX_PATHS = 3 };

enum cause {
    AWS_FILE,
    PROTECTED,
    HIDDEN,
    OTHERS_IN_TMP,
    ONLY_READS,
    UNREADABLE,
    UNWRITABLE,
    CAUSES
};

static enum cause cause_of(const struct denial_context *context, const struct refusal *refusal)
{
    bool is_write = refusal->access == SANDBOX_WRITE;
    if (credentials_are_at(&context->basis->credentials, refusal->path))
        return AWS_FILE;
    if (is_write && context->basis->options.only_reads)
        return ONLY_READS;
    switch (refusal->verdict) {
    case SANDBOX_PROTECTED:
        return PROTECTED;
    case SANDBOX_HIDDEN:
        return HIDDEN;
    case SANDBOX_IN_TMP:
        return OTHERS_IN_TMP;
    default:
        return is_write ? UNWRITABLE : UNREADABLE;
    }
}

static void add_advice(struct buf *hints, const struct denial_context *context, enum cause cause)
{
    static const char *const advice[CAUSES] = {
        [AWS_FILE] =
            "Only `aws` may read the AWS files, and nothing may change them: that is for a "
            "terminal. The user can let other programs read them with "
            "AWS_MCP_TOOL_ACCESS=credentials.",
        [PROTECTED] =
            "Other programs run what they find in .git, in the hidden entries at the "
            "workspace's top and in a few other files, so commands cannot change those, nor "
            "move or redirect a granted path. Use another name, or the user can name a "
            "protected entry in AWS_MCP_WRITE_PATHS.",
        [HIDDEN] = "aws_cli_read cannot read the hidden entries at the workspace's top, and "
                   "aws_cli_script can. The user can name one in AWS_MCP_READ_PATHS.",
        [OTHERS_IN_TMP] = "In /tmp, commands get only the entries that they have made. Use another "
                          "name, or $TMPDIR. The user can grant it with AWS_MCP_READ_PATHS or "
                          "AWS_MCP_WRITE_PATHS.",
        [ONLY_READS] =
            "aws_cli_read can write only in $TMPDIR, and aws_cli_script in the workspace "
            "and AWS_MCP_WRITE_PATHS too.",
        [UNREADABLE] =
            "The user can grant it, or the part that is needed, with AWS_MCP_READ_PATHS.",
        [UNWRITABLE] = "The user can grant more with AWS_MCP_WRITE_PATHS.",
    };
    if (cause == UNREADABLE && context->was_killed)
        buf_add_text(
            hints,
            "A shell that tries to enter it is killed, or it would go on in another folder. ");
    if (cause == UNWRITABLE)
        buf_printf(hints, "Use the workspace, %s, or $TMPDIR. ", context->basis->options.workspace);
    buf_add_text(
        hints,
        cause == AWS_FILE && context->basis->options.is_sealed
            ? "Commands are sealed, so none may read or change the AWS files. " HINTS_LIST_PROFILES
            : advice[cause]);
}

char *denial_path_text(const char *path)
{
    /* The name under which the CLI would have downloaded it says nothing to the reader. */
    bool is_draft = text_matches_one_of(path, WORDS("*?." SANDBOX_DOWNLOAD_SUFFIX));
    char *text = text_slice(path, is_draft ? (size_t)(strrchr(path, '.') - path) : strlen(path));
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            *at = '?';
    return text;
}

void denial_add_hints(struct buf *hints, const struct denial_context *context,
                      const struct refusals *refusals, const char *errors)
{
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        AUTO_STRV paths = {0};
        for (size_t i = 0; i < refusals->count; i++) {
            const struct refusal *refusal = &refusals->items[i];
            AUTO_FREE char *path = denial_path_text(refusal->path);
            bool matters =
                refusal->weight != REFUSAL_ROUTINE || (path[1] && strstr(errors, path_name(path)));
            if (matters && cause_of(context, refusal) == cause)
                strv_add_unique(&paths, path);
        }
        const char *more = paths.count > MAX_PATHS ? " and more" : "";
        while (paths.count > MAX_PATHS)
            strv_remove(&paths, MAX_PATHS);
        AUTO_FREE char *list = strv_join(&paths, ", ");
        if (paths.count) {
            buf_separate(hints, "\n");
            buf_printf(hints, "the sandbox refused %s%s. ", list, more);
            add_advice(hints, context, cause);
        }
    }
}

void denial_add_guess(struct buf *hints, const struct denial_context *context)
{
    if (!context->sandbox->backend || sandbox_is_supervised(context->sandbox))
        return;
    buf_separate(hints, "\n");
    buf_add_text(hints,
                 "the sandbox may have refused that path, also if it is a hidden entry of the "
                 "workspace or another program's in /tmp. ");
    add_advice(hints, context, context->basis->options.only_reads ? ONLY_READS : UNWRITABLE);
    buf_add_text(hints, " AWS_MCP_READ_PATHS grants more to read.");
}
