/* What the word before the cursor may become. */
#pragma once

#include "shell/repl/state.h"

struct completions {
    size_t typed;        /* how much of the line's end every word starts with */
    ARRAY(char *) words; /* sorted and distinct; a folder's ends with a slash */
};

/* `line` is what stands before the cursor. */
struct completions complete_line(const struct repl *repl, const char *line);
void completions_clear(struct completions *completions);
