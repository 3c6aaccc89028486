/* Crashes after calls have been left in every way: by returning, by longjmp out of a recursion and
 * into the middle of one, through the lazy binder, and from deeper than any predictor reaches. */
#include <setjmp.h>
#include <stdlib.h>

enum { DEEP = 30000, ROUNDS = 3 };

int *volatile nowhere;
volatile int returns;
static jmp_buf landing;

__attribute__((noinline)) void descend(int depth, int jumps)
{
    if (depth)
        descend(depth - 1, jumps);
    else if (jumps)
        longjmp(landing, 1);
    returns++;
}

/* The frame that catches has the same return address as those that are thrown away. */
__attribute__((noinline)) void catch_midway(int depth, int catcher)
{
    if (depth == catcher && setjmp(landing))
        return;
    if (!depth)
        longjmp(landing, 1);
    catch_midway(depth - 1, catcher);
    returns++;
}

__attribute__((noinline)) int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b + *nowhere;
}

/* The first call of qsort goes through the binder, and is still open at the crash. */
__attribute__((noinline)) void last_calls(int depth)
{
    int pair[] = {2, 1};
    catch_midway(6, 3);
    if (depth)
        last_calls(depth - 1);
    else
        qsort(pair, 2, sizeof *pair, compare);
    returns++;
}

int main(void)
{
    for (volatile int round = 0; round < ROUNDS; round++) {
        descend(DEEP, 0);
        if (!setjmp(landing))
            descend(DEEP >> 4 * round, 1);
        srand(round);
    }
    last_calls(2);
    return returns;
}
