/* Threads, handlers and processes that all do the same work, reached in different ways. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { WORKERS = 3, STACK_BYTES = 1 << 15 };

static volatile int sink, ticks;
static sigjmp_buf back;
static char low_stack[STACK_BYTES];

APART static void leaf(int rounds)
{
    while (rounds--)
        sink++;
}

APART static void pong(int depth);

APART static void ping(int depth)
{
    if (depth)
        pong(depth - 1);
    leaf(2);
    sink++;
}

APART static void pong(int depth)
{
    if (depth)
        ping(depth - 1);
    sink++;
}

APART static void work(int depth)
{
    ping(depth);
    leaf(3); /* a tail call */
}

APART static void *worker(void *argument)
{
    for (long i = 0; i < 40 * (long)argument; i++)
        work((int)i % 7);
    return argument;
}

static void on_tick(int number)
{
    work(2);
    ticks += number == SIGALRM;
}

static void on_nested(int number)
{
    raise(SIGALRM);
    sink += number;
}

static void on_fault(int number)
{
    work(1);
    siglongjmp(back, number);
}

APART static void fault_below(int depth)
{
    if (depth)
        fault_below(depth - 1);
    else
        *(volatile int *)8 = 0;
    sink++;
}

APART static void survive(char *stack)
{
    sigaltstack(
        &(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES, .ss_flags = stack ? 0 : SS_DISABLE},
        NULL);
    if (!sigsetjmp(back, 1))
        fault_below(3);
    work(1);
    if (!sigsetjmp(back, 1))
        *(volatile int *)8 = 0;
    work(2);
    sink++;
}

APART static int spawn(int way)
{
    pid_t child = way ? vfork() : fork();
    if (child == 0) {
        work(4);
        if (way) {
            execl("/proc/self/exe", "contexts", "again", (char *)NULL);
            _exit(1);
        }
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

int main(int argc, char **argv)
{
    if (argc > 1 && argv[1][0]) {
        work(5);
        return 0;
    }
    char high_stack[STACK_BYTES];
    signal(SIGALRM, on_tick);
    signal(SIGUSR1, on_nested);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    survive(NULL);
    survive(low_stack);
    survive(high_stack);

    /* Ticks land anywhere. */
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1}, {0, 1}}, NULL);
    while (ticks < 12)
        work(3);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

    pthread_t threads[WORKERS];
    for (long i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, worker, (void *)(i + 1));
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return spawn(0) || spawn(1);
}
