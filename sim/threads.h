/* A machine's threads and address spaces. One thread runs at a time, and it is the kernel that
 * decides which: machine.h speaks of that one and its address space. Observers hear of every change
 * made here, so a replay needs no scheduler. */
#pragma once

#include "sim/observer.h"

struct machine;

enum {
    THREAD_NAME_BYTES = 64,
    MACHINE_MAX_PROCESSORS = 64,
    MACHINE_MAX_LIVE_THREADS = 1 << 14,
    MACHINE_MAX_LIVE_SPACES = 512,
};

/* Threads and address spaces are numbered from 0 as they are made, and no number is used again.
 * A thread never changes its space, so `execve` ends one thread and starts another. */
struct thread {
    unsigned number, space;
    unsigned processor;           /* where it runs, or last ran */
    uint32_t id, process;         /* as the guest knows them */
    char name[THREAD_NAME_BYTES]; /* of its program */
    bool ended;
};

/* Files hold these numbers. */
enum thread_start {
    THREAD_SHARED, /* in the same space, on a stack of its own */
    THREAD_VFORK,  /* in the same space, inside the calls that are open */
    THREAD_FORK,   /* in a copy of the space, inside the calls that are open */
    THREAD_EXEC,   /* in an empty space, with every register 0 */
    THREAD_STARTS
};

/* A thread lasts as long as the machine. */
const struct thread *machine_thread(const struct machine *machine);
size_t machine_thread_count(const struct machine *machine);
const struct thread *machine_thread_at(const struct machine *machine, unsigned number);

/* Makes a thread with the running one's registers, names and processor. Within a system call, it
 * starts after that call. NULL if a limit above is reached, or the host has no room. */
const struct thread *machine_add_thread(struct machine *machine, enum thread_start start,
                                        struct error *error);
void machine_name_thread(struct machine *machine, const struct thread *thread, uint32_t id,
                         uint32_t process, const char *name);
/* The running thread may be ended too, and can be looked at until the next switch. A space goes
 * with its last thread, and its `struct memory` too. */
void machine_end_thread(struct machine *machine, const struct thread *thread);
/* Not within a system call. It breaks the old thread's link, and keeps its pending branch. Several
 * switches at one event cost little more than one. */
void machine_switch(struct machine *machine, const struct thread *thread, unsigned processor);

/* Whether it is running or has not ended, and so still has registers, memory and a call stack. */
static inline bool machine_holds_thread(const struct machine *machine, const struct thread *thread)
{
    return !thread->ended || thread == machine_thread(machine);
}

/* These work on any thread that the machine holds. Its memory may be changed too. */
const struct cpu *machine_cpu_of(const struct machine *machine, const struct thread *thread);
struct memory *machine_memory_of(struct machine *machine, const struct thread *thread);
void machine_set_register_of(struct machine *machine, const struct thread *thread, unsigned number,
                             uint64_t value);

/* For a space that has not gone. */
const struct placement *machine_placements_in(const struct machine *machine, unsigned space,
                                              size_t *count);
struct place machine_place_in(const struct machine *machine, unsigned space, guest_addr address);

/* Instructions completed. */
uint64_t machine_thread_instructions(const struct machine *machine, const struct thread *thread);
uint64_t machine_processor_instructions(const struct machine *machine, unsigned processor);

/* Memory that mappings share; see memory_share. It starts as zeros, and pages that are not used
 * cost nothing, so ask for as much as it may ever need. NULL if the host has no room. */
struct segment *machine_add_segment(struct machine *machine, uint64_t size, struct error *error);
/* The kernel will not map it again. It goes with its last mapping. */
void machine_end_segment(struct machine *machine, struct segment *segment);
