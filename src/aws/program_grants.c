#include "aws/program_grants.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

enum { MAX_SHEBANG = 512 };

static const char *const libraries[] = {"lib", "lib64", "libexec", NULL};
/* What pyenv, rbenv and asdf keep beside their shims. */
static const char *const managed[] = {"bin",     "libexec", "versions", "version", "installs",
                                      "plugins", "pyenv.d", "rbenv.d",  NULL};
/* A folder that has one of these holds nothing but an installation. */
static const char *const install_marks[] = {"conda-meta", "pyvenv.cfg", "Cellar", NULL};

static bool is_secret_place(const char *folder, const char *home)
{
    AUTO_FREE char *real = path_resolve(folder, NULL);
    AUTO_FREE char *keys = path_join(home, ".aws");
    return !real || path_within(keys, real);
}

static void allow_folder(struct sandbox_policy *policy, const char *home, const char *folder)
{
    if (path_exists(folder) && !is_secret_place(folder, home))
        sandbox_policy_infer_read(policy, folder);
}

static void allow_bin_folder(struct sandbox_policy *policy, const char *home, const char *folder)
{
    allow_folder(policy, home, folder);
    const char *name = path_name(folder);
    if (!text_is_one_of(name, WORDS("bin", "sbin", "shims")))
        return;
    AUTO_FREE char *prefix = path_parent(folder);
    for (const char *const *mark = install_marks; *mark; mark++)
        if (path_has(prefix, *mark))
            allow_folder(policy, home, prefix);
    for (const char *const *at = text_equal(name, "shims") ? managed : libraries; *at; at++) {
        AUTO_FREE char *beside = path_join(prefix, *at);
        allow_folder(policy, home, beside);
    }
}

/* Grants the file that `program` leads to, and what its place shows that it needs. */
static void allow_installation(struct sandbox_policy *policy, const char *home, const char *program)
{
    AUTO_FREE char *real = path_resolve(program, NULL);
    if (!real || !path_is_file(real))
        return;
    sandbox_policy_infer_read(policy, program);
    if (!sandbox_covering(&policy->readable, real))
        return;
    AUTO_FREE char *folder = path_parent(real);
    const char *cellar = strstr(real, "/Cellar/");
    if (cellar) {
        AUTO_FREE char *homebrew = text_slice(real, (size_t)(cellar - real));
        allow_folder(policy, home, homebrew);
    } else if (path_has(folder, "awscli/data")) {
        allow_folder(policy, home, folder); /* the frozen build of the AWS CLI */
    } else if (text_equal(path_name(folder), "bin")) {
        allow_bin_folder(policy, home, folder);
    }
}

/* pip writes a long interpreter path on the second line, behind #!/bin/sh. */
static char *interpreter_of(const char *program)
{
    AUTO_FD fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    AUTO_FREE char *head = mem_alloc(MAX_SHEBANG + 1);
    if (fd < 0 || read(fd, head, MAX_SHEBANG) < 3 || !text_starts(head, "#!"))
        return NULL;
    const char *second_line = text_after(head, "\n'''exec' ");
    const char *path = second_line ? second_line : head + 2;
    path += strspn(path, " \t");
    bool quoted = *path == '"' || *path == '\'';
    path += quoted;
    return *path == '/' ? text_slice(path, strcspn(path, quoted ? "\"'" : " \t\r\n")) : NULL;
}

void program_grants_allow(struct sandbox_policy *policy, const char *home, const char *program)
{
    allow_installation(policy, home, program);
    AUTO_FREE char *interpreter = interpreter_of(program);
    if (!interpreter)
        return;
    /* A virtual environment's python is a link, and both ends have libraries. */
    AUTO_FREE char *folder = path_parent(interpreter);
    allow_bin_folder(policy, home, folder);
    allow_installation(policy, home, interpreter);
}

static void allow_linked_programs(struct sandbox_policy *policy, const char *home,
                                  const char *folder)
{
    AUTO_STRV names = {0};
    file_list(folder, true, &names);
    STRV_FOREACH (name, &names) {
        AUTO_FREE char *link = path_join(folder, name);
        AUTO_FREE char *target = path_read_link(link);
        if (target && strchr(target, '/') && path_is_program(link) &&
            !sandbox_policy_reader(policy, link))
            program_grants_allow(policy, home, link);
    }
}

void program_grants_allow_search_path(struct sandbox_policy *policy, const char *home,
                                      const char *search_path)
{
    AUTO_STRV entries = strv_split(search_path, ":");
    STRV_FOREACH (entry, &entries) {
        if (entry[0] != '/' || sandbox_policy_can_influence(policy, entry))
            continue;
        if (sandbox_policy_reader(policy, entry)) {
            sandbox_policy_infer_read(policy, entry); /* for the links on the way */
            continue;
        }
        AUTO_FREE char *real = path_resolve(entry, NULL);
        if (!real || is_secret_place(real, home))
            continue;
        sandbox_policy_infer_read(policy, entry);
        allow_bin_folder(policy, home, real);
        allow_linked_programs(policy, home, real);
    }
}
