/* What the server reads from the user's machine. The first byte of the input picks a parser from
 * the table at the end. In the rest, @ stands for the temporary folder. */
#include "temp_folder.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "aws/home.h"
#include "aws/program_grants.h"
#include "aws/version_manager.h"
#include "base/json.h"
#include "base/os.h"

static char *temp_program(const char *name, const char *bytes, size_t len)
{
    char *path = temp_file(name, bytes, len);
    require(chmod(path, S_IRWXU) == 0);
    return path;
}

static void make_machine(void)
{
    for (const char *const *name =
             WORDS("home/.aws/credentials", "home/bin/python", "venv/bin/python", "venv/pyvenv.cfg",
                   "manager/shims/aws", "manager/versions/1/bin/aws", "manager/versions/2/bin/aws",
                   "manager/installs/awscli/3/bin/aws");
         *name; name++)
        free(temp_program(*name, "", 0));
}

/* No interpreter line opens ~/.aws, and a plain one opens its virtual environment. */
static void check_shebang(const struct buf *content)
{
    AUTO_FREE char *program = temp_program("programs/tool", buf_text(content), content->len);
    AUTO_FREE char *home = temp_path("home"), *keys = temp_path("home/.aws");
    AUTO_FREE char *venv = temp_path("venv");
    AUTO_FREE char *plain = text_format("#!%s/bin/python\n", venv);
    struct sandbox_policy policy = {0};
    program_grants_allow(&policy, home, program);
    require(sandbox_policy_reader(&policy, program) && !sandbox_policy_reader(&policy, keys));
    require(!policy.writable.count && !policy.network);
    if (text_starts(buf_text(content), plain) && !strstr(buf_text(content), "'''exec'"))
        require(sandbox_policy_reader(&policy, venv));
    sandbox_policy_free(&policy);
}

/* With two versions installed and a manager that must not be run, no shim yields a CLI. */
static void check_shim(const struct buf *content)
{
    AUTO_FREE char *home = temp_path("home");
    AUTO_FREE char *shim = temp_program("manager/shims/aws", buf_text(content), content->len);
    struct sandbox_policy commands = {0};
    sandbox_policy_allow_write(&commands, "/");
    struct install_search search = {.env = &(struct strv){0}, .home = home, .commands = &commands};
    require(!version_manager_resolve(shim, &search));
    sandbox_policy_free(&commands);
}

/* The substitute home's copy of an SSO token has everything but the refresh token. */
static void check_sso_token(const struct buf *content)
{
    free(temp_file("home/.aws/sso/cache/token.json", buf_text(content), content->len));
    AUTO_FREE char *home = temp_path("home"), *substitute = temp_path("substitute");
    AUTO_FREE char *copy = temp_path("substitute/.aws/sso/cache/token.json");
    unlink(copy);
    struct jails_cli_files files = {0};
    home_use_substitute(substitute, home, &files);
    strv_free(&files.credentials);
    strv_free(&files.caches);
    AUTO_JSON *wanted = json_loadb(buf_text(content), content->len, 0, NULL);
    AUTO_JSON *copied = json_load_file(copy, 0, NULL);
    json_object_del(wanted, "refreshToken");
    require(wanted ? json_equal(copied, wanted) : !path_exists(copy));
}

/* The lines are a path and the targets of three links. Where the path exists, libc must agree. */
static void check_path(const struct buf *content)
{
    AUTO_STRV lines = {0};
    AUTO_STRV links = {0};
    strv_add_split(&lines, buf_text(content), "\n");
    const char *const names[] = {"links/a", "links/b", "links/d/c"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *link = temp_path(names[i]);
        unlink(link);
        if (i + 1 < lines.count && symlink(lines.items[i + 1], link) < 0)
            return; /* the target is too long */
    }
    AUTO_FREE char *path = text_format("%s/links/%s", temp_folder(), strv_at(&lines, 0));
    AUTO_FREE char *resolved = path_resolve(path, &links);
    AUTO_FREE char *expected = realpath(path, NULL);
    require(!expected || text_equal(resolved, expected));
    AUTO_FREE char *again = resolved ? path_resolve(resolved, NULL) : NULL;
    require(text_equal(again, resolved));
    STRV_FOREACH (link, &links) {
        AUTO_FREE char *target = path_read_link(link);
        require(target);
    }
}

static bool is_listed_under(pid_t parent)
{
    pid_t children[4096];
    for (size_t i = os_live_children(parent, children, COUNT_OF(children)); i-- > 0;)
        if (children[i] == getpid())
            return true;
    return false;
}

/* A process chooses its name, which stands unquoted in /proc/PID/stat. No name may hide it. */
static void check_process_name(const struct buf *name)
{
    FILE *comm = fopen("/proc/self/comm", "we");
    if (!comm)
        return; /* only Linux has the file, and the parser */
    fputs(buf_text(name), comm);
    fclose(comm);
    require(is_listed_under(getppid()));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    static const struct {
        char letter;
        void (*check)(const struct buf *content);
    } parsers[] = {
        {'s', check_shebang}, {'v', check_shim},         {'t', check_sso_token},
        {'p', check_path},    {'n', check_process_name},
    };
    if (!temp_folder_path)
        make_machine();
    AUTO_BUF content = {0};
    for (size_t i = 1; i < size; i++) {
        if (data[i] == '@')
            buf_add_text(&content, temp_folder());
        else
            buf_add_char(&content, data[i]);
    }
    for (size_t i = 0; size && i < COUNT_OF(parsers); i++)
        if (data[0] == parsers[i].letter)
            parsers[i].check(&content);
    return 0;
}
