/* The source program's variables and types, as a frame sees them. */
#pragma once

#include "shell/repl/state.h"
#include "sim/base/text.h"
#include "sim/debug.h"

/* The arguments and locals that are in scope, innermost first. */
const struct variable *variables_in(const struct stack_frame *frame, size_t *count);
/* Memory is left unread. What the value holds itself lasts until the next evaluation. */
struct value variables_value(struct repl *repl, const struct stack_frame *frame,
                             const struct variable *variable);
/* A local, a member of `this`, a static or a global, in that order. */
bool variables_find(struct repl *repl, const struct stack_frame *frame, const char *name,
                    struct value *value);
/* Of the arguments and locals, for a mistyped name. */
struct suggestion variables_suggest(const struct stack_frame *frame, const char *name);
const struct data_type *variables_find_type(const struct stack_frame *frame, const char *name);
/* Frees what the values so far hold. */
void variables_forget(struct repl *repl);
