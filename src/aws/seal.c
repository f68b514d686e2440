#include "aws/seal.h"

#include "aws/cli_inputs.h"
#include "aws/launch_context.h"
#include "aws/sdk_files.h"
#include "aws/sealed_config.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

static void list_secret_places(const struct launch_basis *basis, struct strv *places)
{
    const struct credentials *credentials = &basis->credentials;
    const char *home = basis->options.home, *private = scratch_path(basis->options.private);
    strv_add_all(places, WORDS(credentials->credentials_path, credentials->config_path));
    strv_add_all(places, strv_items(&credentials->secret_files));
    strv_add_all(places, strv_items(basis->options.helper_paths));
    cli_inputs_in_home(INPUT_HOME_CACHE | INPUT_HOME_HISTORY, home, places);
    /* The usual files count too when variables name others. */
    for (const char *const *name = WORDS(".aws/credentials", ".aws/config", ".boto"); *name; name++)
        strv_adopt(places, path_join(home, *name));
    strv_add(places, "/etc/boto.cfg");
    strv_adopt(places, path_join(private, "home"));
    strv_adopt(places, path_join(private, "resolver"));
    STRV_FOREACH (entry, &basis->cli_env)
        if (cli_input_of(entry) & (INPUT_CACHE_FOLDER | INPUT_HISTORY_FILE))
            strv_add(places, text_after(entry, "="));
}

/* A grant above the place, or one inside it. */
static const char *grant_reaching(const struct sandbox_policy *policy, const char *place)
{
    AUTO_FREE char *real = path_exists(place) ? path_resolve(place, NULL) : NULL;
    if (!real || text_equal(real, "/dev/null"))
        return NULL;
    const struct sandbox_shared *shared = &policy->shared;
    for (const char *const *folder = WORDS(shared->workspace, shared->tmp); *folder; folder++)
        if (path_within(real, *folder) || path_within(*folder, real))
            return *folder;
    const struct strv *lists[] = {&policy->readable, &policy->writable};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        STRV_FOREACH (grant, lists[i])
            if (path_within(real, grant) || path_within(grant, real))
                return grant;
    return NULL;
}

static char *check_unwritable(const struct launch_basis *basis, const struct strv *paths)
{
    STRV_FOREACH (path, paths)
        if (sandbox_policy_can_influence(&basis->shared_policy, path))
            return text_format(
                "commands may change %s, and so get at the keys. Move it, or narrow "
                "AWS_MCP_WORKSPACE and AWS_MCP_WRITE_PATHS; /tmp is always writable.",
                path);
    return NULL;
}

char *seal_check_grants(struct launch_basis *basis)
{
    AUTO_LAUNCH_CONTEXT resolver = launch_context_for_resolver(basis);
    AUTO_LAUNCH_CONTEXT commands = launch_context_for_cli(basis);
    AUTO_STRV places = {0};
    list_secret_places(basis, &places);
    STRV_FOREACH (place, &places) {
        const char *grant = grant_reaching(&commands.policy, place);
        if (grant)
            return text_format(
                "commands may read %s, and with it the keys in %s. Move them, or narrow the grant.",
                grant, place);
    }
    strv_add_all(&places, strv_items(&resolver.trusted));
    strv_add_all(&places, strv_items(&basis->credentials.named_files));
    strv_add_all(&places, strv_items(&basis->credentials.named_folders));
    strv_add_all(&places, strv_items(&basis->credentials.ca_files));
    /* Models say where the resolver sends its tokens, and Python runs what is in ~/.local/lib. */
    strv_adopt(&places, path_join(basis->options.home, ".aws/models"));
    strv_adopt(&places, path_join(basis->options.home, ".local/lib"));
    strv_add_all(&places, WORDS(basis->options.self, basis->plugin_folder));
    return check_unwritable(basis, &places);
}

char *seal_check(struct launch_basis *basis)
{
    AUTO_FREE char *gap = basis->machine_obstacle ? NULL : seal_check_grants(basis);
    if (!gap && !basis->machine_obstacle && basis->open_journal)
        gap = text_format("commands may touch %s, which has what was saved before each change. "
                          "Narrow the grant, or move it with XDG_STATE_HOME.",
                          basis->open_journal);
    return gap ? text_format("the seal cannot hold, because %s", gap)
               : text_copy(basis->machine_obstacle);
}

static char *write_config(struct launch_basis *basis)
{
    struct aws_config shown = basis->credentials.config, *config = &shown;
    AUTO_JSON *profiles = shown.profiles = json_object();
    const char *name;
    json_t *profile;
    json_object_foreach (basis->credentials.config.profiles, name, profile)
        if (launch_basis_shows(basis, name))
            json_object_set(profiles, name, profile);
    AUTO_FREE char *folder = path_parent(basis->sealed_config);
    AUTO_BUF text = {0};
    sealed_config_write(config, &text);
    strv_free(&basis->endpoints);
    sealed_config_endpoints(config, &basis->endpoints);
    STRV_FOREACH (entry, &basis->cli_env)
        if (text_starts(entry, "AWS_ENDPOINT_URL"))
            strv_add_unique(&basis->endpoints, text_after(entry, "="));
    if (scratch_folder(basis->options.private) < 0 || !file_make_folders(folder) ||
        !file_replace(basis->sealed_config, buf_text(&text), text.len) ||
        !sdk_files_write_profiles(basis, config))
        return text_errno("cannot write %s", basis->sealed_config);
    /* Half of a file might be another identity's half. */
    return config->problem ? text_format("the user has to mend an AWS file: %s.", config->problem)
                           : NULL;
}

const char *seal_obstacle(struct launch_basis *basis)
{
    if (!basis->options.is_sealed)
        return NULL;
    launch_basis_refresh(basis);
    AUTO_FREE char *version = text_format("%s%s", buf_text(&basis->install.version),
                                          buf_text(&basis->credentials.version));
    if (!basis->seal_obstacle && text_equal(version, basis->sealed_version.data) &&
        path_exists(basis->sealed_config))
        return NULL;
    buf_truncate(&basis->sealed_version, 0);
    buf_add_text(&basis->sealed_version, version);
    free(basis->seal_obstacle);
    basis->seal_obstacle = write_config(basis);
    AUTO_FREE char *gap = basis->seal_obstacle ? NULL : seal_check(basis);
    const char *way_out = " Or the user can start the server with --sealed=false, with which "
                          "commands have the real keys.";
    if (gap)
        basis->seal_obstacle = text_format("%s%s", gap, basis->options.may_unseal ? way_out : "");
    if (!basis->seal_obstacle)
        basis->seal_obstacle = text_copy(basis->needs_restart);
    return basis->seal_obstacle;
}

const char *seal_obstacle_now(struct launch_basis *basis)
{
    buf_free(&basis->sealed_version);
    return seal_obstacle(basis);
}
