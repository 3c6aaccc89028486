/* Comes back into its own code from the C library in every usual way, and takes the same path
 * under any emulator. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define OPAQUE __attribute__((noinline))

static sigjmp_buf recovery;
static volatile int total;
static int *volatile nowhere;

__attribute__((constructor)) static void early(void)
{
    total += 100;
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void late(void)
{
    printf("%d\n", total);
}

static void on_user(int number)
{
    total += number == SIGUSR1;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    siglongjmp(recovery, 1);
}

/* Faults in the middle of a block, after some rounds of a loop. */
OPAQUE static void fault(int rounds)
{
    for (int i = 0;; i++) {
        total += i;
        total += *(i < rounds ? &total : nowhere) & 1;
        total ^= 1;
    }
}

#define STEP(n)                      \
    OPAQUE static int step##n(int x) \
    {                                \
        return x * (n) + 1;          \
    }
STEP(1);
STEP(2);
STEP(3);
STEP(4);
STEP(5);
STEP(6);
STEP(7);
STEP(8);
STEP(9);
STEP(10);
STEP(11);

static int (*volatile steps[])(int) = {step1, step2, step3, step4,  step5,  step6,
                                       step7, step8, step9, step10, step11, abs};

OPAQUE static int choose(int which, int x)
{
    switch (which) {
    case 0:
        return x + total;
    case 1:
        x = step3(x); /* fall through */
    case 2:
        return x * 3;
    case 3:
        return x >> 2;
    case 4:
        return steps[x & 7](x);
    case 5:
        return x / (which + total % 3 + 9);
    default:
        return -x;
    }
}

OPAQUE static void descend(int depth)
{
    if (!depth)
        exit(42);
    descend(depth - 1);
    total++;
}

int main(void)
{
    int numbers[50];
    for (int i = 0; i < 50; i++)
        numbers[i] = steps[i % 12](i) % 17 + choose(i % 7, i) % 5;
    qsort(numbers, 50, sizeof *numbers, compare);
    total += numbers[25];
    atexit(late);
    signal(SIGUSR1, on_user);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    for (volatile int i = 0; i < 5; i++) {
        raise(SIGUSR1);
        if (!sigsetjmp(recovery, 1))
            fault(i);
    }
    descend(5);
}
