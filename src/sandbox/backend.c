#include "sandbox/backend.h"

#include "base/mem.h"
#include "base/text.h"

void sandbox_close(struct sandbox *sandbox)
{
    free(sandbox->helper);
    free(sandbox->why_unsupervised);
    for (size_t i = 0; i < COUNT_OF(sandbox->filters); i++)
        buf_free(&sandbox->filters[i]);
    *sandbox = (struct sandbox){.search_path = sandbox->search_path, .max_abi = sandbox->max_abi};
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
}
