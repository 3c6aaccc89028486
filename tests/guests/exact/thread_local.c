/* Adds atomically to a negative __thread variable, and prints it with libc's own, errno. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

__thread int balance = -1000;

int main(void)
{
    for (int i = 1; i <= 10; i++)
        __atomic_fetch_add(&balance, i, __ATOMIC_SEQ_CST);
    close(-1);
    printf("%d %d\n", balance, errno == EBADF);
    return 0;
}
