/* The pure micro-ops that are not evaluated inline. */
#include "isa/uop.h"

#include <assert.h>

static uint64_t divide_signed(enum uop_code code, int64_t a, int64_t b)
{
    /* The host would trap on these two divisors. */
    if (b == 0)
        return code == UOP_DIV ? (uint64_t)a : 0;
    if (b == -1)
        return code == UOP_DIV ? -(uint64_t)a : 0;
    return (uint64_t)(code == UOP_DIV ? a / b : a % b);
}

uint64_t uop_evaluate_rare(enum uop_code code, unsigned size, uint64_t a, uint64_t b)
{
    unsigned bits = 8 * size;
    a = uop_unsigned(a, size);
    b = uop_unsigned(b, size);
    switch (code) {
    case UOP_ROR:
        return a >> (b & (bits - 1)) | a << (-b & (bits - 1));
    case UOP_DIV:
    case UOP_REM:
        return divide_signed(code, uop_signed(a, size), uop_signed(b, size));
    case UOP_DIVU:
        return b ? a / b : a;
    case UOP_REMU:
        return b ? a % b : 0;
    default:
        assert(code == UOP_CLZ);
        return a ? (unsigned)__builtin_clzll(a) - (64 - bits) : bits;
    }
}
