/* What the writer and the reader of a trace agree on. docs/trace-format.md gives the bytes. */
#pragma once

#include "sim/container.h"
#include "sim/graph.h"

#define CHUNK_TRACE_HEAD CHUNK_TYPE('T', 'H', 'E', 'D')
#define CHUNK_TRACE_END CHUNK_TYPE('T', 'E', 'N', 'D')
#define CHUNK_TRACE_IMAGE CHUNK_TYPE('T', 'I', 'M', 'G') /* key: the image's number */
#define CHUNK_TRACE_DEBUG CHUNK_TYPE('T', 'D', 'B', 'G') /* the same */

/* The address stream is cut into stretches. Each has a chunk of changes to the code, if there were
 * any, and then one of addresses. The key of both is the instruction count where it starts. */
#define CHUNK_CODE CHUNK_TYPE('C', 'O', 'D', 'E')
#define CHUNK_ADDRESSES CHUNK_TYPE('A', 'D', 'D', 'R')

enum {
    /* Readers refuse more, so that a small file cannot ask for endless time or memory. */
    STRETCH_MAX_INSNS = 1 << 28,
    STRETCH_MAX_WORDS = 1 << 24,

    SLICE_REGISTERS = 32, /* those that can be recorded: the integer registers */
    PAIR_BITS = 13,       /* of an address in the smallest pair of pages that a TLB entry maps */
};

typedef uint32_t register_set;
#define ALL_REGISTERS UINT32_MAX

static inline register_set register_bit(unsigned number)
{
    return number < SLICE_REGISTERS ? (register_set)1 << number : 0;
}

/* The low bits of a record's tag say what it is. The others only make it unique. */
enum tag_kind {
    TAG_WITNESS,
    TAG_CALL, /* the witness of a direct call */
    /* These are followed by a value. */
    TAG_REGISTER,
    TAG_JUMP_TARGET,
    TAG_CALL_TARGET,
    TAG_RETURN_TARGET,
    TAG_KINDS,

    TAG_KIND_BITS = 3,
    TAG_NOTHING = 0, /* a witness that is on no edge */
};

static inline enum tag_kind tag_kind(uint32_t tag)
{
    return tag & ((1 << TAG_KIND_BITS) - 1);
}

static inline bool tag_has_value(uint32_t tag)
{
    return tag_kind(tag) >= TAG_REGISTER;
}

/* A value takes one or two words of the record log. */
static inline unsigned log_value_words(const struct isa *isa)
{
    return isa->word_bytes / sizeof(uint32_t);
}

static inline unsigned record_words(const struct isa *isa, uint32_t tag)
{
    return 1 + (tag_has_value(tag) ? log_value_words(isa) : 0);
}

static inline uint64_t log_value(const uint32_t *words, unsigned value_words)
{
    return value_words == 1 ? words[0] : words[0] | (uint64_t)words[1] << 32;
}

/* The entries of a CODE chunk. */
enum change_kind {
    CHANGE_BLOCK,
    CHANGE_PLACEMENTS,
    CHANGE_SPACE, /* the two above are of this address space from here on */
    CHANGE_SPACE_GONE,
    CHANGE_FRAME, /* the blocks in a page of a board's addresses are those of this frame from here
                     on */
    CHANGE_KINDS
};

/* How an edge is described in a CHANGE_BLOCK. */
enum edge_flag {
    EDGE_TAKEN = 1 << 0,
    EDGE_INDIRECT = 1 << 1,
    EDGE_ANNULS = 1 << 2,
    EDGE_LEAVES = 1 << 3, /* its region */
    EDGE_TESTED = 1 << 4, /* crossed if a given tag is next, and otherwise the other edge is */
    EDGE_FLAGS = 1 << 5,
};

/* What an ADDR chunk says besides its record log. */
enum mark_kind {
    MARK_RESTART, /* the full state, where control has come by the edges before it */
    MARK_ARRIVAL, /* the same, where control may have come from anywhere */
    MARK_FAILED_STORE,
    MARK_NO_RETURN,
    MARK_THREAD, /* what one is like; it comes before the marks below that name it */
    MARK_SWITCH,
    MARK_START,
    MARK_DIVERSION,
    /* Only a board has these. */
    MARK_MODE,
    MARK_TLB_ENTRY,
    MARK_SHORT_ARRIVAL, /* with only some of the registers */
    MARK_KINDS
};
