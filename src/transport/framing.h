/* Measures one HTTP request as its bytes arrive, and says which limit it passes.
 *
 * evhttp has limits of its own, but it answers with a page that names none, gives malformed and
 * oversized requests the same status, and in libevent 2.1 offers no hook before a request is
 * whole. So the bytes are read here first. evhttp still does the parsing that counts. */
#pragma once

#include "base/mem.h"
#include "mcp/revision.h"

/* The request line, the headers and any trailers together, without their line ends. */
enum { FRAMING_MAX_HEADERS = 32 * KIB };

struct framing;

struct framing_refusal {
    int status;
    const char *message;
};

struct framing *framing_new(void);
/* Takes the next bytes. Returns false once later ones cannot change the result. */
bool framing_add(struct framing *framing, const char *bytes, size_t len);
/* NULL unless the request has to be refused. */
const struct framing_refusal *framing_refusal(const struct framing *framing);
/* The revision that the headers have named so far, or NULL. */
const struct mcp_revision *framing_revision(const struct framing *framing);
/* Clears the pointer. Does nothing for NULL. */
void framing_release(struct framing **framing);
