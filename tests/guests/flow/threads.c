/* Two threads take turns, each on a processor of its own. They share one line falsely and one
 * truly, and have one each to themselves. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#define APART __attribute__((noipa))
#define LINE __attribute__((aligned(64)))

enum { ROUNDS = 50, WORDS = 32 };

volatile int crowded[16] LINE, padded[32] LINE, message[WORDS] LINE;
static pthread_barrier_t barrier;

APART void count_own(int who)
{
    crowded[who]++;
    padded[16 * who]++;
}

APART void send_message(int round)
{
    for (int i = 0; i < WORDS; i++)
        message[i] = round;
}

APART int receive_message(void)
{
    int sum = 0;
    for (int i = 0; i < WORDS; i++)
        sum += message[i];
    return sum;
}

APART int peek(int *local)
{
    return *local;
}

static void *work(void *argument)
{
    int who = argument != NULL;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(who + 1, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus))
        abort();
    for (int round = 0; round < 2 * ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
        if (round % 2 != who)
            continue;
        count_own(peek(&who));
        if (who)
            receive_message();
        else
            send_message(round);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&threads[0], NULL, work, NULL);
    pthread_create(&threads[1], NULL, work, threads);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
