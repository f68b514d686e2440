/* What the gateway reads in, and takes out of, the replies that it holds whole. */
#pragma once

#include "gateway/vault.h"
#include "net/http_head.h"

/* AWS's code for a failure, or else the status. Allocated. */
char *reply_error_code(const struct http_head *response, const struct buf *body);
/* Whether the code says that the credentials are no longer good. */
bool reply_rejects_credentials(const char *code);
/* Whether it says that the same request may work in a moment. */
bool reply_may_pass(const char *code);

/* AWS quotes the request in some errors. This removes the secret's text in each of the forms in
 * which it does. A NULL secret is passed over. */
void reply_hide(struct buf *text, const char *secret);

struct reply_hiding {
    const json_t *paths; /* of the members, as in the table */
    /* What to show for a value: an allocated text with HIDDEN_MARK in it that needs no escapes, or
     * NULL for the mark alone. The function may be NULL too. */
    char *(*stand_in_for)(void *arg, const char *value);
    void *arg;
    struct strv found; /* gets the members that had any value; the owner frees it */
};

/* Hides the strings under these members. False if the reply is neither JSON nor plain XML, in which
 * case it must not be passed on. */
bool reply_hide_members(struct buf *body, struct reply_hiding *hiding);
/* The first thousand URLs in JSON or XML that have a signature in them. */
struct strv reply_signed_urls(const struct buf *body);
/* Of a reply to CreateMultipartUpload. Allocated; NULL if it has none. */
char *reply_upload_id(const struct buf *body);

/* Moves the keys in a reply of STS or S3 Express to the vault, and puts stand-ins in their place.
 * `like` has the profile, origin, account, rule, roles and kind that they are to have. False if the
 * reply does not have the usual form, in which case it must not be passed on. */
bool reply_exchange_keys(struct buf *body, struct vault *vault, const struct credential *like);
