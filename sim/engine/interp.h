/* One instruction at a time: the interpreter engine's step, which is also the machine's. */
#pragma once

#include "sim/engine/engine.h"

/* Logs the records of the instruction at the cursor and executes it, but for a system call's work.
 * After a fault, nothing has changed. */
void interp_execute(struct core *core, struct effect *effect);

/* Completes it: moves the pc and the cursor on. Returns the edge that this crossed, or NULL. */
const struct edge *interp_complete(struct core *core, const struct effect *effect);

struct completion;

/* Completes up to `most` instructions of the block, as far as they need nothing from the machine,
 * and returns how many. It stops after one that writes to code, and spends no budget. */
size_t interp_step_plain(struct core *core, struct completion *completions, size_t most);
