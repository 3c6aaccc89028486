#include "shell/keyboard.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { ESCAPE_KEY = ']' - '@' };

/* A handler has no other way to reach it. */
static struct termios usual;
static volatile sig_atomic_t has_usual;

bool keyboard_is_console(const struct options *options, const struct machine *machine)
{
    return isa_is_system(machine_isa(machine)) && !options->replay &&
           (!options->stdin_path || !strcmp(options->stdin_path, "-")) &&
           tcgetpgrp(STDIN_FILENO) == getpgrp();
}

void keyboard_restore(void)
{
    if (has_usual && tcgetpgrp(STDIN_FILENO) == getpgrp())
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
}

static void restore_and_die(int number)
{
    keyboard_restore();
    raise(number);
}

static void restore_on_death(void)
{
    static const int deadly[] = {SIGHUP,  SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE,
                                 SIGUSR1, SIGSEGV, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU};
    struct sigaction action = {.sa_handler = restore_and_die, .sa_flags = SA_RESETHAND}, present;
    for (size_t i = 0; i < COUNT_OF(deadly); i++)
        if (sigaction(deadly[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(deadly[i], &action, NULL);
}

/* Output is left as it is, for qsim's own messages and for firmware that ends lines with LF alone.
 */
void keyboard_make_raw(struct termios *modes)
{
    usual = *modes;
    has_usual = true;
    restore_on_death();
    modes->c_iflag &= ~(tcflag_t)(ICRNL | INLCR | IGNCR | IXON | ISTRIP);
    modes->c_lflag &= ~(tcflag_t)(ICANON | ECHO | ECHONL | IEXTEN);
    modes->c_lflag |= ISIG;
    modes->c_cc[VINTR] = ESCAPE_KEY;
    modes->c_cc[VQUIT] = modes->c_cc[VSUSP] = _POSIX_VDISABLE;
    modes->c_cc[VMIN] = 1;
    modes->c_cc[VTIME] = 0;
}
