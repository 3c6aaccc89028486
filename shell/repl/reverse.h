/* Moves the selected thread backward. Each of these ends at the place that it names, or at a later
 * breakpoint or watchpoint, reports that stop, and fails as a command does. */
#pragma once

#include "shell/repl/state.h"
#include "shell/travel.h"

bool reverse_continue(struct repl *repl);
/* Of the whole machine. */
bool reverse_events(struct repl *repl, uint64_t count);
/* A whole call counts as one. */
bool reverse_over_instructions(struct repl *repl, uint64_t count);
/* To the start of this line, or from there to that of the line before. */
bool reverse_lines(struct repl *repl, uint64_t count, bool into_calls);
/* To the call of the selected frame. */
bool reverse_finish(struct repl *repl);

/* Goes from `origin` back to `point` and says nothing, unless it is `stopped` between. A thread of
 * UINT_MAX is whichever runs at that event. */
bool reverse_unless_stopped(struct repl *repl, uint64_t origin, struct point point, bool *stopped);
