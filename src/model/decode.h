/* The decoder: from a request or a reply in any of AWS's protocols to its parameters (shapes.h).
 *
 * A request is read strictly. If AWS could take it in another way than this module would, as when a
 * field comes twice, it is not decoded at all. A field that the model lacks is kept, under its name
 * on the wire with DECODE_UNKNOWN before it. The decoder is given no key.
 *
 *   decode.c        chooses the protocol, and checks the limits
 *   decode_rest.c   what travels in a path, a query and headers
 *   decode_json.c, decode_xml.c, decode_form.c   a body, by its shape; cbor.c reads CBOR as JSON
 *   decoding.c      what these share: single values, and the first problem */
#pragma once

#include "model/shapes.h"
#include "net/http_head.h"

#define DECODE_UNKNOWN "?"

struct decode_input {
    struct model model;
    const char *operation;
    const struct http_head *head;
    const char *target; /* of a request: the path and the query, as the model's uri has them */
    const char *body;   /* NULL if it streams, and then its member is left out */
    size_t body_len;
};

/* A zeroed struct is empty. */
struct decoded {
    json_t *parameters;  /* NULL if it cannot be decoded */
    const char *problem; /* then a literal that says why, and quotes nothing of the request */
    bool is_whole;       /* there are parameters, and none of them is unknown */
};

/* The caller gives up the `parameters` of both. A reply's unknown fields are left out. */
struct decoded decode_request(const struct decode_input *input);
struct decoded decode_reply(const struct decode_input *input);
/* JSON within the decoder's limits, with no key twice. A new reference, or NULL. */
json_t *decode_document(const char *text, size_t len);
