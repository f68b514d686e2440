/* Reads things as they are now. A function that returns `json_t *` gives a new reference, or NULL
 * and the reader's `problem`. */
#pragma once

#include "gateway/own_request.h"
#include "gateway/undo/things.h"

/* The owner sets the first three, and zeroes the rest. */
struct state_reader {
    struct sender *sender;
    bool is_for_journal; /* it reads ahead of a change, and may use what was read moments ago */
    bool wants_data;
    json_t *all;     /* for each member of the keys that are about to be read, their values */
    json_t *replies; /* so far, by their request */
    char *problem;
    bool holds_room;    /* for large objects */
    size_t saved_bytes; /* of those */
};

/* The state of one thing, with its data if the reader wants that. */
json_t *state_reader_read(struct state_reader *reader, const struct thing_kind *kind, json_t *key);
/* The entries that fit as much of a key as there is. */
json_t *state_reader_find_all(struct state_reader *reader, const struct thing_kind *kind,
                              json_t *key);
/* From an entry, as a read shows it, to a state. It never fails. */
json_t *state_reader_state_of(struct model model, const struct thing_kind *kind, json_t *entry);
/* The entries of one read, from all of its pages. There are none if it finds no such thing. */
json_t *state_reader_entries(struct state_reader *reader, struct thing_read read, json_t *scope);
/* Takes over the inputs. The reply is null if it finds no such thing. */
json_t *state_reader_ask(struct state_reader *reader, const char *operation, json_t *inputs);
/* Takes over the inputs and the reply, which state_reader_ask() then gives with no request. */
void state_reader_remember(struct state_reader *reader, const char *operation, json_t *inputs,
                           json_t *reply);
/* Takes over the problem, and returns NULL. */
json_t *state_reader_fail(struct state_reader *reader, char *problem);
/* Waits for its turn to hold large objects, which lasts until it is freed. False if the run has
 * ended meanwhile. */
bool state_reader_take_room(struct state_reader *reader);
/* It can be used again afterwards, and then remembers nothing. */
void state_reader_free(struct state_reader *reader);
#define AUTO_STATE_READER __attribute__((cleanup(state_reader_free))) struct state_reader
