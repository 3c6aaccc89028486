/* gcc splits `report` into its first test and report.part.0. The direct call goes straight to that
 * part, and of the two through the pointer one goes on to it and one does not. */
#include <stdio.h>

void report(int n)
{
    if (__builtin_expect(n == 0, 1))
        return;
    for (int i = 0; i < n; i++) {
        printf("%d of %d\n", i, n);
        fprintf(stderr, "%d squared is %d\n", i, i * i);
        fprintf(stderr, "%d cubed is %d\n", i, i * i * i);
        fflush(stdout);
    }
}

static void (*volatile pointer)(int) = report;

int main(int argc, char **argv)
{
    report(argc);
    pointer(0);
    pointer(1);
    return !argv;
}
