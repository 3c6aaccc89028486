/* Stores through a null pointer, below as many recursive calls as its argument says. */
#include <stdlib.h>

int *volatile nowhere;
volatile int returns;

__attribute__((noinline)) void store(void)
{
    nowhere[4] = 1;
    returns++;
}

__attribute__((noinline)) void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        store();
    returns++;
}

int main(int argc, char **argv)
{
    descend(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    return returns;
}
