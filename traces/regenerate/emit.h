/* Host code for the steps of a block.
 *
 * The file chooses only what is computed. No computed value is ever a host address, and a block
 * starts only if the run has room for all of it, so the code stays inside the run's buffers. */
#pragma once

#include "sim/engine/jit/values.h"
#include "traces/regenerate/code.h"
#include "traces/regenerate/ports.h"

enum {
    FRAME_TARGETS = 1 << 14,
    /* The most code that a block takes in either area: 64 bytes for each micro-op and record. */
    EMIT_MOST_BYTES = 64 * ((BLOCK_MAX_INSNS + 1) * UOP_MAX + 3 * BLOCK_MAX_RECORDS + 16),
};

/* What host code reaches from RBP. */
struct frame {
    uint64_t regs[UOP_REGS];
    struct run run;
    uint8_t *jump; /* the end of the direct jump by which it left, which may be linked; or NULL */
    struct frame_target {
        guest_addr pc;
        const uint8_t *code; /* `leave` if the slot is empty */
    } targets[FRAME_TARGETS];
};

struct emitter {
    struct values values;
    struct x86 hot, cold;
    void (*enter)(const uint8_t *code, struct frame *frame);
    const uint8_t *leave;                 /* with the next block's address in RAX */
    const uint8_t *leave_by_jump;         /* and the frame's `jump` in RCX */
    unsigned log, spans, addresses, left; /* the host registers that hold these parts of the run */
    int64_t log_used, addresses_used;     /* bytes that those two have yet to be advanced by */
};

/* Writes the ways in and out at `hot`. */
void emitter_init(struct emitter *emitter, const struct isa *isa, struct x86 hot);
/* Its code starts where `hot` was. It leaves by every direct jump, until that is linked. */
void emit_block(struct emitter *emitter, const struct traced_block *block);
