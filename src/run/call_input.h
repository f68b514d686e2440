/* What a call runs, in the one form of a pipeline. A script, an undo and the program of
 * `aws-mcp exec` are each a single stage. */
#pragma once

#include "base/scratch.h"
#include "broker/wire.h"
#include "run/call_request.h"
#include "shell/pipeline.h"

/* bash reads the script from here, which leaves stdin alone and has no limit on length. */
enum { CALL_INPUT_SCRIPT_FD = WIRE_CHANNEL_FD + 1 };

/* Start with CALL_INPUT_EMPTY. */
struct call_input {
    struct pipeline pipeline;
    int script;   /* a nameless file with the text of a script; or -1 */
    json_t *undo; /* for an undo, the message of gateway/undo/undo.h; or NULL */
    /* The request's, and so only to be used while the call starts; or NULL. */
    const struct call_program *program;
};

#define CALL_INPUT_EMPTY ((struct call_input){.script = -1})

/* A script is saved in `scratch`, and `home` stands for a ~ in a pipeline. Returns NULL, or an
 * allocated message for the assistant. The caller frees the input in any case. */
char *call_input_load(struct call_input *input, const struct call_request *request,
                      struct scratch *scratch, const char *home);
void call_input_free(struct call_input *input);
