/* Base64, with the usual alphabet and padding. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

void base64_encode(struct buf *out, const char *bytes, size_t len);
/* False if the text is malformed. */
bool base64_decode(struct buf *out, const char *text, size_t len);
