#include "base/log.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fd.h"

/* Below PIPE_BUF, so that a pipe with room takes the whole line at once. */
enum { MAX_LINE = 2000 };

static enum log_level threshold = LOG_INFO;

void log_set_level(enum log_level level)
{
    threshold = level;
}

void log_write(enum log_level level, const char *format, ...)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};
    if (level < threshold)
        return;
    AUTO_BUF message = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);

    AUTO_BUF line = {0};
    buf_printf(&line, "aws-mcp: %s: ", names[level]);
    for (size_t i = 0; i < message.len && line.len < MAX_LINE; i++) {
        unsigned char c = (unsigned char)message.data[i];
        if (c < ' ' || c == 0x7F)
            buf_printf(&line, "\\x%02x", c);
        else
            buf_add_char(&line, (char)c);
    }
    buf_add_char(&line, '\n');
    for (size_t done = 0; done < line.len; done += PIPE_BUF) {
        size_t piece = line.len - done < PIPE_BUF ? line.len - done : PIPE_BUF;
        if (!fd_poll(STDERR_FILENO, POLLOUT, 0) ||
            !fd_write_all(STDERR_FILENO, line.data + done, piece))
            return;
    }
}
