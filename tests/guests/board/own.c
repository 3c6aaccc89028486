/* What QEMU cannot vouch for. The first letter of the command line chooses the case. */
#include "firmware.h"

extern word vectors[];

static void set_handler(word first, word second)
{
    vectors[0] = vectors[0x180 / 4] = first;
    vectors[1] = vectors[0x180 / 4 + 1] = second;
}

static int echo(void)
{
    for (char text[2] = ""; text[0] != '.'; print(text)) {
        while (!(PORT(0x3fd) & 1))
            continue;
        text[0] = (char)PORT(0x3f8);
    }
    return 0;
}

static int keep_time(void)
{
    show("counts in 1000 instructions", TRY(498, "mfc0 $9, $9; nop; 1: bnez $8, 1b; addiu $8, -1; "
                                                 "mfc0 $2, $9; subu $2, $9"));
    SET(COUNT, 0);
    SET(COMPARE, 3000000000U);
    TRY(0x8000, "mtc0 $8, $12; wait; mfc0 $2, $9; mtc0 $0, $12");
    PORT(0x70) = 2;
    show("minutes", PORT(0x71));

    /* The timer is due 100 counts on, so after 200 instructions or one fewer. */
    word ran = TRY(IE | 0x8000, "mtc0 $0, $11; mtc0 $8, $12; li $9, -100; mtc0 $9, $9; "
                                ".rept 300; addiu $2, 1; .endr");
    show("instructions before the interrupt", (ran + 2) & ~1U);

    SET("$12, 1", 0x40);
    SET(CAUSE, 1 << 23 | 0x300);
    TRY(IE | 0x300, "mtc0 $8, $12");
    show("vector of line 1", taken.vector);
    SET("$4, 2", 0x7715);
    show("thread pointer", TRY(0, "rdhwr $2, $29"));
    return 0;
}

static int miss_devices(void)
{
    for (int i = 0; i < 3; i++)
        show("port", PORT(0x123));
    show("PCI", WORD_AT(0xb1000000));
    WORD_AT(0xbfc00100) = 1;
    TRY(0xbd000000, "lw $2, 0($8)");
    show("load", taken.cause);
    TRY(0xbd000000, "jalr $8; nop");
    show("fetch", taken.cause);
    return 0;
}

int firmware(int count, char **arguments, char **variables, word memory_bytes)
{
    enum { ERET = 0x42000018, LOAD_FROM_0 = 0x8c1a0000 };
    switch (arguments[count - 1][0]) {
    case 'e':
        return echo();
    case 't':
        return keep_time();
    case 'm':
        return miss_devices();
    case 'n': /* no handler */
        SET("$15, 1", 0x80080000);
        return TRY(0, "break");
    case 'l': /* a handler that loops */
        set_handler(0, ERET);
        return TRY(0x1234, "lw $2, 0($8)");
    case 'f': /* one that faults */
        set_handler(0, LOAD_FROM_0);
        return TRY(0, "syscall");
    case 'i': /* one that leaves its interrupt raised */
        set_handler(0, ERET);
        SET(CAUSE, 0x100);
        return TRY(IE | 0x100, "mtc0 $8, $12");
    case 'w':
        return TRY(0, "wait");
    default:
        for (char **text = arguments + 1; text < variables + 4; text++)
            print(*text ? *text : ""), print("\n");
        show("memory", memory_bytes);
        return 0;
    }
}
