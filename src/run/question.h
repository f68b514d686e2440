/* The words in which a person is asked about a request. The facts are those of a question from the
 * gateway (gateway/permission.c). Each function returns allocated text. */
#pragma once

#include "base/json.h"

/* Plain text, with secrets hidden. What the request holds comes last, each value quoted on a line
 * of its own, so that it cannot pass for anything else. */
char *question_text(const json_t *facts);
/* What a yes for the rest of the call covers. Two questions with the same text are of one kind. */
char *question_kind(const json_t *facts);
