#include "app/journal_place.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "journal/expiry.h"

enum { FIRST_TIDY_MS = 5000, TIDY_MS = 3600000 };

static bool is_closed(const struct journal_place_options *options, const char *folder)
{
    if (!options->commands)
        return true;
    struct sandbox_policy commands = *options->commands;
    /* The server has made the folder's entry in /tmp, or someone else, so it is not a command's. */
    commands.shared.tmp = options->guards_tmp ? NULL : commands.shared.tmp;
    return !sandbox_policy_can_influence(&commands, folder) &&
           !sandbox_policy_reader(&commands, folder);
}

static void choose_brief(struct journal_place *place, const struct journal_place_options *options)
{
    for (const char *const *parent = WORDS(options->private, "/var/tmp", "/dev/shm");
         *parent && !place->scratch; parent++)
        place->scratch = is_closed(options, *parent) ? scratch_new(*parent) : NULL;
    place->folder =
        path_join(place->scratch ? scratch_path(place->scratch) : options->private, "journal");
    place->saves = place->scratch ? place->saves : "off";
}

static void on_tidy(int fd, short what, void *arg)
{
    struct journal_place *place = arg;
    /* A connection of its own, which goes with its memory. It gives way to any other writer. */
    struct journal *journal = journal_new(place->folder, 0);
    AUTO_FREE char *problem = expiry_by_age(journal);
    journal_free(journal);
    if (problem)
        log_write(LOG_DEBUG, "%s", problem);
    clock_arm(place->tidy, problem ? TIDY_MS / 60 : TIDY_MS);
}

bool journal_place_is_open(const struct journal_place_options *options)
{
    AUTO_FREE char *file = path_join(options->lasting, JOURNAL_FILE);
    return !is_closed(options, options->lasting) || !is_closed(options, file);
}

void journal_place_open(struct journal_place *place, const struct journal_place_options *options)
{
    const char *lasting = options->lasting;
    bool is_open = journal_place_is_open(options);
    if (!is_open && file_make_folders(lasting) && access(lasting, W_OK) == 0) {
        place->folder = text_copy(lasting);
    } else {
        choose_brief(place, options);
        place->why_temporary = text_format(
            "The journal lasts only as long as the server%s, since %s %s. Set XDG_STATE_HOME to "
            "another folder.",
            place->scratch ? "" : ", and saves nothing for undo",
            is_open ? "commands may touch" : "it cannot be written in", lasting);
    }
    place->journal = journal_new(place->folder, JOURNAL_PLACE_PATIENCE_MS);
    place->tidy = clock_timer(options->base, on_tidy, place);
    clock_arm(place->tidy, FIRST_TIDY_MS);
}

void journal_place_close(struct journal_place *place)
{
    clock_release(&place->tidy);
    journal_free(place->journal);
    scratch_free(place->scratch);
    free(place->folder);
    free(place->why_temporary);
}
