/* Each of two procedures calls both of the level below, which makes 2^20 - 2 calling contexts. */
#include "../exact/bare.h"

static volatile int sink;

#define PROCEDURE(name, calls)                    \
    __attribute__((noipa)) static void name(void) \
    {                                             \
        calls sink++;                             \
    }
#define LEVEL(level, below)                                \
    PROCEDURE(left##level, left##below(); right##below();) \
    PROCEDURE(right##level, left##below(); right##below();)

/* clang-format off */
PROCEDURE(left0, ) PROCEDURE(right0, )
LEVEL(1, 0) LEVEL(2, 1) LEVEL(3, 2) LEVEL(4, 3) LEVEL(5, 4) LEVEL(6, 5)
LEVEL(7, 6) LEVEL(8, 7) LEVEL(9, 8) LEVEL(10, 9) LEVEL(11, 10) LEVEL(12, 11)
LEVEL(13, 12) LEVEL(14, 13) LEVEL(15, 14) LEVEL(16, 15) LEVEL(17, 16) LEVEL(18, 17)
    /* clang-format on */

    int main(void)
{
#ifdef AGAIN /* the same contexts: many of them, and then a few on both sides of all the rest */
    for (int i = 0; i < AGAIN; i++)
        left15();
    for (int i = 0; i < AGAIN; i++) {
        left5();
        if (i == AGAIN / 2)
            left18();
    }
#else
    left18();
    right18();
#endif
    return 0;
}
