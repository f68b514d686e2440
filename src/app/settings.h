/* AWS_MCP_FOO_BAR and --foo-bar. One table drives the parsing, the defaults and --help. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/strv.h"
#include "gateway/rules.h"

enum transport { TRANSPORT_STDIO, TRANSPORT_STREAMABLE_HTTP, TRANSPORT_SSE };
enum sandbox_mode { SANDBOX_AUTO, SANDBOX_REQUIRED, SANDBOX_DISABLED };
enum warm_mode { WARM_AUTO, WARM_OFF, WARM_SPARE };
enum ask_mode { ASK_AUTO, ASK_CONSOLE };
enum gateway_mode { GATEWAY_AUTO, GATEWAY_OFF };

/* A choice is stored as an index into its names, and a switch as 0 or 1. Paths are absolute. A text
 * that was not set is NULL. */
struct settings {
    long transport, port, anonymous;
    char *host, *token, *token_file;
    struct strv allowed_hosts, allowed_origins;
    long http_idle, shutdown_grace;
    long timeout, max_calls;
    long max_output; /* 0 if it is unset */
    long sandbox, sandbox_backend, sandbox_credentials, tool_access, landlock_abi;
    long sealed, gateway, ask, undo;
    struct strv endpoints, tunnels, profiles;
    struct rules rules; /* a switch that is on has the one pattern * */
    char *workspace;
    struct strv read_paths, write_paths, helper_paths, pass_env;
    char *cli;
    long warm, warm_idle;
    char *audit_log;
    long log_level;
    struct strv given;     /* the variable's name for each setting that a flag or variable set */
    struct strv inherited; /* of these, the ones whose value is the environment's */
};

extern const char *const settings_backend_names[], *const settings_undo_names[];

struct settings_source {
    const struct strv *env;
    const char *const *arguments; /* after the program's name */
    const char *home, *folder;
};

/* Fills the zeroed `settings`, and adds every argument that is not a setting to `rest`. Returns
 * NULL, or an allocated message that names the setting and what it takes. */
char *settings_load(struct settings *settings, const struct settings_source *source,
                    struct strv *rest);
/* Adds a flag for each setting that was given, but for SEALED and the token. Paths are absolute, so
 * the flags mean the same in any folder. Returns NULL, or an allocated message about a path that no
 * flag can carry. */
char *settings_to_flags(const struct settings *settings, struct strv *flags);
/* Changes the defaults to those of `aws-mcp exec`. Returns NULL, or an allocated message. */
char *settings_adapt_to_exec(struct settings *settings);
/* Whether there is a rule for profiles or operations, which only the seal can enforce. */
bool settings_need_seal(const struct settings *settings);
/* Returns an allocated message about an AWS_MCP_ variable whose name is near a setting's, since the
 * user may count on it as a guard. It warns of any other that is no setting. */
char *settings_check_unknown(const struct strv *env);
void settings_describe(struct buf *help);
void settings_free(struct settings *settings);
