/* The values of expressions, with C's types and arithmetic as the guest's compiler has them. */
#pragma once

#include <stdint.h>

#include "sim/base/error.h"

enum { SIZE_CHAR = 1, SIZE_SHORT = 2, SIZE_INT = 4, SIZE_LONG_LONG = 8 };
enum { SIZE_FLOAT = 4, SIZE_DOUBLE = 8, BYTE_BITS = 8 };

enum type_kind { TYPE_SIGNED, TYPE_UNSIGNED, TYPE_FLOAT, TYPE_VOID };

/* A basic type, or `pointers` levels of pointer to one. */
struct type {
    enum type_kind kind;
    unsigned basic_size;
    unsigned pointers;
    unsigned pointer_size;
    bool guessed; /* only the size is known, so a cast to floating point reads the same bits */
};

enum home { HOME_NONE, HOME_MEMORY, HOME_REGISTER, HOME_DOUBLE_REGISTER, HOME_PC };

struct value {
    struct type type;
    uint64_t bits;  /* as in memory, zero-extended */
    enum home home; /* where an assignment goes */
    uint64_t where; /* the address, or the register's number */
    bool unread;    /* `bits` is still to be loaded from memory */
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
struct type type_pointer_to(struct type type, unsigned pointer_size);
struct type type_pointed_at(struct type pointer);
unsigned type_size(struct type type);
bool type_is(struct type type, enum type_kind kind); /* false for every pointer */
/* The type that C's usual arithmetic conversions give. A pointer counts as unsigned. */
struct type type_common(struct type a, struct type b);

struct value value_of_bits(struct type type, uint64_t bits);
struct value value_of_int(int number);
struct value value_of_real(unsigned size, double real);

/* Sign-extended if the type is signed; floating point is truncated, and saturates. */
uint64_t value_integer(struct value value);
double value_real(struct value value);
bool value_is_true(struct value value);
struct value value_convert(struct value value, struct type type);

/* Signed overflow wraps. Sets the result's type even when it fails. */
bool value_combine(enum operation operation, struct value a, struct value b, struct value *result,
                   struct error *error);
