/* Exits from inside loops, inside recursive calls, none of which finishes. */
#include "bare.h"

static int budget = 500;

OPAQUE static void spend(void)
{
    if (--budget == 0)
        quit(9);
}

OPAQUE static void explore(int depth)
{
    for (int i = 0; i < hidden(3); i++) {
        if (depth > 0)
            explore(depth - 1);
        spend();
    }
}

int main(void)
{
    explore(hidden(8));
    return 0;
}
