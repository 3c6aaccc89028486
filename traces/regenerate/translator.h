/* Runs the slices of blocks as host code, made by the jit engine's translator of micro-ops. */
#pragma once

#include "traces/regenerate/code.h"
#include "traces/regenerate/ports.h"

/* NULL if this host cannot run translated code. */
struct translator *translator_create(const struct isa *isa);
void translator_destroy(struct translator *translator);

/* Is due before the block at `start` is replaced. */
void translator_forget(struct translator *translator, guest_addr start);

/* Runs from the block at `run->next`. `regs` are the SLICE_REGISTERS. */
void translator_run(struct translator *translator, struct code *code, uint64_t *regs,
                    struct run *run);
