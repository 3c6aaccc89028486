/* The open calls of a machine's threads, as a saved state holds them. Unlike a checkpoint's, these
 * bytes are the same on any host, and are not trusted. Of a board's tasks they have the running
 * one.
 */
#pragma once

#include "profiler/calls.h"
#include "sim/machine.h"

void stacks_save(const struct calls *calls, const struct machine *machine, struct buffer *stacks);
/* No thread may have a call open yet. The calls are not counted, but what runs inside them is
 * theirs. Malformed bytes only make the stacks short. */
void stacks_restore(struct calls *calls, const struct machine *machine,
                    const struct buffer *stacks);
