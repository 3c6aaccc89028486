/* Start-up for a C guest without libc. Its stack is static, so that every address is the same under
 * any emulator. The guest's exit status is what `main` returns. */
#pragma once

#include <asm/unistd.h>
#include <stdint.h>

#define OPAQUE __attribute__((noinline, used))

__asm__(".lcomm stack, 262144\n"
        ".text\n"
        ".globl __start\n"
        ".ent __start\n"
        "__start:\n"
        "    lui $gp, %hi(_gp)\n"
        "    addiu $gp, %lo(_gp)\n"
        "    lui $sp, %hi(stack + 262144 - 32)\n"
        "    addiu $sp, %lo(stack + 262144 - 32)\n"
        "    lui $25, %hi(start)\n"
        "    addiu $25, %lo(start)\n"
        "    jalr $25\n"
        ".end __start\n");

int main(void);

static inline _Noreturn void quit(int status)
{
    register int number __asm__("$2") = __NR_exit;
    register int argument __asm__("$4") = status;
    __asm__ volatile("syscall" : : "r"(number), "r"(argument));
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
