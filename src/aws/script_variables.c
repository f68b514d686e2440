#include "aws/script_variables.h"

#include "aws/cli_inputs.h"
#include "aws/identity.h"
#include "base/env.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

enum { MAX_VARIABLES = 4096, MAX_NAMED = 20 };

enum { KEY_ID, SECRET_KEY, SESSION_TOKEN };
static const char *const keys[] = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                   "AWS_SESSION_TOKEN", NULL};
/* Besides the CLI's own inputs, what it would have heeded. A script's own variables are not worth a
 * notice. */
static const char *const heeded[] = {"AWS_*", "BOTO*", "PYTHON*", "LD_*", "DYLD_*", NULL};

static bool changed(const struct strv *given, const struct strv *asked, const char *name)
{
    return !text_equal(env_value(given, name), env_value(asked, name));
}

static bool chooses_profile(const struct strv *given, const struct strv *asked)
{
    for (const char *const *name = WORDS("AWS_PROFILE", "AWS_DEFAULT_PROFILE"); *name; name++)
        if (env_value(asked, *name) && changed(given, asked, *name))
            return true;
    return env_value(asked, SCRIPT_NAMES_PROFILE) ||
           !text_equal(environment_profile(given), environment_profile(asked));
}

static char *forward_keys(struct strv *for_cli, const struct strv *given, const struct strv *asked,
                          const char *own_profile)
{
    bool new_keys = changed(given, asked, keys[KEY_ID]) ||
                    changed(given, asked, keys[SECRET_KEY]) ||
                    changed(given, asked, keys[SESSION_TOKEN]);
    /* The server's keys would silently win over a profile, and the script cannot unset them. */
    bool new_profile = !env_value(given, keys[KEY_ID]) && chooses_profile(given, asked) &&
                       !text_equal(environment_profile(asked), own_profile);
    if (!new_keys && !new_profile)
        return NULL;
    cli_inputs_unset(for_cli, INPUT_KEY_DETAIL);
    if (new_profile) {
        env_unset_matching(for_cli, WORDS("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_*"));
        /* A sealed CLI has none of those, and tells the gateway instead: plugin/sealed.py. */
        env_set(for_cli, SCRIPT_NAMES_PROFILE, "1");
    }
    size_t set = 0;
    for (const char *const *name = keys; *name; name++) {
        env_set(for_cli, *name, env_value(asked, *name));
        set += env_value(asked, *name) != NULL;
    }
    /* With an id alone the CLI fails by itself, but only once it needs the keys. */
    if (set && !env_value(asked, keys[KEY_ID]))
        return text_format("not run: set both %s and %s, or neither. With one missing, the "
                           "command could act as another identity.",
                           keys[KEY_ID], keys[SECRET_KEY]);
    return NULL;
}

/* It means the server's own token, which the CLI has already. */
static bool is_placeholder(const char *entry)
{
    return text_equal(text_after(entry, "="), STAND_IN_PLACEHOLDER);
}

static void name_ignored(const struct strv *for_cli, const struct strv *given,
                         const struct strv *asked, struct buf *notice)
{
    AUTO_STRV ignored = {0};
    STRV_FOREACH (entry, asked) {
        AUTO_FREE char *name = env_entry_name(entry);
        const char *value = text_after(entry, "=");
        /* An agent or a person's shell adds to it as a matter of course. */
        bool is_routine = text_equal(name, "PATH") && env_get(given, ENVIRONMENT_GIVEN_PATH);
        if (*value && !is_routine && !is_placeholder(entry) && ignored.count < MAX_NAMED &&
            !text_equal(value, env_get(given, name)) &&
            !text_equal(value, env_get(for_cli, name)) && text_is_word(name, "_") &&
            (text_matches_one_of(name, heeded) || cli_input_of(name)))
            strv_add(&ignored, name);
    }
    AUTO_FREE char *names = strv_join(&ignored, ", ");
    if (ignored.count)
        buf_printf(notice,
                   "aws-mcp: %s ignored: a command can pass aws only the CLI's own settings, and "
                   "none that names a file, program or proxy\n",
                   names);
}

/* Carries over the variables of these kinds that the command has set, emptied or unset. */
static void forward_kinds(struct strv *for_cli, const struct strv *given, const struct strv *asked,
                          unsigned kinds)
{
    const struct strv *both[] = {given, asked};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        STRV_FOREACH (entry, both[i]) {
            AUTO_FREE char *name = cli_input_of(entry) & kinds ? env_entry_name(entry) : NULL;
            if (name && text_is_word(name, "_") && !is_placeholder(entry) &&
                !text_equal(env_get(given, name), env_get(asked, name)))
                env_set(for_cli, name,
                        text_starts(name, "AWS_") ? env_get(asked, name) : env_value(asked, name));
        }
    }
}

char *script_variables_forward(struct strv *for_cli, const struct strv *given,
                               const struct strv *asked, const char *own_profile,
                               struct buf *notice)
{
    cli_inputs_unset(for_cli, INPUT_SHARED);
    forward_kinds(for_cli, &(struct strv){0}, asked, INPUT_SHARED);
    if (!env_get(for_cli, "LANG"))
        env_set(for_cli, "LANG", os_utf8_locale);
    char *problem = forward_keys(for_cli, given, asked, own_profile);
    unsigned kinds = INPUT_SETTING | INPUT_KEY_DETAIL | INPUT_CREDENTIAL;
    bool is_restricted = cli_inputs_differ(for_cli, &(struct strv){0}, INPUT_RESTRICTION);
    forward_kinds(for_cli, given, asked, kinds | (is_restricted ? 0 : INPUT_RESTRICTION));
    name_ignored(for_cli, given, asked, notice);
    return problem;
}

/* Whether it decides the identity or the endpoint, and yet cannot reach the CLI from a script. */
static bool cannot_be_heeded(const struct launch_basis *basis, const char *name, bool is_set)
{
    enum cli_input kind = cli_input_of(name);
    /* Only the resolver asks the instance for its role, and it has the server's variables. */
    if (text_matches_one_of(name, WORDS("AWS_EC2_METADATA_[DS]*", "AWS_IMDS_*")))
        return basis->options.is_sealed && !identity_of(&basis->credentials, NULL).source;
    if (kind == INPUT_PROXY || text_equal(name, "HOME"))
        return is_set && !text_is_one_of(name, WORDS("NO_PROXY", "no_proxy"));
    return kind &
               (INPUT_CONFIG_FILE | INPUT_TOKEN_FILE | INPUT_CACHE_FOLDER | INPUT_MODEL_FOLDERS) ||
           (!kind && is_set && text_matches_one_of(name, WORDS("AWS_*ENDPOINT*")));
}

char *script_variables_check(const struct launch_basis *basis, const struct strv *asked)
{
    if (asked->count > MAX_VARIABLES)
        return text_format("not run: more than the limit of %d variables are set", MAX_VARIABLES);
    const char *secret = env_value(asked, keys[SECRET_KEY]);
    if (!basis->options.is_sealed && secret && text_starts(secret, STAND_IN_PLACEHOLDER))
        return text_copy(
            "not run: AWS_SECRET_ACCESS_KEY is a stand-in from an SDK or aws_cli_read, which only "
            "a sealed aws can use. Get the keys with `aws sts` in this script, or use a profile.");
    const struct strv *both[] = {asked, &basis->tool_env};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        STRV_FOREACH (entry, both[i]) {
            AUTO_FREE char *name = strv_has(both[1 - i], entry) ? NULL : env_entry_name(entry);
            const char *value = name ? env_get(asked, name) : NULL;
            if (name && text_is_word(name, "_") &&
                !text_equal(value, env_get(&basis->cli_env, name)) &&
                cannot_be_heeded(basis, name, value))
                return text_format(
                    "not run: the command changes %s, which only the user can set, in the server's "
                    "own environment. Without it the command could act as another identity or on "
                    "another endpoint. Use --profile or --endpoint-url instead.",
                    name);
        }
    }
    return NULL;
}
