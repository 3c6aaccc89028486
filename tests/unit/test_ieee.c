/* Software floating point gives the results and flags of the host's own unit. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>

#include "tests/unit/edge_values.h"

enum { CASES = 100000 };
enum operation { ADD, SUBTRACT, MULTIPLY, DIVIDE, ROOT, CONVERT, FROM_INTEGER, TO_INTEGER };

/* Accesses to these are volatile, to keep the arithmetic between the calls to <fenv.h>. */
union value {
    uint64_t bits;
    int64_t integer;
    double wide;
    float narrow; /* the low half: the hosts are little-endian */
};

#define HOST_OPERATION(name, field, other, root)                                  \
    static void name(enum operation op, const volatile union value *a,            \
                     const volatile union value *b, volatile union value *result) \
    {                                                                             \
        if (op == TO_INTEGER)                                                     \
            result->integer = llrint((double)a->field);                           \
        else                                                                      \
            result->field = op == ADD        ? a->field + b->field                \
                            : op == SUBTRACT ? a->field - b->field                \
                            : op == MULTIPLY ? a->field * b->field                \
                            : op == DIVIDE   ? a->field / b->field                \
                            : op == ROOT     ? root(a->field)                     \
                            : op == CONVERT  ? (__typeof__(a->field))a->other     \
                                             : (__typeof__(a->field))a->integer;   \
    }
HOST_OPERATION(host_single, narrow, wide, sqrtf)
HOST_OPERATION(host_double, wide, narrow, sqrt)

static uint64_t on_host(struct ieee_context *context, enum operation op, uint64_t a, uint64_t b)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
    static const int flags[] = {FE_INEXACT, FE_UNDERFLOW, FE_OVERFLOW, FE_DIVBYZERO, FE_INVALID};
    volatile union value x = {a}, y = {b}, result = {0};
    fesetround(modes[context->rounding]);
    feclearexcept(FE_ALL_EXCEPT);
    (context->format == IEEE_SINGLE ? host_single : host_double)(op, &x, &y, &result);
    int raised = fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);
    for (unsigned i = 0; i < COUNT_OF(flags); i++)
        context->flags |= raised & flags[i] ? 1U << i : 0;
    return result.bits;
}

static enum ieee_format other_format(enum ieee_format format)
{
    return format == IEEE_SINGLE ? IEEE_DOUBLE : IEEE_SINGLE;
}

static uint64_t in_software(struct ieee_context *context, enum operation op, uint64_t a, uint64_t b)
{
    return op == ADD            ? ieee_add(context, a, b)
           : op == SUBTRACT     ? ieee_subtract(context, a, b)
           : op == MULTIPLY     ? ieee_multiply(context, a, b)
           : op == DIVIDE       ? ieee_divide(context, a, b)
           : op == ROOT         ? ieee_square_root(context, a)
           : op == CONVERT      ? ieee_convert(context, other_format(context->format), a)
           : op == FROM_INTEGER ? ieee_from_integer(context, (int64_t)a)
                                : (uint64_t)ieee_to_integer(context, a, INT64_MAX);
}

static uint64_t number(struct dice *dice, enum ieee_format format)
{
    uint64_t value = edge_float(dice, format);
    return ieee_is_nan(format, value) ? number(dice, format) : value;
}

static void agrees_with_the_host(void **state)
{
    enum operation op = *(const enum operation *)*state;
    struct dice dice = {{op}};
    for (unsigned i = 0; i < CASES; i++) {
        enum ieee_format format = i % 2;
        struct ieee_context ours = {.format = format, .rounding = i / 2 % 4}, host = ours;
        uint64_t a = op == FROM_INTEGER ? edge_bits(&dice, 64)
                     : op == CONVERT    ? number(&dice, other_format(format))
                                        : number(&dice, format);
        uint64_t b = number(&dice, format);
        uint64_t expected = on_host(&host, op, a, b), got = in_software(&ours, op, a, b);
#ifndef __x86_64__
        /* Other hosts may detect tininess before rounding. */
        if ((expected & ~ieee_sign(format)) == (uint64_t)1 << ieee_fraction_bits(format))
            host.flags = (host.flags & ~IEEE_UNDERFLOW) | (ours.flags & IEEE_UNDERFLOW);
#endif
        if (ours.flags != host.flags || (got != expected && !(host.flags & IEEE_INVALID)))
            fail_msg("%" PRIx64 ", %" PRIx64 " rounding %d: %" PRIx64 " flags %x, not %" PRIx64
                     " flags %x",
                     a, b, ours.rounding, got, ours.flags, expected, host.flags);
    }
}

#define TEST(op)                                                 \
    {                                                            \
#op, agrees_with_the_host, NULL, NULL, &(enum operation) \
        {                                                        \
            op                                                   \
        }                                                        \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(ADD),          TEST(SUBTRACT),  TEST(MULTIPLY),
                                       TEST(DIVIDE),       TEST(ROOT),      TEST(CONVERT),
                                       TEST(FROM_INTEGER), TEST(TO_INTEGER)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
