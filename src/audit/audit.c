#include "audit/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audit/redact.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

enum { FORMAT_VERSION = 1, ROTATE_AT = 10 * MIB, OLD_FILES = 5, PATIENCE_MS = 1000 };

struct audit {
    char *target;
    bool named_by_user;
};

static int open_log(const char *path)
{
    int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int fd = open(path, flags, 0600);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    AUTO_FREE char *folder = path_parent(path);
    return file_make_folders(folder) ? open(path, flags, 0600) : -1;
}

static void rotate(const char *path)
{
    for (int age = OLD_FILES; age > 0; age--) {
        AUTO_FREE char *older = text_format("%s.%d", path, age);
        AUTO_FREE char *newer = age > 1 ? text_format("%s.%d", path, age - 1) : text_copy(path);
        rename(newer, older);
    }
}

/* Call with the file locked. A line is written whole or not at all. */
static bool add_line(int fd, off_t size, const struct buf *line)
{
    char last = '\n';
    if (size && pread(fd, &last, 1, size - 1) == 1 && last != '\n' && !fd_write_all(fd, "\n", 1))
        return false;
    if (fd_write_all(fd, line->data, line->len))
        return true;
    int error = errno;
    if (ftruncate(fd, size) == 0)
        errno = error;
    return false;
}

/* Several servers may share the file, and any of them may rotate it while this one waits. */
static bool append(const char *path, const struct buf *line)
{
    for (int64_t deadline = clock_ms() + PATIENCE_MS; clock_ms() < deadline;) {
        AUTO_FD fd = open_log(path);
        struct stat held, named;
        if (fd < 0)
            return false;
        if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
            usleep(100);
            continue;
        }
        if (fstat(fd, &held) < 0)
            return false;
        if (!S_ISREG(held.st_mode))
            return fd_write_within(fd, line->data, line->len, PATIENCE_MS);
        if (stat(path, &named) < 0 || named.st_ino != held.st_ino)
            continue;
        if (held.st_mode & (S_IRWXG | S_IRWXO))
            fchmod(fd, 0600);
        if (held.st_size < ROTATE_AT)
            return add_line(fd, held.st_size, line);
        rotate(path);
        if (path_exists(path) && stat(path, &named) == 0 && named.st_ino == held.st_ino)
            return add_line(fd, held.st_size, line); /* its folder allows no rename */
    }
    errno = EWOULDBLOCK;
    return false;
}

static bool is_file(const struct audit *audit)
{
    return audit->target[0] == '/';
}

/* Call with errno set. Returns NULL if stderr takes over. */
static char *give_up_on_file(struct audit *audit)
{
    bool will_pass = errno == EMFILE || errno == ENFILE || errno == EWOULDBLOCK;
    char *problem = text_errno("cannot write the audit log %s", audit->target);
    if (audit->named_by_user || will_pass)
        return problem;
    log_write(LOG_WARNING, "%s; it goes to stderr instead", problem);
    free(problem);
    free(audit->target);
    audit->target = text_copy("stderr");
    return NULL;
}

struct audit *audit_open(const char *target, bool named_by_user, char **problem)
{
    struct audit *audit = mem_alloc(sizeof *audit);
    *audit = (struct audit){.target = text_copy(target), .named_by_user = named_by_user};
    AUTO_FD fd = is_file(audit) ? open_log(target) : -1;
    *problem = is_file(audit) && fd < 0 ? give_up_on_file(audit) : NULL;
    if (!*problem)
        return audit;
    audit_close(audit);
    return NULL;
}

const char *audit_target(const struct audit *audit)
{
    return audit->target;
}

void audit_close(struct audit *audit)
{
    if (audit)
        free(audit->target);
    free(audit);
}

/* Takes over `details`. */
static char *record(struct audit *audit, const char *event, const struct audit_run *run,
                    json_t *details)
{
    AUTO_FREE char *time = clock_timestamp();
    AUTO_JSON *entry = json_pack("{si ss ss ss ss}", "v", FORMAT_VERSION, "time", time, "event",
                                 event, "run", run->id, "tool", run->tool);
    json_object_update_new(entry, details);
    AUTO_BUF line = {0};
    json_write(&line, entry);
    buf_add_char(&line, '\n');
    char *problem = is_file(audit) && !append(audit->target, &line) ? give_up_on_file(audit) : NULL;
    if (text_equal(audit->target, "stderr") &&
        !fd_write_within(STDERR_FILENO, line.data, line.len, PATIENCE_MS))
        problem = text_errno("cannot write the audit log to stderr");
    return problem;
}

char *audit_start(struct audit *audit, struct audit_run *run, const struct strv *argv,
                  const char *profile, const char *backend)
{
    if (text_equal(audit->target, "off"))
        return NULL;
    run->id = text_random_id();
    run->started_ms = clock_ms();
    AUTO_STRV safe = {0};
    redact_argv(argv, &safe);
    AUTO_FREE char *problem = record(audit, "start", run,
                                     json_pack("{so so ss}", "argv", json_texts(&safe), "profile",
                                               json_text(profile), "backend", backend));
    if (!problem)
        return NULL;
    free(run->id);
    run->id = NULL;
    return text_format("not run: %s", problem);
}

void audit_end(struct audit *audit, struct audit_run *run, int exit_code)
{
    if (!run->id)
        return;
    AUTO_FREE char *problem = record(audit, "end", run,
                                     json_pack("{si sI}", "exit_code", exit_code, "duration_ms",
                                               (json_int_t)(clock_ms() - run->started_ms)));
    if (problem)
        log_write(LOG_ERROR, "%s", problem);
    free(run->id);
    run->id = NULL;
}
