/* What Python in a script asks of the server: one JSON object on one line, which
 * plugin/script/link.py sends. It comes from the tool jail, so nothing in it is trusted. */
#pragma once

#include "base/json.h"
#include "base/mem.h"

enum { PYTHON_MESSAGE_MAX_BYTES = 16 * KIB, PYTHON_MESSAGE_MAX_NAME = 256 };

enum python_ask {
    PYTHON_ASKS_SETTINGS, /* how boto3 is to be set up */
    PYTHON_ASKS_PERMIT,   /* for a control socket to the gateway */
};

struct python_message {
    enum python_ask ask;
    json_t *facts; /* the whole line, which holds the strings below */

    /* PYTHON_ASKS_PERMIT */
    const char *profile;
    const char *access_key_id; /* if keys of the script's choice are to sign; else NULL */
    /* For the audit log, with secrets hidden. It starts with "python" whatever the message says, so
     * it cannot pass for a run of `aws`. */
    struct strv safe_argv;
};

/* Fills a zeroed `message`, which the caller frees in any case. False if the line is no message. */
bool python_message_parse(const char *line, size_t len, struct python_message *message);
void python_message_free(struct python_message *message);
