/* IEEE 754 binary arithmetic in software, so results and flags are the same on every host.
 *
 * Values are bit patterns. No operand may be a NaN, and an invalid operation gives some NaN: each
 * ISA has its own rules for those. Tininess is detected after rounding. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ieee_format { IEEE_SINGLE, IEEE_DOUBLE };

enum ieee_rounding { IEEE_TO_NEAREST, IEEE_TOWARD_ZERO, IEEE_UPWARD, IEEE_DOWNWARD };

enum ieee_flag {
    IEEE_INEXACT = 1 << 0,
    IEEE_UNDERFLOW = 1 << 1,
    IEEE_OVERFLOW = 1 << 2,
    IEEE_DIVIDE_BY_ZERO = 1 << 3,
    IEEE_INVALID = 1 << 4,
};

struct ieee_context {
    enum ieee_format format; /* of the operands and the result, unless a function says otherwise */
    enum ieee_rounding rounding;
    bool flush;     /* a result that is subnormal before rounding becomes zero, with no flag */
    unsigned flags; /* enum ieee_flag; operations add to them */
};

unsigned ieee_fraction_bits(enum ieee_format format);
uint64_t ieee_sign(enum ieee_format format);
uint64_t ieee_infinity(enum ieee_format format);
bool ieee_is_nan(enum ieee_format format, uint64_t a);

uint64_t ieee_add(struct ieee_context *context, uint64_t a, uint64_t b);
uint64_t ieee_subtract(struct ieee_context *context, uint64_t a, uint64_t b);
uint64_t ieee_multiply(struct ieee_context *context, uint64_t a, uint64_t b);
uint64_t ieee_divide(struct ieee_context *context, uint64_t a, uint64_t b);
uint64_t ieee_square_root(struct ieee_context *context, uint64_t a);
/* -1, 0 or 1. */
int ieee_compare(enum ieee_format format, uint64_t a, uint64_t b);

uint64_t ieee_convert(struct ieee_context *context, enum ieee_format from, uint64_t a);
uint64_t ieee_from_integer(struct ieee_context *context, int64_t a);
/* An invalid conversion, to an integer outside -max-1 to max, gives `max`. */
int64_t ieee_to_integer(struct ieee_context *context, uint64_t a, int64_t max);
