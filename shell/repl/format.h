/* Prints values on stdout, in the formats of `print` and `x`. */
#pragma once

#include "shell/repl/state.h"

/* Reads "/NFU", if `*text` starts with it. `letters` are the formats that are allowed. */
bool format_parse(struct repl *repl, char **text, const char *letters, struct format *format);

/* A number or a pointer that has been loaded. `letter` is 0 for the form that suits the type. */
void format_value(struct repl *repl, struct value value, char letter);
/* The same for any value: it reads memory, and shows a struct's members and an array's elements. */
void format_data(struct repl *repl, struct value value, char letter);
/* The same, with the type before a pointer. */
void format_typed(struct repl *repl, struct value value, char letter);
void format_escaped(uint8_t byte, uint8_t quote);
/* The string at `address` in quotes, cut short if it is long. Returns the address after that. */
guest_addr format_string(struct repl *repl, guest_addr address);
/* Adds the value to the history, and prints the line "$N = VALUE". */
void format_answer(struct repl *repl, struct value value, char letter);
void format_clear_history(struct repl *repl);
