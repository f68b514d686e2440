#include "gateway_control/resolver.h"

#include <sys/queue.h>
#include <unistd.h>

#include "aws/identity.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/env.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway_control/accounts.h"
#include "plugin/host.h"

/* A helper may be waiting for a fingerprint or a tap on a key. */
enum { PATIENCE_MS = 120000 };

struct resolver {
    LIST_ENTRY(resolver) entry;
    struct plugin_host host;
    struct resolvers *all;
    int channel;            /* to the process, which gets the question and `socket` on it */
    struct buf fingerprint; /* of the CLI, the jail and the variables that it was started with */
    bool was_ahead;         /* the process was started before the question came */
    json_t *question;       /* NULL while it waits for one */
    bool is_gone;           /* the user has no such profile */
    int socket;             /* to the gateway */
    struct strv made_folders;
    struct event *deadline;
};

struct resolvers {
    struct spawner *spawner;
    struct launch_basis *basis;
    const struct rules *rules;
    LIST_HEAD(, resolver) running;
};

struct resolvers *resolvers_new(struct spawner *spawner, struct launch_basis *basis,
                                const struct rules *rules)
{
    struct resolvers *resolvers = mem_alloc(sizeof *resolvers);
    *resolvers = (struct resolvers){.spawner = spawner, .basis = basis, .rules = rules};
    return resolvers;
}

static const char *profile_of(const struct resolver *resolver)
{
    return json_text_or_empty(resolver->question, "profile");
}

static void end_process(struct resolver *resolver)
{
    plugin_host_free(&resolver->host);
    resolver->host = (struct plugin_host){0};
    fd_close(&resolver->channel);
    buf_free(&resolver->fingerprint);
}

/* The gateway reads only the first line, so after an answer this does no harm. Takes over
 * `problem`. */
static void finish(struct resolver *resolver, char *problem)
{
    if (resolver->socket >= 0)
        control_tell(
            resolver->socket,
            json_pack("{so sb}", "problem", json_text(problem), "is_gone", resolver->is_gone), -1);
    free(problem);
    json_decref(resolver->question);
    fd_close(&resolver->socket);
    end_process(resolver);
    STRV_FOREACH (path, &resolver->made_folders)
        rmdir(path); /* if it is still empty, the user may have meant a file */
    strv_free(&resolver->made_folders);
    clock_release(&resolver->deadline);
    LIST_REMOVE(resolver, entry);
    free(resolver);
}

static void put_question(struct resolver *resolver);

/* What it printed is not passed on, since that may hold a secret. */
static void on_end(void *arg, const struct process_end *end)
{
    struct resolver *resolver = arg;
    resolver->host.process = NULL;
    if (resolver->question && resolver->was_ahead && end->code == PLUGIN_EXIT_TRY_SIMPLER) {
        end_process(resolver);
        put_question(resolver);
        return;
    }
    finish(resolver, end->problem
                         ? text_format("the credentials cannot be found: %s", end->problem)
                         : text_format("the CLI exited with status %d while it was finding the "
                                       "credentials. `aws sts get-caller-identity` in a terminal "
                                       "may show why.",
                                       end->code));
}

static void on_deadline(int fd, short what, void *arg)
{
    struct resolver *resolver = arg;
    finish(resolver, identity_why_late(&resolver->all->basis->credentials, profile_of(resolver)));
}

static struct resolver *resolver_new(struct resolvers *resolvers)
{
    struct resolver *resolver = mem_alloc(sizeof *resolver);
    *resolver = (struct resolver){
        .all = resolvers,
        .channel = -1,
        .socket = -1,
        .deadline = clock_timer(spawner_base(resolvers->spawner), on_deadline, resolver),
    };
    LIST_INSERT_HEAD(&resolvers->running, resolver, entry);
    return resolver;
}

/* Keeps the process that it has, if one that started now would be the same. Returns NULL, or an
 * allocated message. */
static char *keep_process_current(struct resolver *resolver)
{
    struct launch_basis *basis = resolver->all->basis;
    AUTO_LAUNCH_CONTEXT context = launch_context_for_resolver(basis);
    char *problem = plugin_install(basis);
    if (problem)
        return problem;
    AUTO_BUF fingerprint = {0};
    launch_context_fingerprint(basis, &context, &fingerprint);
    STRV_FOREACH (entry, &context.env)
        buf_printf(&fingerprint, "%llx ", (unsigned long long)text_hash(entry));
    if (text_equal(fingerprint.data, resolver->fingerprint.data))
        return NULL;
    end_process(resolver);
    buf_add_text(&resolver->fingerprint, fingerprint.data);
    resolver->was_ahead = !resolver->question;
    env_set(&context.env, "_AWS_MCP_IS_AHEAD", resolver->was_ahead ? "1" : NULL);
    struct plugin_start start = {resolver->all->spawner, basis, &context, &context.env,
                                 PLUGIN_RESOLVE};
    resolver->channel =
        plugin_host_start(&resolver->host, &start, (struct process_listener){on_end, resolver});
    return resolver->channel < 0 ? text_errno("cannot start the AWS CLI") : NULL;
}

/* Returns NULL, or an allocated message. */
static char *prepare_for_question(struct resolver *resolver)
{
    struct launch_basis *basis = resolver->all->basis;
    if (seal_obstacle_now(basis))
        return text_copy(basis->seal_obstacle);
    resolver->is_gone = !launch_basis_offers(basis, profile_of(resolver));
    if (resolver->is_gone)
        return text_format("%s; `aws configure list-profiles` lists those that --profile takes.",
                           launch_basis_shows(basis, profile_of(resolver))
                               ? "there is no such profile"
                               : "AWS_MCP_PROFILES leaves this profile out");
    /* Only what exists can be granted. */
    STRV_FOREACH (path, basis->options.helper_paths)
        if (!path_exists(path) && file_make_folders(path))
            strv_add(&resolver->made_folders, path);
    return keep_process_current(resolver);
}

static void put_question(struct resolver *resolver)
{
    char *problem = prepare_for_question(resolver);
    if (problem) {
        finish(resolver, problem);
        return;
    }
    log_write(LOG_DEBUG, "resolving the credentials of profile %s", profile_of(resolver));
    if (accounts_is_needed(resolver->all->basis, resolver->all->rules, profile_of(resolver)))
        json_object_set_new(resolver->question, "wants_account", json_true());
    /* If this fails the process has ended, and on_end() follows. */
    control_tell(resolver->channel, json_incref(resolver->question), resolver->socket);
}

void resolvers_start_ahead(struct resolvers *resolvers, long idle_seconds)
{
    if (!LIST_EMPTY(&resolvers->running))
        return;
    struct resolver *resolver = resolver_new(resolvers);
    clock_arm(resolver->deadline, idle_seconds * 1000);
    char *problem = keep_process_current(resolver);
    if (problem)
        finish(resolver, problem);
}

void resolvers_start(struct resolvers *resolvers, json_t *question, int socket)
{
    /* One that was started ahead is the only one. */
    struct resolver *resolver = LIST_FIRST(&resolvers->running);
    if (!resolver || resolver->question)
        resolver = resolver_new(resolvers);
    resolver->socket = socket;
    resolver->question = json_incref(question);
    clock_arm(resolver->deadline, PATIENCE_MS);
    if (question)
        put_question(resolver);
    else
        finish(resolver, text_copy("the gateway's question cannot be read"));
}

char *resolvers_awaited(const struct resolvers *resolvers, const char *profile)
{
    const struct resolver *resolver;
    LIST_FOREACH (resolver, &resolvers->running, entry)
        if (resolver->question && (!profile || text_equal(profile_of(resolver), profile)) &&
            !fd_has_no_reader(resolver->socket))
            return identity_why_late(&resolvers->basis->credentials, profile_of(resolver));
    return NULL;
}

void resolvers_free(struct resolvers *resolvers)
{
    for (struct resolver *resolver = LIST_FIRST(&resolvers->running), *next; resolver;
         resolver = next) {
        next = LIST_NEXT(resolver, entry);
        finish(resolver, text_copy("the server is ending."));
    }
    free(resolvers);
}
