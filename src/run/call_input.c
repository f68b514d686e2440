#include "run/call_input.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "shell/paste_cleanup.h"

static void add_stage(struct call_input *input, const char *const *words)
{
    strv_add_all(&pipeline_add_stage(&input->pipeline)->argv, words);
}

static char *load_script(struct call_input *input, const char *text, struct scratch *scratch)
{
    if (strlen(text) > PIPELINE_MAX_BYTES)
        return text_copy("The script is longer than the limit of 2 MiB.");
    AUTO_FREE char *script = paste_cleanup_script(text);
    if (!script[strspn(script, " \t\r\n")])
        return text_copy("The script is empty.");
    input->script = scratch_open_nameless(scratch);
    if (input->script < 0 || !fd_write_all(input->script, script, strlen(script)) ||
        lseek(input->script, 0, SEEK_SET) < 0)
        return text_errno("Cannot save the script in the scratch folder");
    AUTO_FREE char *file = text_format("/dev/fd/%d", CALL_INPUT_SCRIPT_FD);
    add_stage(input, WORDS("bash", file));
    return NULL;
}

char *call_input_load(struct call_input *input, const struct call_request *request,
                      struct scratch *scratch, const char *home)
{
    switch (request->kind) {
    case CALL_PIPELINE:
        return pipeline_parse(&input->pipeline, request->text, home);
    case CALL_SCRIPT:
        return load_script(input, request->text, scratch);
    case CALL_UNDO:
        add_stage(input, WORDS("aws-mcp", "undo", request->text));
        input->undo = json_pack("{ss sb sb}", "call", request->text, "asks", request->shows_undo,
                                "is_dry_run", request->rehearses);
        break;
    case CALL_EXEC:
        add_stage(input, request->program->words);
        input->program = request->program;
        break;
    }
    return NULL;
}

void call_input_free(struct call_input *input)
{
    pipeline_free(&input->pipeline);
    fd_close(&input->script);
    json_decref(input->undo);
}
