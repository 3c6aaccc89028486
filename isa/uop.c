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

static uint64_t by_bytes(enum uop_code code, uint64_t a, uint64_t b)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < sizeof a; i++) {
        if (code == UOP_BYTE_MASK)
            result |= (a >> i & 1) * UINT8_MAX << 8 * i;
        else
            result |= (uint64_t)((uint8_t)(a >> 8 * i) >= (uint8_t)(b >> 8 * i)) << i;
    }
    return result;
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
    case UOP_CTZ:
        return a ? (unsigned)__builtin_ctzll(a) : bits;
    case UOP_POPCOUNT:
        return (unsigned)__builtin_popcountll(a);
    case UOP_MULH:
        return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
    case UOP_MULHU:
        return (uint64_t)((unsigned __int128)a * b >> 64);
    case UOP_BYTE_MASK:
    case UOP_BYTES_GE:
        return by_bytes(code, a, b);
    default:
        assert(code == UOP_CLZ);
        return a ? (unsigned)__builtin_clzll(a) - (64 - bits) : bits;
    }
}
