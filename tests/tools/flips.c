/* flips FILE FROM TO STEP COMMAND...
 *
 * For every STEP-th byte of FILE from FROM up to TO, flips a bit, runs qsim's COMMAND, and flips it
 * back. Prints the offset and bit of each flip that the command said nothing of. The commands run
 * in this process, as starting one would take a hundred times as long. */
#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shell/subcommands.h"

enum { FILE_ARGUMENT = 1, FROM, TO, STEP, COMMAND };

static void flip(int fd, off_t offset, int bit)
{
    unsigned char byte;
    assert(pread(fd, &byte, 1, offset) == 1);
    byte ^= 1U << bit;
    assert(pwrite(fd, &byte, 1, offset) == 1);
}

static bool complains(char **command)
{
    lseek(STDERR_FILENO, 0, SEEK_SET);
    subcommand_dispatch((const char *const *)command);
    return lseek(STDERR_FILENO, 0, SEEK_CUR) > 0;
}

int main(int argc, char **argv)
{
    assert(argc > COMMAND);
    int fd = open(argv[FILE_ARGUMENT], O_RDWR), out = dup(STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    dup2(memfd_create("messages", 0), STDERR_FILENO);
    if (fd < 0 || complains(argv + COMMAND))
        return EXIT_FAILURE;

    bool is_thorough = getenv("THOROUGH") != NULL;
    off_t end = strtol(argv[TO], NULL, 0), step = strtol(argv[STEP], NULL, 0);
    for (off_t offset = strtol(argv[FROM], NULL, 0); offset < end; offset += step) {
        for (int bit = 0; bit < CHAR_BIT; bit++) {
            /* A byte's place in a field does not decide its bit. */
            if (!is_thorough && bit != (offset + offset / CHAR_BIT) % CHAR_BIT)
                continue;
            flip(fd, offset, bit);
            if (!complains(argv + COMMAND))
                dprintf(out, "%ld.%d\n", (long)offset, bit);
            flip(fd, offset, bit);
        }
    }
    return EXIT_SUCCESS;
}
