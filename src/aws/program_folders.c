#include "aws/program_folders.h"

#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

/* Desktop clients start servers with a PATH that lacks most of these. */
static const char *const usual_folders[] = {
    "/usr/local/bin",
    "/opt/homebrew/bin",
    "~/.local/bin",
    "~/bin",
    "/usr/bin",
    "/snap/bin",
    "/usr/local/aws-cli/v2/current/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "~/.linuxbrew/bin",
    "~/.nix-profile/bin",
    "/run/current-system/sw/bin",
    "~/.pyenv/shims",
    "~/.asdf/shims",
    "~/.local/share/mise/shims",
    NULL,
};

void program_folders_list(const char *path, const char *home, struct strv *folders)
{
    strv_add_split(folders, path, ":");
    for (const char *const *usual = usual_folders; *usual; usual++) {
        AUTO_FREE char *folder = path_expand(*usual, home, "/");
        if (path_is_folder(folder))
            strv_add_unique(folders, folder);
    }
}

char *program_folders_as_path(const char *path, const char *home)
{
    AUTO_STRV folders = {0};
    AUTO_STRV given = strv_split(path, ":");
    program_folders_list(path, home, &folders);
    /* A shim would take its version from the folder of the command. */
    for (size_t i = folders.count; i-- > given.count;)
        if (text_equal(path_name(folders.items[i]), "shims"))
            strv_remove(&folders, i);
    return strv_join(&folders, ":");
}
