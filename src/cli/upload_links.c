#include "cli/upload_links.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/upload.h"
#include "shell/aws_line.h"

struct search {
    const struct sandbox_policy *jail;
    const struct sandbox_backend *backend;
    const char *source;
    const struct strv *excludes;
};

/* A folder that is being searched, and those that led to it. */
struct place {
    const char *real;
    const char *prefix; /* of its entries, as the CLI's filters see them */
    const struct place *parent;
};

static bool follows_links(const struct strv *argv)
{
    bool follows = true;
    STRV_FOREACH (word, argv)
        follows = aws_line_word_is_flag(word, "--follow-symlinks") ||
                  (follows && !aws_line_word_is_flag(word, "--no-follow-symlinks"));
    return follows;
}

/* Only those after the last --include, which may bring back a part of any folder. */
static void add_final_excludes(struct strv *patterns, const struct strv *argv)
{
    for (size_t i = argv->count; i-- > 0;) {
        const char *word = argv->items[i];
        if (aws_line_word_is_flag(word, "--include"))
            return;
        if (aws_line_word_is_flag(word, "--exclude"))
            strv_add(patterns, aws_line_value_at(argv, i));
    }
}

/* A folder's name ends with a slash, and only a pattern that ends with * covers all within it. */
static bool is_excluded(const struct search *search, const char *name, bool is_folder)
{
    STRV_FOREACH (pattern, search->excludes)
        if (fnmatch(pattern, name, FNM_NOESCAPE) == 0 && (!is_folder || text_ends(pattern, "*")))
            return true;
    return false;
}

/* What keeps the CLI from following a link to `real` by way of `links`, or NULL. */
static const char *obstacle(const struct search *search, const char *real, const struct strv *links)
{
    const struct sandbox_policy *jail = search->jail;
    if (!sandbox_policy_reader(jail, real))
        return real;
    STRV_FOREACH (link, links)
        if (search->backend->hides_ungranted && !sandbox_covering(&jail->readable, link) &&
            !sandbox_covering(&jail->writable, link) && !strv_has(&jail->links, link))
            return link;
    return NULL;
}

static bool is_on_the_way(const struct place *place, const char *real)
{
    while (place && !text_equal(place->real, real))
        place = place->parent;
    return place != NULL;
}

/* NULL, or an allocated refusal that names the first such link. */
static char *find_closed_link(const struct search *search, const struct place *place)
{
    AUTO_STRV entries = {0};
    file_list(place->real, false, &entries);
    STRV_FOREACH (entry, &entries) {
        AUTO_FREE char *path = path_join(place->real, entry);
        AUTO_FREE char *target = path_read_link(path);
        bool is_folder = path_is_folder(path);
        AUTO_FREE char *name = text_format("%s%s%s", place->prefix, entry, is_folder ? "/" : "");
        if (!(is_folder || (target && path_is_file(path))) || is_excluded(search, name, is_folder))
            continue;
        AUTO_STRV links = {0};
        AUTO_FREE char *real = target ? path_resolve(path, &links) : text_copy(path);
        const char *closed = target && real ? obstacle(search, real, &links) : NULL;
        if (closed)
            return text_format("aws-mcp: not run: %s is not readable in the sandbox, and --delete "
                               "would remove the objects of the link %s that leads there. To "
                               "leave them alone, end the command with an --exclude that covers "
                               "it.\n",
                               closed, name);
        char *refusal = is_folder && real && !is_on_the_way(place, real)
                            ? find_closed_link(search, &(struct place){real, name, place})
                            : NULL;
        if (refusal)
            return refusal;
    }
    return NULL;
}

static int search_source(void *arg)
{
    const struct search *search = arg;
    AUTO_FREE char *refusal = find_closed_link(search, &(struct place){search->source, "", NULL});
    if (!refusal)
        return 0;
    fd_write_all(STDERR_FILENO, refusal, strlen(refusal));
    return EXIT_CANNOT_RUN;
}

struct process *upload_links_check(struct spawner *spawner, const struct sandbox_policy *jail,
                                   const struct strv *argv, const char *folder, int errors,
                                   struct process_listener listener)
{
    const struct sandbox_backend *backend = spawner_sandbox(spawner)->backend;
    if (!backend || !aws_line_option(argv, "--delete") || !follows_links(argv))
        return NULL;
    AUTO_FREE char *source = upload_source(argv, folder);
    if (!source)
        return NULL;
    AUTO_STRV excludes = {0};
    add_final_excludes(&excludes, argv);
    struct search search = {jail, backend, source, &excludes};
    struct fd_map fds = {0};
    if (errors >= 0)
        fd_map_set(&fds, STDERR_FILENO, errors);
    return child_start(spawner,
                       &(struct child_spec){.function = search_source,
                                            .function_arg = &search,
                                            .folder = "/",
                                            .fds = &fds,
                                            .interruptible = true},
                       listener);
}
