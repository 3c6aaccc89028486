/* A thread of a guest process, as Linux sees it. */
#pragma once

#include "sim/linux/process.h"
#include "sim/linux/wait.h"

struct task {
    struct process *process;
    int id;
    char name[GUEST_NAME_BYTES];
    struct wait wait;
};
