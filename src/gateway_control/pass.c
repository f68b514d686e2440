#include "gateway_control/pass.h"

#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>

#include "aws/cli_inputs.h"
#include "aws/seal.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/door.h"

enum { MAX_REPORT = MIB };

/* The gateway's ends stay open here too, since macOS drops a socket whose only reference is in
 * flight. So the gateway's death shows as the end of its process, and not on these. */
struct gateway_pass {
    struct gateway_process *gateway;
    struct gateway_applicant applicant;
    char *cli_version, *cli_ca_file;
    const char *only_profile, *only_key_id;
    int link, door;
    struct event *first_visit, *reports;
    struct buf incoming;
    struct fd_map sockets; /* each has come ahead of its question */
    bool only_reads;
    struct gateway_listener listener;
};

static void on_lost(void *arg, const char *reason)
{
    struct gateway_pass *pass = arg;
    send(pass->applicant.door, reason, strlen(reason), MSG_DONTWAIT);
    door_hang_up(&pass->applicant.door);
}

struct gateway_pass *gateway_pass_new(struct gateway_process *gateway, bool only_reads,
                                      struct gateway_listener listener)
{
    int link[2] = {-1, -1}, door[2] = {-1, -1};
    bool is_made = os_socket_pair(link) && os_socket_pair(door);
    struct gateway_pass *pass = mem_alloc(sizeof *pass);
    *pass = (struct gateway_pass){
        .gateway = gateway,
        .applicant = {.link = link[1], .door = door[1], .lost = on_lost, .arg = pass},
        .link = link[0],
        .door = door[0],
        .only_reads = only_reads,
        .listener = listener,
    };
    if (is_made)
        fd_set_nonblocking(pass->link);
    else
        gateway_pass_end(&pass);
    return pass;
}

int gateway_pass_door(const struct gateway_pass *pass)
{
    return pass ? pass->door : -1;
}

void gateway_pass_note_cli(struct gateway_pass *pass, const char *version, const char *ca_file)
{
    if (!pass || !version || !text_is_word(version, ".-+") || !ca_file || ca_file[0] != '/')
        return;
    free(pass->cli_version);
    free(pass->cli_ca_file);
    pass->applicant.cli_version = pass->cli_version = text_copy(version);
    pass->applicant.cli_ca_file = pass->cli_ca_file = text_copy(ca_file);
}

void gateway_pass_hold_to(struct gateway_pass *pass, const char *profile, const char *key_id)
{
    if (!pass)
        return;
    pass->only_profile = key_id ? NULL : profile;
    pass->only_key_id = key_id;
}

static void take_report(struct gateway_pass *pass, json_t *report)
{
    json_t *question = json_object_get(report, "question");
    struct fd_map *sockets = &pass->sockets;
    if (question && sockets->count) {
        int oldest = sockets->here[0];
        memmove(sockets->here, sockets->here + 1, --sockets->count * sizeof oldest);
        pass->listener.asked(pass->listener.arg, question, oldest);
    } else {
        pass->listener.heard(pass->listener.arg, report);
    }
}

/* Returns whether there may be more to read. */
static bool read_reports(struct gateway_pass *pass)
{
    struct buf *incoming = &pass->incoming;
    ssize_t got = fd_receive(pass->link, incoming, MAX_REPORT, &pass->sockets);
    size_t used = 0;
    for (const char *end;
         used < incoming->len && (end = memchr(incoming->data + used, '\n', incoming->len - used));
         used = (size_t)(end + 1 - incoming->data)) {
        const char *start = incoming->data + used;
        AUTO_JSON *report = json_loadb(start, (size_t)(end - start), 0, NULL);
        take_report(pass, report);
    }
    buf_consume(incoming, incoming->len > MAX_REPORT ? incoming->len : used);
    return got > 0;
}

static void on_reports(int fd, short what, void *pass)
{
    read_reports(pass);
}

static json_t *sealed_terms(const struct gateway_pass *pass, const struct gateway_options *options)
{
    struct launch_plan *plan = options->plan;
    seal_obstacle(plan); /* for its endpoints */
    AUTO_STRV proxies = {0};
    AUTO_STRV ca_files = {0};
    cli_inputs_copy(&proxies, &plan->cli_env, INPUT_PROXY);
    strv_add(&ca_files, pass->cli_ca_file);
    strv_add_all(&ca_files, strv_items(&plan->credentials.ca_files));
    AUTO_FREE char *version = text_format("%" PRIx64, credentials_fingerprint(&plan->credentials));
    return json_pack("{sb so so so ss so so so so ss* ss*}", "only_reads", pass->only_reads,
                     "read_only", json_texts(&options->rules->read_only), "confirm",
                     json_texts(&options->rules->confirm), "profile",
                     json_text(credentials_profile(&plan->credentials)), "files_version", version,
                     "endpoints", json_texts(&plan->endpoints), "host_patterns",
                     json_texts(options->host_patterns), "proxies", json_texts(&proxies),
                     "ca_files", json_texts(&ca_files), "only_profile", pass->only_profile,
                     "only_key_id", pass->only_key_id);
}

static void apply(int fd, short what, void *arg)
{
    struct gateway_pass *pass = arg;
    const struct gateway_options *options = gateway_process_options(pass->gateway);
    clock_release(&pass->first_visit);
    AUTO_JSON *terms =
        options->plan->options.is_sealed ? sealed_terms(pass, options) : json_object();
    AUTO_BUF line = {0};
    json_write_line(&line, terms);
    if (send(pass->link, line.data, line.len, 0) != (ssize_t)line.len) {
        on_lost(pass, "the user's config has more endpoints than the gateway can be told of");
        return;
    }
    pass->reports = clock_watch(spawner_base(options->spawner), pass->link, on_reports, pass);
    gateway_process_apply(pass->gateway, &pass->applicant);
}

void gateway_pass_issue(struct gateway_pass *pass)
{
    if (!pass)
        return;
    struct event_base *base = spawner_base(gateway_process_options(pass->gateway)->spawner);
    if (!pass->cli_version)
        on_lost(pass, "this CLI has not said its version, or where its CA bundle is");
    else if (gateway_process_is_running(pass->gateway))
        apply(-1, 0, pass);
    else
        pass->first_visit = clock_watch(base, pass->applicant.door, apply, pass);
}

void gateway_pass_end(struct gateway_pass **pointer)
{
    struct gateway_pass *pass = *pointer;
    *pointer = NULL;
    if (!pass)
        return;
    /* From here on the gateway cannot report a request, and so does not send it. */
    if (pass->reports)
        shutdown(pass->applicant.link, SHUT_WR);
    while (pass->reports && read_reports(pass))
        continue;
    gateway_process_withdraw(&pass->applicant);
    clock_release(&pass->first_visit);
    clock_release(&pass->reports);
    door_hang_up(&pass->link);
    fd_close(&pass->door);
    fd_close(&pass->applicant.link);
    fd_close(&pass->applicant.door);
    fd_map_close(&pass->sockets);
    buf_free(&pass->incoming);
    free(pass->cli_version);
    free(pass->cli_ca_file);
    free(pass);
}
