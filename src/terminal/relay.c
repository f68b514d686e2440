#include "terminal/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/os.h"
#include "base/text.h"
#include "terminal/lock.h"
#include "terminal/piped.h"

/* A program draws again if its window's size changes, and it has to see the other size first. */
enum { REDRAW_MS = 100 };
enum { RETRY_MS = 50 };

struct relay {
    struct relay_listener listener;
    int user, master, slave; /* the first two are -1 after a hang-up */
    char *path;
    struct flow keys, output;
    struct piped pipes[FD_MAP_MAX];
    size_t pipe_count;
    struct screen screen;
    struct terminal_lock lock;
    struct event *redraw, *retry;

    struct termios found, raw;
    bool is_raw, has_had_keyboard, has_keyboard, is_held, has_untold_interrupt;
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

bool relay_is_free(const struct relay *relay)
{
    return !terminal_lock_is_anothers(&relay->lock);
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
    /* Another process's question may be reading a line. */
    if (is_wanted && !relay_is_free(relay)) {
        relay->is_raw = false;
        clock_arm(relay->retry, RETRY_MS);
        return;
    }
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

static bool may_print(void *relay)
{
    return relay_is_free(relay);
}

/* The user's shell takes the terminal back when a script that started this process has died. */
static bool may_read_keys(void *relay)
{
    return relay_is_free(relay) && relay_in_foreground(relay);
}

/* The program is the one child of its session's leader. */
static bool is_program_in_foreground(const struct relay *relay)
{
    pid_t program;
    return os_live_children(tcgetsid(relay->master), &program, 1) &&
           program == tcgetpgrp(relay->master);
}

/* A program that reads single keys may be a shell, whose caller would hear nothing of Ctrl-C. */
static void note_signals(struct relay *relay, const char *keys, size_t len)
{
    struct termios now;
    if (tcgetattr(relay->slave, &now) < 0 || !(now.c_lflag & ISIG))
        return;
    int number = memchr(keys, now.c_cc[VINTR], len)   ? SIGINT
                 : memchr(keys, now.c_cc[VQUIT], len) ? SIGQUIT
                                                      : 0;
    if (number && now.c_lflag & ICANON && is_program_in_foreground(relay))
        relay->listener.signalled(relay->listener.arg, number);
    else
        relay->has_untold_interrupt |= number == SIGINT;
}

static bool on_keys(void *arg, const char *bytes, size_t len)
{
    struct relay *relay = arg;
    if (relay->typed) {
        relay->typed(relay->typed_arg, bytes, len);
        return false;
    }
    note_signals(relay, bytes, len);
    /* The last is Enter for a program that has asked for every key as a sequence. */
    if (memchr(bytes, '\r', len) || memchr(bytes, '\n', len) || memmem(bytes, len, "\033[13u", 5))
        relay->listener.entered(relay->listener.arg);
    return true;
}

static bool on_piped(void *relay, const char *bytes, size_t len)
{
    screen_note_unordered(&((struct relay *)relay)->screen, bytes, len);
    return true;
}

static bool on_output(void *arg, const char *bytes, size_t len)
{
    struct relay *relay = arg;
    screen_note(&relay->screen, bytes, len);
    return !relay->pipe_count || on_piped(relay, bytes, len);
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
    terminal_lock_close(&relay->lock);
    relay->listener.hung_up(relay->listener.arg);
}

/* Returns the descriptor for the program, or -1. Two for one pipe stay one, to keep their order. */
static int stand_in_for_pipe(struct relay *relay, struct event_base *base, int fd)
{
    struct piped *piped = relay->pipes;
    for (; piped < relay->pipes + relay->pipe_count; piped++)
        if (piped_leads_to(piped, fd))
            return piped->theirs;
    if (!piped_open(piped, base, fd, (struct flow_listener){may_print, on_piped, NULL, relay}))
        return -1;
    relay->pipe_count++;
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

static void on_retry(int fd, short what, void *relay)
{
    update(relay);
}

static void on_redraw(int fd, short what, void *relay)
{
    relay_resize(relay);
}

struct relay *relay_open(struct event_base *base, struct fd_map *fds, const char *lock_path,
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
    relay->lock = terminal_lock_open(lock_path, user, true);
    relay->retry = clock_timer(base, on_retry, relay);
    relay->redraw = clock_timer(base, on_redraw, relay);
    bool is_open = open_pseudo_terminal(relay);
    for (size_t i = 0; is_open && i < fds->count; i++) {
        if (isatty(fds->here[i]))
            fds->here[i] = relay->slave;
        else if (fds->there[i] != STDIN_FILENO && piped_is_needed(fds->here[i]))
            is_open = (fds->here[i] = stand_in_for_pipe(relay, base, fds->here[i])) >= 0;
    }
    if (!is_open) {
        *problem = text_errno("cannot make a terminal for the program");
        relay_free(relay);
        return NULL;
    }
    flow_open(&relay->keys, base, user, relay->master,
              (struct flow_listener){may_read_keys, on_keys, on_hang_up, relay});
    flow_open(&relay->output, base, relay->master, user,
              (struct flow_listener){may_print, on_output, on_hang_up, relay});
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

bool relay_has_untold_interrupt(const struct relay *relay)
{
    return relay->has_untold_interrupt;
}

bool relay_is_behind(const struct relay *relay)
{
    return relay->output.unwritten.len;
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

bool relay_take(struct relay *relay, void (*typed)(void *arg, const char *bytes, size_t len),
                void *arg)
{
    if (!terminal_lock_take(&relay->lock))
        return false;
    relay->screen.is_in_doubt |= terminal_lock_has_other_relays(&relay->lock);
    relay->typed = typed;
    relay->typed_arg = arg;
    update(relay);
    AUTO_BUF text = {0};
    screen_take(&relay->screen, &text);
    flow_add(&relay->output, buf_text(&text));
    return true;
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
    terminal_lock_release(&relay->lock);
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
    char key[] = {(char)relay->found.c_cc[VINTR], '\0'};
    if (!relay->has_keyboard)
        return false;
    note_signals(relay, key, 1);
    flow_add(&relay->keys, key);
    return true;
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
    for (size_t i = 0; i < relay->pipe_count; i++)
        piped_close(&relay->pipes[i]);
    terminal_lock_close(&relay->lock);
    flow_close(&relay->keys);
    flow_close(&relay->output);
    clock_release(&relay->redraw);
    clock_release(&relay->retry);
    screen_free(&relay->screen);
    fd_close(&relay->user);
    fd_close(&relay->master);
    fd_close(&relay->slave);
    free(relay->path);
    free(relay);
}
