/* `aws-mcp run`: one pipeline, for a person or a script. */
#include "commands/commands.h"
#include "commands/one_call.h"

int run_main(struct app *app, const char *pipeline)
{
    struct call_request request = {.kind = CALL_PIPELINE,
                                   .tool = "run",
                                   .text = pipeline,
                                   .timeout_seconds = app->settings.timeout};
    return one_call_make(app, request, false);
}
