/* What the gateway does for a sealed command: it hands out stand-ins, checks each request, and
 * signs it with the real key.
 *
 * A function that returns `char *` gives NULL, or an allocated reason for a refusal. The plugin
 * puts "refused by aws-mcp, not by IAM: " before it. One that returns `json_t *` gives a new
 * reference, which may be a refusal.
 *
 * Whether commands can be sealed at all is decided in the server, by aws/seal.h. */
#pragma once

#include "gateway/request.h"

/* The answer to a request that asks for a profile's credentials, or for a bearer token. */
json_t *seal_hand_out(struct permit *permit, const json_t *message);
/* Checks a request that has been named, and puts the real signature or token on it. */
char *seal_request(struct request *request);
/* The answer to a request that asks for a URL, presigned with a stand-in, to be signed for real. */
json_t *seal_presign(struct permit *permit, const json_t *message);
/* The answer that refuses a request. Takes over `reason`. */
json_t *seal_refusal(char *reason);
/* Takes over the reason why the seal itself rules a request out, and returns it. For aws_cli_read,
 * which is sealed even if the server is not, it adds that the other tools may work. */
char *seal_with_advice(const struct permit *permit, char *reason);
