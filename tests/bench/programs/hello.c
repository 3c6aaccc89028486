/* The benchmark's measure of starting: nearly all that it runs is the dynamic linker. */
#include <stdio.h>

int main(void)
{
    puts("Hello, world");
    return 0;
}
