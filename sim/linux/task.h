/* A thread of a guest process, as Linux sees it. */
#pragma once

#include "sim/linux/futex.h"
#include "sim/linux/process.h"
#include "sim/linux/wait.h"

struct task {
    struct process *process;
    const struct thread *thread; /* the machine's; exec changes it */
    int id;
    char name[GUEST_NAME_BYTES];

    enum task_state {
        TASK_READY,
        TASK_WAITING,  /* in a system call; see `wait` */
        TASK_VFORKING, /* until its child execs or ends */
    } state;
    bool is_leaving; /* it ends with the call that it is making */
    /* What could not be done within a system call or a fault. The scheduler does it next. */
    void (*unfinished)(struct task *task);
    struct exec *exec; /* what `unfinished` is to load */

    uint64_t affinity; /* a bit for each processor */
    unsigned processor;
    uint64_t last_turn; /* the number of its latest turn, among those of all tasks */
    int64_t time_before_exec;

    bool is_shown_waiting; /* --strace has shown the first half of its call */
    struct wait wait;
    struct futex_state futex;
    struct task_signals signals;
};

/* `task` points at each task of a process in turn, oldest first. None may end meanwhile. */
#define TASKS_OF(task, owner)                 \
    ARRAY_EACH (task, (owner)->system->tasks) \
        if ((*(task))->process == (owner))

/* The first task of a process gets its id. `parent` is NULL for the first of all. */
struct task *task_create(struct process *process, const struct thread *thread,
                         const struct task *parent);
/* Releases its futexes and ends its thread. Its process is the caller's business. */
void task_end(struct task *task);
/* Only forgets it. */
void task_destroy(struct task *task);

/* NULL if there is none. */
struct task *task_find(const struct system *system, int64_t id);
/* The processor time that it has used, in nanoseconds. */
int64_t task_time(const struct task *task);
/* Tells the machine its ids and its program's name. */
void task_announce(const struct task *task);

static inline bool task_is_ending(const struct task *task)
{
    return task->is_leaving || task->process->state == PROCESS_DOOMED;
}

static inline const struct cpu *task_cpu(const struct task *task)
{
    return machine_cpu_of(task->process->machine, task->thread);
}

/* Does nothing if the register holds that already. */
void task_set_register(const struct task *task, unsigned number, uint64_t value);
