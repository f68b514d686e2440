#include "gateway_control/authority.h"

#include <poll.h>

#include "aws/launch_context.h"
#include "base/os.h"
#include "base/text.h"
#include "gateway/control.h"
#include "gateway/gateway.h"

enum { PATIENCE_MS = 5000 };

#define LAST_LINE "-----END CERTIFICATE-----\n"

static void on_makers_end(void *files, const struct process_end *end)
{
    ((struct authority_files *)files)->maker = NULL;
}

void authority_files_begin(struct authority_files *files, struct spawner *spawner,
                           const struct launch_basis *basis)
{
    int ends[2];
    if (files->certificate || files->is_being_made || !os_pipe(ends))
        return;
    AUTO_FD nothing = fd_open_null();
    *files = (struct authority_files){.is_being_made = true,
                                      .secret = scratch_open_nameless(basis->options.private),
                                      .makers_output = ends[0]};
    struct fd_map fds = fd_map_streams(nothing, ends[1], nothing);
    fd_map_set(&fds, CONTROL_FD, files->secret);
    AUTO_LAUNCH_CONTEXT context = launch_context_for_gateway(basis, &(struct strv){0}, NULL);
    AUTO_STRV argv = strv_of(WORDS(context.program, GATEWAY_AUTHORITY_COMMAND));
    struct child_spec spec = {context.program, &argv,         &context.env,
                              &context.policy, .folder = "/", .fds = &fds};
    if (files->secret >= 0 && nothing >= 0)
        files->maker = child_start(spawner, &spec, (struct process_listener){on_makers_end, files});
    fd_close(&ends[1]);
}

static void await_maker(struct authority_files *files)
{
    if (!files->is_being_made)
        return;
    /* The certificate comes last, so the secret is whole by then. */
    AUTO_BUF text = {0};
    while (!text_ends(buf_text(&text), LAST_LINE) &&
           fd_poll(files->makers_output, POLLIN, PATIENCE_MS) &&
           fd_read_some(files->makers_output, &text) > 0)
        continue;
    if (!text_ends(buf_text(&text), LAST_LINE)) {
        authority_files_free(files);
        return;
    }
    files->certificate = buf_take(&text);
    files->is_being_made = false;
    fd_close(&files->makers_output);
    process_abandon(&files->maker);
}

void authority_files_make(struct authority_files *files, struct spawner *spawner,
                          const struct launch_basis *basis)
{
    /* One that was begun earlier may have had a backend that then failed its trial. */
    await_maker(files);
    authority_files_begin(files, spawner, basis);
    await_maker(files);
}

void authority_files_free(struct authority_files *files)
{
    if (files->certificate || files->is_being_made) {
        fd_close(&files->secret);
        fd_close(&files->makers_output);
    }
    process_abandon(&files->maker);
    free(files->certificate);
    *files = (struct authority_files){0};
}
