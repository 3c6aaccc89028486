/* Firmware that reads, through one mapped address, two frames that others wrote through kseg0. */
#include "../board/firmware.h"

#define APART __attribute__((noipa))

enum { WORDS = 1024, MAPPED = 0x10000, VALID_GLOBAL_CACHED = 0x1b };

volatile int frames[2][WORDS] __attribute__((aligned(4096)));

APART void fill_first(void)
{
    for (int i = 0; i < WORDS; i++)
        frames[0][i] = 0;
}

APART void fill_second(void)
{
    for (int i = 0; i < WORDS; i++)
        frames[1][i] = 0;
}

APART int look(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += ((volatile int *)MAPPED)[i];
    return sum;
}

static void map(volatile int *frame)
{
    SET(INDEX, 0);
    SET(PAGE_MASK, 0);
    SET(ENTRY_HI, MAPPED);
    SET(ENTRY_LO0, ((unsigned)frame & 0x1ffff000) >> 6 | VALID_GLOBAL_CACHED);
    SET(ENTRY_LO1, 1);
    __asm__ volatile("tlbwi; ehb" ::: "memory");
}

int firmware(void)
{
    int sum = 0;
    fill_first();
    fill_second();
    for (int i = 0; i < 10; i++) {
        map(frames[0]);
        sum += look(3);
        map(frames[1]);
        sum += look(5);
    }
    return sum;
}
