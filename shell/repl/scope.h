/* Expressions over the stopped machine: its symbols, registers, counts and memory, and the values
 * printed so far. */
#pragma once

#include "shell/repl/expression.h"
#include "shell/repl/state.h"

/* These fail as a command does. */
bool scope_evaluate(struct repl *repl, const char *text, enum expression_mode mode,
                    struct value *value);
/* A whole number, taken as an address. */
bool scope_evaluate_address(struct repl *repl, const char *text, guest_addr *address);
/* Fills in the bits of a value in memory. */
bool scope_load(struct repl *repl, struct value *value);

/* A floating-point register stands for its single, and with `scope_double` for its double. */
struct value scope_register(const struct repl *repl, unsigned number);
struct value scope_double(const struct repl *repl, unsigned number);
/* Whether a double lies in an even register and the next one. */
bool scope_doubles_are_pairs(const struct isa *isa);
struct value scope_address(const struct repl *repl, guest_addr address);
