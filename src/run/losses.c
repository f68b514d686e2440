#include "run/losses.h"

#include "base/fd.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "run/denial.h"

bool losses_open(struct losses *losses)
{
    if (losses->file < 0)
        losses->file = os_open_log();
    return losses->file >= 0;
}

char *losses_refusal(const struct losses *losses)
{
    AUTO_REFUSALS refused = {0};
    refusals_read(losses->file, losses->forgotten, 0, &refused);
    const struct refusal *loss = refusals_first_loss(&refused);
    AUTO_FREE char *path = loss ? denial_path_text(loss->path) : NULL;
    return loss ? text_format("not run, because the sandbox has refused %s to this call, whose "
                              "files may be incomplete",
                              path)
                : NULL;
}

void losses_forget(struct losses *losses)
{
    AUTO_REFUSALS refused = {0};
    losses->forgotten = refusals_read(losses->file, losses->forgotten, 0, &refused);
    if (refusals_first_loss(&refused))
        fd_unspoil_log(losses->file);
}

char *losses_warning(struct losses *losses, const struct sandbox_policy *policy)
{
    AUTO_REFUSALS fresh = {0};
    bool has_lost = fd_unspoil_log(losses->file);
    losses->warned = refusals_read(losses->file, losses->warned, 0, &fresh);
    /* The file takes no more paths once it is full. */
    AUTO_STRV paths = strv_of(WORDS(has_lost && !refusals_first_loss(&fresh) ? "a file" : NULL));
    for (size_t i = 0; i < fresh.count; i++) {
        const struct refusal *each = &fresh.items[i];
        if (each->weight != REFUSAL_LOSS || strv_has(&losses->folders_above, each->path))
            continue;
        /* An agent looks for its instructions there, again and again. */
        if (sandbox_covers_workspace(policy, each->path))
            strv_add(&losses->folders_above, each->path);
        strv_adopt(&paths, denial_path_text(each->path));
    }
    return paths.count
               ? text_format("The sandbox has refused %s%s to the program, so what it sends "
                             "may be incomplete.",
                             paths.items[paths.count - 1], paths.count > 1 ? " and more" : "")
               : NULL;
}

void losses_free(struct losses *losses)
{
    fd_close(&losses->file);
    strv_free(&losses->folders_above);
}
