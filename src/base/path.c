#include "base/path.h"

#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/text.h"

enum { MAX_LINKS = 40 };

char *path_join(const char *folder, const char *name)
{
    return text_format("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", name);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash > path ? text_slice(path, (size_t)(slash - path)) : text_copy("/");
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static char *path_absolute(const char *path, const char *folder)
{
    return path[0] == '/' ? text_copy(path) : path_join(folder, path);
}

char *path_expand(const char *path, const char *home, const char *folder)
{
    if (path[0] != '~')
        return path_absolute(path, folder);
    size_t len = strcspn(path, "/");
    AUTO_FREE char *name = text_slice(path + 1, len - 1);
    const struct passwd *user = *name ? getpwnam(name) : NULL;
    home = user ? user->pw_dir : home;
    if (user || !*name)
        return path[len] ? path_join(home, path + len + 1) : text_copy(home);
    return path_absolute(path, folder);
}

bool path_within(const char *path, const char *folder)
{
    size_t len = strlen(folder);
    return strncmp(path, folder, len) == 0 && (len == 1 || !path[len] || path[len] == '/');
}

char *path_read_link(const char *path)
{
    AUTO_FREE char *target = mem_resize(NULL, PATH_MAX, 1);
    ssize_t len = readlink(path, target, PATH_MAX);
    return len > 0 && len < PATH_MAX ? text_slice(target, (size_t)len) : NULL;
}

static void drop_last_name(struct buf *path)
{
    if (path->len)
        buf_truncate(path, (size_t)(strrchr(path->data, '/') - path->data));
}

char *path_resolve(const char *path, struct strv *links)
{
    AUTO_BUF done = {0};
    AUTO_FREE char *todo = text_copy(path);
    int followed = 0;
    for (const char *at = todo; *(at += strspn(at, "/"));) {
        size_t len = strcspn(at, "/");
        const char *name = at;
        at += len;
        if (len <= 2 && strncmp(name, "..", len) == 0) {
            if (len == 2)
                drop_last_name(&done);
            continue;
        }
        buf_add_char(&done, '/');
        buf_add(&done, name, len);
        AUTO_FREE char *target = path_read_link(done.data);
        if (!target)
            continue;
        if (++followed > MAX_LINKS)
            return NULL;
        if (links)
            strv_add_unique(links, done.data);
        if (target[0] == '/')
            buf_truncate(&done, 0);
        drop_last_name(&done);
        char *rest = text_format("%s%s", target, at);
        free(todo);
        at = todo = rest;
    }
    return text_copy(done.len ? done.data : "/");
}

bool path_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0;
}

bool path_has(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    return path_exists(path);
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_program(const char *path)
{
    return path_is_file(path) && access(path, X_OK) == 0;
}

char *path_find_program(const char *name, const char *search_path, const char *folder)
{
    if (strchr(name, '/')) {
        AUTO_FREE char *path = path_absolute(name, folder);
        return path_exists(path) ? text_copy(path) : NULL;
    }
    AUTO_STRV entries = strv_split(search_path, ":");
    STRV_FOREACH (entry, &entries) {
        AUTO_FREE char *base = path_absolute(entry, folder);
        AUTO_FREE char *path = path_join(base, name);
        if (path_is_program(path))
            return text_copy(path);
    }
    return NULL;
}
