/* Moves the guest by instructions, lines and frames. A call that is stepped over runs at full
 * speed, to a breakpoint at its return address; the profiler's call stack tells that return from
 * those of deeper activations.
 *
 * Each returns true if it arrived, and false if it has reported another stop on the way. */
#pragma once

#include "shell/repl/state.h"

size_t stepping_depth(const struct repl *repl);

/* Instructions of whichever threads run. All the others follow the selected thread. */
bool stepping_events(struct repl *repl, uint64_t count);
/* One instruction, with its delay slot if it has one. */
bool stepping_whole_instruction(struct repl *repl);
/* One instruction, or all of a call. */
bool stepping_over_instruction(struct repl *repl);
/* To the start of another line, or out into code that has no lines. Such code
 * must have a caller, to which it runs. */
bool stepping_line(struct repl *repl, bool into_calls);
/* Until the procedure of that activation returns. It must have a caller. */
bool stepping_finish(struct repl *repl, size_t activation);
/* Until one of the addresses is reached or the current function returns. Unless `in_callees`, an
 * address does not count in a deeper frame. */
bool stepping_advance(struct repl *repl, const guest_addr *addresses, size_t count,
                      bool in_callees);
