/* execve: all that can fail is done within the call, and the program is loaded after it. */
#pragma once

#include "sim/linux/abi.h"

struct exec;

syscall_handler sys_execveat;
/* Takes NULL. */
void exec_destroy(struct exec *exec);
