/* Telling a thread that only waits for another, by reading the same memory again and again. */
#pragma once

#include "sim/cpu.h"

/* Whether the pc is in a short loop that calls nothing, stores nothing, and loads from addresses
 * that it does not change. A wrong answer costs only time. */
bool spinning_at(const struct isa *isa, const struct memory *memory, const struct cpu *cpu);
