/* `add_two` has one argument, though what it calls saves every argument register. */
#include <stdarg.h>

#define KEEP __attribute__((noipa))

KEEP static long add(int count, ...)
{
    va_list terms;
    va_start(terms, count);
    long sum = 0;
    while (count--)
        sum += va_arg(terms, long);
    va_end(terms);
    return sum;
}

KEEP long add_two(long term)
{
    return add(1, term) + 2;
}

int main(void)
{
    return add_two(40) != 42;
}
