#include "sandbox/workspace_rules.h"

#include <string.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"

const char *const workspace_protected_names[] = {".git", "opencode.json*", "mise*.toml",
                                                 "*.code-workspace", NULL};
const char *const workspace_writable_hidden_names[] = {".terraform*", ".aws-sam", NULL};
const char *const workspace_readable_hidden_names[] = {".terraform*", ".aws-sam", ".venv", NULL};

/* Adds what the character at `at` counts as, and returns its length. */
static size_t fold_character(struct buf *folded, const char *at)
{
    static const struct {
        const char *prefix; /* all of the character's UTF-8 but the last byte */
        unsigned char first, last;
        const char *counts_as;
    } aliases[] = {
        {"\xC4", 0xB0, 0xB1, "i"},     /* the Turkish forms of i */
        {"\xC5", 0xBF, 0xBF, "s"},     /* the long s */
        {"\xE2\x84", 0xAA, 0xAA, "k"}, /* the sign for kelvin */
        /* HFS+ passes over these invisible characters, and so does Linux's case folding. */
        {"\xC2", 0xAD, 0xAD, ""},
        {"\xE2\x80", 0x8B, 0x8F, ""},
        {"\xE2\x80", 0xAA, 0xAE, ""},
        {"\xE2\x81", 0xA0, 0xAF, ""},
        {"\xEF\xB8", 0x80, 0x8F, ""},
        {"\xEF\xBB", 0xBF, 0xBF, ""},
    };
    for (size_t i = 0; (unsigned char)*at > 0x7F && i < COUNT_OF(aliases); i++) {
        size_t len = strlen(aliases[i].prefix);
        if (text_starts(at, aliases[i].prefix) && (unsigned char)at[len] >= aliases[i].first &&
            (unsigned char)at[len] <= aliases[i].last) {
            buf_add_text(folded, aliases[i].counts_as);
            return len + 1;
        }
    }
    buf_add_char(folded, *at);
    return 1;
}

/* The first name of a path, in the form in which it is compared. Allocated. */
static char *fold_name(const char *path)
{
    struct buf folded = {0};
    while (*path && *path != '/')
        path += fold_character(&folded, path);
    /* Windows, whose disks WSL mounts, drops these from the end. */
    while (folded.len > 1 && strchr(". ", folded.data[folded.len - 1]))
        buf_truncate(&folded, folded.len - 1);
    char *name = buf_take(&folded);
    text_lower(name);
    return name;
}

bool workspace_protects_name(const char *name)
{
    AUTO_FREE char *folded = fold_name(name);
    /* The second is the short name that Windows gives .git. */
    return text_matches_one_of(folded, workspace_protected_names) || text_equal(folded, "git~1");
}

static bool is_hidden_but_for(const char *relative, const char *const *exceptions)
{
    AUTO_FREE char *folded = fold_name(relative);
    AUTO_FREE char *name = text_slice(relative, strcspn(relative, "/"));
    return folded[0] == '.' && !text_matches_one_of(name, exceptions);
}

bool workspace_protects(const char *relative)
{
    bool is_protected = is_hidden_but_for(relative, workspace_writable_hidden_names);
    for (const char *at = relative; at && !is_protected; at = text_after(at, "/"))
        is_protected = workspace_protects_name(at);
    return is_protected;
}

bool workspace_hides(const char *relative)
{
    return is_hidden_but_for(relative, workspace_readable_hidden_names);
}
