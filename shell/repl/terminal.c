#include "shell/repl/terminal.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "shell/keyboard.h"
#include "sim/base/meter.h"

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal)
{
    (void)signal;
    interrupted = 1;
}

bool terminal_take_interrupt(void)
{
    if (!interrupted)
        return false;
    interrupted = 0;
    return true;
}

void terminal_init(struct terminal *terminal, bool is_console, struct meter *meter)
{
    *terminal = (struct terminal){.is_console = is_console, .meter = meter};
    /* A job in the background would be stopped for setting the modes. */
    terminal->present =
        tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &terminal->shell) == 0;
    terminal_forget_guest(terminal);
    /* Without SA_RESTART, so that reading a line ends at once. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, NULL);
}

void terminal_forget_guest(struct terminal *terminal)
{
    terminal->guest = terminal->shell;
    if (terminal->is_console)
        keyboard_make_raw(&terminal->guest);
}

void terminal_lend(struct terminal *terminal)
{
    if (terminal->lent)
        return;
    terminal->lent = true;
    fflush(stdout);
    if (terminal->present)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->guest);
}

void terminal_reclaim(struct terminal *terminal)
{
    meter_stop(terminal->meter);
    if (terminal->lent && terminal->present && tcgetattr(STDIN_FILENO, &terminal->guest) == 0)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->shell);
    terminal->lent = false;
}
