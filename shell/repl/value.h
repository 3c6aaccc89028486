/* The values of expressions, with C's types and arithmetic as the guest's compiler has them. */
#pragma once

#include <stdint.h>

#include "sim/debug.h"

enum { SIZE_CHAR = 1, SIZE_SHORT = 2, SIZE_INT = 4, SIZE_LONG_LONG = 8 };
enum { SIZE_FLOAT = 4, SIZE_DOUBLE = 8, BYTE_BITS = 8 };

enum { VALUE_MAX_HELD = 1 << 16 }; /* bytes that the shell copies of one value */

/* A composite is anything that does not fit in a value's `bits`, such as a struct or an array. */
enum type_kind { TYPE_SIGNED, TYPE_UNSIGNED, TYPE_FLOAT, TYPE_VOID, TYPE_COMPOSITE };

/* A basic type, or `pointers` levels of pointer to one. */
struct type {
    enum type_kind kind;
    unsigned basic_size;
    unsigned pointers;
    unsigned pointer_size;
    bool guessed; /* only the size is known, so a cast to floating point reads the same bits */
    /* If debug information has it: it is this type, or `stars` levels of pointer to that. */
    const struct data_type *described;
    unsigned stars;
    bool counts_bytes; /* a pointer that arithmetic takes as a plain address */
};

enum home { HOME_NONE, HOME_MEMORY, HOME_REGISTER, HOME_PC };

/* One that can be watched has HOME_MEMORY: it is type_size(type) bytes at `where`, or a bit field
 * that starts there. */
struct value {
    struct type type;
    uint64_t bits;                 /* as in memory, zero-extended */
    enum home home;                /* where an assignment goes */
    uint64_t where;                /* the address, or the register's number */
    bool unread;                   /* it is still to be loaded from memory */
    bool missing;                  /* the compiler has optimised it out */
    unsigned first_bit, bit_count; /* of a bit field; the count is 0 for all else */
    /* A composite that is not in memory: its bytes, and whether each of them is known. */
    const uint8_t *bytes, *known;
};

enum operation {
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_REMAINDER,
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_AND,
    OPERATION_XOR,
    OPERATION_OR,
    OPERATION_LESS, /* comparisons come last */
    OPERATION_GREATER,
    OPERATION_AT_MOST,
    OPERATION_AT_LEAST,
    OPERATION_EQUAL,
    OPERATION_UNEQUAL,
};

struct type type_basic(enum type_kind kind, unsigned size);
struct type type_described(const struct data_type *described);
struct type type_pointer_to(struct type type, unsigned pointer_size);
struct type type_pointed_at(struct type pointer);
unsigned type_size(struct type type);
bool type_is(struct type type, enum type_kind kind); /* false for every pointer */
/* Whether it is of this kind, by debug information. */
bool type_has_kind(struct type type, enum data_kind kind);
bool type_is_string(struct type type); /* a pointer to characters */
/* The type that C's usual arithmetic conversions give. A pointer counts as unsigned. */
struct type type_common(struct type a, struct type b);

struct value value_of_bits(struct type type, uint64_t bits);
struct value value_in_memory(struct type type, uint64_t address);
struct value value_of_int(int number);
struct value value_of_real(unsigned size, double real);

/* Sign-extended if the type is signed; floating point is truncated, and saturates. */
uint64_t value_integer(struct value value);
/* A number that is narrower than the guest's words is extended as by a cast. */
uint64_t value_address(struct value value, unsigned word_bytes);
double value_real(struct value value);
bool value_is_true(struct value value);
struct value value_convert(struct value value, struct type type);

/* Signed overflow wraps. Sets the result's type even when it fails. */
bool value_combine(enum operation operation, struct value a, struct value b, struct value *result,
                   struct error *error);
