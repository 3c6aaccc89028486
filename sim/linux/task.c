/* A task's life. */
#include "sim/linux/task.h"

#include <string.h>

#include "sim/linux/exec.h"

struct task *task_create(struct process *process, const struct thread *thread,
                         const struct task *parent)
{
    struct system *system = process->system;
    struct task *task = NEW(struct task);
    task->process = process;
    task->thread = thread;
    task->id = process->task_count++ ? system->next_id++ : process->id;
    memcpy(task->name, parent ? parent->name : process->name, sizeof task->name);
    task->affinity = parent ? parent->affinity : scheduler_all_processors(system);
    task->signals.blocked = parent ? parent->signals.blocked : 0;
    ARRAY_PUSH(system->tasks, task);
    if (parent)
        scheduler_admit(task);
    task_announce(task);
    return task;
}

void task_end(struct task *task)
{
    futex_release_all(task);
    task->process->time_of_ended_tasks += task_time(task);
    machine_end_thread(task->process->machine, task->thread);
    task_destroy(task);
}

void task_destroy(struct task *task)
{
    struct system *system = task->process->system;
    if (system->running == task)
        system->running = NULL;
    task->process->task_count--;
    futex_leave_queue(task);
    ARRAY_REMOVE(system->tasks, task);
    exec_destroy(task->exec);
    file_release(task->wait.file);
    ARRAY_CLEAR(task->wait.objects);
    ARRAY_CLEAR(task->wait.hosts);
    ARRAY_CLEAR(task->signals.queue.infos);
    free(task);
}

struct task *task_find(const struct system *system, int64_t id)
{
    ARRAY_EACH (task, system->tasks)
        if ((*task)->id == id)
            return *task;
    return NULL;
}

int64_t task_time(const struct task *task)
{
    return task->time_before_exec +
           (int64_t)machine_thread_instructions(task->process->machine, task->thread);
}

void task_announce(const struct task *task)
{
    const struct process *process = task->process;
    machine_name_thread(process->machine, task->thread, task->id, process->id,
                        process->program_name);
}

void task_set_register(const struct task *task, unsigned number, uint64_t value)
{
    value = isa_fit_register(task->process->isa, number, value);
    if (task_cpu(task)->regs[number] != value)
        machine_set_register_of(task->process->machine, task->thread, number, value);
}
