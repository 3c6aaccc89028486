/* Serves gdb's remote protocol, on top of the shell, so that `monitor` has all its commands. */
#pragma once

#include "shell/repl/state.h"

/* Waits for gdb at the options' port, and serves it until it or the guest has gone. It sets the
 * shell's `quit_status`, and fails as a command does. */
bool gdb_serve(struct repl *repl);
/* The same on a socket that is connected already, which it closes. */
void gdb_serve_socket(struct repl *repl, int socket);
