/* The code of one address space as it stands at some instruction count: the blocks that CODE chunks
 * define, each compiled on first use to the slice of its micro-ops that feeds addresses. */
#pragma once

#include <limits.h>

#include "sim/base/map.h"
#include "traces/format.h"
#include "traces/regenerator.h"

/* Bits, so that the walker tests them in turn. Hosts predict that better than a jump table. */
enum step_code {
    STEP_END = 0,
    STEP_TAKE = 1 << 0,    /* dst = the value of the next record */
    STEP_ADDRESS = 1 << 1, /* a + imm is the next address; it may follow a STEP_TAKE in one step */
    STEP_ADD_IMM = 1 << 2,
    STEP_ADD = 1 << 3,
    STEP_SHIFT_IMM = 1 << 4,
    STEP_CONSTANT = 1 << 5, /* dst = imm */
    STEP_EVALUATE = 1 << 6, /* any other pure micro-op */
};

struct step {
    uint8_t code; /* enum step_code */
    uint8_t at;   /* the index of its instruction; the block's length if it is an edge's */
    uint8_t uop_code;
    uint8_t unused_bits; /* at the top of the result, which repeat its sign */
    uint8_t dst, a, b, c;
    int64_t imm;
};

static inline unsigned step_size(const struct step *step)
{
    return (64U - step->unused_bits) / 8;
}

/* A way through a block and out by one edge. */
struct way {
    struct traced_block *to; /* where it led last, or NULL */
    guest_addr target;       /* unless `indirect` */
    uint16_t steps;          /* where those of its records and its own slot start; 0 for none */
    uint8_t length;
    uint8_t control_words; /* of its witness or target, which is its last record */
    bool leaves, indirect;
};

/* The start of a block that has been replaced, so that the links to it match no target. */
#define BLOCK_REPLACED UINT64_MAX

enum { CACHE_LINE = 64 };

/* Following a large program is bound by cache misses. So all that the walker reads of a block is
 * one line and the steps after it. */
struct traced_block {
    struct span spans[2]; /* by way */
    struct span whole;    /* it crosses no edge */
    bool branches;        /* it has two edges */
    char *allocation;

    _Alignas(CACHE_LINE) guest_addr start;
    unsigned full_length; /* UINT_MAX if it has no edge, so it never fits */
    uint32_t test_tag;
    struct way ways[2]; /* by whether `test_tag` is next; both the same if it has one edge */
    struct step steps[];
};

/* What the code of all address spaces shares. Set the first, and zero the rest. */
struct code_pool {
    const struct trace *trace;
    size_t definition_bytes, numbers_given;
    ARRAY(size_t) free_numbers;
    uint64_t compilations;
};

/* Set the first, and zero the rest. */
struct code {
    struct code_pool *pool;
    struct translator *translator; /* is told of replaced blocks; may be NULL */
    struct map definitions;        /* by start and frame */
    struct map frames;             /* by page; only a board has any but 0 */
    struct map blocks;             /* those that are compiled */
    ARRAY(struct traced_block *) replaced;
    ARRAY(struct traced_placement) placements;
    bool placements_changed;
};

void code_clear(struct code *code);
/* Makes a CHANGE_BLOCK, CHANGE_PLACEMENTS or CHANGE_FRAME. False if it is malformed. */
bool code_change(struct code *code, enum change_kind kind, guest_addr address, struct reader body);
/* Compiles it if need be. It lasts until the next change. NULL if it is undefined or malformed. */
struct traced_block *code_block_at(struct code *code, guest_addr start);

/* For code.c. `number` tells it from the other live blocks. NULL if the definition is malformed. */
struct traced_block *traced_block_create(const struct trace *trace, guest_addr start, size_t number,
                                         struct reader definition);
void traced_block_destroy(struct traced_block *block);

/* Some of the instructions of a span, which cross no edge. */
struct span span_part(const struct span *span, unsigned from, unsigned to);
