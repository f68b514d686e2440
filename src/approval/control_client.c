#include "approval/control_client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "approval/control_socket.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

enum { PATIENCE_MS = 1000, ANSWER_PATIENCE_MS = 10000, MAX_KEY = 100 };

/* `server` is the path of its socket. Takes over `request`. A new reference, or NULL. */
static json_t *exchange(const char *server, json_t *request, int patience_ms)
{
    AUTO_JSON *owned = request;
    AUTO_FREE char *key_path = text_format("%s" CONTROL_SOCKET_KEY_ENDING, server);
    AUTO_BUF key = {0};
    AUTO_FD fd = file_read(key_path, MAX_KEY, &key) ? fd_open_local(server, false) : -1;
    if (fd < 0 && errno == ECONNREFUSED) {
        unlink(key_path);
        unlink(server);
    }
    AUTO_BUF line = {0};
    json_object_set_new(owned, "key", json_text(buf_text(&key)));
    json_write_line(&line, owned);
    if (fd < 0 || fd_send(fd, line.data, line.len, NULL, 0) != (ssize_t)line.len)
        return NULL;
    AUTO_BUF reply = {0};
    while (fd_poll(fd, POLLIN, patience_ms) && fd_read_some(fd, &reply) > 0)
        continue;
    return json_loadb(buf_text(&reply), reply.len, 0, NULL);
}

json_t *control_client_find(const struct control_client *client, const char *id)
{
    size_t i;
    json_t *question;
    json_array_foreach (client->questions, i, question)
        if (text_equal(json_text_at(question, "id"), id))
            return question;
    return NULL;
}

static void insert_by_age(json_t *questions, json_t *question)
{
    size_t place = json_array_size(questions);
    while (place && strcmp(json_text_or_empty(json_array_get(questions, place - 1), "asked"),
                           json_text_or_empty(question, "asked")) > 0)
        place--;
    json_array_insert(questions, place, question);
}

/* A server writes only such text. This holds against anything else that listens in the folder. */
static bool is_fit_for_a_terminal(const json_t *question)
{
    const json_t *choices = json_object_get(question, "choices");
    for (const char *const *text =
             WORDS(json_text_or_empty(question, "text"), json_text_or_empty(choices, "same"),
                   json_text_or_empty(choices, "rest"));
         *text; text++)
        for (const char *at = *text; *at; at++)
            if (*at != '\n' && (*at < ' ' || *at > '~'))
                return false;
    return text_is_word(json_text_or_empty(question, "id"), "");
}

static void add_questions_of(const struct control_client *client, const char *server, json_t *all)
{
    AUTO_JSON *reply = exchange(server, json_pack("{ss}", "ask", "list"), PATIENCE_MS);
    AUTO_STRV ids = json_strings(json_object_get(reply, "ids"), NULL);
    STRV_FOREACH (id, &ids) {
        AUTO_JSON *question = json_incref(control_client_find(client, id));
        bool is_new = !question;
        if (is_new)
            question = exchange(server, json_pack("{ss ss}", "ask", "show", "id", id), PATIENCE_MS);
        if (is_new && !is_fit_for_a_terminal(question))
            continue;
        json_object_set_new(client->servers, id, json_text(server));
        insert_by_age(all, question);
    }
}

bool control_client_refresh(struct control_client *client)
{
    json_t *all = json_array();
    json_decref(client->servers);
    client->servers = json_object();
    STRV_FOREACH (folder, &client->folders) {
        AUTO_STRV names = {0};
        if (control_socket_is_private(folder))
            file_list(folder, false, &names);
        STRV_FOREACH (name, &names) {
            AUTO_FREE char *server = text_format("%s/%.*s", folder, (int)strcspn(name, "."), name);
            if (text_ends(name, CONTROL_SOCKET_KEY_ENDING))
                add_questions_of(client, server, all);
        }
    }
    bool has_changed = json_array_size(all) != json_array_size(client->questions);
    for (size_t i = 0; i < json_array_size(all); i++)
        has_changed |= json_array_get(all, i) != json_array_get(client->questions, i);
    json_decref(client->questions);
    client->questions = all;
    return has_changed;
}

char *control_client_answer(struct control_client *client, const char *id, const char *answer)
{
    const char *server = json_text_at(client->servers, id);
    if (!server)
        return text_copy(CONTROL_SOCKET_NO_QUESTION);
    AUTO_JSON *reply = exchange(
        server, json_pack("{ss ss so}", "ask", "answer", "id", id, "answer", json_text(answer)),
        ANSWER_PATIENCE_MS);
    return text_copy(reply ? json_text_at(reply, "problem")
                           : "the server did not reply, so the answer may or may not count.");
}

void control_client_free(struct control_client *client)
{
    strv_free(&client->folders);
    json_decref(client->servers);
    json_decref(client->questions);
}
