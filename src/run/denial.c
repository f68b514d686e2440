#include "run/denial.h"

#include "base/mem.h"
#include "base/text.h"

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

static enum cause cause_of(const struct denial_scene *scene, const struct refusal *refusal)
{
    bool is_write = refusal->access == SANDBOX_WRITE;
    if (credentials_are_at(&scene->plan->credentials, refusal->path))
        return AWS_FILE;
    if (is_write && scene->plan->options.only_reads)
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

static const char *advice_for(const struct denial_scene *scene, enum cause cause)
{
    static const char *const advice[CAUSES] = {
        [AWS_FILE] =
            "Only `aws` may read the AWS files, and nothing may change them: that is for a "
            "terminal. The user can let other programs read them with "
            "AWS_MCP_TOOL_ACCESS=credentials.",
        [PROTECTED] = "Other programs run what they find in .git, in the hidden entries at the "
                      "workspace's top and in a few other files, so commands cannot change those. "
                      "Use another name, or the user can name the entry in AWS_MCP_WRITE_PATHS.",
        [HIDDEN] = "aws_cli_read cannot read the hidden entries at the workspace's top, and "
                   "aws_cli_script can. The user can name one in AWS_MCP_READ_PATHS.",
        [OTHERS_IN_TMP] = "In /tmp, commands get only the entries that they have made. Use another "
                          "name, or $TMPDIR. The user can grant it with AWS_MCP_READ_PATHS or "
                          "AWS_MCP_WRITE_PATHS.",
        [ONLY_READS] =
            "aws_cli_read can write only in $TMPDIR, and aws_cli_script in the workspace "
            "and AWS_MCP_WRITE_PATHS too.",
        [UNREADABLE] = "The user can grant it with AWS_MCP_READ_PATHS.",
        [UNWRITABLE] =
            "Use the workspace or /tmp. The user can grant more with AWS_MCP_WRITE_PATHS.",
    };
    return cause == AWS_FILE && scene->plan->options.is_sealed
               ? "Commands are sealed, so none may read or change the AWS files. "
                 "aws://config/profiles lists the profiles."
               : advice[cause];
}

static void add_hint(struct buf *hints, const struct denial_scene *scene, enum cause cause,
                     const struct strv *paths)
{
    buf_separate(hints, "\n");
    buf_add_text(hints, "the sandbox refused ");
    for (size_t i = 0; i < paths->count && i < MAX_PATHS; i++) {
        AUTO_FREE char *path = denial_path_text(paths->items[i]);
        buf_printf(hints, "%s%s", i ? ", " : "", path);
    }
    buf_printf(hints, "%s. %s", paths->count > MAX_PATHS ? " and more" : "",
               advice_for(scene, cause));
}

char *denial_path_text(const char *path)
{
    char *text = text_copy(path);
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            *at = '?';
    return text;
}

void denial_add_hints(struct buf *hints, const struct denial_scene *scene,
                      const struct refusals *refusals, bool with_routine)
{
    for (size_t i = 0; i < refusals->count; i++)
        with_routine &= refusals->items[i].weight == REFUSAL_ROUTINE;
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        AUTO_STRV paths = {0};
        for (size_t i = 0; i < refusals->count; i++) {
            /* Of the routine ones, the last is the likeliest to be why the call failed. */
            const struct refusal *refusal =
                &refusals->items[with_routine ? refusals->count - 1 - i : i];
            if ((with_routine || refusal->weight != REFUSAL_ROUTINE) &&
                cause_of(scene, refusal) == cause)
                strv_add_unique(&paths, refusal->path);
        }
        if (paths.count)
            add_hint(hints, scene, cause, &paths);
    }
}

void denial_add_guess(struct buf *hints, const struct denial_scene *scene)
{
    const struct launch_options *options = &scene->plan->options;
    if (!scene->sandbox->backend || sandbox_is_supervised(scene->sandbox))
        return;
    buf_separate(hints, "\n");
    buf_add_text(hints, "the sandbox may have refused that path. ");
    if (options->only_reads)
        buf_printf(hints, "%s %s", advice_for(scene, ONLY_READS), advice_for(scene, HIDDEN));
    else
        buf_printf(hints,
                   "Use %s, but not its hidden entries, or $TMPDIR. The user can grant more with "
                   "AWS_MCP_READ_PATHS or AWS_MCP_WRITE_PATHS.",
                   options->workspace);
}
