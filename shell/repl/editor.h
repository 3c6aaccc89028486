/* Reads lines from a terminal with libedit: editing, completion, and a history that is kept in the
 * user's state folder. */
#pragma once

#include "shell/repl/state.h"

struct editor;

/* NULL if libedit cannot start. */
struct editor *editor_create(const struct repl *repl);
void editor_destroy(struct editor *editor);

/* The next line, which the caller frees; NULL at the end of input. Ctrl-C starts the line again. */
char *editor_read(struct editor *editor);
