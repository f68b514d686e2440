#include "approval/control_socket.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_REQUEST = KIB, PATIENCE_SECONDS = 10, NAME_DIGITS = 8 };

struct posted_question {
    TAILQ_ENTRY(posted_question) link;
    struct control_socket *control;
    json_t *question;
    void (*answered)(void *arg, const char *answer);
    void *arg;
};

struct connection {
    LIST_ENTRY(connection) link;
    struct control_socket *control;
    struct bufferevent *stream;
};

struct control_socket {
    struct event_base *base;
    struct strv folders;
    char *workspace, *key;
    char *path, *key_path; /* NULL until it listens */
    int listener;
    struct event *watch;
    TAILQ_HEAD(, posted_question) questions;
    LIST_HEAD(, connection) connections;
};

bool control_socket_is_private(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IRWXG | S_IRWXO));
}

static json_t *problem(const char *text)
{
    return json_pack("{ss}", "problem", text);
}

static json_t *reply_to(struct control_socket *control, const json_t *request)
{
    if (!text_equals_secret(json_text_or_empty(request, "key"), control->key))
        return problem("that is not this server's key.");
    const char *ask = json_text_at(request, "ask"), *answer = json_text_or_empty(request, "answer");
    AUTO_JSON *ids = json_array();
    struct posted_question *posted, *meant = NULL;
    TAILQ_FOREACH (posted, &control->questions, link) {
        json_t *id = json_object_get(posted->question, "id");
        json_array_append(ids, id);
        meant = json_equal(id, json_object_get(request, "id")) ? posted : meant;
    }
    if (text_equal(ask, "list"))
        return json_pack("{sO}", "ids", ids);
    if (!meant)
        return problem(CONTROL_SOCKET_NO_QUESTION);
    if (!text_equal(ask, "answer"))
        return json_incref(meant->question);
    if (!json_object_get(json_object_get(meant->question, "choices"), answer))
        return problem("this question does not offer that answer.");
    meant->answered(meant->arg, answer);
    return json_object();
}

static void connection_free(struct connection *connection)
{
    LIST_REMOVE(connection, link);
    bufferevent_free(connection->stream);
    free(connection);
}

static void on_written(struct bufferevent *stream, void *connection)
{
    connection_free(connection);
}

static void on_end(struct bufferevent *stream, short what, void *connection)
{
    connection_free(connection);
}

static void on_input(struct bufferevent *stream, void *arg)
{
    struct connection *connection = arg;
    size_t len;
    AUTO_FREE char *line = evbuffer_readln(bufferevent_get_input(stream), &len, EVBUFFER_EOL_LF);
    if (!line)
        return;
    AUTO_JSON *request = json_loadb(line, len, 0, NULL);
    AUTO_JSON *reply = reply_to(connection->control, request);
    AUTO_BUF text = {0};
    json_write_line(&text, reply);
    bufferevent_disable(stream, EV_READ);
    bufferevent_setcb(stream, NULL, on_written, on_end, connection);
    bufferevent_write(stream, text.data, text.len);
}

static void on_connection(int listener, short what, void *arg)
{
    struct control_socket *control = arg;
    int fd = fd_accept(listener);
    if (fd < 0)
        return;
    struct connection *connection = mem_alloc(sizeof *connection);
    connection->control = control;
    connection->stream =
        mem_check(bufferevent_socket_new(control->base, fd, BEV_OPT_CLOSE_ON_FREE));
    LIST_INSERT_HEAD(&control->connections, connection, link);
    struct timeval patience = {PATIENCE_SECONDS};
    bufferevent_set_timeouts(connection->stream, &patience, &patience);
    bufferevent_setwatermark(connection->stream, EV_READ, 0, MAX_REQUEST);
    bufferevent_setcb(connection->stream, on_input, NULL, on_end, connection);
    bufferevent_enable(connection->stream, EV_READ);
}

static void stop_listening(struct control_socket *control)
{
    if (control->listener >= 0 && control->path && control->key_path) {
        unlink(control->key_path);
        unlink(control->path);
    }
    clock_release(&control->watch);
    fd_close(&control->listener);
    free(control->path);
    free(control->key_path);
    control->path = control->key_path = NULL;
}

/* A client looks for the key's file, so that comes last. The path of a socket has to be short. */
static bool listen_in(struct control_socket *control, const char *folder)
{
    AUTO_FREE char *name = text_random_id();
    stop_listening(control);
    if (!file_make_folders(folder) || !control_socket_is_private(folder))
        return false;
    control->path = text_format("%s/%.*s", folder, NAME_DIGITS, name);
    control->key_path = text_format("%s" CONTROL_SOCKET_KEY_ENDING, control->path);
    control->listener = fd_open_local(control->path, true);
    if (control->listener < 0 ||
        !file_replace(control->key_path, control->key, strlen(control->key)))
        return false;
    control->watch = clock_watch(control->base, control->listener, on_connection, control);
    return true;
}

static bool is_listening(struct control_socket *control)
{
    /* Someone may have cleared the folder. */
    if (control->watch && access(control->path, F_OK) == 0 && access(control->key_path, F_OK) == 0)
        return true;
    STRV_FOREACH (folder, &control->folders)
        if (listen_in(control, folder))
            return true;
    stop_listening(control);
    log_write(LOG_WARNING, "aws-mcp approve cannot reach this server: there is no private folder "
                           "for its socket that is closed to commands. Set XDG_STATE_HOME to one.");
    return false;
}

struct posted_question *control_socket_post(struct control_socket *control, json_t *question,
                                            void (*answered)(void *arg, const char *answer),
                                            void *arg)
{
    if (!is_listening(control))
        return NULL;
    AUTO_FREE char *id = text_random_id();
    AUTO_FREE char *now = clock_timestamp();
    struct posted_question *posted = mem_alloc(sizeof *posted);
    *posted = (struct posted_question){
        .control = control,
        .question = json_pack("{ss ss so}", "id", id, "asked", now, "workspace",
                              json_text(control->workspace)),
        .answered = answered,
        .arg = arg,
    };
    json_object_update_missing(posted->question, question);
    TAILQ_INSERT_TAIL(&control->questions, posted, link);
    return posted;
}

void control_socket_withdraw(struct posted_question **pointer)
{
    struct posted_question *posted = *pointer;
    *pointer = NULL;
    if (!posted)
        return;
    TAILQ_REMOVE(&posted->control->questions, posted, link);
    json_decref(posted->question);
    free(posted);
}

struct control_socket *control_socket_new(struct event_base *base, const struct strv *folders,
                                          const char *workspace)
{
    struct control_socket *control = mem_alloc(sizeof *control);
    *control = (struct control_socket){base, strv_of(strv_items(folders)), text_copy(workspace),
                                       text_random_id(), .listener = -1};
    TAILQ_INIT(&control->questions);
    return control;
}

void control_socket_free(struct control_socket *control)
{
    for (struct connection *connection = LIST_FIRST(&control->connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, link);
        connection_free(connection);
    }
    stop_listening(control);
    strv_free(&control->folders);
    free(control->workspace);
    free(control->key);
    free(control);
}
