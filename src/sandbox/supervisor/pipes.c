#include "sandbox/supervisor/pipes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/supervisor/lookup.h"

/* Most programs close their output just before they exit. One that closes it and runs on has its
 * pipe let go at the second check after that. */
enum { CHECK_MS = 500, MAX_WRITERS = 1024 };

struct pipe_writer {
    pid_t process;
    int death;  /* a pidfd */
    int output; /* the supervisor's own end for writing */
    int input;  /* O_PATH, which keeps nothing open; or -1 */
    bool has_closed_output;
};

static ino_t pipe_at(pid_t process, int number)
{
    AUTO_FREE char *link = text_format("/proc/%d/fd/%d", process, number);
    AUTO_FREE char *target = path_read_link(link);
    return target && text_starts(target, "pipe:[") ? strtoull(text_after(target, "["), NULL, 10)
                                                   : 0;
}

/* Opens the pipe that a process has as `number`, unless that is `inherited`. Otherwise -1. */
static int open_pipe(pid_t process, int number, ino_t inherited, int flags)
{
    ino_t inode = pipe_at(process, number);
    AUTO_FREE char *link = text_format("/proc/%d/fd/%d", process, number);
    AUTO_FD held = inode && inode != inherited ? open(link, O_PATH | O_CLOEXEC) : -1;
    /* It may have been swapped for a file meanwhile. */
    AUTO_FREE char *name = lookup_name_of(held);
    AUTO_FREE char *path = held < 0 ? NULL : path_read_link(name);
    return path && text_starts(path, "pipe:") ? open(name, flags | O_NONBLOCK | O_CLOEXEC) : -1;
}

/* Its `output` is -1 unless the process is a member of a pipeline that writes to a pipe. */
static struct pipe_writer open_writer(const struct caller_status *status)
{
    struct pipe_writer writer = {.process = status->process, .death = -1, .input = -1};
    writer.output =
        open_pipe(status->process, STDOUT_FILENO, pipe_at(status->parent, STDOUT_FILENO), O_WRONLY);
    if (writer.output >= 0)
        writer.input =
            open_pipe(status->process, STDIN_FILENO, pipe_at(status->parent, STDIN_FILENO), O_PATH);
    return writer;
}

/* A writer whose reader has had enough fails too, which spoils nothing that anyone will read. */
static void close_writer(struct pipe_writer *writer, bool has_failed)
{
    if (writer->output >= 0 && (has_failed || fd_is_spoilt(writer->input)) &&
        !fd_has_no_reader(writer->output))
        fd_spoil(writer->output);
    fd_close(&writer->output);
    fd_close(&writer->input);
    fd_close(&writer->death);
}

static void let_go(struct pipes *pipes, struct pipe_writer *writer, bool has_failed)
{
    close_writer(writer, has_failed);
    *writer = pipes->writers[--pipes->count];
}

static struct pipe_writer *find(const struct pipes *pipes, pid_t process)
{
    for (size_t i = 0; i < pipes->count; i++)
        if (pipes->writers[i].process == process)
            return &pipes->writers[i];
    return NULL;
}

void pipes_note_start(struct pipes *pipes, const struct caller *caller)
{
    struct caller_status status;
    /* The server knows how the keeper's own child ends. */
    if (pipes->count == MAX_WRITERS || !caller_read_status(caller, &status) ||
        status.parent == getpid() || find(pipes, status.process))
        return;
    struct pipe_writer writer = open_writer(&status);
    writer.death = writer.output < 0 ? -1 : (int)syscall(SYS_pidfd_open, status.process, 0);
    if (writer.death < 0) {
        close_writer(&writer, false);
        return;
    }
    pipes->writers = mem_resize(pipes->writers, pipes->count + 1, sizeof writer);
    pipes->writers[pipes->count++] = writer;
}

/* With 1, these say that nothing matched or that there is a difference. */
static bool is_failure(pid_t process, int status)
{
    AUTO_FREE char *path = text_format("/proc/%d/comm", process);
    AUTO_BUF name = {0};
    if (status != 1 || !file_read(path, KIB, &name))
        return status != 0;
    return !text_matches_one_of(buf_text(&name), WORDS("*grep\n", "rg\n", "diff\n", "cmp\n"));
}

void pipes_note_exit(struct pipes *pipes, const struct caller *caller, int status)
{
    struct caller_status facts;
    if (!caller_read_status(caller, &facts))
        return;
    struct pipe_writer *known = find(pipes, facts.process);
    if (known) {
        let_go(pipes, known, is_failure(facts.process, status));
        return;
    }
    /* A subshell, which has started no program in its own process. */
    struct pipe_writer writer = open_writer(&facts);
    close_writer(&writer, status != 0);
}

void pipes_tell_of_loss(const struct caller *caller)
{
    AUTO_FD output = open_pipe((pid_t)caller->call.pid, STDOUT_FILENO, 0, O_WRONLY);
    fd_spoil(output);
}

static void check_outputs(struct pipes *pipes)
{
    for (size_t i = pipes->count; i--;) {
        struct pipe_writer *writer = &pipes->writers[i];
        struct stat held;
        bool was_closed = writer->has_closed_output;
        writer->has_closed_output = fstat(writer->output, &held) < 0 ||
                                    pipe_at(writer->process, STDOUT_FILENO) != held.st_ino;
        if (was_closed && writer->has_closed_output)
            let_go(pipes, writer, false);
    }
    pipes->next_check_ms = clock_ms() + CHECK_MS;
}

void pipes_watch_until_ready(struct pipes *pipes, int listener)
{
    for (bool is_ready = false; pipes->count && !is_ready;) {
        size_t count = pipes->count;
        AUTO_FREE struct pollfd *watched = mem_alloc((count + 1) * sizeof *watched);
        for (size_t i = 0; i <= count; i++)
            watched[i] = (struct pollfd){i < count ? pipes->writers[i].death : listener, POLLIN};
        poll(watched, count + 1, CHECK_MS);
        is_ready = watched[count].revents;
        /* One that is gone without having exited was killed. */
        for (size_t i = count; i--;)
            if (watched[i].revents)
                let_go(pipes, &pipes->writers[i], true);
        if (clock_ms() >= pipes->next_check_ms)
            check_outputs(pipes);
    }
}

void pipes_free(struct pipes *pipes)
{
    while (pipes->count)
        let_go(pipes, pipes->writers, true);
    free(pipes->writers);
}
