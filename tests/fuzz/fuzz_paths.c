/* The supervisor's handling of paths. The input's lines are a path and then the targets of three
 * links. In them @ stands for the workspace. */
#include "temp_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/fd.h"
#include "sandbox/refusals.h"
#include "sandbox/supervisor/lookup.h"

static const char *const links[] = {"project/l", "project/a/m", "project/.n"};

static char *next_line(const char **text, const char *workspace)
{
    struct buf line = {0};
    for (; **text && **text != '\n'; ++*text) {
        if (**text == '@')
            buf_add_text(&line, workspace);
        else
            buf_add_char(&line, **text);
    }
    *text += **text == '\n';
    return buf_take(&line);
}

static bool is_same_file(int fd, const struct stat *status)
{
    struct stat other;
    return fstat(fd, &other) == 0 && other.st_ino == status->st_ino &&
           other.st_dev == status->st_dev;
}

/* Whatever lies in .git is protected, by whichever way it was reached. */
static void check_verdict(const struct lookup *found, const char *workspace)
{
    struct sandbox_policy policy = {.shared.workspace = workspace};
    enum sandbox_verdict verdict = sandbox_policy_judge(&policy, found->path, SANDBOX_WRITE);
    AUTO_FREE char *git_path = path_join(workspace, ".git");
    AUTO_FD git = open(git_path, O_PATH | O_CLOEXEC);
    struct stat folder;
    bool is_in_git = found->folder >= 0 && fstat(found->folder, &folder) == 0 &&
                     is_same_file(git, &folder) && !text_starts(found->name, "..");
    if (is_in_git || (found->file >= 0 && is_same_file(git, &found->status)))
        require(verdict == SANDBOX_PROTECTED);
    if (verdict == SANDBOX_IN_WORKSPACE)
        require(path_within(found->path, workspace));
    struct refusal refusal = {found->path, SANDBOX_WRITE, verdict};
    refusal_weigh(&refusal, &policy,
                  &(struct refusal_context){"zip", .by_link = found->first_link});
    require(refusal.weight != REFUSAL_LOSS);
}

/* It finds the file that the kernel does, or fails as the kernel does. */
static void check_lookup(const struct lookup_start *start, const char *path, enum lookup_end end,
                         const char *workspace)
{
    struct stat expected;
    int flags = end == LOOKUP_NO_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0;
    int expected_error = fstatat(start->at, path, &expected, flags) < 0 ? errno : 0;
    AUTO_LOOKUP(found);
    int error = !lookup_path(&found, start, path, end) ? errno
                : found.file < 0                       ? found.why_missing
                                                       : 0;
    require(error == expected_error);
    require(error || is_same_file(found.file, &expected));
    AUTO_FD again = error ? -1 : lookup_open_exactly(AT_FDCWD, found.path, O_NOFOLLOW);
    require(error || is_same_file(again, &expected));
    if (found.path)
        check_verdict(&found, workspace);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    AUTO_FREE char *text = text_slice(data, size);
    /* These show the lookup's own descriptors, which the kernel's lookup does not have. */
    if (text_has_one_of(text, WORDS("proc", "dev")))
        return 0;
    for (const char *const *name = WORDS("project/.git/config", "project/a/f"); *name; name++) {
        AUTO_FREE char *file = temp_path(*name);
        AUTO_FD made = open(file, O_CREAT | O_CLOEXEC, 0600);
    }
    AUTO_FREE char *workspace = temp_path("project");
    const char *rest = text;
    AUTO_FREE char *path = next_line(&rest, workspace);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        AUTO_FREE char *link = temp_path(links[i]), *target = next_line(&rest, workspace);
        unlink(link);
        require(symlink(target, link) == 0 || !*target || errno == ENAMETOOLONG);
    }
    AUTO_FD before = open(".", O_PATH | O_CLOEXEC);
    AUTO_FD root = open("/", O_PATH | O_CLOEXEC);
    AUTO_FD at = open(workspace, O_PATH | O_CLOEXEC);
    struct caller caller = {.call.pid = (__u32)getpid()};
    require(chdir("/proc/self/fd") == 0);
    for (enum lookup_end end = LOOKUP_FOLLOW; end <= LOOKUP_NO_FOLLOW && strlen(path) < PATH_MAX;
         end++)
        check_lookup(&(struct lookup_start){&caller, root, .at = at}, path, end, workspace);
    require(fchdir(before) == 0);
    return 0;
}
