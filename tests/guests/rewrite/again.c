/* Executes itself once for each argument. */
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc == 1)
        return 0;
    argv[argc - 1] = NULL;
    return execv(argv[0], argv);
}
