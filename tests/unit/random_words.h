/* Seeded random instructions and register values, for any ISA. */
#pragma once

#include <string.h>

#include "isa/alpha/table.h"
#include "isa/mips/table.h"
#include "tests/unit/edge_values.h"

enum { MOST_ATTEMPTS = 3000 };

/* How many times the usual number of seeds to try. */
static inline unsigned thoroughness(void)
{
    const char *factor = getenv("THOROUGH");
    return factor ? (unsigned)strtoul(factor, NULL, 0) : 1;
}

struct encoding {
    uint32_t mask, match;
    uint16_t row;
};

/* The rows of an ISA's table that this variant can run. */
struct encodings {
    struct encoding *items;
    size_t count, capacity;
};

static inline struct insn decoded(const struct isa *isa, uint32_t word, guest_addr pc)
{
    struct insn insn;
    isa->decode(isa, word, pc, &insn);
    return insn;
}

/* Fills in the operands at random. Returns false if that gives no instruction of the row. */
static inline bool try_operands(const struct isa *isa, struct encoding encoding, uint32_t operands,
                                struct insn *insn)
{
    *insn = decoded(isa, encoding.match | (operands & ~encoding.mask), 0);
    return insn->row == encoding.row && insn->flow != FLOW_FAULT;
}

static inline void add_if_it_runs(struct encodings *encodings, const struct isa *isa,
                                  struct encoding encoding)
{
    struct dice dice = {{1}};
    struct insn insn;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (try_operands(isa, encoding, dice_word(&dice), &insn)) {
            ARRAY_PUSH(*encodings, encoding);
            return;
        }
    }
}

#define ADD_TABLE(table)                           \
    for (unsigned i = 0; i < COUNT_OF(table); i++) \
        if ((table)[i])                            \
    add_if_it_runs(&encodings, isa, (struct encoding){(table)[i]->mask, (table)[i]->match, i})

static inline struct encodings encodings_of(const struct isa *isa)
{
    struct encodings encodings = {0};
    if (isa == &alpha_isa) {
        ADD_TABLE(alpha_table);
    } else {
        ADD_TABLE(mips_table);
    }
    return encodings;
}

static inline struct insn random_insn(struct dice *dice, const struct isa *isa,
                                      struct encoding encoding)
{
    struct insn insn;
    while (!try_operands(isa, encoding, dice_word(dice), &insn))
        continue;
    return insn;
}

static inline uint32_t faulting_word(struct dice *dice, const struct isa *isa)
{
    uint32_t word;
    do
        word = dice_word(dice);
    while (decoded(isa, word, 0).flow != FLOW_FAULT);
    return word;
}

/* Makes a direct transfer at `pc` lead to `target`, by trying each way that ISAs encode one. */
static inline uint32_t aimed(const struct isa *isa, uint32_t word, guest_addr pc, guest_addr target)
{
    const struct {
        unsigned bits;
        guest_addr origin;
    } ways[] = {{16, pc + INSN_BYTES}, {21, pc + INSN_BYTES}, {26, 0}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        uint32_t field = (1U << ways[i].bits) - 1;
        uint32_t candidate = (word & ~field) | ((target - ways[i].origin) / INSN_BYTES & field);
        if (decoded(isa, candidate, pc).target == target)
            return candidate;
    }
    abort();
}

/* Values. */

static inline uint64_t random_integer(struct dice *dice)
{
    return dice_below(dice, 2) ? edge_bits(dice, 64) : (uint64_t)(int32_t)edge_bits(dice, 32);
}

/* Small whole numbers cancel exactly, and numbers near them give ordinary inexact results. The one
 * just below 1 takes the smallest normal number to where only rounding brings it back. */
static inline uint64_t random_number(struct dice *dice, enum ieee_format format)
{
    struct ieee_context context = {.format = format};
    uint64_t whole = ieee_from_integer(&context, (int64_t)dice_below(dice, 7) - 3);
    unsigned fraction_bits = ieee_fraction_bits(format);
    const uint64_t choices[] = {whole, whole ^ edge_bits(dice, fraction_bits),
                                ieee_from_integer(&context, 1) - 1, (uint64_t)1 << fraction_bits};
    return dice_below(dice, 2) ? edge_float(dice, format)
                               : choices[dice_below(dice, COUNT_OF(choices))];
}

static inline uint64_t random_operand(struct dice *dice, enum form_type type)
{
    if (type == TYPE_INT32 || type == TYPE_INT64)
        return random_integer(dice);
    if (type == TYPE_DOUBLE || !dice_below(dice, 16))
        return random_number(dice, IEEE_DOUBLE);
    uint64_t single = random_number(dice, IEEE_SINGLE);
    struct ieee_context context = {.format = IEEE_DOUBLE};
    return type == TYPE_SINGLE || ieee_is_nan(IEEE_SINGLE, single)
               ? single
               : ieee_convert(&context, IEEE_SINGLE, single);
}

/* Any rounding mode, flags and enabled traps, but mostly a status that lets the host compute. */
static inline uint64_t random_status(struct dice *dice, const struct isa *isa)
{
    bool is_usual = dice_below(dice, 3);
    for (;;) {
        uint64_t status = 0;
        for (unsigned bit = 0; bit < 64; bit++)
            status |= (uint64_t)!dice_below(dice, 3) << bit;
        status = isa_fit_register(isa, isa->float_status, status);
        struct float_mode mode = isa->float_mode(status);
        if (!is_usual ||
            (mode.inexact_flags && !(mode.inexact_flags & ~status) && !mode.is_unusual))
            return status;
    }
}
