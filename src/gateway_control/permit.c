#include "gateway_control/permit.h"

#include <string.h>
#include <sys/socket.h>

#include "aws/cli_inputs.h"
#include "aws/sdk_files.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway_control/accounts.h"

enum { MAX_REPORT = 8 * MIB, READ_SIZE = 64 * KIB };

/* The gateway's ends stay open here too, since macOS drops a socket whose only reference is in
 * flight. So the gateway's death shows as the end of its process, and not on these. */
struct gateway_permit {
    struct gateway_process *gateway;
    struct gateway_client client;
    char *profile;
    int link, control;
    struct event *first_request, *reports;
    struct buf incoming;
    struct fd_map sockets; /* each has come ahead of its question */
    bool only_reads;
    struct gateway_listener listener;
};

struct gateway_permit *gateway_permit_new(struct gateway_process *gateway, bool only_reads,
                                          struct gateway_listener listener)
{
    int link[2] = {-1, -1}, control[2] = {-1, -1};
    bool is_made = os_socket_pair(link) && os_socket_pair(control);
    struct gateway_permit *permit = mem_alloc(sizeof *permit);
    *permit = (struct gateway_permit){
        .gateway = gateway,
        .client = {.link = link[1], .control = control[1]},
        .link = link[0],
        .control = control[0],
        .only_reads = only_reads,
        .listener = listener,
    };
    if (is_made)
        fd_set_nonblocking(permit->link);
    else
        gateway_permit_end(&permit);
    return permit;
}

int gateway_permit_control(const struct gateway_permit *permit)
{
    return permit ? permit->control : -1;
}

static void take_report(struct gateway_permit *permit, json_t *report)
{
    json_t *question = json_object_get(report, "question");
    struct fd_map *sockets = &permit->sockets;
    if (question && sockets->count) {
        int oldest = sockets->here[0];
        memmove(sockets->here, sockets->here + 1, --sockets->count * sizeof oldest);
        permit->listener.asked(permit->listener.arg, question, oldest);
    } else {
        permit->listener.heard(permit->listener.arg, report);
    }
}

/* Returns whether there may be more to read. */
static bool read_reports(struct gateway_permit *permit)
{
    struct buf *incoming = &permit->incoming;
    ssize_t got = fd_receive(permit->link, incoming, READ_SIZE, &permit->sockets);
    size_t used = 0;
    for (const char *end;
         used < incoming->len && (end = memchr(incoming->data + used, '\n', incoming->len - used));
         used = (size_t)(end + 1 - incoming->data)) {
        const char *start = incoming->data + used;
        AUTO_JSON *report = json_loadb(start, (size_t)(end - start), 0, NULL);
        take_report(permit, report);
    }
    buf_consume(incoming, incoming->len > MAX_REPORT ? incoming->len : used);
    return got > 0;
}

static void on_reports(int fd, short what, void *permit)
{
    read_reports(permit);
}

static json_t *rules_of_proxy(const struct gateway_options *options, const char *cli_ca_file)
{
    AUTO_FREE char *usual = sdk_files_upstream_ca(options->basis, NULL);
    json_t *by_profile = json_object(), *settings;
    const char *profile;
    json_object_foreach (options->basis->credentials.config.profiles, profile, settings) {
        AUTO_FREE char *own = sdk_files_upstream_ca(options->basis, profile);
        if (!text_equal(own, usual))
            json_object_set_new(by_profile, profile, json_text(own));
    }
    return json_pack("{so so so}", "tunnels", json_texts(options->tunnels), "usual_ca_file",
                     json_text(usual ? usual : cli_ca_file), "profile_ca_files", by_profile);
}

static json_t *rules_of(const struct gateway_permit *permit, struct gateway_run run)
{
    const struct gateway_options *options = gateway_process_options(permit->gateway);
    struct launch_basis *basis = options->basis;
    seal_obstacle(basis); /* for its endpoints */
    AUTO_STRV proxies = {0};
    cli_inputs_copy(&proxies, &basis->cli_env, INPUT_PROXY);
    AUTO_STRV ca_files = strv_of(WORDS(permit->client.cli_ca_file));
    strv_add_all(&ca_files, strv_items(&basis->credentials.ca_files));
    const char *profile = run.is_proxy ? credentials_profile(&basis->credentials) : run.profile;
    json_t *rules = json_pack(
        "{sb sb sb so so so so sI so so so so ss* sO* ss}", "only_reads", permit->only_reads,
        "rehearses", run.rehearses, "follows_plan", run.follows_plan, "user",
        rules_to_json(options->rules), "config", accounts_describe(basis, options->rules),
        "profile", json_text(credentials_profile(&basis->credentials)), "run_profile",
        json_text(launch_basis_offers(basis, profile) ? profile : NULL), "files_version",
        gateway_process_files_version(permit->gateway), "endpoints", json_texts(&basis->endpoints),
        "host_patterns", json_texts(options->host_patterns), "proxies", json_texts(&proxies),
        "ca_files", json_texts(&ca_files), "call", run.call, "logged", run.logged, "undo",
        options->undo);
    if (run.is_proxy)
        json_object_update_new(rules, rules_of_proxy(options, permit->client.cli_ca_file));
    return rules;
}

static void attach(int fd, short what, void *arg)
{
    struct gateway_permit *permit = arg;
    clock_release(&permit->first_request);
    gateway_process_attach(permit->gateway, &permit->client);
}

void gateway_permit_issue(struct gateway_permit *permit, struct gateway_run run)
{
    if (!permit)
        return;
    if (!gateway_process_accepts(run.cli_version, run.cli_ca_file)) {
        gateway_process_turn_away(&permit->client,
                                  "this CLI has not said its version, or where its CA bundle is");
        return;
    }
    permit->client.cli_version = text_copy(run.cli_version);
    permit->client.cli_ca_file = text_copy(run.cli_ca_file);
    permit->client.is_proxy = run.is_proxy;
    permit->client.alarm = run.alarm;
    permit->profile = text_copy(run.profile);
    if (!control_tell(permit->link, rules_of(permit, run), -1)) {
        gateway_process_turn_away(
            &permit->client,
            "the user's config has more endpoints or accounts than the gateway can be told of");
        return;
    }
    struct event_base *base = spawner_base(gateway_process_options(permit->gateway)->spawner);
    permit->reports = clock_watch(base, permit->link, on_reports, permit);
    if (gateway_process_is_running(permit->gateway))
        attach(-1, 0, permit);
    else
        permit->first_request = clock_watch(base, permit->client.control, attach, permit);
}

void gateway_permit_catch_up(struct gateway_permit *permit)
{
    while (permit && permit->reports && read_reports(permit))
        continue;
}

void gateway_permit_end(struct gateway_permit **pointer)
{
    struct gateway_permit *permit = *pointer;
    *pointer = NULL;
    if (!permit)
        return;
    /* From here on the gateway cannot report a request, and so does not send it. */
    if (permit->reports)
        shutdown(permit->client.link, SHUT_WR);
    gateway_permit_catch_up(permit);
    AUTO_FREE char *awaited =
        permit->reports ? gateway_process_awaited(permit->gateway, permit->profile) : NULL;
    AUTO_JSON *report = awaited ? json_pack("{so}", "awaited", json_text(awaited)) : NULL;
    if (report)
        permit->listener.heard(permit->listener.arg, report);
    gateway_process_detach(&permit->client);
    clock_release(&permit->first_request);
    clock_release(&permit->reports);
    control_hang_up(&permit->link);
    fd_close(&permit->control);
    fd_close(&permit->client.link);
    fd_close(&permit->client.control);
    fd_map_close(&permit->sockets);
    buf_free(&permit->incoming);
    free(permit->client.cli_version);
    free(permit->client.cli_ca_file);
    free(permit->profile);
    free(permit);
}
