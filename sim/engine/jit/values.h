/* Where the micro-ops' registers are while host code runs, and the host code of the pure micro-ops.
 * This much of the translator knows nothing of a machine, so trace regeneration shares it.
 *
 * RBP points into an array of UOP_REGS registers. The ISA's busiest ones are in host registers all
 * the time, so code can be entered and left anywhere. RDX and R11 hold temporaries. RAX and RCX are
 * scratch, and hold nothing from one micro-op to the next. */
#pragma once

#include "isa/isa.h"
#include "sim/engine/jit/x86.h"

enum { VALUES_RBP_REGISTER = 16 }; /* so that a one-byte offset reaches all the integer registers */

struct value {
    enum { VALUE_CONSTANT, VALUE_PLACED, VALUE_FLAGS } kind;
    /* Only the low half counts, and stands for its sign extension. In a host register the high half
     * is zero, so that it can be an address as it is. */
    bool narrow;
    int64_t constant;
    struct x86_operand place;
    enum x86_condition condition; /* VALUE_FLAGS: it is 1 if this holds, or else 0 */
};

struct values {
    const struct isa *isa;
    struct x86 *x86; /* where code goes; the user may switch it */
    struct value of[UOP_REGS];
    unsigned pinned_count; /* how many of the busiest registers are in host registers */
    unsigned busy; /* the host registers that hold temporaries, or that the user has reserved */

    /* The instruction being translated. */
    const struct uop *uops;
    unsigned count;
};

void values_init(struct values *values, const struct isa *isa, struct x86 *x86);
/* Before any code: leaves one more register in the array, and returns the host register it had. */
unsigned values_give_up_register(struct values *values);

/* Code that loads the busiest registers from the array, and that stores them back. The array's
 * narrow registers are whole again only after values_widen. */
void values_load_busiest(struct values *values);
void values_store_busiest(struct values *values);
void values_widen(const struct values *values, uint64_t *regs);

/* Temporaries are given back as they die, so every micro-op of an instruction is to be translated,
 * each beginning with values_take. `reserved` are host registers to keep temporaries out of. */
void values_begin(struct values *values, const struct uop *uops, unsigned count, unsigned reserved);

struct operands {
    struct value a, b, c; /* constant 0 if not used */
};

struct operands values_take(struct values *values, unsigned index);
/* Where a result of `size` bytes goes. It may be where an operand was. */
struct value values_result(struct values *values, unsigned index, unsigned size);

/* Host code for a pure micro-op. */
void values_compute(struct values *values, unsigned index);

/* The rest leave the flags alone, but for values_test. */

/* Puts a value in a host register. For a `size` of 4, the high half becomes zero. */
void values_load(struct values *values, unsigned reg, struct value value, unsigned size);
/* The host register that the value is in, or else `scratch` with the value loaded. */
unsigned values_in_register(struct values *values, struct value value, unsigned size,
                            unsigned scratch);
/* The same, but a place in memory will do. */
struct x86_operand values_operand(struct values *values, struct value value, unsigned size,
                                  unsigned scratch);
/* Stores the result of an operation of `size` bytes, which is in `reg`, and may change `reg`. */
void values_store(struct values *values, struct value to, unsigned reg, unsigned size);
/* Stores `size` bytes of the value in memory. */
void values_copy_out(struct values *values, struct x86_operand to, struct value value,
                     unsigned size, unsigned scratch);
/* Returns the condition that the value is not 0. */
enum x86_condition values_test(struct values *values, struct value value);

static inline bool value_is_register(struct value value)
{
    return value.kind == VALUE_PLACED && value.place.kind == OPERAND_REGISTER;
}

/* A host register to build a result in. */
static inline unsigned value_register_or(struct value value, unsigned scratch)
{
    return value_is_register(value) ? value.place.base : scratch;
}

static inline struct value value_constant(int64_t constant)
{
    return (struct value){.kind = VALUE_CONSTANT, .constant = constant};
}

static inline bool uop_reads(const struct uop *uop, unsigned reg)
{
    return uop->a == reg || uop->b == reg || uop->c == reg;
}

/* Whether a later micro-op of the instruction reads what `reg` holds after the one at `index`. */
bool values_is_read_after(const struct values *values, unsigned index, unsigned reg);
