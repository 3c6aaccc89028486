/* Functions in three threads load and store at random, in every size and at every alignment, in
 * globals that share words and cross pages. Their names all start with "mix". */
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>

enum { ROUNDS = 1500, SPAN = 96, PAGE = 8192 };

uint8_t mix_pool[2 * PAGE] __attribute__((aligned(PAGE)));
uint8_t mix_first[3], mix_second[5];
int mix_counter;

/* NOLINTBEGIN(bugprone-macro-parentheses): a type takes none */
#define USE(type, at)                 \
    if (dice >> 8 & 1)                \
        *(volatile type *)(at) = 1;   \
    else                              \
        (void)*(volatile type *)(at); \
    break
/* NOLINTEND(bugprone-macro-parentheses) */

#define MIXER(name)                                                     \
    __attribute__((noipa)) void name(uint32_t dice)                     \
    {                                                                   \
        uint8_t *at = mix_pool + PAGE - SPAN / 2 + (dice >> 16) % SPAN; \
        uint8_t *aligned = (uint8_t *)((uintptr_t)at & -8);             \
        switch ((dice >> 9) % 11) {                                     \
        case 0:                                                         \
            USE(uint8_t, at);                                           \
        case 1:                                                         \
            USE(uint16_t, aligned + 2);                                 \
        case 2:                                                         \
            USE(uint32_t, aligned + 4);                                 \
        case 3:                                                         \
            USE(double, aligned);                                       \
        case 4:                                                         \
            USE(uint16_t, at);                                          \
        case 5:                                                         \
            USE(uint32_t, at);                                          \
        case 6:                                                         \
            USE(uint8_t, mix_first + (dice >> 16) % 3);                 \
        case 7:                                                         \
            USE(uint8_t, mix_second + (dice >> 16) % 5);                \
        case 8:                                                         \
            memcpy(at, mix_pool + PAGE + 1, 4);                         \
            break;                                                      \
        case 9:                                                         \
            __sync_fetch_and_add(&mix_counter, 1);                      \
            break;                                                      \
        default:                                                        \
            USE(uint64_t, aligned);                                     \
        }                                                               \
    }

MIXER(mix_a)
MIXER(mix_b)
MIXER(mix_c)

static void *work(void *seed)
{
    static void (*const mixers[])(uint32_t) = {mix_a, mix_b, mix_c};
    uint32_t dice = (uint32_t)(uintptr_t)seed;
    for (int i = 0; i < ROUNDS; i++) {
        dice = dice * 1664525 + 1013904223;
        mixers[(dice >> 28) % 3](dice);
        if (i % 100 == 0)
            sched_yield();
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, work, (void *)1);
    pthread_create(&threads[1], NULL, work, (void *)2);
    work(NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
