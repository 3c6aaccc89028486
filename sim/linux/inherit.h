/* What fork, exec and exit do to a process's descriptors, folders and mappings. */
#pragma once

#include "sim/linux/process.h"

/* Gives a new process the descriptors and paths of its parent. */
void inherit_files(struct process *child, const struct process *parent);
/* The child has a new space, whose memory is a copy of the parent's. Not for vfork. */
void inherit_mappings(struct process *child, const struct process *parent);
/* At exec, once it can no longer fail: closes the descriptors so marked. */
void inherit_across_exec(struct process *process);
/* The process ends. It need not be the running one. */
void inherit_drop_files(struct process *process);
/* The last user of its space ends or execs; the memory is still there. It need not be running. */
void inherit_drop_mappings(struct process *process);
