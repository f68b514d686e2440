#include "gateway_control/authority.h"

#include <poll.h>

#include "aws/launch_context.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/gateway.h"

enum { PATIENCE_MS = 5000 };

#define LAST_LINE "-----END CERTIFICATE-----\n"

void authority_files_make(struct authority_files *files, struct spawner *spawner,
                          const struct launch_plan *plan)
{
    int ends[2];
    if (files->certificate || !os_pipe(ends))
        return;
    AUTO_FD output = ends[0];
    AUTO_FD nothing = fd_open_null();
    fd_close(&files->secret);
    files->secret = scratch_open_nameless(plan->options.private);
    struct fd_map fds = fd_map_streams(nothing, ends[1], nothing);
    fd_map_set(&fds, CONTROL_FD, files->secret);
    AUTO_LAUNCH_CONTEXT context = launch_context_for_gateway(plan, &(struct strv){0}, NULL);
    AUTO_STRV argv = strv_of(WORDS(context.program, GATEWAY_AUTHORITY_COMMAND));
    struct child_spec spec = {context.program, &argv,         &context.env,
                              &context.policy, .folder = "/", .fds = &fds};
    struct process *process = files->secret < 0 || nothing < 0
                                  ? NULL
                                  : child_start(spawner, &spec, (struct process_listener){0});
    fd_close(&ends[1]);
    /* The certificate comes last, so the secret is whole by then. */
    AUTO_BUF text = {0};
    while (!text_ends(buf_text(&text), LAST_LINE) && fd_poll(output, POLLIN, PATIENCE_MS) &&
           fd_read_some(output, &text) > 0)
        continue;
    if (text_ends(buf_text(&text), LAST_LINE))
        files->certificate = buf_take(&text);
    process_abandon(&process);
}

void authority_files_free(struct authority_files *files)
{
    free(files->certificate);
    fd_close(&files->secret);
}
