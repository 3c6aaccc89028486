/* The MIPS instruction table, and the fields of an instruction word. */
#pragma once

#include "isa/emit.h"
#include "isa/mips/fpu.h"
#include "isa/mips/mips.h"
#include "isa/mips/system.h"

enum { WORD = 4, DOUBLEWORD = 8, WORD_BITS = 32 };

/* These are macros because the table's index is worked out from them at compile time. */
#define FIELD(word, shift, bits) ((word) >> (shift) & ((1U << (bits)) - 1))
#define OPCODE(word) FIELD(word, 26, 6)
#define RS(word) FIELD(word, 21, 5) /* also fr, and a coprocessor's format */
#define RT(word) FIELD(word, 16, 5) /* also ft */
#define RD(word) FIELD(word, 11, 5) /* also fs */
#define SA(word) FIELD(word, 6, 5)  /* also fd */
#define FUNCTION(word) FIELD(word, 0, 6)
#define IMMEDIATE(word) FIELD(word, 0, 16)
#define OFFSET(word) ((int16_t)IMMEDIATE(word))

/* How a branch or trap compares its operands. */
enum mips_test { IF_EQ, IF_NE, IF_LT, IF_GE, IF_LTU, IF_GEU, IF_GT, IF_LE };

/* Which end of a register a partial-word access takes. */
enum mips_side { SIDE_LEFT, SIDE_RIGHT };

/* Which fields of a doubleword's bit-field instruction stand for 32 more than they hold. */
enum { HIGH_SA = 1 << 0, HIGH_RD = 1 << 1 };

struct mips_row {
    const char *name;
    uint32_t mask, match;
    const char *operands; /* print.c has the letters */
    void (*lift)(struct emitter *e, const struct mips_row *row, uint32_t word);
    uint8_t class, cycles;
    bool is_wide; /* only MIPS64 has it */

    uint8_t op;       /* for `lift`: a micro-op, a test, a side or a floating-point operation */
    uint8_t size;     /* in bytes: of the reference or the operation; 0 is a register's width */
    uint8_t from, to; /* enum mips_format of registers fs, ft and fr, and of fd */

    uint8_t system; /* enum mips_system_op */

    uint8_t flow, flags; /* as in `struct insn` */
    /* May be NULL. Corrects `insn` where that depends on the operands. */
    void (*refine)(struct insn *insn, const struct mips_row *row, guest_addr pc);
    /* May be NULL. Whether the operands are ones that the instruction can run with. */
    bool (*accepts)(uint32_t word);
};

enum {
    OPCODE_SPECIAL = 0x00,
    OPCODE_REGIMM = 0x01,
    OPCODE_COP0 = 0x10,
    OPCODE_COP1 = 0x11,
    OPCODE_COP1X = 0x13,
    OPCODE_SPECIAL2 = 0x1c,
    OPCODE_SPECIAL3 = 0x1f,
    RS_OPERATION = 0x10, /* from here on, a coprocessor's instruction has a function field */
};

/* The table has a page for the opcode, and one for each opcode that a second field subdivides. */
enum mips_page {
    PAGE_OPCODE,
    PAGE_SPECIAL,
    PAGE_SPECIAL2,
    PAGE_SPECIAL3,
    PAGE_REGIMM,
    PAGE_COP0_MOVE,
    PAGE_COP0,
    PAGE_COP1_MOVE,
    PAGE_COP1,
    PAGE_COP1X,
    PAGE_COUNT
};

/* A slot holds the few rows that those fields do not tell apart. They are tried in order. */
enum { PAGE_SLOTS = 64, SLOT_ROWS = 4, MIPS_ROWS = PAGE_COUNT * PAGE_SLOTS * SLOT_ROWS };

#define SLOT(page, field) (((page)*PAGE_SLOTS + (field)) * SLOT_ROWS)
#define COPROCESSOR_SLOT(word, moves, operations) \
    (RS(word) < RS_OPERATION ? SLOT(moves, RS(word)) : SLOT(operations, FUNCTION(word)))

/* The first row of a word's slot. */
#define SLOT_OF(word)                                                                      \
    (OPCODE(word) == OPCODE_SPECIAL    ? SLOT(PAGE_SPECIAL, FUNCTION(word))                \
     : OPCODE(word) == OPCODE_SPECIAL2 ? SLOT(PAGE_SPECIAL2, FUNCTION(word))               \
     : OPCODE(word) == OPCODE_SPECIAL3 ? SLOT(PAGE_SPECIAL3, FUNCTION(word))               \
     : OPCODE(word) == OPCODE_REGIMM   ? SLOT(PAGE_REGIMM, RT(word))                       \
     : OPCODE(word) == OPCODE_COP0     ? COPROCESSOR_SLOT(word, PAGE_COP0_MOVE, PAGE_COP0) \
     : OPCODE(word) == OPCODE_COP1     ? COPROCESSOR_SLOT(word, PAGE_COP1_MOVE, PAGE_COP1) \
     : OPCODE(word) == OPCODE_COP1X    ? SLOT(PAGE_COP1X, FUNCTION(word))                  \
                                       : SLOT(PAGE_OPCODE, OPCODE(word)))

/* Indexed by `insn.row`. Most entries are NULL, and so is the last, for words that match no row. */
enum { MIPS_NO_ROW = MIPS_ROWS };
extern const struct mips_row *const mips_table[MIPS_ROWS + 1];

/* The functions of `struct isa` that read the table. */
void mips_decode(const struct isa *isa, uint32_t word, guest_addr pc, struct insn *insn);
unsigned mips_lift(const struct isa *isa, const struct insn *insn, guest_addr pc,
                   struct uop uops[UOP_MAX]);
void mips_print(const struct isa *isa, const struct insn *insn, guest_addr pc,
                char text[INSN_TEXT_MAX]);

/* The row of a word, or MIPS_NO_ROW, for registers of `word_bytes`. */
unsigned mips_find_row(uint32_t word, unsigned word_bytes);
const char *mips32_extension_of_word(uint32_t word);
const char *mips64_extension_of_word(uint32_t word);
const char *mips_extension_of_target(guest_addr target);
