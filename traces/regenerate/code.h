/* The code of a trace as it stands at some instruction count: the blocks that CODE chunks define,
 * each compiled on first use to the slice of its micro-ops that feeds addresses. */
#pragma once

#include <limits.h>

#include "sim/base/map.h"
#include "traces/format.h"
#include "traces/regenerator.h"

enum step_code {
    STEP_END,
    STEP_TAKE,         /* dst = the value of the next record */
    STEP_ADDRESS,      /* a + imm is the next address */
    STEP_TAKE_ADDRESS, /* both */
    STEP_CONSTANT,     /* dst = imm */
    STEP_ADD_IMM,
    STEP_ADD,
    STEP_SHIFT_IMM,
    STEP_EVALUATE, /* any other pure micro-op */
};

struct step {
    uint8_t code; /* enum step_code */
    uint8_t at;   /* the index of its instruction; the block's length if it is an edge's */
    uint8_t uop_code;
    uint8_t unused_bits; /* at the top of the result, which repeat its sign */
    uint8_t dst, a, b, c;
    int64_t imm;
};

/* A way through a block and out by one edge. */
struct way {
    struct traced_block *to;  /* for an indirect edge, where it led last; NULL at first */
    const struct step *steps; /* of its records, and a slot that only this way runs; may be NULL */
    unsigned control_words;   /* of its witness or target, which is its last record */
    struct span span;
};

#define BLOCK_NOT_READY UINT_MAX

struct traced_block {
    unsigned full_length; /* or BLOCK_NOT_READY if it is not compiled, or has no edge */
    uint32_t test_tag;
    struct step *steps;     /* NULL until it is compiled */
    struct way *choices[2]; /* by whether `test_tag` is next */
    struct way ways[2];

    guest_addr start;
    size_t number;
    unsigned body_length; /* the instructions that every way runs */
    struct span whole;    /* it crosses no edge */
    struct buffer definition;
};

/* Set `trace`, and zero the rest. */
struct code {
    const struct trace *trace;
    struct map blocks; /* by start; they stay where they are */
    size_t definition_bytes;
    ARRAY(struct traced_placement) placements;
    bool placements_changed;
};

void code_clear(struct code *code);
/* Reads and makes one change, whose time has been read. False if it is malformed. */
bool code_change(struct code *code, struct reader *in);
/* It may be yet to be defined. NULL if there are more blocks than a sound trace has. */
struct traced_block *code_block_at(struct code *code, guest_addr start);

/* False if the block has no definition, or a malformed one. */
bool code_compile(struct code *code, struct traced_block *block);

/* Some of the instructions of a span, which cross no edge. */
struct span span_part(const struct span *span, unsigned from, unsigned to);
