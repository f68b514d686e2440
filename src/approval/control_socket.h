/* The server's control socket, on which `aws-mcp approve` and `aws-mcp console` fetch its open
 * questions and answer them. It is made when the first question is put.
 *
 * It lies in a private folder, with a file beside it that holds a random key. A client sends one
 * line of JSON, with that "key" and an "ask", and gets one line back:
 *
 *   list                  {"ids": [...]}
 *   show     id           the question, or {"problem": ...}
 *   answer   id, answer   {}, or {"problem": ...}
 *
 * A question is a view (view.h) with its id, text, choices, the time when it was "asked", and the
 * server's "workspace". control_client.h is the other side. */
#pragma once

#include <event2/event.h>

#include "base/json.h"

#define CONTROL_SOCKET_KEY_ENDING ".key"
#define CONTROL_SOCKET_NO_QUESTION "no such question is open. It was answered or withdrawn."

struct control_socket;
struct posted_question;

/* Whether this is a folder of the user's own, which no other user can enter. */
bool control_socket_is_private(const char *folder);

/* It takes the first of the `folders` that it can. Both arguments are copied. */
struct control_socket *control_socket_new(struct event_base *base, const struct strv *folders,
                                          const char *workspace);
/* Shows the question, which has a text and choices, until it is withdrawn. `answered` gets one of
 * those choices. NULL if no socket can be made. */
struct posted_question *control_socket_post(struct control_socket *control, json_t *question,
                                            void (*answered)(void *arg, const char *answer),
                                            void *arg);
/* Clears the pointer. Does nothing for NULL. */
void control_socket_withdraw(struct posted_question **posted);
/* No question may be left. */
void control_socket_free(struct control_socket *control);
