#include "gateway_control/resolver.h"

#include <fcntl.h>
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
    char *profile;
    bool is_gone; /* the user has no such profile */
    int socket;
    struct strv made_folders;
    struct event *deadline;
};

struct resolvers {
    struct spawner *spawner;
    struct launch_plan *plan;
    const struct rules *rules;
    LIST_HEAD(, resolver) running;
};

struct resolvers *resolvers_new(struct spawner *spawner, struct launch_plan *plan,
                                const struct rules *rules)
{
    struct resolvers *resolvers = mem_alloc(sizeof *resolvers);
    *resolvers = (struct resolvers){.spawner = spawner, .plan = plan, .rules = rules};
    return resolvers;
}

/* The gateway reads only the first line, so after an answer this does no harm. Takes over
 * `problem`. */
static void finish(struct resolver *resolver, char *problem)
{
    json_t *answer =
        json_pack("{so sb}", "problem", json_text(problem), "is_gone", resolver->is_gone);
    control_tell(resolver->socket, answer, -1);
    free(problem);
    free(resolver->profile);
    fd_close(&resolver->socket);
    plugin_host_free(&resolver->host);
    STRV_FOREACH (path, &resolver->made_folders)
        rmdir(path); /* if it is still empty, the user may have meant a file */
    strv_free(&resolver->made_folders);
    clock_release(&resolver->deadline);
    LIST_REMOVE(resolver, entry);
    free(resolver);
}

/* What it printed is not passed on, since that may hold a secret. */
static void on_end(void *arg, const struct process_end *end)
{
    struct resolver *resolver = arg;
    resolver->host.process = NULL;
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
    finish(resolver, identity_why_late(&resolver->all->plan->credentials, resolver->profile));
}

/* Returns NULL, or an allocated message. */
static char *start(struct resolvers *resolvers, struct resolver *resolver, const char *question)
{
    struct launch_plan *plan = resolvers->plan;
    if (seal_obstacle_now(plan))
        return text_copy(plan->seal_obstacle);
    AUTO_JSON *asked = json_loads(question, 0, NULL);
    const char *profile = resolver->profile = text_copy(json_text_or_empty(asked, "profile"));
    resolver->is_gone = !launch_plan_offers(plan, profile);
    if (resolver->is_gone)
        return text_format("%s; aws://config/profiles lists those that --profile takes.",
                           launch_plan_shows(plan, profile)
                               ? "there is no such profile"
                               : "AWS_MCP_PROFILES leaves this profile out");
    /* Only what exists can be granted. */
    STRV_FOREACH (path, plan->options.helper_paths)
        if (!path_exists(path) && file_make_folders(path))
            strv_add(&resolver->made_folders, path);
    AUTO_LAUNCH_CONTEXT context = launch_context_for_resolver(plan);
    char *problem = context.program ? plugin_install(plan) : install_advice(plan->options.cli);
    if (problem)
        return problem;
    log_write(LOG_DEBUG, "resolving the credentials of profile %s", profile);
    env_set(&context.env, "_AWS_MCP_QUESTION", question);
    if (json_object_get(asked, "wants_account") ||
        accounts_is_needed(plan, resolvers->rules, profile))
        env_set(&context.env, "_AWS_MCP_WANTS_ACCOUNT", "1");
    struct plugin_start start = {resolvers->spawner, plan, &context, &context.env, PLUGIN_RESOLVE};
    return plugin_host_start_on(&resolver->host, &start, resolver->socket,
                                (struct process_listener){on_end, resolver})
               ? NULL
               : text_errno("cannot start the AWS CLI");
}

void resolvers_start(struct resolvers *resolvers, int socket)
{
    struct resolver *resolver = mem_alloc(sizeof *resolver);
    resolver->all = resolvers;
    resolver->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    resolver->deadline = clock_timer(spawner_base(resolvers->spawner), on_deadline, resolver);
    LIST_INSERT_HEAD(&resolvers->running, resolver, entry);
    clock_arm(resolver->deadline, PATIENCE_MS);
    AUTO_BUF question = {0};
    char *problem = fd_read_some(resolver->socket, &question) > 0
                        ? start(resolvers, resolver, question.data)
                        : text_errno("cannot read the gateway's question");
    if (problem)
        finish(resolver, problem);
}

char *resolvers_awaited(const struct resolvers *resolvers, const char *profile)
{
    const struct resolver *resolver;
    LIST_FOREACH (resolver, &resolvers->running, entry)
        if ((!profile || text_equal(resolver->profile, profile)) &&
            !fd_has_no_reader(resolver->socket))
            return identity_why_late(&resolvers->plan->credentials, resolver->profile);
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
