/* Adds atomically to negative __thread variables, and prints them with libc's own, errno. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

__thread int balance = -1000;
__thread long debt = -2000;

int main(void)
{
    for (int i = 1; i <= 10; i++) {
        __atomic_fetch_add(&balance, i, __ATOMIC_SEQ_CST);
        __atomic_fetch_add(&debt, i, __ATOMIC_SEQ_CST);
    }
    close(-1);
    printf("%d %ld %d\n", balance, debt, errno == EBADF);
    return 0;
}
