/* What the gateway reads in, and takes out of, the replies that it holds whole. */
#pragma once

#include "gateway/vault.h"
#include "net/http_head.h"

/* AWS's code for a failure, or else the status. Allocated. */
char *reply_error_code(const struct http_head *response, const struct buf *body);
/* Whether the code says that the credentials are no longer good. */
bool reply_rejects_credentials(const char *code);

/* AWS quotes the request in some errors. This removes the secret's text in each of the forms in
 * which it does. A NULL secret is passed over. */
void reply_hide(struct buf *text, const char *secret);

/* Puts HIDDEN_MARK in place of the strings under these members, whose paths are as in the table,
 * and adds to `found` those that had any. False if the reply is neither JSON nor plain XML, in
 * which case it must not be passed on. */
bool reply_hide_members(struct buf *body, const json_t *paths, struct strv *found);
/* Of a reply to CreateMultipartUpload. Allocated; NULL if it has none. */
char *reply_upload_id(const struct buf *body);

/* Moves the keys in a reply of STS or S3 Express to the vault, and puts stand-ins in their place.
 * `like` has the profile, origin, account and kind that they are to have. False if the reply does
 * not have the usual form, in which case it must not be passed on. */
bool reply_exchange_keys(struct buf *body, struct vault *vault, const struct credential *like);
