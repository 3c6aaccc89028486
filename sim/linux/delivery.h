/* Starting a signal's handler, and returning from it. The task is always the running one. */
#pragma once

#include "sim/linux/call.h"

/* Whether a handler is to start as soon as it can. */
bool delivery_is_due(const struct task *task);
/* Starts those that are due, unless the task is in a delay slot or has yet to finish a system call.
 * Returns whether it took any signal, which may have ended the process. */
bool delivery_start_handlers(struct task *task);

/* The kernel's `takes_fault`. */
bool delivery_takes_fault(struct task *task, const struct stop *fault);

/* For a sigreturn: the task is to go on from the frame at `address`. */
int delivery_return(struct call *call, const struct frame_format *format, guest_addr address);
