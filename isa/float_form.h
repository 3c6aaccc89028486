/* What a UOP_FLOAT is in IEEE 754's terms, so that a translator can give it to the host's unit.
 *
 * The form need only hold in the ordinary case: no operand is a NaN, and the result is an exact
 * zero, or finite and normal. Then the operation must not trap, and may change the status register
 * only as the form and the ISA's `float_cause` say. Every other case goes to the ISA's
 * compute_float. */
#pragma once

#include "isa/ieee.h"

enum form_operation {
    FORM_ADD,
    FORM_SUBTRACT,
    FORM_MULTIPLY,
    FORM_DIVIDE,
    FORM_SQUARE_ROOT,       /* of a */
    FORM_MULTIPLY_ADD,      /* a * b + c, rounded twice */
    FORM_MULTIPLY_SUBTRACT, /* a * b - c, rounded twice */
    FORM_CONVERT,           /* of a; a conversion to an integer is ordinary if it fits */
    FORM_COMPARE,
    FORM_OTHER, /* never ordinary, but it does set all of `float_cause` afresh */
};

/* How a register holds a value. A 32-bit operand is its low half, and such a result is
 * zero-extended. */
enum form_type {
    TYPE_SINGLE,
    TYPE_DOUBLE,
    TYPE_WIDE_SINGLE, /* a single, held as the double of the same value if that is normal or zero */
    TYPE_INT32,
    TYPE_INT64,
};

enum { FORM_DYNAMIC_ROUNDING = IEEE_DOWNWARD + 1 };

struct float_form {
    enum form_operation operation;
    enum form_type from, to;
    unsigned rounding;  /* enum ieee_rounding, or FORM_DYNAMIC_ROUNDING */
    bool negated;       /* the result's sign is flipped at the end */
    bool strict;        /* an operand that is subnormal or infinite is not ordinary either */
    bool notes_inexact; /* an inexact result sets the mode's `inexact_flags` */

    /* FORM_COMPARE gives `truth` or 0. If `status_bit` is not 0, that mask of the status is set to
     * the outcome too. */
    bool if_less, if_equal;
    uint64_t truth, status_bit;
};

/* What the status register says about ordinary operations. */
struct float_mode {
    enum ieee_rounding rounding; /* the dynamic one */
    uint64_t inexact_flags;      /* sticky bits of the status; 0 if an inexact result traps */
    bool is_unusual;             /* nothing is ordinary, as when subnormal operands count as zero */
};
