/* The `if EXPR` of a breakpoint, as a command gives it. */
#pragma once

#include "shell/repl/state.h"

/* Cuts "if EXPR" off the end of `text`, and returns the EXPR; NULL if there is none. */
char *condition_cut(char *text);
/* NULL removes the condition. Fails, as a command does, if the expression makes no sense there. */
bool condition_set(struct repl *repl, struct breakpoint *breakpoint, const char *text);
