/* Threads add to one counter with no lock. Prints the sum, and the processors that they were on.
 * The first argument is how many additions each makes; a second pins them all to one processor. */
#include "../linux/check.h"

#include <pthread.h>

enum { THREADS = 4 };

static volatile long sum;
static int additions, processors[THREADS];
static pthread_barrier_t barrier;

static void *add(void *processor)
{
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < additions; i++)
        sum++;
    *(int *)processor = sched_getcpu();
    return NULL;
}

int main(int argc, char **argv)
{
    additions = atoi(argv[1]);
    cpu_set_t set;
    CHECK(sched_getaffinity(0, sizeof set, &set) == 0);
    int count = CPU_COUNT(&set);
    if (argc > 2) {
        CPU_ZERO(&set);
        CPU_SET(count, &set);
        FAILS(sched_setaffinity(0, sizeof set, &set), EINVAL);
        CPU_SET(atoi(argv[2]), &set);
        CHECK(sched_setaffinity(0, sizeof set, &set) == 0 && sched_getcpu() == atoi(argv[2]));
    }
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add, &processors[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %d %ld", sum, count, sysconf(_SC_NPROCESSORS_ONLN));
    for (int i = 0; i < THREADS; i++)
        printf(" %d", processors[i]);
    return 0;
}
