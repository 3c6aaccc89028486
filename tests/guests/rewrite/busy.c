/* Ends while some threads count in the file `progress` and others sleep. The argument says how. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { WORKERS = 3, SLEEPERS = 2, HEAD_START = 1000 };

static volatile unsigned *counts;
static const char *how;

__attribute__((noinline)) static void work(volatile unsigned *count)
{
    for (unsigned i = *count % 5; i < 5; i++)
        if (i != 2)
            ++*count;
}

static void (*volatile pointer)(volatile unsigned *) = work;

static void *run(void *count)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (;;)
        pointer(count);
}

static void *doze(void *unused)
{
    sleep(100);
    puts("woken");
    fflush(stdout);
    return unused;
}

static void *end(void *unused)
{
    for (int i = 0; i < WORKERS; i++)
        while (counts[i] < HEAD_START)
            usleep(100);
    puts(how);
    if (strcmp(how, "_exit") == 0)
        _exit(1);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    exit(2);
    return unused;
}

static void nothing(void)
{
}

static void run_coroutine(void)
{
    static ucontext_t back, there;
    static char stack[1 << 16];
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &back;
    makecontext(&there, nothing, 0);
    swapcontext(&back, &there);
}

int main(int count, char **arguments)
{
    how = arguments[count - 1];
    run_coroutine();
    int fd = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0666);
    if (ftruncate(fd, WORKERS * sizeof *counts) != 0)
        return 1;
    counts = mmap(NULL, WORKERS * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    pthread_t thread;
    for (int i = 0; i < SLEEPERS; i++)
        pthread_create(&thread, NULL, doze, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, run, (void *)&counts[i]);
    if (strcmp(how, "orphan") != 0)
        end(NULL);
    pthread_create(&thread, NULL, end, NULL);
    pthread_exit(NULL);
}
