/* Serves gdb's remote protocol, on top of the shell, so that `monitor` has all its commands. */
#pragma once

#include "shell/repl/state.h"

/* Waits for gdb at the options' port, and serves it until it or the guest has gone. It sets the
 * shell's `quit_status`, and fails as a command does. */
bool gdb_serve(struct repl *repl);
