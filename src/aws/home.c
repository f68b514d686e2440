#include "aws/home.h"

#include <sys/stat.h>
#include <unistd.h>

#include "aws/cli_inputs.h"
#include "base/env.h"
#include "base/file.h"
#include "base/json.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

#define ROLE_CACHE ".aws/cli/cache"
#define SSO_CACHE ".aws/sso/cache"

/* Links are followed only where the CLI jail cannot write. */
static void add_folder_and_links(const char *home, struct jails_cli_files *files)
{
    AUTO_STRV places = {0};
    cli_inputs_in_home(INPUT_HOME_READ, home, &places);
    strv_adopt(&places, path_join(home, ".aws/cli"));
    STRV_FOREACH (folder, &places) {
        AUTO_STRV links = {0};
        strv_add(&files->credentials, folder);
        file_list(folder, true, &links);
        STRV_FOREACH (link, &links)
            strv_adopt(&files->credentials, path_join(folder, link));
    }
}

static bool add_cache(const char *cache, struct jails_cli_files *files)
{
    bool writable = file_make_folders(cache) && access(cache, W_OK) == 0;
    /* Root passes that test anywhere, but has no capabilities in the jail. */
    struct stat status;
    if (writable && geteuid() == 0 && stat(cache, &status) == 0)
        writable = status.st_mode & (status.st_uid == 0 ? S_IWUSR : S_IWOTH);
    if (writable)
        strv_add(&files->caches, cache);
    return writable;
}

bool home_use_real(const char *home, struct jails_cli_files *files)
{
    AUTO_STRV caches = {0};
    cli_inputs_in_home(INPUT_HOME_CACHE, home, &caches);
    bool writable = false;
    STRV_FOREACH (cache, &caches)
        writable |= add_cache(cache, files) && text_ends(cache, ROLE_CACHE);
    add_folder_and_links(home, files);
    return writable;
}

/* A refresh would rotate the token with no way to save the new one, and so log the user out. The
 * copy therefore lacks the refresh token, and follows whatever the user's own CLI saves. */
static void mirror_sso_token(const char *original, const char *copy)
{
    AUTO_BUF text = {0};
    AUTO_BUF wanted = {0};
    AUTO_BUF present = {0};
    if (!path_is_file(original) || !file_read(original, MIB, &text))
        return;
    AUTO_JSON *token = json_loadb(buf_text(&text), text.len, 0, NULL);
    if (!token)
        return;
    json_object_del(token, "refreshToken");
    json_write(&wanted, token);
    if (!file_read(copy, MIB, &present) || !text_equal(present.data, wanted.data))
        file_replace(copy, wanted.data, wanted.len);
}

static void mirror_sso_cache(const char *substitute, const char *home)
{
    AUTO_FREE char *originals = path_join(home, SSO_CACHE);
    AUTO_FREE char *copies = path_join(substitute, SSO_CACHE);
    AUTO_STRV names = {0};
    file_make_folders(copies);
    file_list(originals, false, &names);
    file_list(copies, false, &names);
    STRV_FOREACH (name, &names) {
        AUTO_FREE char *original = path_join(originals, name);
        AUTO_FREE char *copy = path_join(copies, name);
        if (path_exists(original))
            mirror_sso_token(original, copy);
        else
            unlink(copy);
    }
}

void home_use_substitute(const char *substitute, const char *home, struct jails_cli_files *files)
{
    AUTO_FREE char *role_cache = path_join(substitute, ROLE_CACHE);
    add_cache(role_cache, files);
    strv_add(&files->credentials, substitute);
    if (!home)
        return;
    mirror_sso_cache(substitute, home);
    for (const char *const *name = WORDS(".aws/config", ".aws/credentials", ".aws/cli/alias",
                                         ".aws/login", ".aws/models");
         *name; name++) {
        AUTO_FREE char *original = path_join(home, *name);
        AUTO_FREE char *link = path_join(substitute, *name);
        if (path_exists(original) && !path_exists(link) && symlink(original, link) < 0)
            return;
    }
}

bool home_is_within(const char *home, const char *folder)
{
    AUTO_FREE char *real = path_resolve(folder, NULL);
    AUTO_FREE char *real_home = path_resolve(home, NULL);
    return !real || !real_home || path_within(real_home, real);
}

/* A folder that the user named is made writable only if it is the CLI's alone. It counts as that if
 * the name of every entry in it contains `part`. */
static bool holds_only(const char *folder, const char *part)
{
    AUTO_STRV names = {0};
    file_list(folder, false, &names);
    STRV_FOREACH (name, &names)
        if (!text_after(name, part))
            return false;
    return true;
}

void home_add_moved_caches(const struct strv *env, struct jails_cli_files *files)
{
    STRV_FOREACH (entry, env) {
        const char *cache = text_after(entry, "=");
        if (cli_input_of(entry) == INPUT_CACHE_FOLDER && holds_only(cache, ".json")) {
            add_cache(cache, files);
            strv_add(&files->credentials, cache);
        }
    }
}

void home_add_history(const struct strv *env, struct jails_cli_files *files)
{
    AUTO_STRV folders = {0};
    const char *file = env_value(env, "AWS_CLI_HISTORY_FILE");
    if (file)
        strv_adopt(&folders, path_parent(file));
    else
        cli_inputs_in_home(INPUT_HOME_HISTORY, env_get(env, "HOME"), &folders);
    if (!file || holds_only(folders.items[0], path_name(file)))
        add_cache(strv_at(&folders, 0), files);
}
