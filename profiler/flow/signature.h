/* Works out from the code which registers carry arguments and results: those that are read before
 * they are written. So it needs neither symbols nor debug information. */
#pragma once

#include "sim/image.h"

enum { SIGNATURE_MOST = 24 };

enum slot_type {
    SLOT_INTEGER, /* a word */
    SLOT_SINGLE,
    SLOT_DOUBLE,
};

/* Where one argument or result is. */
struct passing_slot {
    enum slot_type type;
    bool is_on_stack;
    uint8_t reg;
    int32_t offset; /* from the stack pointer at the call */
};

struct signature {
    unsigned count;
    struct passing_slot slots[SIGNATURE_MOST];
};

struct signature signature_of(const struct procedure *procedure);

/* The results that there may be. */
enum result_slot { RESULT_WORD, RESULT_SECOND_WORD, RESULT_SINGLE, RESULT_DOUBLE, RESULT_SLOTS };

/* Bit N is about result N. */
struct result_use {
    uint8_t read;     /* by the caller */
    uint8_t returned; /* untouched, so that it is a result if the caller's caller reads it */
};

struct result_use signature_results_at(struct place return_site);
struct passing_slot signature_result_slot(const struct isa *isa, enum result_slot result);
/* Whether a double takes two registers, the low half first. */
bool signature_pairs_floats(const struct isa *isa);
