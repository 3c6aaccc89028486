/* Waiting for the host's descriptors, and what happens when no task can run. */
#pragma once

#include "sim/linux/task.h"

/* Makes ready the tasks whose descriptors are. */
void idle_poll_host(struct system *system);
/* The task has just blocked. Returns whether its descriptor became ready so soon that the others
 * need not run meanwhile. */
bool idle_host_answers_soon(const struct task *task);

/* No task can run. Moves the clock to the next deadline, or waits for the host, or ends the run.
 * Returns false if nothing could ever happen. */
bool idle_pass_time(struct system *system);
void idle_describe_deadlock(const struct system *system, struct stop *stop);
