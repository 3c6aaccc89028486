/* Shares the terminal, and Ctrl-C, between the shell and the guest. Each keeps its own modes. */
#pragma once

#include <stdbool.h>
#include <termios.h>

struct terminal {
    bool present, lent;
    bool is_console; /* of a board */
    struct termios shell, guest;
    struct meter *meter; /* stopped when the shell reclaims the terminal; may be NULL */
};

/* Also makes Ctrl-C set a flag, instead of ending qsim. */
void terminal_init(struct terminal *terminal, bool is_console, struct meter *meter);
/* Before the guest runs, and after. Either may be repeated. */
void terminal_lend(struct terminal *terminal);
void terminal_reclaim(struct terminal *terminal);
/* A new guest starts with the shell's modes, or a console's. */
void terminal_forget_guest(struct terminal *terminal);

/* Whether Ctrl-C was pressed, outside a run, since this was last asked. */
bool terminal_take_interrupt(void);
