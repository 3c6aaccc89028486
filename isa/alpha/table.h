/* The Alpha instruction table, and the fields of an instruction word. */
#pragma once

#include "isa/alpha/alpha.h"
#include "isa/alpha/fpu.h"
#include "isa/emit.h"

/* Alpha's names for sizes. */
enum { BYTE = 1, SHORT = 2, LONG = 4, QUAD = 8 };

/* These are macros because the table's index is worked out from them at compile time. */
#define BITS(word, shift, bits) ((word) >> (shift) & ((1U << (bits)) - 1))
#define MAJOR(word) BITS(word, 26, 6)
#define RA(word) BITS(word, 21, 5)
#define RB(word) BITS(word, 16, 5)
#define RC(word) BITS(word, 0, 5)
#define HAS_LITERAL(word) BITS(word, 12, 1) /* in place of RB */
#define LITERAL(word) BITS(word, 13, 8)
#define TRAPS(word) BITS(word, 13, 3)    /* enum alpha_qualifier */
#define ROUNDING(word) BITS(word, 11, 2) /* enum alpha_rounding */
#define DISPLACEMENT(word) ((int16_t)BITS(word, 0, 16))

/* How a branch or a conditional move tests a register. Flipping bit 0 gives the opposite, and the
 * even one of a pair is the cheaper. */
enum alpha_test { IS_NE, IS_EQ, IS_LT, IS_GE, IS_LE, IS_GT, IS_ODD, IS_EVEN };

/* Which quadword of an unaligned field a byte instruction deals with. */
enum alpha_half { HALF_LOW, HALF_HIGH };

struct alpha_row {
    const char *name;
    uint32_t mask, match;
    const char *operands; /* print.c has the letters */
    void (*lift)(struct emitter *e, const struct alpha_row *row, uint32_t word);
    uint8_t class, cycles;

    uint8_t op;       /* for `lift`: a micro-op, a test, a half or a floating-point operation */
    uint8_t size;     /* in bytes: of the reference, the operation or its lanes */
    uint8_t scale;    /* the first operand is shifted left by this */
    bool inverts;     /* the second operand is complemented */
    bool is_signed;   /* of lanes */
    uint8_t from, to; /* enum form_type */
    uint8_t traps;    /* if not 0, bit n says whether TRAPS may be n */
    bool has_effect;  /* even when the result goes to register 31 */

    uint8_t flow, flags; /* as in `struct insn` */
};

enum {
    MAJOR_PAL = 0x00,
    MAJOR_ARITHMETIC = 0x10, /* logic, shifts and multiplication follow */
    MAJOR_ROOT = 0x14,
    MAJOR_MISC = 0x18,
    MAJOR_JUMP = 0x1a,
    MAJOR_EXTENSIONS = 0x1c,
};

/* Page 0 of the table is by opcode, and the next is for PAL calls. Then each opcode from
 * MAJOR_ARITHMETIC to MAJOR_EXTENSIONS has a page, by its function field. */
enum {
    PAGE_ROWS = 128,
    FIRST_FUNCTION_PAGE = 2,
    ALPHA_ROWS = (FIRST_FUNCTION_PAGE + MAJOR_EXTENSIONS - MAJOR_ARITHMETIC + 1) * PAGE_ROWS,
};

/* Qualifiers are left out, except the mix of them that makes cvtts into cvtst. */
#define FLOAT_FUNCTION(word) (BITS(word, 5, 6) | (BITS(word, 13, 2) == QUALIFIER_I) << 6)
#define FUNCTION_OF(word)                                                           \
    (MAJOR(word) == MAJOR_JUMP                               ? BITS(word, 14, 2)    \
     : MAJOR(word) == MAJOR_MISC                             ? BITS(word, 10, 6)    \
     : MAJOR(word) >= MAJOR_ROOT && MAJOR(word) < MAJOR_MISC ? FLOAT_FUNCTION(word) \
                                                             : BITS(word, 5, 7))
#define ROW_OF(word)                                                    \
    (MAJOR(word) == MAJOR_PAL ? PAGE_ROWS + BITS(word, 0, 7)            \
     : MAJOR(word) < MAJOR_ARITHMETIC || MAJOR(word) > MAJOR_EXTENSIONS \
         ? MAJOR(word)                                                  \
         : (FIRST_FUNCTION_PAGE + MAJOR(word) - MAJOR_ARITHMETIC) * PAGE_ROWS + FUNCTION_OF(word))

/* Indexed by `insn.row`. Most entries are NULL, and so is the last, for words that match no row. */
enum { ALPHA_NO_ROW = ALPHA_ROWS };
extern const struct alpha_row *const alpha_table[ALPHA_ROWS + 1];

/* The functions of `struct isa` that read the table. */
void alpha_decode(const struct isa *isa, uint32_t word, guest_addr pc, struct insn *insn);
unsigned alpha_lift(const struct isa *isa, const struct insn *insn, guest_addr pc,
                    struct uop uops[UOP_MAX]);
void alpha_print(const struct isa *isa, const struct insn *insn, guest_addr pc,
                 char text[INSN_TEXT_MAX]);
const char *alpha_extension_of_word(uint32_t word);

/* Where a displacement in the low `bits` bits of the word at `pc` leads. */
guest_addr alpha_relative_target(uint32_t word, unsigned bits, guest_addr pc);

/* I means nothing without U: that is only how cvtst is told from cvtts. */
static inline unsigned alpha_qualifiers(uint32_t word)
{
    return TRAPS(word) & QUALIFIER_U ? TRAPS(word) : TRAPS(word) & ~QUALIFIER_I;
}
