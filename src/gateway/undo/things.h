/* What undo knows: kinds of things, such as a bucket's policy or one tag, each with the read that
 * shows it, the requests that put it back, and the operations that change it.
 *
 *   things.inc      the kinds, as data; objects.c, items.c, firewall.c and quirks.c have their code
 *   kinds.c         the table that is made of those
 *   template.c      the small language in which they are written
 *   state_reader.c  reads a thing as it is now
 *   likeness.c      says whether that is the state which a change has left
 *   touched.c       finds the things that a request touches, and their states before and after it
 *   recording.c     writes a change to the journal, with those things; origin.c says whose it is
 *   steps.c         turns the changes of a call into the steps of its undo
 *   restoring.c     makes the request that puts one thing back
 *   doubts.c        finds reasons to leave a step, such as that it would remove an only copy
 *   undo.c          carries the steps out, as the identities of senders.c; tally.c tells of it
 *
 * A state is an object, or null for a thing that does not exist. It has the form of the parameters
 * that put it back. The state after a change is worked out from its request and its reply, since a
 * second read would double the cost, and AWS may answer one with the old state for some seconds.
 *
 * In the journal a thing is an object with these members:
 *
 *   kind, key       which thing it is; and name, which is the same for it in every change
 *   title           the same for a person
 *   place           as in struct sender, and who acted there
 *   before, after   its states; one that is not known is left out
 *   contents        the members of `before` that are data, with AWS_MCP_UNDO=data
 *   why_final       if it cannot be put back
 *   source          for a copy, the name of the thing that was copied; and source_key
 *   may_be_part     that copy may have only some of its source
 *   owner           for an object, the account that must own its bucket if data is to go there
 *   copy_from       for an object that is lost but for such a copy, the copy's key and ETag */
#pragma once

#include "base/json.h"

enum { THING_MAX_CHANGES = 5, THING_MAX_READS = 2, THING_MAX_HOLDINGS = 8 };

#define THING_GONE "gone"
#define THING_READ "read"

/* Texts are as template.h describes them. Their scope is a request's parameters, with its
 * `account`, `region` and `partition`, and once that has come, its `reply`. */
struct thing_change {
    const char *operations; /* with spaces between them */
    /* The state that it leaves. NULL takes the state's members from the scope. Otherwise it is
     * THING_GONE; THING_READ, which costs a further read; @PATH, for the thing as a read would show
     * it; a template; or + and a template, for the members that differ from the state before. */
    const char *after;
    const char *names; /* a template, for members that the scope has under other names */
    /* The paths of lists or maps, each of whose items is a thing. An item is in the scope under the
     * list's name, and so are its members. An entry of a map is a Key and a Value. */
    const char *each;
    const char *when; /* tests, as in struct row_outcome */
    bool is_new;      /* it fails if the thing exists, so nothing is read */
    bool takes_all;   /* it removes all entries that the read finds, as far as `match` has a key */
    /* It loses what was in the thing, so it can be undone only if undo made it, and found none. */
    bool only_in_undo;
};

struct thing_read {
    const char *operation;
    const char *inputs; /* a template, besides the key. all.NAME lists that member of all keys */
    const char *part;   /* the path of the entries in the reply; PATH.* for a map */
};

struct state_reader;
struct thing_kind;

/* What data cannot say. Any of these may be NULL. */
struct thing_code {
    /* Gives an entry of a read, or a scope, the form that the row expects. */
    void (*tidy)(json_t *entry);
    /* In place of `reads`. It returns as state_reader_read() does, but an entry and not yet a
     * state. */
    json_t *(*read)(struct state_reader *reader, json_t *key);
    /* In place of `each`: a new list of scopes, or NULL with the reader's problem. */
    json_t *(*list)(struct state_reader *reader, const struct thing_kind *kind, json_t *scope);
    /* Has the last word on a thing's `after`, `why_final` and `source`. */
    void (*settle)(json_t *thing, json_t *scope);
    /* In place of `put`. It returns as restoring_request_for() does. */
    json_t *(*put)(struct state_reader *reader, json_t *thing, json_t *now);
};

struct thing_kind {
    const char *service;
    const char *name;  /* the journal stores it, so it never changes */
    const char *title; /* a text */
    const char *key;   /* its members; one that may be missing ends in a question mark */
    struct thing_read reads[THING_MAX_READS]; /* the second adds to what the first has found */
    /* A template, from an entry to a state. A first word of "." takes all of the entry, and "*" all
     * that `put` takes; -NAME then leaves a member out. */
    const char *state;
    /* An operation, and then a template for what it needs besides the key and the state. `now` is
     * the present state. */
    const char *put, *remove;
    struct thing_change changes[THING_MAX_CHANGES];

    const char *create; /* in place of `put`, for a thing that does not exist */
    const char *match;  /* the members of the key that tell its entry from others */
    const char *gone;   /* tests which say that an entry stands for no thing */
    /* What AWS adds to a state by itself, at any depth: NAME, or NAME=PATTERN. */
    const char *usual;
    /* If set, only these members are compared, exactly, and only where both states have them. */
    const char *compares;
    const char *versions; /* of those, the ones that differ once it has been put back */
    const char *data;     /* patterns for the members that are saved only with UNDO=data */
    const char *is_data;  /* tests which say that a state is of no use without those */
    /* It is removed only while each of these reads shows nothing at the paths in its `part`. */
    struct thing_read holdings[THING_MAX_HOLDINGS];
    /* If set, a change sets some members and leaves the others, and only those are put back. These
     * are the patterns for its further parameters that change nothing which lasts. */
    const char *by_member;
    const char *caveat;         /* what is not as before once it has been put back */
    const char *removal_caveat; /* the same once undo has removed it */
    struct thing_code code;
};

/* Whether the row is one for this operation. */
bool things_change_is(const struct thing_change *change, const char *operation);
/* Whether the operation changes nothing by itself, like a part of an upload. */
bool things_is_neutral(const char *service, const char *operation);
/* Whether it only has a model on Bedrock answer. That costs money, and leaves nothing to undo. */
bool things_only_runs_a_model(const char *service, const char *operation);
/* What a request does that no row puts back; or NULL. `now` is as in struct row_outcome. */
const char *things_what_lasts(const char *service, const char *operation, json_t *parameters,
                              json_t *now);
/* The members of the key that the scope has, as a new reference. */
json_t *things_key_in(const struct thing_kind *kind, const json_t *scope);
bool things_is_whole_key(const struct thing_kind *kind, const json_t *key);
/* Moves the members that are data out of a state, and returns them as a new reference. */
json_t *things_take_data(const struct thing_kind *kind, json_t *state);
/* The operation of a `put`, `create` or `remove`, allocated; NULL for NULL. */
char *things_operation_of(const char *request);
/* The `name` of the thing of this kind and key, at the place where `like` is. A new reference. */
json_t *things_name(const json_t *like, const json_t *key);
