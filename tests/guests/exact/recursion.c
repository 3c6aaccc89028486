/* Direct, mutual and tail recursion. */
#include "bare.h"

OPAQUE static int fibonacci(int n)
{
    return n < 2 ? n : hidden(fibonacci(n - 1) + fibonacci(n - 2));
}

OPAQUE static int male(int n);

OPAQUE static int female(int n)
{
    return n ? n - male(female(n - 1)) : 1;
}

OPAQUE static int male(int n)
{
    return n ? n - female(male(n - 1)) : 0;
}

/* Holds no loop and takes the same branch all the way down, so it crosses no chord. */
OPAQUE static int descend(int n)
{
    return n ? hidden(descend(n - 1)) + 1 : 0;
}

int main(void)
{
    return fibonacci(hidden(12)) + female(hidden(12)) + descend(hidden(2000)) - 2100;
}
