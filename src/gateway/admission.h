/* Decides whether a request that has been named may leave, and has it signed. */
#pragma once

#include "gateway/request.h"

#define ADMISSION_HAS_MARK                                                                         \
    "holds " HIDDEN_MARK ", which aws_cli_read shows in place of a secret, and would overwrite "   \
    "the real value. Read that with aws_cli_script, or leave the field out."

/* Returns NULL, or an allocated reason for a refusal. It may wait for the person. */
char *admission_of_request(struct request *request);
/* Likewise for one of own_change.h's, which has its credential already. */
char *admission_of_own(struct request *request);
/* The answer to a message that asks for a URL, presigned with a stand-in, to be signed for real.
 * The request has nothing but that message yet, and is freed. */
json_t *admission_of_url(struct request *request);
