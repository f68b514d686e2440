#include "cli/plugin.h"

#include <string.h>

#include "base/env.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static bool write_package(const char *folder, const char *config_path)
{
    AUTO_FREE char *package = path_join(folder, "aws_mcp");
    if (!file_make_folders(package))
        return false;
    for (const struct plugin_file *file = plugin_files; file->name; file++) {
        AUTO_FREE char *path = path_join(package, file->name);
        if (!file_replace(path, file->text, strlen(file->text)))
            return false;
    }
    AUTO_FREE char *config =
        text_format("[plugins]\naws_mcp = aws_mcp\ncli_legacy_plugin_path = %s\n", folder);
    return file_replace(config_path, config, strlen(config));
}

char *plugin_prepare(const struct setup *setup, struct strv *env)
{
    const char *folder = setup->plugin_folder;
    if (strpbrk(folder, ":$\n\r"))
        return text_format("the CLI cannot load a plugin from %s; set XDG_CACHE_HOME to a path "
                           "without : or $",
                           folder);
    AUTO_FREE char *config = path_join(folder, "config");
    if (!path_exists(config) && !write_package(folder, config))
        return text_errno("cannot write to %s", folder);
    strv_add_all(env, strv_items(&setup->cli_env));
    env_unset_matching(env, WORDS("AWS_PROFILE", "AWS_DEFAULT_PROFILE"));
    env_set(env, "AWS_CONFIG_FILE", config);
    env_set(env, "AWS_SHARED_CREDENTIALS_FILE", "/dev/null");
    /* Version 1 has no cli_legacy_plugin_path. */
    const char *more = env_get(env, "PYTHONPATH");
    AUTO_FREE char *modules = text_format("%s%s%s", folder, more ? ":" : "", more ? more : "");
    env_set(env, "PYTHONPATH", modules);
    return NULL;
}
