#include "app/settings.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>

#include "aws/environment.h"
#include "base/env.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/nearest.h"
#include "base/path.h"
#include "base/text.h"
#include "gateway/hosts.h"
#include "tools/tools.h"

#define PREFIX "AWS_MCP_"
#define AT(field) offsetof(struct settings, field)

enum kind {
    CHOICE,
    SWITCH,
    SWITCH_OR_NAMES,
    NUMBER,
    TEXT,
    SECRET,
    PATH,
    NAME_OR_PATH,
    NAMES,
    PATHS
};

const char *const settings_undo_names[] = {"config", "data", "off", NULL};
const char *const settings_backend_names[] = {"auto", "landlock", "bubblewrap", "seatbelt", NULL};

static const struct setting {
    const char *name;
    enum kind kind;
    size_t offset;
    const char *otherwise; /* the default, or NULL */
    const char *help;
    const char *const *choices; /* for NAME_OR_PATH, the names that are not paths; NULL for any */
    long min, max;
} table[] = {
    {"TRANSPORT", CHOICE, AT(transport), "stdio", "How clients connect",
     WORDS("stdio", "streamable-http", "sse")},
    {"HOST", TEXT, AT(host), "127.0.0.1", "Where HTTP listens; beyond loopback it needs a token"},
    {"PORT", NUMBER, AT(port), "8000", "The HTTP port; 0 takes a free one", .max = 65535},
    {"TOKEN", SECRET, AT(token), NULL,
     "The bearer token for HTTP; else the one in $XDG_STATE_HOME/aws-mcp/token"},
    {"TOKEN_FILE", PATH, AT(token_file), NULL, "A file that holds that token"},
    {"ANONYMOUS", SWITCH, AT(anonymous), "false", "Serve HTTP on loopback with no token"},
    {"ALLOWED_HOSTS", NAMES, AT(allowed_hosts), NULL, "Host headers to accept besides loopback"},
    {"ALLOWED_ORIGINS", NAMES, AT(allowed_origins), NULL, "Origins to accept besides loopback"},
    {"HTTP_IDLE", NUMBER, AT(http_idle), "75", "Seconds for a connection to send a whole request",
     .min = 1, .max = 3600},
    {"SHUTDOWN_GRACE", NUMBER, AT(shutdown_grace), "25",
     "Seconds for HTTP calls to finish after SIGTERM", .max = TOOLS_MAX_TIMEOUT},
    {"TIMEOUT", NUMBER, AT(timeout), "300", "Seconds for one call", .min = 1,
     .max = TOOLS_MAX_TIMEOUT},
    {"MAX_OUTPUT", NUMBER, AT(max_output), NULL,
     "Characters of output in a result; else a result has 38,000 bytes at most", .min = 1,
     .max = 100000000},
    {"MAX_CALLS", NUMBER, AT(max_calls), "16", "Calls, and aws runs, at once", .min = 1,
     .max = 1024},
    {"SANDBOX", CHOICE, AT(sandbox), "auto", "Whether commands must be confined",
     WORDS("auto", "required", "disabled")},
    {"SANDBOX_BACKEND", CHOICE, AT(sandbox_backend), "auto", "What confines them",
     settings_backend_names},
    {"SANDBOX_CREDENTIALS", CHOICE, AT(sandbox_credentials), "both",
     "Which credentials the CLI gets", credentials_mode_names},
    {"TOOL_ACCESS", CHOICE, AT(tool_access), "offline", "What programs other than aws get",
     tool_access_names},
    {"SEALED", SWITCH, AT(sealed), "true",
     "Give commands no key and no network; the gateway signs and sends for them"},
    {"ENDPOINTS", NAMES, AT(endpoints), NULL,
     "More that sealed commands may reach, as host or host:port, with * as a wildcard"},
    {"TUNNELS", NAMES, AT(tunnels), NULL,
     "Hosts outside AWS that programs may reach, likewise; no rule sees inside a tunnel"},
    {"PROFILES", NAMES, AT(profiles), NULL,
     "Patterns for the only profiles that the assistant has; implies --sealed"},
    {"READ_ONLY", SWITCH_OR_NAMES, AT(rules.read_only), "false",
     "Send only reads, for all profiles, or these profiles and account ids; implies --sealed"},
    {"CONFIRM", SWITCH_OR_NAMES, AT(rules.confirm), "false",
     "Ask before a change or a secret, likewise; true for exec, unless --read-only is given"},
    {"ALLOW", NAMES, AT(rules.allow), NULL,
     "Operations that need no question, such as ec2:CreateTags,logs:*"},
    {"DENY", NAMES, AT(rules.deny), NULL,
     "Operations that are never sent, likewise; implies --sealed"},
    {"ASK", CHOICE, AT(ask), "auto",
     "console leaves the client out, and asks only in aws-mcp approve and console",
     WORDS("auto", "console")},
    {"GATEWAY", CHOICE, AT(gateway), "auto", "off means --sealed=false", WORDS("auto", "off")},
    {"LANDLOCK_ABI", NUMBER, AT(landlock_abi), "0",
     "Use no later Landlock ABI, to try an older kernel's; 0 for all", .max = 1000},
    {"WORKSPACE", PATH, AT(workspace), NULL,
     "Where commands start and write; else the current folder"},
    {"READ_PATHS", PATHS, AT(read_paths), NULL, "More that commands may read"},
    {"WRITE_PATHS", PATHS, AT(write_paths), NULL, "More that commands may write"},
    {"HELPER_PATHS", PATHS, AT(helper_paths), NULL,
     "What credential helpers may write; closed to commands"},
    {"PASS_ENV", NAMES, AT(pass_env), NULL, "More variables for commands"},
    {"CLI", NAME_OR_PATH, AT(cli), NULL, "The AWS CLI; else the first found"},
    {"WARM", CHOICE, AT(warm), "auto", "Whether to keep the CLI loaded; spare does so with no fork",
     WORDS("auto", "off", "spare")},
    {"WARM_IDLE", NUMBER, AT(warm_idle), "1800", "Idle seconds before the loaded CLI is let go",
     .min = 1, .max = TOOLS_MAX_TIMEOUT},
    {"AUDIT_LOG", NAME_OR_PATH, AT(audit_log), NULL,
     "A path, stderr or off; else $XDG_STATE_HOME/aws-mcp/audit.jsonl", WORDS("stderr", "off")},
    {"UNDO", CHOICE, AT(undo), "config",
     "What is saved before a change; data adds objects, items and secret values",
     settings_undo_names},
    {"LOG_LEVEL", CHOICE, AT(log_level), "info", "The least that is logged to stderr",
     WORDS("debug", "info", "warning", "error")},
};
#define EACH_SETTING(setting)                                                                      \
    for (const struct setting *(setting) = table; (setting) < table + COUNT_OF(table); (setting)++)

static char *flag_of(const struct setting *setting)
{
    char *flag = text_format("--%s", setting->name);
    text_lower(flag);
    for (char *at = flag; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

static char *describe_values(const struct setting *setting)
{
    static const char *const forms[] = {[SWITCH] = "true|false", [SWITCH_OR_NAMES] = "PATTERN,...",
                                        [TEXT] = "TEXT",         [SECRET] = "TEXT",
                                        [PATH] = "PATH",         [NAME_OR_PATH] = "PATH",
                                        [NAMES] = "NAME,...",    [PATHS] = "PATH:..."};
    if (setting->kind == NUMBER)
        return text_format("%ld..%ld", setting->min, setting->max);
    if (setting->kind != CHOICE)
        return text_copy(forms[setting->kind]);
    AUTO_STRV choices = strv_of(setting->choices);
    return strv_join(&choices, "|");
}

static bool choose(const char *const *choices, const char *value, long *index)
{
    AUTO_FREE char *lower = text_lowered(value);
    for (*index = 0; choices[*index]; ++*index)
        if (text_equal(choices[*index], lower))
            return true;
    return false;
}

static bool choose_switch(const char *value, long *is_on)
{
    bool is_known =
        choose(WORDS("false", "true", "0", "1", "no", "yes", "off", "on"), value, is_on);
    *is_on %= 2;
    return is_known;
}

static bool store_switch_or_names(struct strv *patterns, const char *value)
{
    long is_on;
    if (choose_switch(value, &is_on)) {
        strv_add_all(patterns, WORDS(is_on ? "*" : NULL));
        return true;
    }
    strv_add_split(patterns, value, ",");
    return patterns->count;
}

static bool is_switch(const struct setting *setting)
{
    return setting->kind == SWITCH || setting->kind == SWITCH_OR_NAMES;
}

static char *name_or_path(const struct setting *setting, const char *value,
                          const struct settings_source *source)
{
    long index;
    if (setting->choices && choose(setting->choices, value, &index))
        return text_copy(setting->choices[index]);
    bool is_name = !setting->choices && !strchr(value, '/');
    return is_name ? text_copy(value)
                   : env_expand_path(source->env, value, source->home, source->folder);
}

static bool store(void *field, const struct setting *setting, const char *value,
                  const struct settings_source *source)
{
    AUTO_STRV parts = {0};
    switch (setting->kind) {
    case CHOICE:
        return choose(setting->choices, value, field);
    case SWITCH:
        return choose_switch(value, field);
    case SWITCH_OR_NAMES:
        return store_switch_or_names(field, value);
    case NUMBER:
        return text_to_number(value, setting->min, setting->max, field);
    case TEXT:
    case SECRET:
        *(char **)field = text_copy(value);
        break;
    case PATH:
        *(char **)field = env_expand_path(source->env, value, source->home, source->folder);
        break;
    case NAME_OR_PATH:
        *(char **)field = name_or_path(setting, value, source);
        break;
    case NAMES:
        strv_add_split(field, value, ",");
        break;
    case PATHS:
        strv_add_split(&parts, value, ":");
        STRV_FOREACH (part, &parts)
            strv_adopt(field, env_expand_path(source->env, part, source->home, source->folder));
        break;
    }
    return true;
}

/* Puts the flags' values into `values`, under the names of their variables. */
static char *read_flags(const char *const *arguments, struct strv *values, struct strv *rest)
{
    AUTO_STRV seen = {0};
    for (; *arguments && !text_equal(*arguments, "--"); arguments++) {
        AUTO_FREE char *typed = env_entry_name(*arguments);
        const struct setting *found = NULL;
        EACH_SETTING (setting) {
            AUTO_FREE char *flag = flag_of(setting);
            found = text_equal(flag, typed) ? setting : found;
        }
        if (!found) {
            strv_add(rest, *arguments);
            continue;
        }
        if (found->kind == SECRET)
            return text_format("there is no %s, since any user can read a command line. Set " PREFIX
                               "%s or use --token-file.",
                               typed, found->name);
        const char *value = text_after(*arguments, "=");
        if (!value)
            value = is_switch(found) ? "true" : *++arguments;
        /* As after --read-only="$UNSET", which must not come to mean no protection. */
        bool is_guard =
            is_switch(found) || found->offset == AT(profiles) || found->offset == AT(rules.deny);
        if (!value || (is_guard && !value[strspn(value, " ,")]))
            return text_format("%s needs a value.", typed);
        if (is_guard && found->kind != SWITCH && strv_has(&seen, typed))
            return text_format("%s is given twice. Give it once, with commas between the patterns.",
                               typed);
        strv_add(&seen, typed);
        AUTO_FREE char *variable = text_format(PREFIX "%s", found->name);
        env_set(values, variable, value);
    }
    strv_add_all(rest, arguments + (*arguments != NULL));
    return NULL;
}

/* `setting` is its variable and its flag. */
static char *check_hosts(const struct strv *entries, const char *setting)
{
    STRV_FOREACH (entry, entries) {
        if (!hosts_is_pattern(entry))
            return text_format(
                "%s has \"%s\", but takes host or host:port, with no scheme or path, "
                "such as *.vpce.amazonaws.com or localhost:4566.",
                setting, entry);
        if (hosts_is_open_to_anyone(entry))
            return text_format(
                "%s has \"%s\", which covers hosts that anyone can own, such as a "
                "bucket's or an API's. AWS's own hosts need no entry. Name the others "
                "one by one.",
                setting, entry);
    }
    return NULL;
}

static char *check_endpoints_and_tunnels(const struct settings *settings)
{
    STRV_FOREACH (entry, &settings->tunnels)
        if (hosts_look_like_api(entry) || hosts_is_metadata(entry))
            return text_format(PREFIX "TUNNELS (--tunnels) has \"%s\", which %s", entry,
                               hosts_is_metadata(entry)
                                   ? "would give commands this machine's own keys."
                                   : "is a host of AWS's API. Programs reach those with no entry, "
                                     "and never in a tunnel, where no rule would hold.");
    char *problem = check_hosts(&settings->endpoints, PREFIX "ENDPOINTS (--endpoints)");
    return problem ? problem : check_hosts(&settings->tunnels, PREFIX "TUNNELS (--tunnels)");
}

static void note_given(struct settings *settings, const char *variable, const char *value,
                       const struct strv *env)
{
    strv_add(&settings->given, variable);
    AUTO_FREE char *inherited =
        env_get(env, variable) ? text_trimmed(env_get(env, variable)) : NULL;
    if (text_equal(inherited, value))
        strv_add(&settings->inherited, variable);
}

char *settings_load(struct settings *settings, const struct settings_source *source,
                    struct strv *rest)
{
    AUTO_STRV values = {0};
    env_copy_matching(&values, source->env, WORDS(PREFIX "*"));
    char *problem = read_flags(source->arguments, &values, rest);
    EACH_SETTING (setting) {
        AUTO_FREE char *variable = text_format(PREFIX "%s", setting->name);
        AUTO_FREE char *given =
            text_trimmed(env_get(&values, variable) ? env_get(&values, variable) : "");
        if (*given && setting->kind != SECRET)
            note_given(settings, variable, given, source->env);
        const char *value = *given ? given : setting->otherwise;
        if (problem || !value || store((char *)settings + setting->offset, setting, value, source))
            continue;
        AUTO_FREE char *flag = flag_of(setting);
        AUTO_FREE char *allowed = describe_values(setting);
        problem = text_format("%s (%s) is \"%s\", but must be %s %s.", variable, flag, value,
                              setting->kind == NUMBER ? "a whole number in" : "one of", allowed);
    }
    if (!strv_has(&settings->given, PREFIX "SEALED"))
        settings->sealed = settings->sandbox != SANDBOX_DISABLED &&
                           settings->gateway != GATEWAY_OFF &&
                           settings->tool_access == TOOL_ACCESS_OFFLINE;
    settings->sealed |= settings_need_seal(settings);
    return problem ? problem : check_endpoints_and_tunnels(settings);
}

bool settings_need_seal(const struct settings *settings)
{
    return settings->profiles.count || settings->rules.read_only.count ||
           settings->rules.confirm.count || settings->rules.deny.count;
}

char *settings_adapt_to_exec(struct settings *settings)
{
    /* The log shares the program's screen. */
    if (!strv_has(&settings->given, PREFIX "LOG_LEVEL"))
        settings->log_level = LOG_WARNING;
    settings->rules.is_exec = true;
    if (settings->rules.read_only.count || strv_has(&settings->given, PREFIX "CONFIRM"))
        return NULL;
    strv_add(&settings->rules.confirm, "*");
    return settings->sealed ? NULL
                            : text_copy("exec asks before each change, which needs the seal, and a "
                                        "setting turns that off. Remove the setting, or add "
                                        "--confirm=false to run the program with no questions.");
}

/* Takes . and .. out of an absolute path, and leaves a name as it is. Links stay, as they may
 * outlast their targets, except before a .., whose meaning depends on them. */
static char *without_dots(const char *path)
{
    if (path[0] != '/')
        return text_copy(path);
    AUTO_BUF done = {0};
    while (*path) {
        AUTO_FREE char *step = text_slice(path, 1 + strcspn(path + 1, "/"));
        path += strlen(step);
        if (!text_is_one_of(step, WORDS("/", "/.")))
            buf_add_text(&done, step);
        AUTO_FREE char *real = text_equal(step, "/..") ? path_resolve(done.data, NULL) : NULL;
        if (real) {
            buf_truncate(&done, 0);
            buf_add_text(&done, text_equal(real, "/") ? "" : real);
        }
    }
    return text_copy(done.len ? done.data : "/");
}

/* What store() would turn into this field: one text, or the entries of a list. */
static void list_values(const void *field, const struct setting *setting, struct strv *values)
{
    switch (setting->kind) {
    case CHOICE:
        strv_add(values, setting->choices[*(const long *)field]);
        break;
    case SWITCH:
        strv_add(values, *(const long *)field ? "true" : "false");
        break;
    case NUMBER:
        strv_adopt(values, text_format("%ld", *(const long *)field));
        break;
    case TEXT:
    case SECRET:
        strv_add(values, *(char *const *)field);
        break;
    case PATH:
    case NAME_OR_PATH:
        strv_adopt(values, without_dots(*(char *const *)field));
        break;
    case SWITCH_OR_NAMES:
    case NAMES:
        strv_add_all(values, strv_items(field));
        break;
    case PATHS:
        STRV_FOREACH (path, (const struct strv *)field)
            strv_adopt(values, without_dots(path));
        break;
    }
}

static char *add_flag(const void *field, const struct setting *setting, struct strv *flags)
{
    AUTO_FREE char *flag = flag_of(setting);
    AUTO_STRV values = {0};
    list_values(field, setting, &values);
    STRV_FOREACH (value, &values) {
        if (setting->kind == PATHS && strchr(value, ':'))
            return text_format("%s cannot name %s, because a colon separates its paths.", flag,
                               value);
        if (text_ends(value, " "))
            return text_format("%s cannot name \"%s\", because it ends in a space.", flag, value);
    }
    AUTO_FREE char *joined = strv_join(&values, setting->kind == PATHS ? ":" : ",");
    long is_on = 0;
    if (is_switch(setting) && text_equal(joined, "*"))
        strv_add(flags, flag);
    else if (setting->kind == SWITCH_OR_NAMES && choose_switch(joined, &is_on))
        strv_adopt(flags, text_format("%s=%s,", flag, joined)); /* a profile called "off", say */
    else
        strv_adopt(flags,
                   text_format("%s=%s", flag, is_switch(setting) && !*joined ? "false" : joined));
    return NULL;
}

char *settings_to_flags(const struct settings *settings, struct strv *flags)
{
    EACH_SETTING (setting) {
        AUTO_FREE char *variable = text_format(PREFIX "%s", setting->name);
        if (!strv_has(&settings->given, variable) || setting->offset == AT(sealed))
            continue;
        char *problem = add_flag((const char *)settings + setting->offset, setting, flags);
        if (problem)
            return problem;
    }
    return NULL;
}

char *settings_check_unknown(const struct strv *env)
{
    AUTO_STRV names = {0};
    AUTO_STRV known = {0};
    EACH_SETTING (setting) {
        strv_adopt(&names, text_lowered(setting->name));
        strv_adopt(&known, text_format(PREFIX "%s", setting->name));
    }
    STRV_FOREACH (entry, env) {
        AUTO_FREE char *variable = env_entry_name(entry);
        /* Kubernetes makes these for each Service whose name starts with aws-mcp. */
        if (strncasecmp(variable, PREFIX, strlen(PREFIX)) != 0 || strv_has(&known, variable) ||
            text_matches_one_of(
                entry, WORDS("*_SERVICE_[HP]O[SR]T*=*", "*_PORT_[0-9]*=*", "*_PORT=*://*")))
            continue;
        AUTO_FREE char *near = nearest_names(variable + strlen(PREFIX), &names);
        for (char *at = near; at && *at; at++)
            *at = (char)(*at == ',' ? '\0' : toupper((unsigned char)*at));
        if (near)
            return text_format("%s is not a setting. Did you mean " PREFIX
                               "%s? Correct it, or unset it.",
                               variable, near);
        log_write(LOG_WARNING, "%s is not a setting, and is ignored; see aws-mcp --help", variable);
    }
    return NULL;
}

void settings_describe(struct buf *help)
{
    EACH_SETTING (setting) {
        AUTO_FREE char *flag = flag_of(setting);
        AUTO_FREE char *values = describe_values(setting);
        if (setting->kind == SECRET)
            buf_printf(help, "  " PREFIX "%s (no flag)\n", setting->name);
        else if (is_switch(setting))
            buf_printf(help, "  %s [=%s]\n", flag, values);
        else
            buf_printf(help, "  %s %s\n", flag, values);
        buf_printf(help, "      %s.", setting->help);
        if (setting->otherwise)
            buf_printf(help, " Default: %s", setting->otherwise);
        buf_add_char(help, '\n');
    }
}

void settings_free(struct settings *settings)
{
    EACH_SETTING (setting) {
        void *field = (char *)settings + setting->offset;
        if (setting->kind == NAMES || setting->kind == PATHS || setting->kind == SWITCH_OR_NAMES)
            strv_free(field);
        else if (setting->kind != CHOICE && setting->kind != SWITCH && setting->kind != NUMBER)
            mem_free_at(field);
    }
    strv_free(&settings->given);
    strv_free(&settings->inherited);
}
