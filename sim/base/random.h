/* Repeatable random numbers: SplitMix64 (Steele, Lea and Flood, "Fast splittable pseudorandom
 * number generators"). Any number serves as the first state. */
#pragma once

#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* The first state of a series that is unrelated to the seed's own, and to those of other names. */
static inline uint64_t random_split(uint64_t seed, uint64_t name)
{
    uint64_t state = random_next(&seed) ^ name;
    return random_next(&state);
}

/* From 0 to `limit` - 1, evenly but for a part in 2^64 / `limit`. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return (uint64_t)((__uint128_t)random_next(state) * limit >> 64);
}
