/* Ends in the way that its argument names, after a system call or two. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int *volatile nowhere;
void (*volatile no_code)(void);
volatile unsigned spins;

int main(int argc, char **argv)
{
    const char *how = argv[argc - 1];
    if (write(STDOUT_FILENO, "started\n", strlen("started\n")) < 0)
        return 1;
    if (strcmp(how, "store") == 0)
        *nowhere = 1;
    if (strcmp(how, "jump") == 0)
        no_code();
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "pause") == 0)
        return pause();
    if (strcmp(how, "read") == 0)
        return getchar();
    for (;;)
        spins++;
}
