/* Expressions in the selected frame: its variables and registers, its thread's symbols and memory,
 * the counts, and the values printed so far. */
#pragma once

#include "shell/repl/expression.h"
#include "shell/repl/state.h"

/* These fail as a command does. What a value holds lasts until the next evaluation. */
bool scope_evaluate(struct repl *repl, const char *text, enum expression_mode mode,
                    struct value *value);
/* Only sees that `text` could be a condition in the code at `address`. */
bool scope_check_at(struct repl *repl, const char *text, guest_addr address);
/* A whole number, taken as an address. */
bool scope_evaluate_address(struct repl *repl, const char *text, guest_addr *address);
/* Fills in the bits of a value in memory. */
bool scope_load(struct repl *repl, struct value *value);

/* A floating-point register stands for its single, and with `scope_double` for its double. */
struct value scope_register(const struct repl *repl, unsigned number);
struct value scope_double(const struct repl *repl, unsigned number);
struct value scope_address(const struct repl *repl, guest_addr address);
