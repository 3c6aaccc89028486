/* Taps: probes that copy values out of a running guest. Any number of observers may use them at
 * once, as each has a log of its own.
 *
 * While it plans, an observer gives an instruction or an edge a row of taps. Each time that the
 * instruction completes or the edge is crossed, every tap of the row appends one field, in the
 * order that they were added. So a row usually opens with a TAP_NUMBER that tells its reader what
 * follows. An instruction that faults appends nothing. The observer must empty its log in `drain`.
 */
#pragma once

#include "sim/observer.h"

enum tap_source {
    TAP_NUMBER,  /* `number` */
    TAP_BEFORE,  /* register `reg`, before the instruction */
    TAP_AFTER,   /* the same, after the instruction, or on an edge after the whole block */
    TAP_ADDRESS, /* `reg` + `index` + `number`, before the instruction */
    TAP_TARGET,  /* on an edge: the address that it leads to */
    TAP_MEMORY,  /* the word at `reg` + `number`, before the instruction or after the edge's block;
                    0 if that is misaligned or cannot be read */
    TAP_CROSSINGS, /* narrow: how far the log of crossings has come; see tap_crossings_before */
};

enum { TAP_NARROW = sizeof(uint32_t), TAP_WIDE = sizeof(uint64_t), BLOCK_MAX_TAPS = 2048 };

struct tap {
    uint8_t source; /* enum tap_source */
    /* The field is the value's low TAP_NARROW or TAP_WIDE bytes, in the host's order. Only a
     * floating-point register's may be wider than the ISA's word, and a word of memory is whole. */
    uint8_t bytes;
    uint8_t reg;   /* not the floating-point status */
    uint8_t index; /* the zero register, if there is none */
    int32_t number;

    /* The machine's own. */
    struct tap_log *log;
    uint64_t held; /* until the instruction completes */
};

/* Empty when zeroed. The fields are those from `start` up to `next`. */
struct tap_log {
    uint8_t *next, *start;
    size_t bytes_per_insn; /* the most that it has room for */

    /* A sampled log has only one in `period` of the runs of each block. A machine may have one. */
    uint32_t period;   /* 0 if it is not sampled */
    int32_t countdown; /* the runs to leave out before the next; it moves as a block ends */
    uint64_t random;
};

struct tap_row {
    struct tap *items; /* those of one log are together */
    size_t count, capacity;
};

struct taps {
    ARRAY(struct tap_log *) logs;
    struct tap_log *sampled; /* if it is among them */
    size_t total;
    unsigned length;
    struct tap_row rows[]; /* by instruction, and then by edge */
};

enum { TAP_MAX_PERIOD = 1 << 30 };

/* Before the log has any taps. Every run of every block is equally likely to be chosen. */
void tap_log_sample(struct tap_log *log, uint32_t period, uint64_t seed);
/* Gives it at least this room. Taps ask for twice their row's bytes, and only an edge's row needs
 * the second half: what they cannot use may stay filled after `drain`. */
void tap_log_reserve(struct tap_log *log, size_t bytes_per_insn);
/* Once its observer has been detached. */
void tap_log_clear(struct tap_log *log);

void taps_add(struct tap_log *log, struct block *block, unsigned index, struct tap tap);
void taps_add_to_edge(struct tap_log *log, struct edge *edge, struct tap tap);

/* Reads a field, and moves `*next` past it. */
static inline uint64_t tap_read(const uint8_t **next, unsigned bytes)
{
    uint32_t narrow;
    uint64_t wide;
    if (bytes == TAP_NARROW) {
        __builtin_memcpy(&narrow, *next, sizeof narrow);
        wide = narrow;
    } else {
        __builtin_memcpy(&wide, *next, sizeof wide);
    }
    *next += bytes;
    return wide;
}

/* How many of the crossings that are drained with a TAP_CROSSINGS came before it. An edge's own
 * crossing comes after its taps. Not where the core is `stack_only`. */
static inline size_t tap_crossings_before(const struct logs *logs, uint64_t field)
{
    return (uint32_t)(field - (uintptr_t)logs->crossings) / sizeof(struct crossing);
}

/* What TAP_MEMORY gives. */
uint64_t taps_peek(const struct isa *isa, const struct memory *memory, guest_addr address);

/* The rest is for the machine and its engines. */

/* No run of an engine completes more instructions, so a log has room for these. */
enum { TAP_LOG_INSNS = 1 << 18 };

struct core;

void taps_clear(struct block *block);
/* Mixes in all that a translation of the block's taps depends on. */
uint64_t taps_hash(const struct block *block, uint64_t hash);
/* Sets the countdown, as a chosen run ends. */
void tap_log_choose_next(struct tap_log *log);

/* What the interpreter does before an instruction, as that completes, and on an edge. */
void taps_begin_insn(const struct core *core);
void taps_complete_insn(const struct core *core);
void taps_cross(const struct core *core, const struct edge *edge);

static inline struct tap_row *taps_of_edge(const struct edge *edge)
{
    struct taps *taps = edge->from->taps;
    return &taps->rows[taps->length + (size_t)(edge - edge->from->edges)];
}

static inline struct tap_log *taps_sampled_log(const struct block *block)
{
    return block->taps ? block->taps->sampled : NULL;
}

/* Whether an instruction's tap is read before it, rather than once it has completed. */
static inline bool tap_is_early(const struct tap *tap)
{
    return tap->source == TAP_BEFORE || tap->source == TAP_ADDRESS || tap->source == TAP_MEMORY;
}
