/* A jump table whose targets are first met one by one, deep in a running recursion. They split
 * blocks that have been counted, and one closes a new cycle. */
#include "bare.h"

static volatile int sink;

OPAQUE static int walk(int depth)
{
    static void *const targets[] = {&&whole, &&middle, &&last, &&again};
    int turns = 0;
    sink += 1;
again:
    sink += 2;
    if (depth < 100)
        sink += walk(depth + 1);
    int choice = depth == 90 ? 1 : depth == 60 ? 2 : depth == 97 && turns++ < 3 ? 3 : 0;
    goto *targets[hidden(choice)];
whole:
    sink += 3;
middle:
    sink += 4;
last:
    return sink & 7;
}

int main(void)
{
    walk(hidden(0));
    return walk(hidden(50));
}
