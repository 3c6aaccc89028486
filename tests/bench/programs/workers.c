/* Four threads take jobs from a queue under a lock. A job sorts a block of numbers and counts the
 * primes among them. The argument is the number of jobs. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, BLOCK = 1000, QUEUE = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER, has_room = PTHREAD_COND_INITIALIZER;
static int jobs, offered, taken;
static uint32_t checksum;

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return 0;
    return number > 1;
}

static uint32_t run_job(uint32_t seed)
{
    int block[BLOCK];
    for (int i = 0; i < BLOCK; i++) {
        seed = seed * 1664525 + 1013904223;
        block[i] = (int)(seed >> 16);
    }
    qsort(block, BLOCK, sizeof *block, compare);
    uint32_t result = 0;
    for (int i = 0; i < BLOCK; i++)
        result += is_prime(block[i]) * i;
    return result;
}

static void *work(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        while (taken == offered && taken < jobs)
            pthread_cond_wait(&has_job, &lock);
        int job = taken < jobs ? taken++ : -1;
        pthread_cond_signal(&has_room);
        if (taken == jobs)
            pthread_cond_broadcast(&has_job);
        pthread_mutex_unlock(&lock);
        if (job < 0)
            return unused;
        __atomic_fetch_add(&checksum, run_job(job), __ATOMIC_RELAXED);
    }
}

int main(int argc, char **argv)
{
    jobs = argc > 1 ? (int)strtol(argv[1], NULL, 0) : 1;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int job = 0; job < jobs; job++) {
        pthread_mutex_lock(&lock);
        while (offered - taken == QUEUE)
            pthread_cond_wait(&has_room, &lock);
        offered++;
        pthread_cond_signal(&has_job);
        pthread_mutex_unlock(&lock);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%u\n", checksum);
    return 0;
}
