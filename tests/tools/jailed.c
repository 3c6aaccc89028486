/* Runs qsim where a guest can reach nothing of the host's but one folder, for tests/test_wild.py.
 *
 *     jailed FOLDER WORD...
 *
 * It starts in another folder, which is empty. If qsim crashes, the status is 1. */
#include <unistd.h>

#include "shell/signals.h"
#include "shell/subcommands.h"
#include "tests/fuzz/support/jail.h"

enum { FOLDER = 1, FIRST_WORD };

int main(int argc, char **argv)
{
    assert(argc > FIRST_WORD);
    closefrom(STDERR_FILENO + 1);
    jail_enter(&(struct jail_share){argv[FOLDER], .writable = true}, 1);
    signals_ignore_failed_writes();
    return subcommand_dispatch((const char *const *)argv + FIRST_WORD);
}
