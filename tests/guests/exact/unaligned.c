/* Loads and stores at every alignment, across a page's end too, which Linux repairs. Exits with 0
 * if each moved the right bytes. */
#include "bare.h"

enum { PAGE = 4096, SPAN = 24 };

static volatile uint8_t pages[2 * PAGE] __attribute__((aligned(PAGE)));
static volatile uint8_t *const bytes = pages + PAGE - SPAN / 2;

static void fill(void)
{
    for (int i = 0; i < SPAN; i++)
        bytes[i] = 0xa0 + i;
}

/* Whether `size` bytes were copied from offset `from` to `to`, and nothing else changed. */
static int copied(int from, int to, int size)
{
    for (int i = 0; i < SPAN; i++)
        if (bytes[i] != 0xa0 + (i >= to && i < to + size ? i - to + from : i))
            return 0;
    return 1;
}

#define CHECK(code, size)                                                                     \
    fill();                                                                                   \
    __asm__ volatile("" code : : "r"(bytes + from), "r"(bytes + to) : "$8", "$f4", "memory"); \
    if (!copied(from, to, size))                                                              \
    return size

int main(void)
{
    for (int from = 4; from < 13; from++) {
        int to = from * 4 % 9 + 5;
        CHECK("lh $8, (%0); sh $8, (%1)", 2);
        CHECK("lw $8, (%0); sw $8, (%1)", 4);
        CHECK("lwc1 $f4, (%0); swc1 $f4, (%1)", 4);
        CHECK("ldc1 $f4, (%0); sdc1 $f4, (%1)", 8);
#ifdef __mips64
        CHECK("lwu $8, (%0); sw $8, (%1)", 4);
        CHECK("ld $8, (%0); sd $8, (%1)", 8);
        CHECK("uld $8, (%0); usd $8, (%1)", 8);
#endif
    }
    return 0;
}
