/* Two processes of three threads each call `work` at once. One ends by a signal, and the other by
 * _exit. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 200000 };

__attribute__((noinline)) void work(void)
{
    __asm__ volatile("");
}

static void (*volatile pointer)(void) = work;

static void *run(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        work();
        pointer();
    }
    return unused;
}

int main(void)
{
    pid_t child = fork();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (!child)
        raise(SIGKILL);
    wait(NULL);
    _exit(0);
}
