/* What the decoder's files share. A function that returns `json_t *` gives a new reference. It may
 * give NULL once there is a problem, and then nothing that was decoded counts. */
#pragma once

#include "base/mem.h"
#include "model/decode.h"

enum { DECODING_MAX_DEPTH = 100, DECODING_MAX_VALUES = 500000, DECODING_MAX_BODY = 80 * MIB };
#define DECODING_TOO_DEEP "it is nested more than 100 deep"
#define DECODING_TWICE "a field comes twice"
#define DECODING_WRONG_TYPE "a field has not the type that the model gives it"

struct decoding {
    struct model model;
    bool is_reply;
    const char *problem; /* the first */
    bool has_unknown;
};

/* Returns NULL. */
json_t *decoding_fail(struct decoding *decoding, const char *problem);
/* Both take over `value`. */
void decoding_set(struct decoding *decoding, json_t *object, const char *name, json_t *value);
void decoding_set_unknown(struct decoding *decoding, json_t *object, const char *name,
                          json_t *value);
/* A string, number or the like, from the text that a form, XML or a header has for it. With no
 * type it is a string. */
json_t *decoding_scalar(struct decoding *decoding, const json_t *type, const char *text);
json_t *decoding_time(struct decoding *decoding, double seconds);
json_t *decoding_blob(const char *bytes, size_t len);
/* The names and values of a query or a form, decoded. */
struct decoding_pairs {
    struct strv names, values;
};
void decoding_add_pairs(struct decoding *decoding, struct decoding_pairs *pairs, const char *text);
void decoding_pairs_free(struct decoding_pairs *pairs);
/* Whether a header, or a field of a query, only says how a request is signed, framed or traced. */
bool decoding_is_envelope(const char *name);

/* Each makes the parameters of the `structure`, which may be NULL for none. */
json_t *decode_json(struct decoding *decoding, const json_t *structure, json_t *tree);
/* With a `wrapper`, they are in that child of the root. */
json_t *decode_xml(struct decoding *decoding, const json_t *structure,
                   const struct decode_input *input, const char *wrapper);
json_t *decode_form(struct decoding *decoding, const json_t *structure,
                    const struct decode_input *input);
/* Adds to `parameters` the members that travel outside the body. */
void decode_rest(struct decoding *decoding, const json_t *structure,
                 const struct decode_input *input, json_t *parameters);
/* A byte string becomes base64, and a time its seconds. NULL if it is malformed or over a limit. */
json_t *cbor_to_json(const char *bytes, size_t len);
