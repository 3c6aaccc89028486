#include "sim/board/console.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "sim/board/cycles.h"

enum {
    NANOSECONDS_PER_CYCLE = 1000000000 / BOARD_HZ,
    LONGEST_WAIT_MS = 100, /* a signal may come just before a wait starts */
};

void console_init(struct console *console, int input, int output, bool *was_read)
{
    *console = (struct console){
        .input = fcntl(input, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
        .output = fcntl(output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
        .is_terminal = isatty(input),
    };
    console->was_read = was_read;
    console->has_ended = console->input < 0;
}

void console_clear(struct console *console)
{
    close(console->input);
    close(console->output);
}

static bool is_ready(int fd, short events, int milliseconds)
{
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, milliseconds) > 0;
}

/* A job in the background would be stopped for reading its terminal. */
static bool is_in_background(const struct console *console)
{
    pid_t foreground = console->is_terminal ? tcgetpgrp(console->input) : -1;
    return foreground > 0 && foreground != getpgrp();
}

size_t console_read(struct console *console, uint8_t *bytes, size_t most)
{
    if (!most || console->has_ended || !is_ready(console->input, POLLIN, 0) ||
        is_in_background(console))
        return 0;
    ssize_t count = read(console->input, bytes, most);
    console->has_ended = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
    if (console->was_read)
        *console->was_read = true;
    return count > 0 ? (size_t)count : 0;
}

void console_wait(const struct console *console, uint64_t cycles)
{
    if (cycles == BOARD_NEVER) {
        is_ready(console->input, POLLIN, LONGEST_WAIT_MS);
        return;
    }
    struct timespec time = {(time_t)(cycles / BOARD_HZ),
                            (long)(cycles % BOARD_HZ * NANOSECONDS_PER_CYCLE)};
    nanosleep(&time, NULL);
}

int console_write(const struct console *console, uint8_t byte, struct meter *meter)
{
    meter_make_way(meter, console->output, &byte, 1);
    while (write(console->output, &byte, 1) != 1) {
        if (errno != EAGAIN)
            return errno;
        is_ready(console->output, POLLOUT, LONGEST_WAIT_MS);
    }
    return 0;
}
