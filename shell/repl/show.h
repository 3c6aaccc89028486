/* Prints addresses, instructions, source lines and where the guest is, all on stdout. */
#pragma once

#include "shell/repl/state.h"

enum { LIST_LINES = 10 };

/* " <main+8>", or nothing if the address has no name. */
void show_symbol(struct repl *repl, guest_addr address);
/* "0x00400728 <main+8>" */
void show_address(struct repl *repl, guest_addr address);
/* A line of its own, marked if the pc is there. Fails, as a command does, if nothing is mapped. */
bool show_instruction(struct repl *repl, guest_addr address);

void show_syscall(struct repl *repl, uint64_t number);
void show_signal(int number); /* the host's */
/* Those that a catchpoint waits for. */
void show_signals(const struct breakpoint *breakpoint);
void show_syscalls(struct repl *repl, const struct breakpoint *breakpoint);

/* Makes this the file that `list` shows, with `line` in the middle. False if it is unreadable. */
bool show_select_line(struct repl *repl, const char *file, unsigned line);
/* A line of the selected file. False if there is none of that number. */
bool show_source_line(struct repl *repl, unsigned number);
/* The selected file; or else that of the pc or of `main`, which it selects. May be NULL. */
const char *show_current_file(struct repl *repl);
void show_forget_file(struct repl *repl);

void show_thread_switch(struct repl *repl);
/* As frames_print_location. */
void show_location(struct repl *repl, guest_addr address, struct source_line line);
/* "`at` event N: LOCATION", then the source line, or the instruction if there is none. It
 * selects the frame that the line is in. */
void show_stop_at_line(struct repl *repl, const char *at, struct source_line line);
/* The same with both the instruction and its own line. */
void show_stop_at_instruction(struct repl *repl, const char *at);

/* On stderr, after an error: the line, and a caret under the mistake. */
void show_caret(const char *line, size_t column);
/* Whether long output is still wanted: not after Ctrl-C, or once its reader has gone. */
bool show_goes_on(void);
