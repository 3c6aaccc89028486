/* Record locks and flock. All guests are one host process, which could never be in its own way. So
 * each guest process takes its record locks on a file through an open file description of its own,
 * as OFD locks: the host then keeps the ranges, and processes outside heed them too. */
#pragma once

#include "sim/linux/file.h"

struct process;

/* An open file through which locks have been taken. */
struct locker {
    struct file *file;
    const struct process *owner; /* if qsim opened it for that one's record locks; else NULL */
    bool has_flock;
};

/* fcntl's commands for locks, by the host's numbers. */
int locks_serve_record(struct call *call, int command);
/* Closing any descriptor of a file drops the process's record locks on it. */
void locks_note_close(struct process *process, const struct file *file);
/* The file's last reference has gone. */
void locks_note_release(const struct file *file);
