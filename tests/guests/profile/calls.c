/* Calls whose numbers are plain to see, an inlined function, a clone and a function never called.
 */
#include <stdio.h>

#define KEPT __attribute__((noinline))

static volatile int sink;

static inline __attribute__((always_inline)) void inlined(int value)
{
    sink = value; /* the inlined line */
}

KEPT void leaf(int value)
{
    inlined(value);
}

KEPT void twice(int value)
{
    leaf(value);
    leaf(value + 1);
    inlined(value);
}

KEPT void never_called(void)
{
    sink = -1;
}

/* The unused parameter makes the compiler clone it. */
static __attribute__((noinline)) void cloned(int rounds, int unused)
{
    (void)unused;
    for (int i = 0; i < rounds; i++)
        twice(i);
}

int main(int argc, char **argv)
{
    (void)argv;
    cloned(argc * 5000, 0);
    printf("%d\n", sink);
    return 0;
}
