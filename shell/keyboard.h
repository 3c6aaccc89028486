/* The terminal as a board's console: every key goes to the guest at once, and the guest echoes it.
 */
#pragma once

#include <stdbool.h>
#include <termios.h>

#include "shell/options.h"
#include "sim/machine.h"

/* It takes the place of Ctrl-C. */
#define KEYBOARD_ESCAPE "Ctrl-]"

/* Whether the guest is a board that reads the terminal on stdin. */
bool keyboard_is_console(const struct options *options, const struct machine *machine);
/* Changes a terminal's usual modes to a console's. A signal that kills qsim then puts them back. */
void keyboard_make_raw(struct termios *modes);
/* Puts those modes back, if there were any, as qsim dies. */
void keyboard_restore(void);
