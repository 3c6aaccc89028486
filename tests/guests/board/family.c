/* A Linux program for the board: a child, a thread and a signal handler each call `work`. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static volatile int done;

APART static void work(void)
{
    sched_yield();
    done++;
}

APART static void repeat(int times)
{
    while (times--)
        work();
    done++;
}

APART static void *in_thread(void *unused)
{
    repeat(20);
    return unused;
}

APART static void in_handler(int signal)
{
    repeat(3);
    done += signal;
}

APART static void in_child(void)
{
    repeat(100);
    _exit(0);
}

int main(void)
{
    if (!fork())
        in_child();
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    repeat(7);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
