/* Seeded random operands that favour the values where arithmetic goes wrong. */
#pragma once

#include <stdlib.h>

#include "isa/ieee.h"
#include "sim/base/alloc.h"

struct dice {
    unsigned short state[3];
};

static inline uint32_t dice_word(struct dice *dice)
{
    return (uint32_t)jrand48(dice->state);
}

static inline uint32_t dice_below(struct dice *dice, uint32_t limit)
{
    return (uint32_t)((uint64_t)dice_word(dice) * limit >> 32);
}

/* Random bits, or a run of ones, give or take one. */
static inline uint64_t edge_bits(struct dice *dice, unsigned bits)
{
    uint64_t all = UINT64_MAX >> (64 - bits);
    uint64_t value = (uint64_t)dice_word(dice) << 32;
    value |= dice_word(dice);
    uint64_t low = all >> dice_below(dice, bits);
    const uint64_t choices[] = {0, all, all >> 1, low, ~low, value & low, value & ~low, value};
    value = choices[dice_below(dice, COUNT_OF(choices))];
    return (dice_below(dice, 2) ? value : value + dice_below(dice, 3) - 1) & all;
}

/* Any class of number, often with an exponent at the limits of a format or of an integer. */
static inline uint64_t edge_float(struct dice *dice, enum ieee_format format)
{
    unsigned fraction_bits = ieee_fraction_bits(format);
    uint32_t top = (uint32_t)(ieee_infinity(format) >> fraction_bits), one = top / 2;
    const uint32_t choices[] = {
        0,        0,        1,        top - 1,   top,       one / 2,   one + one / 2,
        one,      one,      one - 1,  one + 23,  one + 30,  one + 31,  one + 52,
        one + 62, one + 63, one - 24, one - 126, one - 149, one + 127, dice_below(dice, top)};
    uint64_t exponent = choices[dice_below(dice, COUNT_OF(choices))];
    if (dice_below(dice, 2))
        exponent += (uint64_t)dice_below(dice, 5) - 2;
    uint64_t sign = dice_below(dice, 2) ? ieee_sign(format) : 0;
    return sign | (exponent & top) << fraction_bits | edge_bits(dice, fraction_bits);
}
