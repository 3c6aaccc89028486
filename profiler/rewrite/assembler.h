/* Collects new code for any target. Code that seldom runs is set aside, and joins the rest at the
 * next flush. Addresses are known only at the end. */
#pragma once

#include "profiler/rewrite/plan.h"
#include "profiler/rewrite/target.h"
#include "sim/base/map.h"

typedef uint32_t label; /* 0 is none */

enum section { SECTION_HOT, SECTION_COLD, SECTION_VENEERS, SECTIONS };

struct item {
    uint32_t word;
    label to, veneer; /* of a direct transfer; the second is for when the first is too far */
    struct progress progress;
    uint8_t rewind; /* how many bytes back to resume if a signal comes just before it */
    bool is_vague;  /* a signal there cannot tell whether a counter has counted */
};

struct label_place {
    guest_addr where; /* an index in its section, unless it is fixed */
    bool is_fixed, is_bound;
};

/* Room among the code for jumps that pass a transfer on: the indexes of its free words. */
struct island {
    size_t next, end;
};

struct assembler {
    const struct isa *isa;
    const struct target *target;
    struct {
        ARRAY(struct item) items;
        ARRAY(label) labels; /* those bound since the last flush */
    } sections[SECTIONS];
    ARRAY(struct label_place) labels;

    /* These apply to the words that follow. */
    enum section section;
    struct progress progress;
    uint8_t rewind; /* rises with each word, unless it is 0 */
    bool is_vague;

    bool can_move;    /* the last word may go into the delay slot of a jump that comes next */
    bool has_islands; /* flushes add them; only for a target without delay slots */
    ARRAY(struct island) islands;
    struct map hops; /* from an island and an address, to the index of its jump there */
    size_t flushed;
    guest_addr start; /* once it is placed */
};

void assembler_clear(struct assembler *as);

label asm_label(struct assembler *as);
label asm_label_at(struct assembler *as, guest_addr address);
void asm_bind(struct assembler *as, label name);
/* Makes a label and binds it. */
label asm_here(struct assembler *as);

/* An operation that takes one word. */
uint32_t asm_encode(const struct assembler *as, enum op op, unsigned d, unsigned a, int64_t imm);

void asm_word(struct assembler *as, uint32_t word);
void asm_op(struct assembler *as, enum op op, unsigned d, unsigned a, unsigned b);
void asm_imm(struct assembler *as, enum op op, unsigned d, unsigned a, int64_t imm);
void asm_move(struct assembler *as, unsigned d, unsigned a);
void asm_constant(struct assembler *as, unsigned d, uint64_t value);
/* The next words are the operation's delay slot, where there are any. */
void asm_fill_slot(struct assembler *as);

/* A conditional transfer, without its delay slot. `to` may be far away only if it is said to be. */
void asm_branch_word(struct assembler *as, uint32_t word, label to, bool is_far);
/* These fill their slots. */
void asm_if(struct assembler *as, enum op op, unsigned d, label to);
void asm_if_different(struct assembler *as, unsigned d, unsigned a, label to);
void asm_goto(struct assembler *as, label to);
void asm_call(struct assembler *as, label to);
void asm_through(struct assembler *as, enum op op, unsigned d, unsigned a);

/* Control must not run on into what this adds. */
void asm_flush(struct assembler *as);
void asm_add_island(struct assembler *as);
/* The words since the last flush. */
size_t asm_unflushed(const struct assembler *as);

/* aim.c: aims every transfer, for code that has been flushed and lies at `start`. False if one does
 * not reach, but for those to a fixed address outside `needed`, which become traps. */
bool asm_place(struct assembler *as, guest_addr start, guest_addr needed_start,
               guest_addr needed_end);
/* Aims one more transfer at placed code. `progress` holds on the way, if `to` is a fixed address.
 */
bool asm_aim(struct assembler *as, uint32_t *word, guest_addr pc, label to,
             struct progress progress);
guest_addr asm_address(const struct assembler *as, label name);

/* What to load with OP_HIGH, so that an operation's `imm` reaches the address. */
static inline guest_addr window_of(guest_addr address)
{
    return address - (guest_addr)(int16_t)address;
}
