#include "terminal/relay.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "terminal/flow.h"

/* A program draws again if its window's size changes, and it has to see the other size first. */
enum { REDRAW_MS = 100 };

struct piped {
    struct relay *relay;
    struct stat target;
    int ours, theirs;
    int reopened; /* the target, so that it need not block; or -1 */
    struct flow flow;
    struct screen seen;
};

struct relay {
    struct relay_listener listener;
    int user, master, slave; /* the first two are -1 after a hang-up */
    char *path;
    struct flow keys, output;
    struct piped pipes[2];
    size_t pipe_count;
    struct screen screen;
    struct event *redraw;

    struct termios found, raw;
    bool is_raw, has_had_keyboard, has_keyboard, is_held, has_passed_interrupt;
    void (*typed)(void *arg, const char *bytes, size_t len); /* while the screen is taken */
    void *typed_arg;
};

bool relay_is_controlling(const struct relay *relay)
{
    return tcgetpgrp(relay->user) == getpgrp();
}

bool relay_in_foreground(const struct relay *relay)
{
    return relay->user >= 0 && (relay_is_controlling(relay) || tcgetpgrp(relay->user) < 0);
}

/* False if another program has set the terminal since, as a shell does when it stops a job. */
static bool is_still_raw(const struct relay *relay)
{
    struct termios now;
    return relay->is_raw && tcgetattr(relay->user, &now) == 0 &&
           now.c_lflag == relay->raw.c_lflag && now.c_iflag == relay->raw.c_iflag;
}

static void set_raw(struct relay *relay, bool is_wanted)
{
    bool is_raw = is_still_raw(relay);
    relay->is_raw = is_wanted;
    if (is_raw == is_wanted || !relay_in_foreground(relay))
        return;
    if (is_wanted) {
        tcgetattr(relay->user, &relay->found);
        relay->raw = relay->found;
        cfmakeraw(&relay->raw);
        /* The programs behind a pipe count on the terminal to start their lines at the left. */
        relay->raw.c_oflag = relay->pipe_count ? relay->found.c_oflag : relay->raw.c_oflag;
    }
    tcsetattr(relay->user, TCSANOW, is_wanted ? &relay->raw : &relay->found);
}

static void update(struct relay *relay)
{
    bool reads_keys = relay->typed || (relay->has_keyboard && !relay->is_held);
    set_raw(relay, relay->typed || relay->has_keyboard);
    flow_allow(&relay->keys, reads_keys, !relay->is_held);
    flow_allow(&relay->output, !relay->is_held, true);
    for (size_t i = 0; i < relay->pipe_count; i++)
        flow_allow(&relay->pipes[i].flow, !relay->is_held, !relay->is_held);
}

static bool on_keys(void *arg, const char *bytes, size_t len)
{
    struct relay *relay = arg;
    if (relay->typed) {
        relay->typed(relay->typed_arg, bytes, len);
        return false;
    }
    relay->has_passed_interrupt |= memchr(bytes, relay->found.c_cc[VINTR], len) != NULL;
    /* The last is Enter for a program that has asked for every key as a sequence. */
    if (memchr(bytes, '\r', len) || memchr(bytes, '\n', len) || memmem(bytes, len, "\033[13u", 5))
        relay->listener.entered(relay->listener.arg);
    return true;
}

static bool on_output(void *relay, const char *bytes, size_t len)
{
    screen_note(&((struct relay *)relay)->screen, bytes, len);
    return true;
}

/* The program's terminal hangs up too. */
static void on_hang_up(void *arg)
{
    struct relay *relay = arg;
    flow_close(&relay->keys);
    flow_close(&relay->output);
    set_raw(relay, false);
    fd_close(&relay->user);
    fd_close(&relay->master);
    relay->listener.hung_up(relay->listener.arg);
}

/* It may reach the screen, as through `tee`, and in any order with the rest. */
static bool on_piped(void *arg, const char *bytes, size_t len)
{
    struct piped *piped = arg;
    struct screen *screen = &piped->relay->screen;
    if (!screen->is_in_doubt)
        screen_note(&piped->seen, bytes, len);
    screen->is_in_doubt |= piped->seen.is_in_doubt || piped->seen.changed_modes;
    screen->has_sequences |= piped->seen.has_sequences;
    return true;
}

/* The program's next write then fails, as it would have. */
static void on_pipe_broken(void *piped)
{
    fd_close(&((struct piped *)piped)->ours);
}

/* Returns the descriptor for the program, or -1. Two for one pipe stay one, to keep their order. */
static int stand_in_for_pipe(struct relay *relay, struct event_base *base, int fd)
{
    struct stat target;
    if (fstat(fd, &target) < 0 || !(S_ISFIFO(target.st_mode) || S_ISSOCK(target.st_mode)))
        return fd;
    struct piped *piped = relay->pipes;
    if (relay->pipe_count && piped->target.st_dev == target.st_dev &&
        piped->target.st_ino == target.st_ino)
        return piped->theirs;
    int ends[2];
    if (!os_pipe(ends))
        return -1;
    AUTO_FREE char *name = text_format("/proc/self/fd/%d", fd);
    piped += relay->pipe_count++;
    *piped = (struct piped){relay, target, ends[0], ends[1],
                            open(name, O_WRONLY | O_CLOEXEC | O_NONBLOCK)};
    fd_set_nonblocking(piped->ours);
    flow_open(&piped->flow, base,
              (struct flow_options){piped->ours, piped->reopened < 0 ? fd : piped->reopened,
                                    on_piped, on_pipe_broken, piped});
    return piped->theirs;
}

/* It is opened afresh, so that it need not block. After `su` only the second name can be opened. */
static int open_users_terminal(const struct fd_map *fds, bool *is_expected)
{
    const int flags = O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    for (size_t i = 0; i < fds->count; i++) {
        *is_expected |= isatty(fds->here[i]);
        const char *name = ttyname(fds->here[i]);
        int fd = name ? open(name, flags) : -1;
        if (fd >= 0)
            return fd;
    }
    return open("/dev/tty", flags);
}

static bool open_pseudo_terminal(struct relay *relay)
{
    relay->master = open("/dev/ptmx", O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (relay->master < 0 || grantpt(relay->master) < 0 || unlockpt(relay->master) < 0 ||
        !(relay->path = text_copy(ptsname(relay->master))))
        return false;
    relay->slave = open(relay->path, O_RDWR | O_CLOEXEC | O_NOCTTY);
    return relay->slave >= 0 && tcgetattr(relay->user, &relay->found) == 0 &&
           tcsetattr(relay->slave, TCSANOW, &relay->found) == 0;
}

static void on_redraw(int fd, short what, void *relay)
{
    relay_resize(relay);
}

struct relay *relay_open(struct event_base *base, struct fd_map *fds,
                         struct relay_listener listener, char **problem)
{
    bool is_expected = false;
    int user = open_users_terminal(fds, &is_expected);
    if (user < 0) {
        *problem = is_expected ? text_errno("cannot open the terminal") : NULL;
        return NULL;
    }
    struct relay *relay = mem_alloc(sizeof *relay);
    *relay = (struct relay){listener, user, .master = -1, .slave = -1};
    relay->redraw = clock_timer(base, on_redraw, relay);
    bool is_open = open_pseudo_terminal(relay);
    for (size_t i = 0; is_open && i < fds->count; i++) {
        if (isatty(fds->here[i]))
            fds->here[i] = relay->slave;
        else if (fds->there[i] == STDOUT_FILENO || fds->there[i] == STDERR_FILENO)
            is_open = (fds->here[i] = stand_in_for_pipe(relay, base, fds->here[i])) >= 0;
    }
    if (!is_open) {
        *problem = text_errno("cannot make a terminal for the program");
        relay_free(relay);
        return NULL;
    }
    flow_open(&relay->keys, base,
              (struct flow_options){user, relay->master, on_keys, on_hang_up, relay});
    flow_open(&relay->output, base,
              (struct flow_options){relay->master, user, on_output, on_hang_up, relay});
    relay_resize(relay);
    update(relay);
    return relay;
}

int relay_program_end(const struct relay *relay)
{
    return relay->slave;
}

const char *relay_program_path(const struct relay *relay)
{
    return relay->path;
}

const struct screen *relay_screen(const struct relay *relay)
{
    return &relay->screen;
}

static bool takes_lines(int terminal)
{
    struct termios now;
    return tcgetattr(terminal, &now) == 0 && now.c_lflag & ICANON;
}

bool relay_has_unread_line(const struct relay *relay)
{
    int count = 0;
    return takes_lines(relay->user) && ioctl(relay->user, FIONREAD, &count) == 0 && count > 0;
}

bool relay_has_passed_interrupt(const struct relay *relay)
{
    return relay->has_passed_interrupt;
}

bool relay_program_draws(const struct relay *relay)
{
    return !takes_lines(relay->slave);
}

void relay_give_keyboard(struct relay *relay, bool is_given)
{
    relay->has_keyboard = is_given;
    update(relay);
    /* If this process started in the background, the settings were those of a shell's prompt. */
    if (is_given && !relay->has_had_keyboard)
        tcsetattr(relay->slave, TCSANOW, &relay->found);
    relay->has_had_keyboard |= is_given;
}

int relay_resize(struct relay *relay)
{
    struct winsize size = {0};
    if (ioctl(relay->user, TIOCGWINSZ, &size) == 0)
        ioctl(relay->master, TIOCSWINSZ, &size);
    return size.ws_row;
}

void relay_hold(struct relay *relay, bool is_held)
{
    relay->is_held = is_held;
    update(relay);
}

void relay_take(struct relay *relay, void (*typed)(void *arg, const char *bytes, size_t len),
                void *arg)
{
    relay->typed = typed;
    relay->typed_arg = arg;
    update(relay);
    AUTO_BUF text = {0};
    screen_take(&relay->screen, &text);
    flow_add(&relay->output, buf_text(&text));
}

void relay_give_back(struct relay *relay)
{
    AUTO_BUF text = {0};
    struct winsize size;
    if (screen_give_back(&relay->screen, &text) && relay_program_draws(relay) &&
        ioctl(relay->user, TIOCGWINSZ, &size) == 0 && size.ws_col-- > 1) {
        ioctl(relay->master, TIOCSWINSZ, &size);
        clock_arm(relay->redraw, REDRAW_MS);
    }
    flow_add(&relay->output, buf_text(&text));
    relay->screen.is_in_a_line = false;
    relay->typed = NULL;
    update(relay);
}

void relay_say(struct relay *relay, const char *text)
{
    AUTO_BUF lines = {0};
    for (; *text; text++)
        buf_printf(&lines, "%s%c", *text == '\n' ? "\r" : "", *text);
    flow_add(&relay->output, buf_text(&lines));
}

bool relay_interrupt(struct relay *relay)
{
    relay->has_passed_interrupt |= relay->has_keyboard;
    if (relay->has_keyboard)
        flow_add(&relay->keys, (char[]){(char)relay->found.c_cc[VINTR], '\0'});
    return relay->has_keyboard;
}

bool relay_drain(struct relay *relay)
{
    bool is_drained = flow_drain(&relay->output);
    for (size_t i = 0; i < relay->pipe_count; i++)
        is_drained &= flow_drain(&relay->pipes[i].flow);
    return is_drained;
}

void relay_free(struct relay *relay)
{
    if (!relay)
        return;
    set_raw(relay, false);
    for (size_t i = 0; i < relay->pipe_count; i++) {
        flow_close(&relay->pipes[i].flow);
        fd_close(&relay->pipes[i].ours);
        fd_close(&relay->pipes[i].theirs);
        fd_close(&relay->pipes[i].reopened);
        screen_free(&relay->pipes[i].seen);
    }
    flow_close(&relay->keys);
    flow_close(&relay->output);
    clock_release(&relay->redraw);
    screen_free(&relay->screen);
    fd_close(&relay->user);
    fd_close(&relay->master);
    fd_close(&relay->slave);
    free(relay->path);
    free(relay);
}
