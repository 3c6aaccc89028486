/* The guests' own /proc and /sys, which tell of the simulated machine and never of the host's. A
 * place in them is named by its absolute path, which has no links in it. */
#pragma once

#include <stdio.h>

#include "sim/linux/call.h"

/* A place, and what the numbers in its path stand for. */
struct proc_node {
    const struct proc_entry *entry;
    struct process *reader;
    struct process *process;
    struct task *task; /* NULL if that process has ended */
    bool is_of_task;   /* it is in that task's own folder */
    struct file *file; /* in a folder of descriptors */
};

typedef void proc_writer(FILE *out, const struct proc_node *node);

struct proc_entry {
    const char *name;
    mode_t type;
    proc_writer *write;                /* a file's text, or a link's */
    const char *text;                  /* the same, if it never changes */
    const struct proc_entry *children; /* up to one without a name */
    /* For a link that leads straight to an open file, or to NULL if it does not exist. */
    struct file *(*target)(const struct proc_node *node);
    /* If the name is followed by a number: the first that exists from `least` on, which it makes
     * the node stand for; or -1. */
    int64_t (*next)(struct proc_node *node, int64_t least);
};

/* tree.c. Functions that return an int give minus an errno if they fail. */

int proc_find(struct process *reader, const char *path, struct proc_node *node);
int proc_status(struct process *reader, const char *path, struct stat *status);
/* Returns the length. */
int proc_read_link(struct process *reader, const char *path, char target[PATH_MAX]);
int proc_open(struct call *call, const char *path, int flags, struct file **file);
/* Fills the entries of an open folder. */
int proc_list(struct process *reader, struct file *folder);

extern const struct file_kind proc_kind;

/* processes.c: /proc/PID */
extern const struct proc_entry proc_process_entries[];
int64_t proc_next_process(struct proc_node *node, int64_t least);

/* machine.c: the rest, from / down */
extern const struct proc_entry proc_root;
