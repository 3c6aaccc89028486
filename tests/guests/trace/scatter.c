/* Makes a random trace, the same for the same SEED: data at many strides and in working sets of
 * many sizes, reached by direct, indirect and recursive calls. */
#include "../exact/bare.h"

#ifndef SEED
#define SEED 0
#endif

enum { CELLS = 1 << 13, ROUNDS = 120 };

static volatile int cells[CELLS];

static uint32_t roll(uint32_t mask)
{
    return (next_random() * (2 * SEED + 1) >> 8) & mask;
}

OPAQUE static void sweep(uint32_t mask)
{
    uint32_t stride = 1U << roll(7);
    for (uint32_t left = roll(15), at = 0; left; left--, at += stride)
        cells[at & mask] = (int)left;
}

OPAQUE static void gather(uint32_t mask)
{
    for (uint32_t left = roll(7); left; left--)
        if (cells[roll(mask)] & 1)
            cells[0]++;
}

OPAQUE static void descend(uint32_t mask)
{
    if (roll(3))
        descend(mask >> 1);
    cells[roll(mask)]++;
}

int main(void)
{
    static void (*const ways[])(uint32_t) = {sweep, gather, descend, gather};
    for (int round = 0; round < ROUNDS; round++)
        ways[roll(3)]((CELLS - 1) >> roll(7));
    return 0;
}
