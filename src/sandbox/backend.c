#include "sandbox/backend.h"

#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"

void sandbox_close(struct sandbox *sandbox)
{
    free(sandbox->helper);
    free(sandbox->why_unsupervised);
    strv_free(&sandbox->others_in_tmp);
    for (size_t scope = 0; scope < COUNT_OF(sandbox->filters); scope++)
        for (size_t i = 0; i < COUNT_OF(sandbox->filters[scope]); i++)
            buf_free(&sandbox->filters[scope][i]);
    *sandbox = (struct sandbox){
        .search_path = sandbox->search_path, .self = sandbox->self, .max_abi = sandbox->max_abi};
}

bool sandbox_is_supervised(const struct sandbox *sandbox)
{
    return sandbox->backend && sandbox->backend->supervise && !sandbox->why_unsupervised;
}

enum sandbox_proxy_way sandbox_proxy_way(const struct sandbox *sandbox)
{
    if (sandbox_is_supervised(sandbox))
        return PROXY_BY_SUPERVISOR;
    return sandbox->backend ? sandbox->backend->unsupervised_proxy_way : PROXY_OUT_OF_REACH;
}

const char *sandbox_why_weak(const struct sandbox *sandbox)
{
    return sandbox->backend && !sandbox->backend->hides_ungranted ? sandbox->why_unsupervised
                                                                  : NULL;
}

void sandbox_adapt_shared(const struct sandbox *sandbox, struct sandbox_shared *shared,
                          bool is_named)
{
    if (sandbox->why_unsupervised)
        shared->workspace_writes = is_named ? WORKSPACE_WRITES_ALL : WORKSPACE_WRITES_NONE;
    if (sandbox_why_weak(sandbox))
        shared->tmp = NULL;
}

bool sandbox_launch_supervise(struct sandbox_launch *launch, struct supervisor_options supervision)
{
    int ends[2];
    launch->is_supervised = os_socket_pair(ends);
    if (launch->is_supervised) {
        launch->supervision = supervision;
        launch->to_keeper = ends[0];
        launch->from_program = ends[1];
    }
    return launch->is_supervised;
}

void sandbox_launch_wrap(struct sandbox_launch *launch, const char *helper,
                         const char *const *options)
{
    struct strv argv = {0};
    strv_add(&argv, helper);
    strv_add_all(&argv, options);
    strv_add_all(&argv, strv_items(&launch->argv));
    strv_free(&launch->argv);
    launch->argv = argv;
    free(launch->program);
    launch->program = text_copy(helper);
}

void sandbox_launch_free(struct sandbox_launch *launch)
{
    free(launch->program);
    strv_free(&launch->argv);
    strv_free(&launch->env);
    fd_map_close(&launch->held);
    if (launch->is_supervised) {
        fd_close(&launch->to_keeper);
        fd_close(&launch->from_program);
    }
}
