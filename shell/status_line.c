#include "shell/status_line.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sim/base/alloc.h"

/* A VT100's, which all that are not dumb imitate. Going down scrolls if need be, and keeps the
 * column. */
#define ERASE_ONWARD "\033[J"
#define DOWN "\033D"
#define UP "\033[A"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

enum { USUAL_COLUMNS = 80 };

static const int leaving[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP};

/* A handler has no other way to reach it. */
static volatile sig_atomic_t is_shown;

static bool is_in_foreground(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static void put(const char *text)
{
    while (write(STDERR_FILENO, text, strlen(text)) < 0 && errno == EINTR)
        continue;
}

static void replace_handlers(void (*old)(int), void (*handler)(int))
{
    struct sigaction present, action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(leaving); i++)
        if (sigaction(leaving[i], NULL, &present) == 0 && present.sa_handler == old)
            sigaction(leaving[i], &action, NULL);
}

static void erase_and_leave(int number)
{
    int failure = errno;
    status_line_erase();
    raise(number);
    errno = failure;
}

void status_line_erase(void)
{
    if (!is_shown)
        return;
    if (is_in_foreground())
        put(ERASE_ONWARD);
    replace_handlers(erase_and_leave, SIG_DFL);
    is_shown = false;
}

static int count_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                       : USUAL_COLUMNS;
}

/* After Ctrl-S, a write would hold up the work. */
static bool takes_output(void)
{
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0;
}

void status_line_show(const char *text)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (is_in_foreground() && takes_output()) {
        char *line = alloc_printf(ERASE_ONWARD DOWN UP SAVE_CURSOR DOWN "\r%.*s" RESTORE_CURSOR,
                                  count_columns() - 1, text);
        replace_handlers(SIG_DFL, erase_and_leave);
        is_shown = true;
        put(line);
        free(line);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
