#include "shell/repl/value.h"

#include <math.h>

#include "sim/base/alloc.h"

struct type type_basic(enum type_kind kind, unsigned size)
{
    return (struct type){.kind = kind, .basic_size = size};
}

static struct type type_beneath(const struct data_type *plain)
{
    unsigned size = (unsigned)plain->size;
    if (plain->kind == DATA_POINTER || plain->kind == DATA_REFERENCE)
        return type_pointer_to(type_described(plain->target), size);
    if (plain->kind == DATA_VOID || plain->kind == DATA_FUNCTION)
        return type_basic(TYPE_VOID, SIZE_CHAR);
    if (plain->kind == DATA_FLOAT && (size == SIZE_FLOAT || size == SIZE_DOUBLE))
        return type_basic(TYPE_FLOAT, size);
    if ((plain->kind == DATA_INTEGER || plain->kind == DATA_BOOLEAN || plain->kind == DATA_ENUM) &&
        size && size <= SIZE_LONG_LONG)
        return type_basic(plain->is_signed ? TYPE_SIGNED : TYPE_UNSIGNED, size);
    return type_basic(TYPE_COMPOSITE, size);
}

struct type type_described(const struct data_type *described)
{
    struct type type = type_beneath(data_type_plain(described));
    type.described = described;
    type.stars = 0;
    return type;
}

struct type type_pointer_to(struct type type, unsigned pointer_size)
{
    type.pointers++;
    type.stars++;
    type.pointer_size = pointer_size;
    return type;
}

struct type type_pointed_at(struct type pointer)
{
    if (pointer.described && !pointer.stars)
        return type_described(data_type_plain(pointer.described)->target);
    pointer.pointers--;
    pointer.stars--;
    return pointer;
}

bool type_has_kind(struct type type, enum data_kind kind)
{
    return type.described && !type.stars && data_type_plain(type.described)->kind == kind;
}

bool type_is_string(struct type type)
{
    if (type.pointers != 1 || type.basic_size != SIZE_CHAR)
        return false;
    return type.described ? type_has_kind(type_pointed_at(type), DATA_INTEGER)
                          : type.kind != TYPE_VOID;
}

unsigned type_size(struct type type)
{
    return type.pointers ? type.pointer_size : type.basic_size;
}

bool type_is(struct type type, enum type_kind kind)
{
    return !type.pointers && type.kind == kind;
}

static struct type promote(struct type type)
{
    if (type_size(type) < SIZE_INT)
        return type_basic(TYPE_SIGNED, SIZE_INT);
    return type_basic(type.pointers ? TYPE_UNSIGNED : type.kind, type_size(type));
}

struct type type_common(struct type a, struct type b)
{
    a = promote(a);
    b = promote(b);
    if ((a.kind == TYPE_FLOAT) != (b.kind == TYPE_FLOAT))
        return a.kind == TYPE_FLOAT ? a : b;
    if (a.basic_size != b.basic_size)
        return a.basic_size > b.basic_size ? a : b;
    return a.kind == TYPE_UNSIGNED ? a : b;
}

static unsigned unused_bits(struct type type)
{
    return (SIZE_LONG_LONG - type_size(type)) * BYTE_BITS;
}

struct value value_of_bits(struct type type, uint64_t bits)
{
    return (struct value){.type = type, .bits = bits & (UINT64_MAX >> unused_bits(type))};
}

struct value value_in_memory(struct type type, uint64_t address)
{
    return (struct value){type, .home = HOME_MEMORY, .where = address, .unread = true};
}

struct value value_of_int(int number)
{
    return value_of_bits(type_basic(TYPE_SIGNED, SIZE_INT), (uint64_t)number);
}

union single_bits {
    float real;
    uint32_t bits;
};

union double_bits {
    double real;
    uint64_t bits;
};

struct value value_of_real(unsigned size, double real)
{
    uint64_t bits = size == SIZE_FLOAT ? (union single_bits){.real = (float)real}.bits
                                       : (union double_bits){.real = real}.bits;
    return value_of_bits(type_basic(TYPE_FLOAT, size), bits);
}

static uint64_t truncate_real(double real)
{
    if (isnan(real))
        return 0;
    if (real < 0)
        return (uint64_t)(real <= (double)INT64_MIN ? INT64_MIN : (int64_t)real);
    return real >= (double)UINT64_MAX ? UINT64_MAX : (uint64_t)real;
}

uint64_t value_integer(struct value value)
{
    if (type_is(value.type, TYPE_FLOAT))
        return truncate_real(value_real(value));
    if (!type_is(value.type, TYPE_SIGNED))
        return value.bits;
    unsigned shift = unused_bits(value.type);
    return (uint64_t)((int64_t)(value.bits << shift) >> shift);
}

double value_real(struct value value)
{
    if (type_is(value.type, TYPE_SIGNED))
        return (double)(int64_t)value_integer(value);
    if (!type_is(value.type, TYPE_FLOAT))
        return (double)value.bits;
    if (type_size(value.type) == SIZE_FLOAT)
        return (union single_bits){.bits = (uint32_t)value.bits}.real;
    return (union double_bits){.bits = value.bits}.real;
}

bool value_is_true(struct value value)
{
    return value_real(value) != 0;
}

struct value value_convert(struct value value, struct type type)
{
    if (!type_is(type, TYPE_FLOAT))
        return value_of_bits(type, value_integer(value));
    return value_of_real(type_size(type), value_real(value));
}

uint64_t value_address(struct value value, unsigned word_bytes)
{
    return type_is(value.type, TYPE_SIGNED) && type_size(value.type) < word_bytes
               ? value_convert(value, type_basic(TYPE_UNSIGNED, word_bytes)).bits
               : value.bits;
}

/* `order` is -1, 0 or 1. */
static bool holds(enum operation comparison, int order)
{
    static const bool outcomes[][3] = {
        [OPERATION_LESS] = {true, false, false},   [OPERATION_GREATER] = {false, false, true},
        [OPERATION_AT_MOST] = {true, true, false}, [OPERATION_AT_LEAST] = {false, true, true},
        [OPERATION_EQUAL] = {false, true, false},  [OPERATION_UNEQUAL] = {true, false, true},
    };
    return outcomes[comparison][order + 1];
}

static bool compare(enum operation comparison, struct value a, struct value b)
{
    if (type_is(a.type, TYPE_FLOAT)) {
        double x = value_real(a), y = value_real(b);
        return isunordered(x, y) ? comparison == OPERATION_UNEQUAL
                                 : holds(comparison, COMPARE(x, y));
    }
    if (type_is(a.type, TYPE_SIGNED))
        return holds(comparison, COMPARE((int64_t)value_integer(a), (int64_t)value_integer(b)));
    return holds(comparison, COMPARE(a.bits, b.bits));
}

static bool combine_reals(enum operation operation, double a, double b, double *result)
{
    switch (operation) {
    case OPERATION_MULTIPLY:
        *result = a * b;
        return true;
    case OPERATION_DIVIDE:
        *result = a / b;
        return true;
    case OPERATION_ADD:
        *result = a + b;
        return true;
    case OPERATION_SUBTRACT:
        *result = a - b;
        return true;
    default:
        return false;
    }
}

static uint64_t divide(bool is_signed, uint64_t a, uint64_t b)
{
    assert(b);
    if (!is_signed)
        return a / b;
    /* The host traps on the least number divided by -1. */
    return (int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t combine_integers(enum operation operation, bool is_signed, uint64_t a, uint64_t b)
{
    switch (operation) {
    case OPERATION_MULTIPLY:
        return a * b;
    case OPERATION_DIVIDE:
        return divide(is_signed, a, b);
    case OPERATION_REMAINDER:
        return a - divide(is_signed, a, b) * b;
    case OPERATION_ADD:
        return a + b;
    case OPERATION_SUBTRACT:
        return a - b;
    case OPERATION_SHIFT_LEFT:
        return a << b;
    case OPERATION_SHIFT_RIGHT:
        return is_signed ? (uint64_t)((int64_t)a >> b) : a >> b;
    case OPERATION_AND:
        return a & b;
    case OPERATION_XOR:
        return a ^ b;
    default:
        return a | b;
    }
}

/* Adds or subtracts, where `pointer` is the left operand. */
static struct value move_pointer(enum operation operation, struct value pointer, struct value other)
{
    if (pointer.type.counts_bytes)
        pointer.type = type_pointer_to(type_basic(TYPE_VOID, 0), type_size(pointer.type));
    unsigned stride = MAX(type_size(type_pointed_at(pointer.type)), 1);
    if (other.type.pointers) {
        struct type difference = type_basic(TYPE_SIGNED, type_size(pointer.type));
        uint64_t bytes = value_integer(value_of_bits(difference, pointer.bits - other.bits));
        return value_of_bits(difference, divide(true, bytes, stride));
    }
    uint64_t bytes = value_integer(other) * stride;
    return value_of_bits(pointer.type, combine_integers(operation, false, pointer.bits, bytes));
}

bool value_combine(enum operation operation, struct value a, struct value b, struct value *result,
                   struct error *error)
{
    struct type type = type_common(a.type, b.type);
    if (operation >= OPERATION_LESS) {
        *result = value_of_int(compare(operation, value_convert(a, type), value_convert(b, type)));
        return true;
    }
    if (type.kind == TYPE_FLOAT) {
        double real = 0;
        bool known = combine_reals(operation, value_real(value_convert(a, type)),
                                   value_real(value_convert(b, type)), &real);
        *result = value_of_real(type.basic_size, real);
        return known || error_set(error, "this operator needs integers");
    }
    if (operation == OPERATION_ADD && !a.type.pointers != !b.type.pointers) {
        *result = a.type.pointers ? move_pointer(operation, a, b) : move_pointer(operation, b, a);
        return true;
    }
    if (operation == OPERATION_SUBTRACT && a.type.pointers) {
        *result = move_pointer(operation, a, b);
        return true;
    }

    bool shifts = operation == OPERATION_SHIFT_LEFT || operation == OPERATION_SHIFT_RIGHT;
    type = shifts ? promote(a.type) : type;
    uint64_t x = value_integer(value_convert(a, type));
    uint64_t y = value_integer(shifts ? b : value_convert(b, type));
    *result = value_of_bits(type, 0);
    if (shifts && y >= type.basic_size * BYTE_BITS)
        return error_set(error, "a shift of this type must be by 0 to %u bits%s",
                         type.basic_size * BYTE_BITS - 1,
                         type.basic_size == SIZE_INT ? "; a (long long) has 64" : "");
    if ((operation == OPERATION_DIVIDE || operation == OPERATION_REMAINDER) && y == 0)
        return error_set(error, "division by zero");
    *result = value_of_bits(type, combine_integers(operation, type.kind == TYPE_SIGNED, x, y));
    return true;
}
