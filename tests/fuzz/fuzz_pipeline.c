/* The splitter, and all that reads the words it gives. Quoted again, they split the same. */
#include "fuzz.h"

#include "audit/redact.h"
#include "shell/aws_line.h"
#include "shell/paste_cleanup.h"
#include "shell/pipeline.h"

static void check_stage(const struct strv *argv)
{
    AUTO_FREE char *line = strv_quote(argv);
    AUTO_FREE char *command = text_format("x %s", line);
    struct pipeline again = {0};
    require(!pipeline_parse(&again, command, "/h") && again.count == 1);
    require(again.stages[0].argv.count == argv->count + 1);
    for (size_t i = 0; i < argv->count; i++)
        require(text_equal(again.stages[0].argv.items[i + 1], argv->items[i]));
    pipeline_free(&again);
    AUTO_STRV safe = {0};
    redact_unreported(argv, &safe);
    require(safe.count == argv->count);
    AUTO_FREE char *shown = redact_quote(&safe);
    require_utf8(shown);
    aws_line_is_named_in(argv);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    struct pipeline pipeline = {0};
    AUTO_FREE char *problem = pipeline_parse(&pipeline, text, "/h");
    for (size_t i = 0; !problem && i < pipeline.count; i++)
        check_stage(&pipeline.stages[i].argv);
    pipeline_free(&pipeline);
    free(paste_cleanup_script(text));
    return 0;
}
