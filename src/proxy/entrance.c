#include "proxy/entrance.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "aws/sdk_files.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "proxy/feed_reader.h"
#include "proxy/handover.h"

enum { MAX_SOURCES = 1024, MAX_LAST_READS = 1024 };

/* A feed or a listener. */
struct source {
    LIST_ENTRY(source) link;
    struct entrance *entrance;
    int fd;
    struct event *watch;
    bool is_feed, brings_listener;
    struct feed_reader reader;
};

struct entrance {
    struct program_owner owner;
    json_t *stage; /* as a program */
    char *login;
    struct program_runs *runs;
    struct handover *handover; /* NULL once it is closed */
    LIST_HEAD(, source) sources;
    size_t source_count;
};

struct entrance *entrance_new(struct program_owner owner, const struct strv *argv, int alarm)
{
    struct entrance *entrance = mem_alloc(sizeof *entrance);
    AUTO_FREE char *password = text_random_id();
    *entrance = (struct entrance){
        .owner = owner,
        .stage = program_runs_describe(0, argv),
        .login = text_format("aws-mcp:%s", password),
        .runs = program_runs_new(owner),
    };
    entrance->handover = handover_new(owner, entrance->runs, alarm);
    return entrance;
}

const char *entrance_login(const struct entrance *entrance)
{
    return entrance->login;
}

static void source_free(struct source *source)
{
    LIST_REMOVE(source, link);
    source->entrance->source_count--;
    clock_release(&source->watch);
    fd_close(&source->fd);
    feed_reader_free(&source->reader);
    free(source);
}

/* Allocated. */
static char *advice_for(const char *address)
{
    AUTO_BUF shown = {0};
    utf8_add_visibly(&shown, address);
    const char *name = buf_text(&shown);
    if (text_matches_one_of(address, WORDS("*docker*.sock", "*podman*.sock")))
        return text_format(
            "Docker's socket, %s, stays closed, since whoever has it controls the "
            "machine. Ask the user to run this in a terminal, or build in CodeBuild.",
            name);
    if (!text_matches_one_of(address, WORDS("[0-9[]*:[0-9]*")))
        return text_format(
            "the local socket %s is closed to commands. A program can listen only in "
            "$TMPDIR, and only its own call can connect to it there.",
            name);
    if (text_matches_one_of(address, WORDS("127.*", "0.0.0.0:*", "?::*")))
        return text_format(
            "a program could not connect to %s, or listen there. No command listens on "
            "a port. The user can add a server on loopback to AWS_MCP_TUNNELS, or to "
            "AWS_MCP_ENDPOINTS if it stands in for AWS.",
            name);
    return text_format("a program could not connect to %s, because it went round the proxy in "
                       "HTTPS_PROXY. Set it to use that proxy.",
                       name);
}

static void take_connection(struct entrance *entrance, struct feed_message *message)
{
    fd_set_nonblocking(message->socket);
    if (message->awaits_welcome)
        fd_send_now(message->socket, "+", 1, NULL, 0);
    AUTO_STRV variables = json_strings(message->variables, NULL);
    json_t *misled = message->variables
                         ? sdk_files_misleading(actor_basis(entrance->owner.actor), &variables)
                         : NULL;
    handover_add(entrance->handover,
                 json_pack("{so ss* so*}", "program",
                           program_runs_describe(message->program, &message->argv), "address",
                           message->address, "misled", misled),
                 message->socket);
    message->socket = -1;
}

static void take_message(void *arg, struct feed_message *message)
{
    struct source *source = arg;
    struct entrance *entrance = source->entrance;
    bool may_be_listener = source->brings_listener;
    source->brings_listener = false;
    if (message->event == FEED_EXIT) {
        if (entrance->handover)
            handover_catch_up(entrance->handover);
        program_runs_end(entrance->runs, message->program, message->code);
    } else if (message->event == FEED_REFUSAL) {
        AUTO_FREE char *advice = advice_for(message->address);
        AUTO_JSON *report = json_pack("{so}", "hint", json_text(advice));
        program_runs_note(entrance->runs, report);
    } else if (entrance->handover && message->event == FEED_CONNECTION) {
        take_connection(entrance, message);
    } else if (entrance->handover && may_be_listener) {
        entrance_add_listener(entrance, message->socket);
        message->socket = -1;
    }
}

static void on_feed(int fd, short what, void *arg)
{
    struct source *source = arg;
    if (feed_reader_read(&source->reader, fd, take_message, source) == FEED_HAS_ENDED)
        source_free(source);
}

/* Any local user can connect to it, so the gateway asks for the password. */
static void on_listener(int fd, short what, void *arg)
{
    struct source *source = arg;
    struct entrance *entrance = source->entrance;
    int connection = fd_accept(fd);
    if (connection < 0) {
        if (!fd_would_block())
            source_free(source);
        return;
    }
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    handover_add(entrance->handover,
                 json_pack("{sO ss}", "program", entrance->stage, "password", entrance->login),
                 connection);
}

static void add_source(struct entrance *entrance, int fd, bool is_feed, bool brings_listener)
{
    if (!entrance->handover || entrance->source_count == MAX_SOURCES) {
        fd_close(&fd);
        return;
    }
    fd_set_nonblocking(fd);
    struct source *source = mem_alloc(sizeof *source);
    *source = (struct source){
        .entrance = entrance, .fd = fd, .is_feed = is_feed, .brings_listener = brings_listener};
    source->watch =
        clock_watch(entrance->owner.cli->runs.base, fd, is_feed ? on_feed : on_listener, source);
    LIST_INSERT_HEAD(&entrance->sources, source, link);
    entrance->source_count++;
}

void entrance_add_feed(struct entrance *entrance, int feed, bool brings_listener)
{
    add_source(entrance, feed, true, brings_listener);
}

void entrance_add_listener(struct entrance *entrance, int listener)
{
    add_source(entrance, listener, false, false);
}

void entrance_close(struct entrance *entrance)
{
    if (!entrance->handover)
        return;
    handover_free(entrance->handover);
    entrance->handover = NULL;
    for (struct source *source = LIST_FIRST(&entrance->sources), *next; source; source = next) {
        next = LIST_NEXT(source, link);
        /* The last exits and refusals may be unread. */
        for (int reads = 0;
             source->is_feed && reads < MAX_LAST_READS &&
             feed_reader_read(&source->reader, source->fd, take_message, source) == FEED_HAS_MORE;)
            reads++;
        source_free(source);
    }
}

void entrance_free(struct entrance *entrance, int code)
{
    entrance_close(entrance);
    program_runs_free(entrance->runs, code);
    json_decref(entrance->stage);
    free(entrance->login);
    free(entrance);
}
