/* qsim: runs MIPS and Alpha programs, and says exactly what they did. */
#include <fcntl.h>
#include <unistd.h>

#include "shell/keyboard.h"
#include "shell/signals.h"
#include "shell/subcommands.h"
#include "sim/base/alloc.h"

/* If stdout were closed, the first file that qsim opened would take its place. Each stand-in is
 * opened the wrong way round, so that using it still fails. */
static void fill_closed_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
    alloc_prefer_huge_pages();
    fill_closed_descriptors();
    signals_ignore_failed_writes();
    at_quick_exit(signals_tidy_up);
    at_quick_exit(keyboard_restore);
    return subcommand_dispatch((const char *const *)argv + (argc > 0));
}
