/* The first line and the headers of an HTTP/1.1 message.
 *
 * A request is read strictly, so that whoever gets it next cannot understand it in another way.
 * A response is read as leniently as Python reads one. */
#pragma once

#include "base/buf.h"
#include "base/mem.h"
#include "base/strv.h"

enum { HTTP_MAX_HEAD = 64 * KIB };

/* A zeroed struct is empty. */
struct http_head {
    char *method, *target; /* of a request */
    char *status_line;     /* of a response */
    int status;
    struct strv names, values;
    bool is_http_1_0; /* of a request */
};

enum http_parse { HTTP_COMPLETE, HTTP_INCOMPLETE, HTTP_TOO_LARGE, HTTP_MALFORMED };

/* If a whole head is at the start of `input`, these fill the empty `head` and remove it from
 * there. The caller frees `head` in any case. */
enum http_parse http_head_take_request(struct buf *input, struct http_head *head);
/* The target may also be a whole http URL, or that of a CONNECT. It is the caller's to check. */
enum http_parse http_head_take_proxy_request(struct buf *input, struct http_head *head);
/* For a request that is not passed on. It may have any such target, and be HTTP/1.0. Its lines,
 * without their ends, have to fit into `*room` bytes, and a whole head takes its share of those. */
enum http_parse http_head_take_own_request(struct buf *input, struct http_head *head, size_t *room);
enum http_parse http_head_take_response(struct buf *input, struct http_head *head);
/* Checks and removes the lines that follow the last chunk of such a request. */
enum http_parse http_head_skip_trailers(struct buf *input, size_t room);
void http_head_write(const struct http_head *head, struct buf *out);
void http_head_free(struct http_head *head);
#define AUTO_HTTP_HEAD __attribute__((cleanup(http_head_free))) struct http_head

/* Names are compared without regard to case. This gives the first value, or NULL. */
const char *http_head_get(const struct http_head *head, const char *name);
size_t http_head_count(const struct http_head *head, const char *name);
/* Whether such a header has `word`, in any case, among the items that its commas separate. */
bool http_head_lists(const struct http_head *head, const char *name, const char *word);
/* False, with nothing added, if the name or the value could break out of its line. */
bool http_head_add(struct http_head *head, const char *name, const char *value);
/* Replaces all headers of this name. A NULL value only removes them. */
bool http_head_set(struct http_head *head, const char *name, const char *value);
/* Whether the text can stand in a request line as its target: a path, and perhaps a query. */
bool http_is_target(const char *text);
