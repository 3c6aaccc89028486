/* For verify.c: compares a replay with the address stream at an engine's speed. It finds whether
 * they agree, and leaves saying how they differ to a replay that is stepped. */
#pragma once

#include "traces/regenerator.h"

/* Runs the machine to event `end`, unless it stops or they differ before that. Returns the event up
 * to which they are known to agree. */
uint64_t race_run(struct machine *machine, struct regenerator *regenerator, uint64_t end);
