/* On Alpha, a function that is called at its start, eight bytes in, and by a tail call. */
#include <setjmp.h>
#include <stdio.h>

int total;
static jmp_buf landing;

__attribute__((noinline, used)) static int add(int n)
{ /* add */
    total += n;
    return total;
}

__attribute__((noinline, used)) static int forward(int n)
{
    total++;           /* forward */
    return add(n + 1); /* tail call */
}

__attribute__((noinline, used)) static void leave(void)
{
    longjmp(landing, 1);
}

static int (*volatile pointer)(int) = add;

int main(void)
{
    add(1);
    pointer(2);
    forward(3); /* call forward */
    for (int i = 1; i <= 3; i++)
        printf("%d\n", total / i);
    if (!setjmp(landing))
        leave(); /* call leave */
    puts("end"); /* landed */
    return 0;
}
