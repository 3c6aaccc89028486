/* Functions to step through, break in and look at. Tests find lines by the comments that end them.
 */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((weak, noinline))

int total = 7;
short halves[5] = {1, -2, 3, -4, 5};
signed char small = -3;
long long wide = 1LL << 40;
double ratio = 0.1;
const char *greeting = "hi\tthere\033[2J";
static jmp_buf escape;

APART int square(int n)
{                 /* square */
    return n * n; /* square's body */
}

APART int sum_to(int n)
{
    if (n == 0)
        return 0;              /* bottom */
    int below = sum_to(n - 1); /* recursive call */
    return below + n;          /* after recursion */
}

APART int by_tail_call(int n)
{
    return square(n + 1); /* tail call */
}

APART void leap(int depth)
{
    if (depth == 0)
        longjmp(escape, 1);
    leap(depth - 1);
    total = 0;
}

APART int catcher(void)
{
    if (setjmp(escape)) /* setjmp */
        return 1;       /* landed */
    leap(3);            /* leap */
    return 0;
}

/* Optimised, its first instruction is the head of its loop. */
APART void count_down(volatile int *n)
{
    while (--*n)
        continue;
}

APART int long_line(void)
{
    int sum = 0;
    /* clang-format off */
    for (int i = 0; i < 3000; i++) sum += i == 2999 ? square(2) : 1; /* long line */
    /* clang-format on */
    return sum; /* after long line */
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : ""; /* first */
    int result = square(3);                     /* call square */
    result += sum_to(4);                        /* call sum_to */
    result += by_tail_call(1);                  /* call by_tail_call */
    result += catcher();                        /* call catcher */
    count_down(&(int){5});                      /* call count_down */
    count_down(&(int){3});
    printf("result %d, total %d\n", result, total); /* call printf */
    if (strcmp(mode, "crash") == 0)                 /* after printf */
        *(volatile int *)16 = 1;                    /* crash */
    return long_line() ? result : 0;                /* last */
}
