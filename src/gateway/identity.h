/* Whose keys a sender has, as far as AWS will say. Each question is asked once for each key. */
#pragma once

#include "gateway/sender.h"

/* One for STS or IAM, with the same keys. A request to AWS itself shows that the keys are AWS's. At
 * any other endpoint only that is asked, so that keys for an emulator never lead to AWS. */
struct sender identity_sender(const struct sender *sender, const char *service);
/* Both are allocated, and NULL if it cannot be found. */
char *identity_account(const struct sender *sender);
char *identity_alias(const struct sender *sender);
