/* Starts runs, with the arguments and redirections that `run` was given. These fail as a command
 * does, and then leave the present run as it is. */
#pragma once

#include "shell/repl/state.h"

/* Starts afresh. `text` is "[ARG...] [< IN] [> OUT]"; where it has no arguments, the earlier ones
 * stay, and where it is empty the earlier redirections do too. */
bool launch_start(struct repl *repl, char *text);
/* Only notes `text` for later runs, and here no arguments mean none. */
bool launch_set_args(struct repl *repl, char *text);
/* Completes the output files, and frees the session and the settings. */
bool launch_end(struct repl *repl);
