/* A fast timer interrupts `work` anywhere. The handler runs it too, and now and then never returns.
 * Prints how often each of the two counting stores was made. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { TICKS = 1500 };

static sigjmp_buf start;
static volatile unsigned ticks, outside, inside;

__attribute__((noinline)) static void work(volatile unsigned *count)
{
    for (int i = 0; i < 3; i++)
        if (i != 1 || ticks & 1)
            ++*count;
}

static void tick(int number)
{
    (void)number;
    work(&inside);
    if (++ticks % 3 == 0)
        siglongjmp(start, 1);
}

int main(void)
{
    signal(SIGALRM, tick);
    if (!sigsetjmp(start, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (ticks < TICKS)
        work(&outside);
    signal(SIGALRM, SIG_IGN);
    printf("%u %u\n", outside + inside, ticks);
}
