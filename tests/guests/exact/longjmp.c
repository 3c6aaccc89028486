/* Leaves recursions by longjmp, from many depths, to two landing places. */
#include <setjmp.h>
#include <stdlib.h>

static jmp_buf outer, inner;
static volatile int sink;

__attribute__((noinline)) static void dive(int depth, jmp_buf *landing)
{
    if (depth == 0 && landing)
        longjmp(*landing, 1);
    for (int i = 0; i < depth; i++) {
        dive(depth - 1, landing);
        sink++;
    }
}

__attribute__((noinline)) static void guard(int depth)
{
    if (!setjmp(inner))
        dive(depth, depth % 3 ? &inner : &outer);
    dive(depth % 4, NULL);
    sink++;
}

int main(void)
{
    for (volatile int depth = 0; depth < 20; depth++)
        if (!setjmp(outer))
            guard(depth);
    exit(sink);
}
