/* Threads, a signal handler, a deadlock and a child process: the argument says which. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 2, ROUNDS = 3, SPINS = 100000 };

static pthread_barrier_t all_started;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int sink;
_Thread_local long own = -1;

static void spin(void)
{
    for (int i = 0; i < SPINS; i++)
        sink++;
}

static void visit(long who)
{
    sink += (int)who;
}

static void *work(void *argument)
{
    long who = own = (long)argument;
    pthread_barrier_wait(&all_started);
    for (int round = 0; round < ROUNDS; round++) {
        spin();     /* spin */
        visit(who); /* visit */
    }
    printf("own %ld\n", own);
    return NULL;
}

static void *take_lock(void *unused)
{
    pthread_mutex_lock(&lock);
    return unused;
}

static void on_signal(int number)
{
    sink = number;
}

int main(int argc, char **argv)
{
    pthread_t threads[WORKERS];
    if (strcmp(argv[1], "threads") == 0) {
        pthread_barrier_init(&all_started, NULL, WORKERS);
        for (long i = 0; i < WORKERS; i++)
            pthread_create(&threads[i], NULL, work, (void *)(10 + i));
        for (int i = 0; i < WORKERS; i++)
            pthread_join(threads[i], NULL);
    } else if (strcmp(argv[1], "deadlock") == 0) {
        pthread_mutex_lock(&lock);
        pthread_create(threads, NULL, take_lock, NULL);
        pthread_join(*threads, NULL);
    } else if (strcmp(argv[1], "signal") == 0) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
    } else {
        if (fork() == 0) {
            visit(1);
            execv(argv[2], argv + 2);
        }
        wait(NULL);
        visit(2);
    }
    return argc < 2;
}
