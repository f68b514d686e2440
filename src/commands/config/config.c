/* `aws-mcp config CLIENT`: prints what to paste into a client, so that it starts this server. */
#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/config/clients.h"
#include "commands/config/trial.h"

static char *check_arguments(const char *const *arguments)
{
    AUTO_FREE char *names = config_client_names();
    if (!arguments[0])
        return text_format("config needs a client: %s.", names);
    const char *stray = config_client_find(arguments[0]) ? arguments[1] : arguments[0];
    if (!stray)
        return NULL;
    /* Only the name, since the value of a mistyped flag may be a secret. */
    AUTO_FREE char *name = env_entry_name(stray);
    if (text_is_one_of(name, WORDS("--profile", "--region")))
        return text_format("there is no %s. Set AWS_PROFILE or AWS_REGION for this command, and "
                           "config copies it.",
                           name);
    if (stray == arguments[0] && name[0] != '-')
        return text_format("config knows no client %s. Choose %s.", name, names);
    return text_format("unknown argument %s; see aws-mcp --help", name);
}

static char *check_transport(const struct settings *settings)
{
    if (settings->transport == TRANSPORT_STDIO)
        return NULL;
    bool is_any = text_is_one_of(settings->host, WORDS("0.0.0.0", "::", "[::]"));
    const char *host = is_any ? "localhost" : settings->host;
    bool needs_brackets = strchr(host, ':') && host[0] != '[';
    AUTO_FREE char *port = settings->port ? text_format("%ld", settings->port) : text_copy("PORT");
    return text_format(
        "config is for a server that the client starts, and AWS_MCP_TRANSPORT (--transport) asks "
        "for HTTP. Give --transport stdio, or else start the server yourself, and "
        "give the client the URL http://%s%s%s:%s%s%s.",
        needs_brackets ? "[" : "", host, needs_brackets ? "]" : "", port,
        settings->transport == TRANSPORT_SSE ? "/sse" : "/mcp",
        settings->token || !settings->anonymous
            ? " and the header \"Authorization: Bearer\" with the token"
            : "");
}

/* The first left-out variable without which the server would act as another identity, or on
 * another endpoint. NULL if there is none. */
static const char *find_essential(const struct settings *settings, const struct config_entry *entry)
{
    bool uses_keys = settings->sandbox_credentials != CREDENTIALS_AWS_CONFIG;
    STRV_FOREACH (name, &entry->left_out)
        if (text_matches_one_of(name, WORDS("AWS_*ENDPOINT*")) ||
            (uses_keys &&
             text_matches_one_of(name, WORDS("AWS_ACCESS_KEY_ID", "AWS_CONTAINER_CREDENTIALS_*"))))
            return name;
    return NULL;
}

static char *check_left_out(const struct settings *settings, const struct config_entry *entry)
{
    const char *name = find_essential(settings, entry);
    if (!name)
        return NULL;
    return text_format("your shell sets %s, which config does not print because it may lead to a "
                       "secret. Without it, the server would act as another identity or on another "
                       "endpoint. Put it in a profile, name that in AWS_PROFILE, unset the "
                       "variable, and run config again.",
                       name);
}

static void report_copied(const struct settings *settings, const struct config_entry *entry)
{
    AUTO_STRV taken = strv_of(strv_items(&settings->inherited));
    STRV_FOREACH (variable, &entry->env)
        strv_adopt(&taken, env_entry_name(variable));
    AUTO_FREE char *names = strv_join(&taken, ", ");
    if (taken.count)
        log_write(LOG_INFO, "Copied from your shell: %s.", names);
}

static void report_left_out(const struct config_entry *entry)
{
    AUTO_FREE char *names = strv_join(&entry->left_out, ", ");
    if (entry->left_out.count)
        log_write(LOG_WARNING,
                  "Set in your shell, but left out because they may be secret: %s. The server has "
                  "them only if the client passes them on.",
                  names);
}

static void report_passed(const struct config_client *client, const struct settings *settings,
                          const struct config_entry *entry)
{
    AUTO_STRV passed = config_entry_names_to_pass(entry);
    AUTO_FREE char *names = strv_join(&passed, ", ");
    if (passed.count)
        log_write(LOG_INFO,
                  "Named without their values, which %s passes on from its own environment: %s.",
                  client->title, names);
    const char *essential = find_essential(settings, entry);
    if (essential)
        log_write(LOG_WARNING,
                  "Start %s from a shell that sets %s. Otherwise the server will act as another "
                  "identity or on another endpoint.",
                  client->title, essential);
}

#define HOW_TO_ANSWER "`aws-mcp approve` in a terminal or `aws-mcp console` in a browser"

/* A plan asks even without --confirm. */
static void advise_on_questions(const struct config_client *client, const struct settings *settings)
{
    if (client->cannot_ask)
        log_write(LOG_INFO, "%s, so when a call waits for approval, answer with " HOW_TO_ANSWER ".",
                  client->cannot_ask);
    if (client->may_decline && settings->rules.confirm.count && settings->ask == ASK_AUTO)
        log_write(LOG_INFO,
                  "%s; in that case add --ask=console, and answer with " HOW_TO_ANSWER ".",
                  client->may_decline);
}

static void advise(const struct config_client *client, const struct settings *settings)
{
    if (!settings->sealed)
        log_write(LOG_WARNING, "This set-up is NOT sealed, as its settings ask, so aws will have "
                               "your keys and the network.");
    if (client->longest_wait && settings->timeout >= client->longest_wait)
        log_write(LOG_WARNING,
                  "%s gives up on a call after %ld seconds, whatever --timeout says. Have the "
                  "assistant run longer ones in the background.",
                  client->title, client->longest_wait);
    advise_on_questions(client, settings);
    if (client->is_desktop)
        log_write(LOG_INFO,
                  "%s may give the server a short PATH. If scripts then miss a program of yours, "
                  "add PATH to \"env\".",
                  client->title);
    log_write(LOG_INFO, "%s", client->where);
}

static int print_entry(const struct app *app, const struct config_client *client,
                       struct config_entry *entry)
{
    char *problem = config_entry_build(entry, app);
    if (!problem)
        problem = config_client_check(client, entry);
    if (!problem && !client->passes_by_name)
        problem = check_left_out(&app->settings, entry);
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    /* Before the trial, since a forgotten variable may be why that fails. */
    report_copied(&app->settings, entry);
    if (client->passes_by_name)
        report_passed(client, &app->settings, entry);
    else
        report_left_out(entry);
    int code = config_try(app, entry);
    if (code)
        return code;
    advise(client, &app->settings);
    AUTO_BUF text = {0};
    client->write(entry, &text);
    return fd_write_all(STDOUT_FILENO, text.data, text.len)
               ? EXIT_SUCCESS
               : app_fail(text_errno("cannot write the output"), EXIT_FAILURE);
}

int config_main(struct app *app, const char *const *arguments)
{
    /* LOG_LEVEL is meant for the server that is being set up, and must not hide the advice. */
    log_set_level(LOG_INFO);
    if (app->settings.log_level == LOG_ERROR)
        free(settings_check_unknown(&app->env));
    char *problem = check_arguments(arguments);
    if (!problem)
        problem = check_transport(&app->settings);
    if (problem)
        return app_fail(problem, EXIT_BAD_USAGE);
    struct config_entry entry = {0};
    int code = print_entry(app, config_client_find(arguments[0]), &entry);
    config_entry_free(&entry);
    return code;
}
