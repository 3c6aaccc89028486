/* Says that it is ready once a second thread and a child process are under way. Then all three wait
 * for stdin, or with an argument the thread spins. */
#include <pthread.h>
#include <unistd.h>

static void *work(void *spins)
{
    while (spins || read(STDIN_FILENO, &(char){0}, 1) > 0)
        continue;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (fork() > 0) {
        pthread_create(&thread, NULL, work, argc > 1 ? argv : NULL);
        write(STDOUT_FILENO, "ready\n", 6);
    }
    return work(NULL) != NULL;
}
