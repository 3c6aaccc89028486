/* Two threads and a child process take turns in one procedure, on the same addresses. Each prints
 * its process and thread ids. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TURNS = 10, CELLS = 40 };

static volatile int cells[CELLS];

__attribute__((noinline)) void take_turn(void)
{
    for (int i = 0; i < CELLS; i++)
        cells[i]++;
}

static void *work(void *unused)
{
    for (int turn = 0; turn < TURNS; turn++) {
        take_turn();
        sched_yield();
    }
    dprintf(STDOUT_FILENO, "%d %ld\n", getpid(), syscall(SYS_gettid));
    return unused;
}

int main(void)
{
    if (fork() == 0)
        return work(NULL) != NULL;
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
