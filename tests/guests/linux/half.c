/* Prints 1/2.0, worked out at run time, and its arguments. */
#include <stdio.h>

int main(int argc, char **argv)
{
    volatile double two = 2.0;
    printf("%g", 1 / two);
    for (int i = 1; i < argc; i++)
        printf(" [%s]", argv[i]);
    puts("");
    return 3;
}
