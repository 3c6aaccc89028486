/* One instruction gives 1 in the first thread, 2 in a second and 3 in a child process. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 30000 };

__attribute__((noipa)) long give_own(volatile long *cell)
{
    return *cell;
}

static void *work(void *argument)
{
    long cell = (long)argument;
    for (long i = 0; i < ROUNDS * cell; i++)
        give_own(&cell);
    return NULL;
}

int main(void)
{
    if (fork() == 0) {
        work((void *)3);
        _exit(0);
    }
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, (void *)2))
        return 1;
    work((void *)1);
    return pthread_join(thread, NULL) || wait(NULL) < 0;
}
