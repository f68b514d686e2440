/* The words in which a person is asked about a request. The facts are those of a question from the
 * gateway (gateway/permission.c). Texts are allocated. */
#pragma once

#include "base/json.h"

/* Plain text, with secrets hidden. What the request holds comes last, each value quoted on a line
 * of its own, so that it cannot pass for anything else. */
char *question_text(const json_t *facts);
/* The answers that are offered, each with its label, as a new reference. */
json_t *question_choices(const json_t *facts);
/* The same text for all the requests that one answer "same" covers. NULL if that is not offered:
 * for a secret, and for a request whose operation or target is not known. */
char *question_kind(const json_t *facts);
