/* A process's life, from its creation or fork to its parent's wait. */
#include "sim/linux/process.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/random.h"
#include "sim/base/text.h"
#include "sim/linux/inherit.h"
#include "sim/linux/strace.h"
#include "sim/linux/task.h"

/* A guest that earns more different warnings than this is only making noise. */
enum { WARNINGS_MAX = 100, WARNING_BYTES = 512, USUAL_FILE_LIMIT = 1024 };

void process_random_bytes(struct process *process, uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        bytes_store(bytes + at, (unsigned)MIN(size - at, sizeof(uint64_t)), false,
                    random_next(&process->system->random_state));
}

void process_warn(struct process *process, const char *format, ...)
{
    char text[WARNING_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    uint64_t hash = 0;
    for (const char *letter = text; *letter; letter++) {
        hash += (uint8_t)*letter;
        hash = random_next(&hash);
    }
    struct map *warnings = &process->system->warnings;
    if (warnings->count >= WARNINGS_MAX || map_get_number(warnings, hash, 0))
        return;
    map_put_number(warnings, hash, 0, 1);
    machine_notice(process->machine, "%s", text);
}

/* Beginning. */

void process_set_program_name(struct process *process, const char *path)
{
    snprintf(process->name, sizeof process->name, "%s", text_base_name(path));
    snprintf(process->program_name, sizeof process->program_name, "%s", text_base_name(path));
}

void process_add_space(struct process *process)
{
    process->space = NEW(struct space);
    process->space->references = 1;
}

static struct process *add_process(struct system *system)
{
    struct process *process = NEW(struct process);
    process->system = system;
    process->id = system->next_id++;
    ARRAY_PUSH(system->processes, process);
    return process;
}

struct process *process_create(struct system *system, const struct linux_options *options)
{
    struct process *process = add_process(system);
    process->group = process->session = process->id;
    bool hide = process->hermetic = options->hermetic;
    process->uid = hide ? GUEST_HERMETIC_ID : getuid();
    process->euid = hide ? GUEST_HERMETIC_ID : geteuid();
    process->gid = hide ? GUEST_HERMETIC_ID : getgid();
    process->egid = hide ? GUEST_HERMETIC_ID : getegid();
    process_set_program_name(process, options->path);

    for (size_t i = 0; i < COUNT_OF(process->limits); i++)
        process->limits[i] = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    process->limits[RLIMIT_STACK].rlim_cur = GUEST_STACK_BYTES;
    process->limits[RLIMIT_CORE].rlim_cur = 0;
    process->limits[RLIMIT_NOFILE] = (struct rlimit){USUAL_FILE_LIMIT, GUEST_FILES_MAX};

    process_add_space(process);
    files_open_stdio(process, options->stdio, options->stdin_was_read);
    return process;
}

static void copy_space(struct process *child, const struct process *parent)
{
    process_add_space(child);
    struct space *space = child->space;
    space->heap_start = parent->space->heap_start;
    space->heap_end = parent->space->heap_end;
    space->start = parent->space->start;
    space->loader = parent->space->loader;
    inherit_mappings(child, parent);
}

struct process *process_fork(struct process *parent, struct memory *memory)
{
    struct process *child = add_process(parent->system);
    child->machine = parent->machine;
    child->isa = parent->isa;
    child->abi = parent->abi;
    child->hermetic = parent->hermetic;
    child->group = parent->group;
    child->session = parent->session;
    child->parent = parent;
    memcpy(child->name, parent->name, sizeof child->name);
    memcpy(child->program_name, parent->program_name, sizeof child->program_name);
    child->uid = parent->uid;
    child->euid = parent->euid;
    child->gid = parent->gid;
    child->egid = parent->egid;
    memcpy(child->limits, parent->limits, sizeof child->limits);
    memcpy(child->signals.actions, parent->signals.actions, sizeof child->signals.actions);

    inherit_files(child, parent);
    child->memory = memory;
    if (memory == parent->memory) {
        child->space = parent->space;
        child->space->references++;
    } else {
        copy_space(child, parent);
    }
    return child;
}

/* Looking. */

struct process *process_find(const struct system *system, int64_t id)
{
    ARRAY_EACH (process, system->processes)
        if ((*process)->id == id)
            return *process;
    return NULL;
}

int process_parent_id(const struct process *process)
{
    if (process->parent)
        return process->parent->id;
    return process->id == GUEST_PID ? GUEST_PARENT_PID : GUEST_INIT_PID;
}

int64_t process_time(const struct process *process)
{
    int64_t time = process->time_of_ended_tasks;
    TASKS_OF (task, process)
        time += task_time(*task);
    return time;
}

/* Ending. */

void process_leave_space(struct process *process)
{
    struct task *parent = task_find(process->system, process->vfork_parent);
    if (parent)
        parent->state = TASK_READY;
    process->vfork_parent = 0;

    struct space *space = process->space;
    if (!--space->references) {
        inherit_drop_mappings(process);
        free(space->missing_library);
        free(space);
    }
    process->space = NULL;
}

void process_release(struct process *process)
{
    if (!process->space)
        return;
    process_leave_space(process);
    process->memory = NULL;
    inherit_drop_files(process);
    ARRAY_CLEAR(process->signals.queue.infos);
    ARRAY_CLEAR(process->timers.list);
}

void process_destroy(struct process *process)
{
    ARRAY_REMOVE(process->system->processes, process);
    free(process);
}

void process_doom(struct process *process, int code, int status)
{
    if (process->state >= PROCESS_DOOMED)
        return;
    process->state = PROCESS_DOOMED;
    process->news = (struct news){code, status};
    scheduler_poke(process->system);
}

struct signal_info process_news(const struct process *process)
{
    return (struct signal_info){
        .kind = INFO_CHILD,
        .number = signals_of_host(process->abi, SIGCHLD),
        .code = process->news.code,
        .sender = process->id,
        .user = (int)process->uid,
        .status = process->news.status,
        .value = process_time(process) / (NANOSECONDS / GUEST_TICKS_PER_SECOND),
    };
}

void process_tell_parent(struct process *process)
{
    struct process *parent = process->parent;
    if (!parent)
        return;
    struct signal_info info = process_news(process);
    if (process->state == PROCESS_ZOMBIE)
        info.number = process->exit_signal;
    else if (signals_has_flag(parent, info.number, SA_NOCLDSTOP))
        info.number = 0;
    if (info.number)
        signals_send(parent, NULL, &info);
    wait_wake(process->system, &parent->news);
}

static bool is_last(const struct process *process)
{
    ARRAY_EACH (other, process->system->processes)
        if (*other != process && (*other)->state != PROCESS_ZOMBIE)
            return false;
    return true;
}

static void note_outcome(const struct process *process)
{
    int status = process->news.status;
    process->system->outcome =
        process->news.code == CLD_EXITED
            ? (struct stop){.reason = STOP_EXITED, .status = status}
            : (struct stop){.reason = STOP_KILLED, .signal = signals_to_host(process->abi, status)};
}

static void abandon_children(const struct process *parent)
{
    struct system *system = parent->system;
    for (size_t i = system->processes.count; i-- > 0;) {
        struct process *child = system->processes.items[i];
        if (child->parent != parent)
            continue;
        child->parent = NULL;
        if (child->state == PROCESS_ZOMBIE)
            process_destroy(child);
        else if (child->orphan_signal)
            signals_send(child, NULL, &(struct signal_info){.number = child->orphan_signal});
    }
}

static bool will_be_waited_for(const struct process *process)
{
    const struct process *parent = process->parent;
    int number = signals_of_host(process->abi, SIGCHLD);
    return parent && (process->exit_signal != number ||
                      (parent->signals.actions[number].handler != HANDLER_IGNORE &&
                       !signals_has_flag(parent, number, SA_NOCLDWAIT)));
}

void process_end_other_tasks(struct task *task)
{
    struct system *system = task->process->system;
    for (size_t i = system->tasks.count; i-- > 0;)
        if (system->tasks.items[i]->process == task->process && system->tasks.items[i] != task)
            task_end(system->tasks.items[i]);
}

static void end_process(struct task *task)
{
    struct process *process = task->process;
    strace_end(process);
    if (process->id == GUEST_PID)
        note_outcome(process);
    if (is_last(process)) {
        system_end(process->system);
        return;
    }
    process_end_other_tasks(task);
    /* The memory goes with the last thread, and these two still need it. */
    futex_release_all(task);
    process_release(process);
    task_end(task);

    process->state = PROCESS_ZOMBIE;
    abandon_children(process);
    process_tell_parent(process);
    if (!will_be_waited_for(process))
        process_destroy(process);
}

void process_end_task(struct task *task)
{
    struct process *process = task->process;
    if (process->state == PROCESS_DOOMED) {
        end_process(task);
        return;
    }
    task_end(task);
    signals_settle(process); /* another task may now be the one to take a signal */
}
