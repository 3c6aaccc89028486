/* Finds earlier places of one thread by going there, whatever breakpoints lie between. */
#pragma once

#include "shell/travel.h"
#include "shell/view.h"

/* Set all but the last. Each function returns false if it has `failed`, or if there is no such
 * place in the history; the machine is then anywhere. */
struct retrace {
    struct session *session;
    unsigned thread;
    struct error *error;
    bool failed;
};

size_t retrace_depth(const struct retrace *self);

bool retrace_instruction(struct retrace *self);
/* To the call that took the stack past this depth, or where a handler that did so broke in. */
bool retrace_to_depth(struct retrace *self, size_t depth);
/* To the start of the line that the instruction before is part of. */
bool retrace_line(struct retrace *self, bool into_calls);
