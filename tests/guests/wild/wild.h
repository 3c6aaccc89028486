/* What the guests that misbehave at random share. */
#pragma once

#include "../linux/check.h"

#include <stdint.h>
#include <sys/random.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ANY_OF(array) (array)[roll() % COUNT_OF(array)]

static uint32_t dice;

/* Marsaglia's xorshift. It needs no C library, which may be in ruins. */
static uint32_t roll(void)
{
    dice ^= dice << 13;
    dice ^= dice >> 17;
    dice ^= dice << 5;
    return dice;
}

/* Numbers at which sizes and addresses wrap, on either side. */
static unsigned long edge(void)
{
    unsigned long power = 1UL << roll() % (8 * sizeof power);
    return (roll() % 4 ? power : -power) - roll() % 2;
}

/* They run nowhere but in tests/tools/jailed, and keep nothing that was open before. */
static void begin(void)
{
    if (access("/scratch", F_OK) != 0 || access("/bin", F_OK) == 0)
        exit(EXIT_FAILURE);
    CHECK(getrandom(&dice, sizeof dice, 0) == sizeof dice && close_range(0, 2, 0) == 0);
}
