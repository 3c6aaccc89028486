/* Start-up for a C guest without libc. Its stack is static, so that every address is the same under
 * any emulator. The guest's exit status is what `main` returns. */
#pragma once

#include <asm/unistd.h>
#include <stdint.h>

#define OPAQUE __attribute__((noinline, used))

#ifdef __alpha__
__asm__(".lcomm stack, 262144\n"
        ".text\n"
        ".globl _start\n"
        ".ent _start\n"
        "_start:\n"
        "    br $29, 1f\n"
        "1:  ldgp $29, 0($29)\n"
        "    lda $30, stack + 262144\n"
        "    jsr $26, start\n"
        ".end _start\n");
#define NUMBER "$0"
#define ARGUMENT "$16"
#define SYSCALL "callsys"
#else
#define NUMBER "$2"
#define ARGUMENT "$4"
#define SYSCALL "syscall"
#if _MIPS_SZPTR == 64
#define LOAD_ADDRESS "dla"
#else
#define LOAD_ADDRESS "la"
#endif

/* Until $gp is set, no address can come from the GOT. */
__asm__(".lcomm stack, 262144\n"
        ".option pic0\n"
        ".text\n"
        ".globl __start\n"
        ".ent __start\n"
        "__start:\n"
        "    " LOAD_ADDRESS " $gp, _gp\n"
        "    " LOAD_ADDRESS " $sp, stack + 262144 - 32\n"
        "    " LOAD_ADDRESS " $25, start\n"
        "    jalr $25\n"
        ".end __start\n"
#ifdef __mips_abicalls
        ".option pic2\n"
#endif
);
#endif

int main(void);

static inline _Noreturn void quit(int status)
{
    register int number __asm__(NUMBER) = __NR_exit;
    register int argument __asm__(ARGUMENT) = status;
    __asm__ volatile(SYSCALL : : "r"(number), "r"(argument));
    __builtin_unreachable();
}

OPAQUE static void start(void)
{
    quit(main());
}

/* Hides a value from the optimizer. */
static inline int hidden(int value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

static inline uint32_t next_random(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 8;
}
