/* Tail calls: direct, through a pointer, and round a cycle. */
#include "bare.h"

OPAQUE static int is_odd(int n);

OPAQUE static int is_even(int n)
{
    return n ? is_odd(n - 1) : 1;
}

OPAQUE static int is_odd(int n)
{
    return n ? is_even(n - 1) : 0;
}

static int (*volatile tests[])(int) = {is_even, is_odd};

OPAQUE static int dispatch(int n)
{
    return tests[n % 3 == 0](n);
}

OPAQUE static int forward(int n)
{
    return dispatch(n + 1);
}

int main(void)
{
    int sum = 0;
    for (int n = 0; n < 40; n++)
        sum += forward(n) + is_even(n);
    return sum;
}
