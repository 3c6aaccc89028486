/* Prints what the boot loader and the devices give, as far as QEMU's Malta gives the same. */
#include "firmware.h"

#ifdef __MIPSEB__
#define LITTLE(value) __builtin_bswap32(value)
#else
#define LITTLE(value) (value)
#endif
#define CONTROLLER(offset) WORD_AT(0xbbe00000 + (offset))

static word read_config(word function, word offset)
{
    CONTROLLER(0xcf8) = LITTLE(0x80000000 | function << 8 | offset);
    return function ? CONTROLLER(0xcfc) : LITTLE(CONTROLLER(0xcfc));
}

static void set_up_interrupts(word first_mask, word second_mask)
{
    const unsigned char words[2][4] = {{0x20, 4, 1, first_mask}, {0x28, 2, 1, second_mask}};
    for (int chip = 0; chip < 2; chip++) {
        PORT(0x20 + chip * 0x80) = 0x11;
        for (int i = 0; i < 4; i++)
            PORT(0x21 + chip * 0x80) = words[chip][i];
    }
}

static word await_vector(void)
{
    TRY(IE | 0x400, "mtc0 $8, $12; 1: wait; b 1b; nop");
    return LITTLE(CONTROLLER(0xc34)) & 0xff;
}

static word in_service(word port)
{
    PORT(port) = 0x0b;
    return PORT(port);
}

static word read_clock(word index)
{
    PORT(0x70) = index;
    return PORT(0x71);
}

static void write_clock(word index, word value)
{
    PORT(0x70) = index;
    PORT(0x71) = value;
}

static void serial_port(void)
{
    set_up_interrupts(0xf7, 0xff);
    PORT(0x2fb) = 0x83;
    PORT(0x2f8) = 12;
    show("divisor", PORT(0x2f8));
    PORT(0x2fb) = 3;
    PORT(0x2fa) = 7;
    PORT(0x2fc) = 0x1a;
    show("modem lines in loopback", PORT(0x2fe) & 0xf0);
    PORT(0x2f9) = 1;
    PORT(0x2f8) = 'q';
    show("vector", await_vector());
    show("in service", in_service(0x20));
    show("cause", PORT(0x2fa) & ~8); /* in QEMU, that bit is a timeout in real time */
    show("received", PORT(0x2f8));
    PORT(0x20) = 0x20;
    show("after the end", in_service(0x20));
    PORT(0x2f9) = 2;
    show("sent", PORT(0x2fa));
    show("nothing more", PORT(0x2fa));
    PORT(0x2f9) = 0;
}

static void clock(void)
{
    static const unsigned char date[][2] = {{0, 0x59}, {2, 0x59}, {4, 0x23},
                                            {7, 0x28}, {8, 0x02}, {9, 0x28}};
    write_clock(11, 0x82);
    for (int i = 0; i < 6; i++)
        write_clock(date[i][0], date[i][1]);
    read_clock(12);
    set_up_interrupts(0xfb, 0xfe);
    write_clock(11, 0x12);
    show("vector", await_vector());
    show("in service", in_service(0x20) << 8 | in_service(0xa0));
    show("flags", read_clock(12) & 0x90);
    show("a leap day",
         read_clock(8) << 24 | read_clock(7) << 16 | read_clock(4) << 8 | read_clock(2));
}

int firmware(void)
{
    show("revision", WORD_AT(0xbfc00010));
    show("board status", WORD_AT(0xbf000208));
    WORD_AT(0xbf000408) = 0x1a5;
    show("lights", WORD_AT(0xbf000408));
    show("I/O window", LITTLE(CONTROLLER(0x48)));
    show("system controller", read_config(0, 0));
    show("bridge", read_config(10 << 3, 0));
    show("power manager", read_config(10 << 3 | 3, 0));
    show("an empty slot", read_config(5 << 3, 0));
    serial_port();
    clock();
    WORD_AT(0xbf000500) = 0x42;
    for (;;)
        continue;
}
