/* A process's table of descriptors. A guest's number is only ever an index in that table, so
 * qsim's own descriptors are out of its reach. */
#pragma once

#include "sim/linux/file.h"

struct process;

struct files {
    ARRAY(struct descriptor {
        struct file *file; /* NULL if the number is free */
        bool close_on_exec;
    })
    table;
    /* Named pipes that tasks have opened to read, while they wait for a writer. */
    ARRAY(struct opening {
        int task;
        struct file *file;
    })
    openings;
};

/* The guests' descriptors all count against qsim's one limit. */
void files_raise_host_limit(void);
void files_open_stdio(struct process *process, const int stdio[3], bool *stdin_was_read);
void files_clear(struct process *process);
void files_drop_openings(struct files *files);
/* NULL if that descriptor is not open. */
struct file *files_get(const struct files *files, int64_t number);
/* These take one reference over, even when they fail, and return the descriptor or minus an errno.
 * Adding takes the first free number from `lowest` on; putting closes what had the number. */
int files_add(struct process *process, struct file *file, int64_t lowest, bool close_on_exec);
int files_put(struct process *process, struct file *file, int64_t number, bool close_on_exec);
/* Adds both or neither, and stores their numbers at `address` unless that is 0. */
int files_add_pair(struct call *call, struct file *pair[2], bool close_on_exec, uint64_t address,
                   int numbers[2]);
void files_close(struct process *process, int64_t number);

/* The inode number that the guest is told. */
uint64_t files_inode(struct process *process, uint64_t device, uint64_t inode);
/* `size` bytes that last until the next use. */
uint8_t *files_scratch(struct process *process, size_t size);
