/* IEEE 754 binary arithmetic in software. Each operation works out an exact result, or one whose
 * lowest bit is sticky (set if anything below it is), and `pack` rounds that once. */
#include "isa/ieee.h"

#include <math.h>

typedef unsigned __int128 uint128;

/* Where an unpacked significand has its leading 1: a sum has room above, and rounding below. */
enum { TOP_BIT = 62 };

static const struct {
    unsigned fraction_bits, exponent_bits;
    int bias;
} formats[] = {
    [IEEE_SINGLE] = {23, 8, 127},
    [IEEE_DOUBLE] = {52, 11, 1023},
};

/* significand * 2^exponent, unless it is infinite. */
struct number {
    bool negative, infinite;
    int exponent;
    uint64_t significand;
};

unsigned ieee_fraction_bits(enum ieee_format format)
{
    return formats[format].fraction_bits;
}

uint64_t ieee_sign(enum ieee_format format)
{
    return (uint64_t)1 << (formats[format].fraction_bits + formats[format].exponent_bits);
}

uint64_t ieee_infinity(enum ieee_format format)
{
    return ieee_sign(format) - ((uint64_t)1 << formats[format].fraction_bits);
}

bool ieee_is_nan(enum ieee_format format, uint64_t a)
{
    return (a & ~ieee_sign(format)) > ieee_infinity(format);
}

static bool is_zero(struct number n)
{
    return n.significand == 0;
}

static uint128 shift_sticky(uint128 value, unsigned count)
{
    if (count >= 8 * sizeof value)
        return value != 0;
    return value >> count | (value >> count << count != value);
}

static inline struct number normalize(struct number n)
{
    if (is_zero(n))
        return n;
    int excess = 63 - __builtin_clzll(n.significand) - TOP_BIT;
    n.significand =
        excess > 0 ? n.significand >> 1 | (n.significand & 1) : n.significand << -excess;
    n.exponent += excess;
    return n;
}

static inline struct number unpack(enum ieee_format format, uint64_t bits)
{
    unsigned fraction_bits = formats[format].fraction_bits;
    uint64_t magnitude = bits & ~ieee_sign(format);
    /* A subnormal number has the exponent of the smallest normal one, and no hidden bit. */
    uint64_t biased = magnitude >> fraction_bits ? magnitude >> fraction_bits : 1;
    return normalize((struct number){
        .negative = bits != magnitude,
        .infinite = magnitude == ieee_infinity(format),
        .exponent = (int)biased - formats[format].bias - (int)fraction_bits,
        .significand = magnitude - ((biased - 1) << fraction_bits),
    });
}

static bool rounds_outward(enum ieee_rounding rounding, bool negative)
{
    return rounding == (negative ? IEEE_DOWNWARD : IEEE_UPWARD);
}

/* The significand without its lowest `count` bits. */
static inline uint64_t round_off(struct number n, unsigned count, enum ieee_rounding rounding,
                                 bool *inexact)
{
    enum { HALF = 2 }; /* of the two bits that stand for all that is dropped */
    uint128 shifted = shift_sticky((uint128)n.significand << 2, count);
    uint64_t kept = (uint64_t)(shifted >> 2);
    unsigned dropped = shifted & 3;
    *inexact = dropped != 0;
    if (rounding == IEEE_TO_NEAREST)
        return kept + (dropped + (kept & 1) > HALF);
    return kept + (dropped && rounds_outward(rounding, n.negative));
}

static uint64_t pack(struct ieee_context *context, struct number n)
{
    unsigned fraction_bits = formats[context->format].fraction_bits;
    uint64_t sign = n.negative ? ieee_sign(context->format) : 0;
    uint64_t infinity = ieee_infinity(context->format);
    if (n.infinite || is_zero(n))
        return sign | (n.infinite ? infinity : 0);

    n = normalize(n);
    int biased = n.exponent + TOP_BIT + formats[context->format].bias;
    unsigned spare = TOP_BIT - fraction_bits;
    bool inexact, tiny = false;
    uint64_t rounded = round_off(n, spare, context->rounding, &inexact);
    if (biased < 1) {
        if (context->flush)
            return sign;
        tiny = biased < 0 || rounded >> (fraction_bits + 1) == 0;
        rounded = round_off(n, spare + (unsigned)(1 - biased), context->rounding, &inexact);
        biased = 1;
    }
    if (inexact)
        context->flags |= IEEE_INEXACT | (tiny ? IEEE_UNDERFLOW : 0);

    /* The leading 1, and any carry from rounding, add to the exponent field. */
    uint64_t magnitude = ((uint64_t)(biased - 1) << fraction_bits) + rounded;
    if (magnitude < infinity)
        return sign | magnitude;
    context->flags |= IEEE_OVERFLOW | IEEE_INEXACT;
    if (context->rounding == IEEE_TO_NEAREST || rounds_outward(context->rounding, n.negative))
        return sign | infinity;
    return sign | (infinity - 1);
}

static uint64_t invalid(struct ieee_context *context)
{
    context->flags |= IEEE_INVALID;
    return ieee_infinity(context->format) + 1;
}

uint64_t ieee_add(struct ieee_context *context, uint64_t a, uint64_t b)
{
    uint64_t magnitude = ~ieee_sign(context->format);
    bool in_order = (a & magnitude) >= (b & magnitude);
    struct number sum = unpack(context->format, in_order ? a : b);
    struct number small = unpack(context->format, in_order ? b : a);
    bool opposed = sum.negative != small.negative;
    if (small.infinite && opposed)
        return invalid(context);
    if (!sum.infinite) {
        uint64_t aligned =
            (uint64_t)shift_sticky(small.significand, (unsigned)(sum.exponent - small.exponent));
        sum.significand += opposed ? -aligned : aligned;
        if (opposed && is_zero(sum))
            sum.negative = context->rounding == IEEE_DOWNWARD;
    }
    return pack(context, sum);
}

uint64_t ieee_subtract(struct ieee_context *context, uint64_t a, uint64_t b)
{
    return ieee_add(context, a, b ^ ieee_sign(context->format));
}

uint64_t ieee_multiply(struct ieee_context *context, uint64_t a, uint64_t b)
{
    struct number x = unpack(context->format, a), y = unpack(context->format, b);
    struct number product = {
        .negative = x.negative != y.negative,
        .infinite = x.infinite || y.infinite,
        .exponent = x.exponent + y.exponent + TOP_BIT,
        .significand = (uint64_t)shift_sticky((uint128)x.significand * y.significand, TOP_BIT),
    };
    return product.infinite && is_zero(product) ? invalid(context) : pack(context, product);
}

uint64_t ieee_divide(struct ieee_context *context, uint64_t a, uint64_t b)
{
    struct number x = unpack(context->format, a), y = unpack(context->format, b);
    if ((x.infinite && y.infinite) || (is_zero(x) && is_zero(y)))
        return invalid(context);
    struct number quotient = {.negative = x.negative != y.negative};
    if (x.infinite) {
        quotient.infinite = true;
    } else if (is_zero(y)) {
        quotient.infinite = true;
        context->flags |= IEEE_DIVIDE_BY_ZERO;
    } else if (!y.infinite) {
        uint128 dividend = (uint128)x.significand << TOP_BIT;
        uint64_t whole = (uint64_t)(dividend / y.significand);
        quotient.significand = whole | ((uint128)whole * y.significand != dividend);
        quotient.exponent = x.exponent - y.exponent - TOP_BIT;
    }
    return pack(context, quotient);
}

uint64_t ieee_square_root(struct ieee_context *context, uint64_t a)
{
    struct number n = unpack(context->format, a);
    if (n.negative && !is_zero(n))
        return invalid(context);
    if (n.infinite || is_zero(n))
        return a;
    int scale = TOP_BIT + (n.exponent & 1); /* leaves an even exponent */
    uint128 square = (uint128)n.significand << scale;
    /* The host only guesses. Newton's step from any guess is never below the integer root. */
    uint64_t guess = (uint64_t)sqrt((double)square);
    uint64_t root = (uint64_t)((guess + square / guess) / 2);
    while ((uint128)root * root > square)
        root--;
    n.significand = root | ((uint128)root * root != square);
    n.exponent = (n.exponent - scale) / 2;
    return pack(context, n);
}

static int64_t rank(enum ieee_format format, uint64_t a)
{
    int64_t magnitude = (int64_t)(a & ~ieee_sign(format));
    return a & ieee_sign(format) ? -magnitude : magnitude;
}

int ieee_compare(enum ieee_format format, uint64_t a, uint64_t b)
{
    return (rank(format, a) > rank(format, b)) - (rank(format, a) < rank(format, b));
}

uint64_t ieee_convert(struct ieee_context *context, enum ieee_format from, uint64_t a)
{
    return pack(context, unpack(from, a));
}

uint64_t ieee_from_integer(struct ieee_context *context, int64_t a)
{
    uint64_t magnitude = a < 0 ? -(uint64_t)a : (uint64_t)a;
    return pack(context, (struct number){.negative = a < 0, .significand = magnitude});
}

int64_t ieee_to_integer(struct ieee_context *context, uint64_t a, int64_t max)
{
    struct number n = unpack(context->format, a);
    bool inexact = false;
    uint64_t magnitude = UINT64_MAX;
    if (n.exponent < 0)
        magnitude = round_off(n, (unsigned)-n.exponent, context->rounding, &inexact);
    else if (n.exponent + TOP_BIT < 64)
        magnitude = n.significand << n.exponent;
    if (magnitude > (uint64_t)max + n.negative) {
        context->flags |= IEEE_INVALID;
        return max;
    }
    context->flags |= inexact ? IEEE_INEXACT : 0;
    return (int64_t)(n.negative ? -magnitude : magnitude);
}
